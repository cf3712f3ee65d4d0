#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include "benchmarks/bench.hpp"

namespace bench {

/// What a peer's program is asked on its command line: WORK ROWS SIZE...
struct Job {
  Job(int argc, char** argv) : work(argc > 1 ? argv[1] : ""), rows(argc > 2 ? std::stol(argv[2]) : 0) {
    for (int i = 3; i < argc; ++i) sizes.push_back(std::stol(argv[i]));
    if (sizes.size() >= 2) return;
    std::fputs("usage: PEER WORK ROWS SIZE SIZE...\n", stderr);
    std::exit(2);
  }

  /// Prints the nanoseconds a row, for `passes` passes over the rows in `seconds`.
  int print(double seconds, double passes = 1) const {
    std::printf("%g\n", seconds * 1e9 / static_cast<double>(rows) / passes);
    return 0;
  }

  /// Numbers uniform within `limit`.
  template <class T = float>
  std::vector<T> noise(long count, double limit = 1) {
    std::vector<T> values(count);
    for (T& value : values) {
      state = state * 6364136223846793005U + 1442695040888963407U;
      value = static_cast<T>(limit * (static_cast<double>(state >> 40U) * 0x1p-23 - 1));
    }
    return values;
  }

  std::string work;
  long rows;
  std::vector<long> sizes;
  std::uint64_t state = 1;
};

}  // namespace bench
