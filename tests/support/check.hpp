#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <string>

#include "neurette/core/view.hpp"
#include "support/allocations.hpp"
#include "support/catch.hpp"

/// The statement throws neurette::Error with `words` in its message.
#define CHECK_REFUSED(words, ...) test::check_refused(words, #__VA_ARGS__, [&] { static_cast<void>(__VA_ARGS__); })

namespace nn = neurette;

namespace test {

inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// A tolerance for results that differ only by rounding.
template <class T>
inline constexpr double rounding = sizeof(T) == 4 ? 2e-5 : 1e-12;

inline void check_refused(const std::string& words, const char* statement, const std::function<void()>& run) {
  std::string message = "(nothing was thrown)";
  try {
    run();
  } catch (const nn::Error& error) {
    message = error.what();
  }
  INFO(statement << "\nsaid: " << message << "\nexpected: " << words);
  CHECK(message.find(words) != std::string::npos);
}

/// The largest difference between entries; infinite where the shapes differ or an entry is NaN.
inline double distance(const nn::MatrixView<double>& a, const nn::MatrixView<double>& b) {
  if (a.rows() != b.rows() || a.cols() != b.cols()) return infinity;
  double largest = 0;
  for (nn::Index column = 0; column < a.cols(); ++column) {
    for (nn::Index row = 0; row < a.rows(); ++row) {
      const double difference = std::abs(a(row, column) - b(row, column));
      if (std::isnan(difference)) return infinity;
      largest = std::max(largest, difference);
    }
  }
  return largest;
}

/// The gradient of `f` at `at`, by central differences.
inline nn::Vector<double> finite_differences(const std::function<double(const nn::Vector<double>&)>& f,
                                             nn::Vector<double> at, double step = 1e-6) {
  nn::Vector<double> gradient(at.size());
  for (nn::Index i = 0; i < at.size(); ++i) {
    const double centre = at[i];
    at[i] = centre + step;
    const double above = f(at);
    at[i] = centre - step;
    gradient[i] = (above - f(at)) / (2 * step);
    at[i] = centre;
  }
  return gradient;
}

/// A table that ships with the examples.
inline std::string example_file(const std::string& name) { return NEURETTE_EXAMPLE_DATA "/" + name; }

/// A file of the evaluation data, for cases tagged as needing it.
inline std::string data_file(const std::string& name) { return NEURETTE_DATA_DIR "/" + name; }

}  // namespace test
