// At exit, Python before 3.14 ends a daemon thread that asks for the GIL by unwinding its stack. pybind11 asks in
// destructors, where that aborts the process. The linker sends the core's requests here, and such a thread waits
// instead.
#ifdef __linux__
#include <Python.h>
#include <unistd.h>

namespace {

struct WaitsIfUnwound {
  bool has_returned = false;
  ~WaitsIfUnwound() {
    while (!has_returned) pause();
  }
};

void take_gil(void (*take)(PyThreadState*), PyThreadState* state) {
  WaitsIfUnwound guard;
  take(state);
  guard.has_returned = true;
}

}  // namespace

extern "C" {
void __real_PyEval_RestoreThread(PyThreadState*);
void __real_PyEval_AcquireThread(PyThreadState*);
void __wrap_PyEval_RestoreThread(PyThreadState* state) { take_gil(__real_PyEval_RestoreThread, state); }
void __wrap_PyEval_AcquireThread(PyThreadState* state) { take_gil(__real_PyEval_AcquireThread, state); }
}
#endif
