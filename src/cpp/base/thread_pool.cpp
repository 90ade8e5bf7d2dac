#include "base/thread_pool.hpp"

#include <algorithm>
#include <system_error>

namespace seqlab {
namespace {

// Training's rounds last microseconds, far less than waking a thread takes, so a waiting thread spins first.
constexpr int kSpins = 256, kYields = 4000;

void wait_a_little(int waits) {
  if (waits >= kSpins) return std::this_thread::yield();
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

bool open(uint64_t tickets) { return static_cast<uint32_t>(tickets) < tickets >> 32; }

}  // namespace

ThreadPool::ThreadPool(size_t threads, std::function<void()> poll)
    : failures_(std::max<size_t>(threads, 1)), poll_(std::move(poll)) {
  workers_.reserve(failures_.size());
  try {
    for (size_t thread = 1; thread < threads; ++thread) workers_.emplace_back(&ThreadPool::serve, this, thread);
  } catch (const std::system_error&) {
    // The system allows no more threads. Results do not depend on their number.
  }
}

ThreadPool::~ThreadPool() {
  stopping_ = true;
  ++alarm_;
  alarm_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::poll() {
  if (!poll_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now - last_poll_ < std::chrono::milliseconds(100)) return;
  poll_();
  last_poll_ = std::chrono::steady_clock::now();
}

void ThreadPool::run_erased(size_t count, Call call, void* context) {
  if (workers_.empty() || count == 1) {
    for (size_t index = 0; index < count; ++index) {
      poll();
      call(context, index, 0);
    }
    return;
  }
  call_ = call;
  context_ = context;
  finished_.store(0, std::memory_order_relaxed);
  tickets_ = uint64_t{count} << 32;
  if (sleepers_) {
    ++alarm_;
    alarm_.notify_all();
  }
  work(0);
  for (int waits = 0; finished_.load(std::memory_order_acquire) < count; waits += waits < kSpins) {
    wait_a_little(waits);
  }
  if (!failed_.exchange(false)) return;
  const Failure first = *std::ranges::min_element(failures_, {}, &Failure::index);
  std::ranges::fill(failures_, Failure{});
  std::rethrow_exception(first.error);
}

void ThreadPool::work(size_t thread) {
  size_t done = 0;
  while (open(tickets_.load(std::memory_order_relaxed))) {
    // Read before the claim, so that a task is skipped only for an error at a lower index.
    const bool skip = done > 0 && failed_;
    const uint64_t ticket = tickets_.fetch_add(1, std::memory_order_acquire);
    if (!open(ticket)) break;
    ++done;
    const size_t index = static_cast<uint32_t>(ticket);
    try {
      if (skip) continue;
      if (thread == 0) poll();
      call_(context_, index, thread);
    } catch (...) {
      failures_[thread] = {index, std::current_exception()};
      failed_ = true;
    }
  }
  if (done) finished_.fetch_add(done, std::memory_order_release);
}

void ThreadPool::serve(size_t thread) {
  for (int waits = 0; !stopping_; ++waits) {
    if (open(tickets_.load(std::memory_order_relaxed))) {
      work(thread);
      waits = 0;
    } else if (waits < kSpins + kYields) {
      wait_a_little(waits);
    } else {
      const uint32_t alarm = alarm_;
      ++sleepers_;
      if (!open(tickets_) && !stopping_) alarm_.wait(alarm);
      --sleepers_;
      waits = 0;
    }
  }
}

}  // namespace seqlab
