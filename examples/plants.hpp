#pragma once

// Simulated plants for the examples, tests and benchmarks. A to D are those of Narendra and Parthasarathy (1990).

#include <algorithm>
#include <array>
#include <cmath>
#include <neurette/core/random.hpp>
#include <numbers>

namespace plants {

using neurette::Index;
using Matrix = neurette::Matrix<double>;

inline double wave(Index k, double period) { return std::sin(2 * std::numbers::pi * static_cast<double>(k) / period); }

/// Plant A, B or C. `step` applies u(k) and returns y(k + 1).
struct Plant {
  char name = 'A';
  double gain = 1;
  double y = 0, y1 = 0, y2 = 0, u1 = 0;

  double step(double u) {
    double next = y * y1 * (y + 2.5) / (1 + y * y + y1 * y1) + gain * u;
    if (name == 'B') next = y / (1 + y * y) + gain * u * u * u;
    if (name == 'C') next = (y * y1 * y2 * u1 * (y2 - 1) + gain * u) / (1 + y1 * y1 + y2 * y2);
    y2 = y1;
    y1 = y;
    u1 = u;
    return y = next;
  }
};

/// The log of plant A, B, C or D from rest: row k holds y(k), which u(k) has not yet reached.
inline Matrix respond(char name, const Matrix& u) {
  Matrix y = Matrix::Zero(u.rows(), u.cols());
  Plant plant{name};
  for (Index k = 0; k + 1 < u.rows(); ++k) {
    if (name == 'D') {
      const double ratio = y(k, 0) / (1 + y(k, 1) * y(k, 1));
      y(k + 1, 0) = ratio + u(k, 0);
      y(k + 1, 1) = ratio * y(k, 1) + u(k, 1);
    } else {
      y(k + 1, 0) = plant.step(u(k, 0));
    }
  }
  return y;
}

inline Matrix training_input(char name, Index rows = 2000, neurette::Seed seed = 1) {
  const double limit = name == 'A' || name == 'B' ? 2 : 1;
  return neurette::Random(seed).uniform_matrix<double>(rows, name == 'D' ? 2 : 1, -limit, limit);
}

inline Matrix test_input(char name) {
  Matrix u(name == 'C' ? 800 : 100, name == 'D' ? 2 : 1);
  for (Index k = 0; k < u.rows(); ++k) {
    u(k, 0) = wave(k, 25) + (name == 'B' ? wave(k, 10) : 0);
    if (name == 'C') u(k, 0) = k <= 500 ? wave(k, 250) : 0.8 * wave(k, 250) + 0.2 * wave(k, 25);
    if (name == 'D') u(k, 1) = std::cos(2 * std::numbers::pi * static_cast<double>(k) / 25);
  }
  return u;
}

/// The reference model that plant A or B should follow. `step` takes r(k) and returns m(k + 1).
struct Reference {
  char name = 'A';
  double m = 0, m1 = 0;

  double command(Index k) const { return wave(k, 25) + (name == 'B' ? wave(k, 10) : 0); }
  double step(double r) {
    const double next = 0.6 * m + (name == 'A' ? 0.2 * m1 : 0) + r;
    m1 = m;
    return m = next;
  }
};

/// h' = (0.02 u + inflow - 0.5 sqrt h) / 4, sampled each second. The pump u, from 0 to 100, acts 5 s late.
struct Tank {
  double h = 6.25;  // at rest for u = 50 and an inflow of 0.25
  std::array<double, 5> pipe{50, 50, 50, 50, 50};
  neurette::Random noise{7};

  double level() const { return 1000 + 50 * h; }
  double read() { return level() + 2 * noise.normal(); }

  void step(double u, double inflow) {
    for (int part = 0; part < 20; ++part) h = std::max(0.0, h + (0.02 * pipe[0] + inflow - 0.5 * std::sqrt(h)) / 80);
    std::rotate(pipe.begin(), pipe.begin() + 1, pipe.end());
    pipe.back() = u;
  }

  /// The readings under the rows of u: pump, inflow.
  Matrix respond(const Matrix& u) {
    Matrix y(u.rows(), 1);
    for (Index k = 0; k < u.rows(); ++k) {
      y(k, 0) = read();
      step(u(k, 0), u(k, 1));
    }
    return y;
  }
};

}  // namespace plants
