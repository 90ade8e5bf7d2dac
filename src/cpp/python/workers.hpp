// Shares tagging among threads.
#pragma once

#include "base/team.hpp"
#include "python/convert.hpp"
#include "tagger/tagger.hpp"

namespace seqlab {

// Runs task(worker, index, polled) for each index, on threads and without the GIL.
template <class Task>
void run_on_workers(const Tagger& tagger, size_t count, size_t threads, Task task) {
  py::gil_scoped_release released;
  Team team(std::min(threads, count), check_signals);
  std::vector<Tagger::Lease> workers;
  for (size_t thread = 0; thread < team.size(); ++thread) workers.push_back(tagger.lease());
  team.run(count, [&](size_t index, size_t thread) { task(*workers[thread], index, thread ? nullptr : &team); });
}

}  // namespace seqlab
