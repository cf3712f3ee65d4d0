// XOR with one hidden unit: the inputs also reach the output directly.
#include <cstdio>
#include <neurette/networks/feedforward.hpp>
#include <neurette/optim/levenberg_marquardt.hpp>
#include <neurette/training/train.hpp>

namespace nn = neurette;

int main() {
  const nn::Matrix<double> x{{0, 0}, {0, 1}, {1, 0}, {1, 1}};
  const nn::Vector<double> y{{0, 1, 1, 0}};
  nn::Feedforward<double> net({2, 1, 1}, {.skips = {{0, 2}}});
  const nn::Report report = train(net, x, y, nn::LevenbergMarquardt{}, {.goal = 1e-8});
  std::printf("%s after %td epochs, with %td weights\n", to_string(report.stop).data(), report.epochs,
              net.parameters().size());
  for (nn::Index row = 0; row < 4; ++row)
    std::printf("%.0f xor %.0f = %.3f\n", x(row, 0), x(row, 1), net(x.row(row))[0]);
}
