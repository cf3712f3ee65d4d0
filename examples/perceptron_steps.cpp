// The perceptron rule one row at a time, with every number that a worked example shows.
#include <cstdio>
#include <neurette/networks/perceptron.hpp>

namespace nn = neurette;

int main() {
  const nn::Matrix<double> x{{1, -2, 0}, {0, 1.5, -0.5}, {-1, 1, 0.5}};
  const nn::Matrix<double> d{{-1}, {-1}, {1}};
  nn::Perceptron<double, nn::Sign> unit(3);
  unit.weights() << 1, -1, 0;
  unit.bias() << -0.5;

  std::puts("epoch  x                    d    net   y   theta  w");
  for (int epoch = 1, errors = 1; errors > 0; ++epoch) {
    errors = 0;
    for (nn::Index row = 0; row < x.rows(); ++row) {
      const double net = unit.weights().row(0).dot(x.row(row)) + unit.bias()[0];
      const double y = unit(x.row(row))[0];
      errors += y != d(row) ? 1 : 0;
      train(unit, x.row(row), d.row(row), nn::PerceptronRule{.rate = 0.1}, {.max_epochs = 1});
      const auto w = unit.weights();
      std::printf("%5d  (%4.1f, %4.1f, %4.1f)  %2g  %5.2f  %2g   %5.1f  (%4.1f, %4.1f, %4.1f)\n", epoch, x(row, 0),
                  x(row, 1), x(row, 2), d(row), net, y, -unit.bias()[0], w(0), w(1), w(2));
    }
  }
  std::puts("The last epoch had no error.");
}
