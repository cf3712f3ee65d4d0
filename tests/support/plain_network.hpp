#pragma once

#include "neurette/networks/mlp.hpp"
#include "support/check.hpp"

namespace test {

/// A tanh network with a linear output by the textbook's loops, in double, with std::tanh.
template <class Network>
nn::Matrix<double> plain_predict(const Network& net, const nn::MatrixView<double>& x) {
  nn::Matrix<double> result(x.rows(), net.outputs());
  for (nn::Index row = 0; row < x.rows(); ++row) {
    std::vector<double> values(x.cols());
    for (nn::Index i = 0; i < x.cols(); ++i) values[i] = x(row, i);
    for (nn::Index layer = 0; layer < net.layers(); ++layer) {
      const auto weights = net.weights(layer);
      std::vector<double> next(weights.rows());
      for (nn::Index o = 0; o < weights.rows(); ++o) {
        next[o] = net.bias(layer)[o];
        for (nn::Index i = 0; i < weights.cols(); ++i) next[o] += weights(o, i) * values[i];
        if (layer + 1 < net.layers()) next[o] = std::tanh(next[o]);
      }
      values = next;
    }
    for (nn::Index o = 0; o < net.outputs(); ++o) {
      for (nn::Index i = 0; net.has_linear_path() && i < x.cols(); ++i)
        values[o] += net.linear_path()(o, i) * x(row, i);
      result(row, o) = values[o];
    }
  }
  return result;
}

/// Gives every weight, the biases and the linear path too, a value that is not 0.
template <class Network>
Network scrambled(Network net, nn::Seed seed = 1, double limit = 0.5) {
  net.parameters() =
      nn::Random(seed).uniform_matrix<typename Network::Scalar>(net.parameters().size(), 1, -limit, limit);
  return net;
}

/// A smooth function of two inputs with two outputs, and some rows of it.
template <class T>
struct Curve {
  explicit Curve(nn::Index rows = 200, nn::Seed seed = 1, double noise = 0) {
    nn::Random random(seed);
    x = random.uniform_matrix<T>(rows, 2);
    y.resize(rows, 2);
    for (nn::Index r = 0; r < rows; ++r) {
      y(r, 0) = static_cast<T>(std::sin(2 * x(r, 0)) * x(r, 1) + noise * random.normal());
      y(r, 1) = static_cast<T>(x(r, 0) * x(r, 0) + noise * random.normal());
    }
  }

  nn::Matrix<T> x;
  nn::Matrix<T> y;
};

inline const nn::Matrix<double> two_bits{{0, 0}, {0, 1}, {1, 0}, {1, 1}};
inline const nn::Matrix<double> xor_targets{{0}, {1}, {1}, {0}};

}  // namespace test
