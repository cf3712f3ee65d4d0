#pragma once

#include <Eigen/Core>
#include <string>
#include <vector>

#include "benchmarks/bench.hpp"

namespace bench {

/// The loops that a competent user would write on Eigen: buffers made once, and no temporaries. Samples are columns;
/// Batch is a matrix, or a vector for one sample at a time.
template <class Batch>
struct PlainEigen {
  using T = typename Batch::Scalar;
  using In = Eigen::Ref<const Batch>;

  explicit PlainEigen(const std::vector<long>& sizes, const std::string& activation = "tanh")
      : kind(activation[0]), last(sizes.size() - 2), values(last + 1), deltas(last + 1), nets(last + 1) {
    for (std::size_t l = 0; l <= last; ++l) {
      weights.emplace_back(Eigen::MatrixX<T>::Random(sizes[l + 1], sizes[l]) / std::sqrt(sizes[l]));
      biases.emplace_back(Eigen::VectorX<T>::Random(sizes[l + 1]));
    }
    weight_gradients = weights;
    bias_gradients = biases;
  }

  void forward(const In& x) {
    for (std::size_t l = 0; l <= last; ++l) {
      values[l].noalias() = weights[l] * input(x, l);
      values[l].colwise() += biases[l];
      if (l == last) break;
      auto a = values[l].array();
      if (kind == 't') a = a.tanh();
      if (kind == 's') a = a.logistic();
      if (kind == 'r') a = a.max(T(0));
      if (kind == 'g') nets[l] = values[l], a = (-a.square()).exp();
    }
  }

  void backward(const In& x, const In& y) {
    forward(x);
    deltas[last] = values[last] - y;
    for (std::size_t l = last; l > 0; --l) {
      deltas[l - 1].noalias() = weights[l].transpose() * deltas[l];
      auto delta = deltas[l - 1].array();
      const auto a = values[l - 1].array();
      if (kind == 't') delta *= 1 - a.square();
      if (kind == 's') delta *= a * (1 - a);
      if (kind == 'r') delta *= (a > 0).template cast<T>();
      if (kind == 'g') delta *= -2 * a * nets[l - 1].array();
    }
  }

  In input(const In& x, std::size_t l) const { return l == 0 ? x : In(values[l - 1]); }

  char kind;  ///< The first letter of tanh, sigmoid, relu or gaussian.
  std::size_t last;
  std::vector<Batch> values, deltas, nets;
  std::vector<Eigen::MatrixX<T>> weights, weight_gradients;
  std::vector<Eigen::VectorX<T>> biases, bias_gradients;
};

/// The seconds for the outputs or the gradient of all samples, at the better of two block sizes.
template <class T>
double time_plain_eigen(const std::vector<long>& sizes, const std::string& activation, bool gradient,
                        const Eigen::MatrixX<T>& x, Eigen::MatrixX<T>& y, double budget = 0.03) {
  PlainEigen<Eigen::MatrixX<T>> net(sizes, activation);
  const long rows = x.cols();
  const auto time = [&](long block) {
    return best(
        [&] {
          for (std::size_t l = 0; gradient && l <= net.last; ++l) {
            net.weight_gradients[l].setZero();
            net.bias_gradients[l].setZero();
          }
          for (long first = 0; first < rows; first += block) {
            const long count = std::min(block, rows - first);
            if (!gradient) {
              net.forward(x.middleCols(first, count));
              y.middleCols(first, count) = net.values.back();
              continue;
            }
            net.backward(x.middleCols(first, count), y.middleCols(first, count));
            for (std::size_t l = 0; l <= net.last; ++l) {
              net.weight_gradients[l].noalias() += net.deltas[l] * net.input(x.middleCols(first, count), l).transpose();
              net.bias_gradients[l] += net.deltas[l].rowwise().sum();
            }
          }
        },
        budget);
  };
  return rows > 256 ? std::min(time(256), time(2048)) : time(rows);
}

}  // namespace bench
