#pragma once

#include "../../examples/loops.hpp"
#include "support/check.hpp"

/// Plants that several tests use, each identified once.
namespace fixtures {

using Matrix = nn::Matrix<double>;
using Plant = nn::Narx<double>;

inline const Plant& plant(char name) {
  static const Plant a = plants::identify('A', {.output_lags = 2, .input_lags = 1, .hidden = {{8, 8}}});
  static const Plant b = plants::identify('B', {.output_lags = 1, .input_lags = 1, .hidden = {{8, 8}}});
  return name == 'A' ? a : b;
}

inline const Plant& tank() {
  static const Plant model = plants::identify_tank();
  return model;
}

/// y(k) = 100 + 0.8 (y(k-1) - 100) + 0.5 u(k - delay), from rest.
inline Matrix first_order(const Matrix& u, nn::Index delay) {
  Matrix y = Matrix::Constant(u.rows(), 1, 100);
  for (nn::Index k = std::max<nn::Index>(1, delay); k < u.rows(); ++k) y(k) = 20 + 0.8 * y(k - 1) + 0.5 * u(k - delay);
  return y;
}

inline Plant linear_plant(nn::Index delay) {
  const Matrix u = nn::Random(3).uniform_matrix<double>(400, 1, -10, 10);
  Plant model;
  model.fit(u, first_order(u, delay));
  return model;
}

/// Plant D, which has two inputs and two outputs, roughly.
inline const Plant& two_by_two() {
  static const Plant model = [] {
    const Matrix u = plants::training_input('D', 1600);
    Plant fitted({.output_lags = 1, .input_lags = 1, .hidden = {{10}}, .effort = 0.5});
    fitted.fit(u, plants::respond('D', u));
    return fitted;
  }();
  return model;
}

}  // namespace fixtures
