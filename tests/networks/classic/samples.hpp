#pragma once

#include <fstream>
#include <string>
#include <vector>

#include "neurette/core/random.hpp"
#include "neurette/data/scalers.hpp"
#include "support/check.hpp"

/// Data that the tests of the classic networks share.
namespace classic {

using Matrix = nn::Matrix<double>;
using Vector = nn::Vector<double>;
using nn::Index;

/// The first columns of an example table, each scaled to mean 0 and deviation 1.
inline Matrix standardised(const std::string& name, Index columns) {
  std::ifstream file(test::example_file(name));
  std::vector<double> values;
  std::string line;
  for (std::getline(file, line); std::getline(file, line);) {
    for (Index c = 0; c < columns; ++c, line.erase(0, line.find(',') + 1)) values.push_back(std::stod(line));
  }
  const nn::MatrixView<double> table(values.data(), std::ssize(values) / columns, columns, columns, 1);
  nn::StandardScaler<double> scaler;
  scaler.fit(table);
  return scaler.transform(table);
}

/// Random rows of `low` and 1.
inline Matrix patterns(nn::Random& random, Index rows, Index columns, double low = -1) {
  Matrix values(rows, columns);
  for (Index i = 0; i < values.size(); ++i) values.data()[i] = random.uniform() < 0.5 ? low : 1;
  return values;
}

/// A row of `patterns` with exactly `count` signs turned.
inline Vector flipped(const Matrix& patterns, Index row, Index count, nn::Random& random) {
  Vector noisy = patterns.row(row);
  const std::vector<Index> order = random.permutation(noisy.size());
  for (Index i = 0; i < count; ++i) noisy[order[i]] *= -1;
  return noisy;
}

/// Whether no value is more than `slack` above the one before it.
inline bool never_rises(const std::vector<double>& values, double slack = 1e-9) {
  return std::adjacent_find(values.begin(), values.end(), [=](double a, double b) { return !(b <= a + slack); }) ==
         values.end();
}

}  // namespace classic
