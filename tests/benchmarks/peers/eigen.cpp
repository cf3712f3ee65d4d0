// The loops that a competent user would write on Eigen: buffers made once, no temporaries, and the best of several
// block sizes. Work: predict, gradient, online, one.
#include <Eigen/Core>

#include "benchmarks/peers/fixed_shapes.hpp"
#include "benchmarks/peers/job.hpp"

namespace {

using Eigen::MatrixXf;
using Eigen::VectorXf;

/// Samples are columns. Batch is MatrixXf, or VectorXf for one sample at a time.
template <class Batch>
struct Network {
  explicit Network(const std::vector<long>& sizes) : last(sizes.size() - 2), values(last + 1), deltas(last + 1) {
    for (std::size_t l = 0; l <= last; ++l) {
      weights.emplace_back(MatrixXf::Random(sizes[l + 1], sizes[l]) / std::sqrt(sizes[l]));
      biases.emplace_back(VectorXf::Random(sizes[l + 1]));
    }
    weight_gradients = weights;
    bias_gradients = biases;
  }

  void forward(const Eigen::Ref<const Batch>& x) {
    for (std::size_t l = 0; l <= last; ++l) {
      values[l].noalias() = weights[l] * input(x, l);
      values[l].colwise() += biases[l];
      if (l < last) values[l] = values[l].array().tanh();
    }
  }

  void backward(const Eigen::Ref<const Batch>& x, const Eigen::Ref<const Batch>& y) {
    forward(x);
    deltas[last] = values[last] - y;
    for (std::size_t l = last; l > 0; --l) {
      deltas[l - 1].noalias() = weights[l].transpose() * deltas[l];
      deltas[l - 1].array() *= 1 - values[l - 1].array().square();
    }
  }

  Eigen::Ref<const Batch> input(const Eigen::Ref<const Batch>& x, std::size_t l) const {
    return l == 0 ? x : Eigen::Ref<const Batch>(values[l - 1]);
  }

  std::size_t last;
  std::vector<Batch> values, deltas;
  std::vector<MatrixXf> weights, weight_gradients;
  std::vector<VectorXf> biases, bias_gradients;
};

template <long In, long Out, long... Rest>
struct Fixed {
  float operator()(const Eigen::Matrix<float, In, 1>& x) const {
    Eigen::Matrix<float, Out, 1> net = weights * x + bias;
    if constexpr (sizeof...(Rest) == 0) {
      bench::keep(net);
      return net[0];
    } else {
      return rest(net.array().tanh().matrix().eval());
    }
  }

  static auto next() {
    if constexpr (sizeof...(Rest) > 0) {
      return Fixed<Out, Rest...>{};
    } else {
      return 0;
    }
  }

  Eigen::Matrix<float, Out, In> weights = Eigen::Matrix<float, Out, In>::Random() / std::sqrt(float{In});
  Eigen::Matrix<float, Out, 1> bias = Eigen::Matrix<float, Out, 1>::Random();
  decltype(next()) rest{};
};

double time_batches(const bench::Job& job, const MatrixXf& x, MatrixXf& y) {
  Network<MatrixXf> net(job.sizes);
  double least = std::numeric_limits<double>::infinity();
  for (const long block : {std::min(256L, job.rows), job.rows}) {
    least = std::min(least, bench::best(
                                [&] {
                                  for (std::size_t l = 0; job.work == "gradient" && l <= net.last; ++l) {
                                    net.weight_gradients[l].setZero();
                                    net.bias_gradients[l].setZero();
                                  }
                                  for (long first = 0; first < job.rows; first += block) {
                                    const long count = std::min(block, job.rows - first);
                                    if (job.work == "predict") {
                                      net.forward(x.middleCols(first, count));
                                      y.middleCols(first, count) = net.values.back();
                                      continue;
                                    }
                                    net.backward(x.middleCols(first, count), y.middleCols(first, count));
                                    for (std::size_t l = 0; l <= net.last; ++l) {
                                      net.weight_gradients[l].noalias() +=
                                          net.deltas[l] * net.input(x.middleCols(first, count), l).transpose();
                                      net.bias_gradients[l] += net.deltas[l].rowwise().sum();
                                    }
                                  }
                                },
                                0.03));
  }
  return least;
}

}  // namespace

int main(int argc, char** argv) {
  const bench::Job job(argc, argv);
  const MatrixXf x = MatrixXf::Random(job.sizes.front(), job.rows);
  MatrixXf y = MatrixXf::Random(job.sizes.back(), job.rows);
  if (job.work == "online") {
    Network<VectorXf> net(job.sizes);
    return job.print(bench::best([&] {
      for (long row = 0; row < job.rows; ++row) {
        net.backward(x.col(row), y.col(row));
        for (std::size_t l = 0; l <= net.last; ++l) {
          net.deltas[l] *= 1e-3F;
          net.weights[l].noalias() -= net.deltas[l] * net.input(x.col(row), l).transpose();
          net.biases[l] -= net.deltas[l];
        }
      }
    }));
  }
  if (job.work != "one") return job.print(time_batches(job, x, y));
  bench::for_each_fixed_shape([&]<long In, long... Rest>(bench::Shape<In, Rest...>) {
    if constexpr (In <= 32 && ((Rest <= 32) && ...)) {
      if (job.sizes != std::vector<long>{In, Rest...}) return;
      Fixed<In, Rest...> net;
      job.print(bench::best([&] {
        for (long row = 0; row < job.rows; ++row) y(0, row) = net(x.block<In, 1>(0, row));
        bench::keep(y);
      }));
    }
  });
}
