// Threads for one job. A pool lives only as long as its job, so none is left over to break a fork.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <thread>
#include <vector>

namespace seqlab {

class ThreadPool {
 public:
  // `poll` is called now and then on the calling thread, and throws to end the job (as on Ctrl-C).
  explicit ThreadPool(size_t threads, std::function<void()> poll = {});
  ~ThreadPool();

  size_t size() const { return workers_.size() + 1; }

  // Calls task(index, thread) for each index below `count`, in any order, and waits for them all. The caller
  // is thread 0. If tasks throw, the rest are skipped and the error of the lowest index is thrown here.
  template <class Task>
  void run(size_t count, Task&& task) {
    const auto call = [](void* context, size_t index, size_t thread) {
      (*static_cast<std::remove_reference_t<Task>*>(context))(index, thread);
    };
    run_erased(count, call, const_cast<void*>(static_cast<const void*>(&task)));
  }

  // The same for at most 64 tasks, but each thread starts on the share that it had last time, whose data its
  // cache still holds.
  template <class Task>
  void run_in_shares(size_t count, Task&& task) {
    alignas(64) std::atomic<uint64_t> taken = 0;
    run(std::min(size(), count), [&](size_t, size_t thread) {
      const size_t first = count * thread / size(), own = count * (thread + 1) / size() - first;
      for (size_t step = 0; step < count; ++step) {
        // Others' shares are taken from the far end.
        const size_t index = (step < own ? first + step : first + count - 1 - (step - own)) % count;
        const uint64_t bit = uint64_t{1} << index;
        if (!(taken.fetch_or(bit, std::memory_order_relaxed) & bit)) task(index, thread);
      }
    });
  }

  // For long loops on the calling thread. Cheap enough to call once a sentence.
  void poll();

 private:
  using Call = void (*)(void* context, size_t index, size_t thread);

  void run_erased(size_t count, Call call, void* context);
  void work(size_t thread);
  void serve(size_t thread);

  // The number of tasks in the high half and the next one to hand out in the low half. Claiming a task and
  // learning that its round is still open are then one atomic step.
  alignas(64) std::atomic<uint64_t> tickets_{0};
  Call call_ = nullptr;
  void* context_ = nullptr;
  alignas(64) std::atomic<size_t> finished_{0};
  alignas(64) std::atomic<uint32_t> alarm_{0};
  std::atomic<uint32_t> sleepers_{0};
  std::atomic<bool> stopping_{false}, failed_{false};

  struct Failure {
    size_t index = SIZE_MAX;
    std::exception_ptr error;
  };
  std::vector<Failure> failures_;  // one for each thread
  std::function<void()> poll_;
  alignas(64) std::chrono::steady_clock::time_point last_poll_ = std::chrono::steady_clock::now();
  std::vector<std::thread> workers_;
};

}  // namespace seqlab
