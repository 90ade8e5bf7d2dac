// Keeps the objects that threads have finished with, so that a later call finds their caches warm.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <exception>
#include <memory>

namespace seqlab {

// T has a method trim(), which frees what one very large job made it allocate.
template <class T>
class Recycler {
 public:
  struct Return {
    Recycler* owner;
    void operator()(T* used) const { owner->take_back(used); }
  };
  using Lease = std::unique_ptr<T, Return>;

  ~Recycler() {
    for (std::atomic<T*>& slot : idle_) delete slot.load();
  }

  // An object for this thread alone. If none is idle, one is made from the arguments.
  template <class... Arguments>
  Lease lease(const Arguments&... arguments) {
    for (size_t at = 0; at < std::min(num_made_.load(), idle_.size()); ++at) {
      if (T* idle = idle_[at].exchange(nullptr)) return Lease(idle, {this});
    }
    ++num_made_;
    return Lease(new T(arguments...), {this});
  }

 private:
  void take_back(T* used) {
    // An error, such as running out of memory, may have left its cache half written.
    if (std::uncaught_exceptions() == 0) {
      used->trim();
      for (std::atomic<T*>& slot : idle_) {
        if (T* empty = nullptr; slot.compare_exchange_strong(empty, used)) return;
      }
    }
    delete used;
  }

  // There is no lock, since a fork could leave one held for ever.
  std::array<std::atomic<T*>, 256> idle_{};
  std::atomic<size_t> num_made_ = 0;
};

}  // namespace seqlab
