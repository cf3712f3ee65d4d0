#pragma once

#include <algorithm>
#include <vector>

#include "neurette/data/split.hpp"

namespace neurette::detail {

/// Each row's fold. Ordered rows fall into contiguous blocks. Others are dealt out at random, one stratum after
/// another, so that each fold has its share of each class; `strata` may be empty.
inline std::vector<Index> deal_folds(Index rows, Index folds, bool ordered, const std::vector<Index>& strata,
                                     Seed seed) {
  std::vector<Index> order = Random(seed, -3).permutation(rows);
  if (!strata.empty())
    std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) { return strata[a] < strata[b]; });
  std::vector<Index> fold_of(rows);
  for (Index i = 0; i < rows; ++i) fold_of[ordered ? i : order[i]] = ordered ? i * folds / rows : i % folds;
  return fold_of;
}

/// The rows outside one fold, and those in it.
inline Split split_at(const std::vector<Index>& fold_of, Index fold) {
  Split parts;
  for (Index row = 0; row < std::ssize(fold_of); ++row)
    (fold_of[row] == fold ? parts.test : parts.train).push_back(row);
  return parts;
}

}  // namespace neurette::detail
