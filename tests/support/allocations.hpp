#pragma once

namespace test {

/// How often this thread has called malloc, which serves both Eigen and operator new.
long allocations();

/// How often `work` allocates.
template <class Work>
long allocations_in(Work&& work) {
  const long before = allocations();
  work();
  return allocations() - before;
}

}  // namespace test
