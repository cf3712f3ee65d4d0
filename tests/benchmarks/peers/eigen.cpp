// The loops that a competent user would write on Eigen: buffers made once, no temporaries, and the best of several
// block sizes. Work: predict, gradient, online, one.
#include <Eigen/Core>

#include "benchmarks/peers/fixed_shapes.hpp"
#include "benchmarks/peers/job.hpp"
#include "benchmarks/peers/plain_eigen.hpp"

namespace {

using Eigen::MatrixXf;
using Eigen::VectorXf;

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

}  // namespace

int main(int argc, char** argv) {
  const bench::Job job(argc, argv);
  const MatrixXf x = MatrixXf::Random(job.sizes.front(), job.rows);
  MatrixXf y = MatrixXf::Random(job.sizes.back(), job.rows);
  if (job.work == "online") {
    bench::PlainEigen<VectorXf> net(job.sizes);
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
  if (job.work != "one")
    return job.print(bench::time_plain_eigen<float>(job.sizes, "tanh", job.work == "gradient", x, y));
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
