// Logic gates from one threshold neuron: first with weights chosen by hand, then learned by the perceptron rule.
#include <cstdio>
#include <neurette/networks/neuron.hpp>
#include <neurette/networks/perceptron.hpp>

namespace nn = neurette;

int main() {
  const nn::Matrix<double> x{{0, 0}, {0, 1}, {1, 0}, {1, 1}};
  const nn::Neuron<double, nn::Threshold> both({1, 1}, -2);  // the bias is the negated threshold
  const nn::Neuron<double, nn::Threshold> either({1, 1}, -0.5);
  const nn::Neuron<double, nn::Threshold> negation({-1}, 0.5);

  std::puts("By hand:\n  a b   AND OR  NOT a");
  for (const auto row : x.rowwise()) {
    std::printf("  %g %g   %g   %g   %g\n", row[0], row[1], both(row), either(row), negation({row[0]}));
  }

  std::puts("Learned:");
  for (const auto& [name, teacher] : {std::pair{"AND", both}, std::pair{"OR", either}}) {
    nn::Perceptron<double> gate(2);
    const nn::Report report = train(gate, x, teacher.predict(x), nn::PerceptronRule{.rate = 0.1});
    const nn::Matrix<double> y = gate.predict(x);
    std::printf("  %-3s in %td epochs: w = (%.2f, %.2f), theta = %.2f, outputs %g %g %g %g\n", name, report.epochs,
                gate.weights()(0, 0), gate.weights()(0, 1), -gate.bias()[0], y(0), y(1), y(2), y(3));
  }
}
