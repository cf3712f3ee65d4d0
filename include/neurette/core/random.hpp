#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <iterator>
#include <numbers>
#include <utility>
#include <vector>

#include "neurette/core/types.hpp"

namespace neurette {

/// A seed, made from any integer.
struct Seed {
  constexpr Seed() = default;
  /// Takes the integer's bits.
  template <std::integral I>
  constexpr Seed(I seed) : value(static_cast<std::uint64_t>(seed)) {}

  std::uint64_t value = 0;  ///< The seed's bits.
};

/// Random numbers by SplitMix64, derived from its bits so that every standard library gives the same sequence.
class Random {
 public:
  /// Each `stream` of one seed is a sequence of its own: one for each epoch or ensemble member.
  explicit Random(Seed seed = {}, Seed stream = {}) noexcept
      : state_(mix(mix(seed.value + increment) + stream.value)) {}

  /// 64 random bits.
  std::uint64_t bits() noexcept { return mix(state_ += increment); }

  /// Uniform in [0, 1).
  double uniform() noexcept { return static_cast<double>(static_cast<std::int64_t>(bits() >> 11U)) * 0x1p-53; }

  /// Uniform in [low, high).
  double uniform(double low, double high) noexcept { return low + (high - low) * uniform(); }

  /// Standard normal, by the Box-Muller transform.
  double normal() noexcept {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  /// Uniform over 0 to count - 1.
  Index below(Index count) noexcept { return static_cast<Index>(uniform() * static_cast<double>(count)); }

  /// Puts the items in random order.
  template <class Items>
  void shuffle(Items& items) noexcept {
    for (Index i = std::ssize(items) - 1; i > 0; --i) std::swap(items[i], items[below(i + 1)]);
  }

  /// 0 to count - 1 in random order.
  std::vector<Index> permutation(Index count) {
    std::vector<Index> order(count);
    for (Index i = 0; i < count; ++i) order[i] = i;
    shuffle(order);
    return order;
  }

  /// A matrix of values uniform in [low, high).
  template <Real T>
  Matrix<T> uniform_matrix(Index rows, Index columns, double low = -1, double high = 1) {
    Matrix<T> values(rows, columns);
    for (Index i = 0; i < values.size(); ++i) values.data()[i] = static_cast<T>(uniform(low, high));
    return values;
  }

  /// A matrix of standard normal values.
  template <Real T>
  Matrix<T> normal_matrix(Index rows, Index columns) {
    Matrix<T> values(rows, columns);
    for (Index i = 0; i < values.size(); ++i) values.data()[i] = static_cast<T>(normal());
    return values;
  }

 private:
  static constexpr std::uint64_t increment = 0x9e3779b97f4a7c15U;

  static constexpr std::uint64_t mix(std::uint64_t z) noexcept {
    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31U);
  }

  std::uint64_t state_;
};

}  // namespace neurette
