#pragma once

#include <algorithm>
#include <cmath>

#include "neurette/core/error.hpp"
#include "neurette/core/types.hpp"

/// Rules of thumb for the size of one hidden layer, rounded to the nearest unit. Regressor and Classifier choose from
/// the data instead.
namespace neurette::hidden_size {

/// sqrt(inputs outputs).
inline Index geometric_mean(Index inputs, Index outputs) {
  detail::require_at_least("the number of inputs", inputs, 1);
  detail::require_at_least("the number of outputs", outputs, 1);
  return std::lround(std::sqrt(static_cast<double>(inputs) * static_cast<double>(outputs)));
}

/// sqrt(inputs + outputs) + extra, with extra from 1 to 10.
inline Index root_of_sum(Index inputs, Index outputs, Index extra) {
  detail::require_at_least("the number of inputs", inputs, 1);
  detail::require_at_least("the number of outputs", outputs, 1);
  detail::require_between("extra", extra, 1, 10);
  return std::lround(std::sqrt(static_cast<double>(inputs + outputs))) + extra;
}

/// log2 inputs, and at least 1.
inline Index log2_of_inputs(Index inputs) {
  detail::require_at_least("the number of inputs", inputs, 1);
  return std::max<Index>(1, std::lround(std::log2(static_cast<double>(inputs))));
}

}  // namespace neurette::hidden_size
