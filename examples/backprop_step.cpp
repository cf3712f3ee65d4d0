// One step of back-propagation on a 2-2-1 sigmoid network, with every number shown.
#include <cstdio>
#include <neurette/networks/mlp.hpp>
#include <neurette/optim/backprop.hpp>
#include <neurette/training/train.hpp>

namespace nn = neurette;

static void show(const char* name, const nn::MatrixView<double>& values) {
  std::printf("  %-10s", name);
  for (nn::Index row = 0; row < values.rows(); ++row) {
    for (nn::Index column = 0; column < values.cols(); ++column) std::printf(" %9.6f", values(row, column));
    std::printf(row + 1 < values.rows() && values.cols() > 1 ? "  |" : "");
  }
  std::puts("");
}

int main() {
  nn::Mlp<double, nn::Sigmoid, nn::Sigmoid> net({2, 2, 1});
  net.weights(0) << 0.2, -0.3, 0.4, 0.1;
  net.bias(0) << 0.1, -0.2;
  net.weights(1) << 0.5, -0.4;
  net.bias(1) << 0.3;
  const nn::Matrix<double> x{{1, 0.5}};
  const nn::Matrix<double> target{{1}};

  const nn::Trace<double> trace = net.trace(x, target);
  const auto before = net;
  train(net, x, target, nn::Backprop{.rate = 0.5}, {.max_epochs = 1});

  std::puts("x = (1, 0.5), t = 1, rate 0.5. A bar ends the row of one unit.");
  for (nn::Index layer = 0; layer < net.layers(); ++layer) {
    std::puts(layer == 0 ? "Hidden layer: delta = (W' delta of the next layer) o (1 - o)"
                         : "Output layer: delta = (o - t) o (1 - o)");
    show("W", before.weights(layer));
    show("b", before.bias(layer));
    show("net", trace.layers[layer].net);
    show("o", trace.layers[layer].output);
    show("delta", trace.layers[layer].delta);
    show("gradient", trace.layers[layer].weight_gradient);
    show("new W", net.weights(layer));
    show("new b", net.bias(layer));
  }
  std::printf("The loss (t - o)^2 / 2 falls from %.6f to %.6f.\n", trace.loss, net.loss(x, target));
}
