// No line separates XOR, so one layer fails. Two layers solve it, with thresholds or by back-propagation.
#include <cstdio>
#include <neurette/io/plot.hpp>
#include <neurette/neurette.hpp>

namespace nn = neurette;

static void show(const char* name, const nn::Report& report, const nn::Matrix<double>& y) {
  std::printf("%-22s %5.2f %5.2f %5.2f %5.2f   %s after %td epochs\n", name, y(0), y(1), y(2), y(3),
              to_string(report.stop).data(), report.epochs);
}

int main() {
  const nn::Matrix<double> x{{0, 0}, {0, 1}, {1, 0}, {1, 1}};
  const nn::Matrix<double> y{{0}, {1}, {1}, {0}};
  std::puts("Wanted                  0     1     1     0");

  nn::Perceptron<double> one_layer(2);
  nn::Report report = train(one_layer, x, y, nn::PerceptronRule{}, {.max_epochs = 100});
  show("One layer", report, one_layer.predict(x));

  nn::TwoLayerPerceptron<double> two_layers(2);
  report = train(two_layers, x, y, nn::PerceptronRule{});
  show("Two threshold layers", report, two_layers.predict(x));

  nn::Mlp<double> net({2, 4, 1}, {.seed = 1});
  report = train(net, x, y, nn::Backprop{.rate = 0.1, .momentum = 0.5}, {.max_epochs = 5000, .goal = 1e-4});
  show("Back-propagation 2-4-1", report, net.predict(x));

  nn::plot_boundary([&](const nn::Matrix<double>& points) { return net.predict(points); }, x, y).save("xor.svg");
}
