// Three linear experts share out a function with three regimes.
#include <cstdio>
#include <neurette/io/plot/chart.hpp>
#include <neurette/networks/mixture_of_experts.hpp>
#include <neurette/optim/rprop.hpp>
#include <neurette/training/train.hpp>

namespace nn = neurette;

int main() {
  nn::Random random(1);
  const nn::Vector<double> x = nn::Vector<double>::LinSpaced(300, -1, 1);
  const nn::Vector<double> y = x.unaryExpr([](double u) {
    return u < -0.3 ? -1 - 1.5 * u : (u < 0.4 ? 2 * u : 0.2 - u);
  }) + 0.03 * random.normal_matrix<double>(300, 1);
  nn::MixtureOfExperts<double> mixture({1, 1}, 3);
  train(mixture, x, y, nn::Rprop{});

  nn::Chart chart("Each expert's line, where the gate trusts it", "x", "y");
  chart.points(x, y, {"data", nn::Style::grey});
  const nn::Matrix<double> shares = mixture.gate().predict(x);
  for (int e = 0; e < mixture.experts(); ++e) {
    const nn::Mlp<double> expert = mixture.expert(e);
    const auto trusted = shares.col(e).array() > 0.5;
    std::printf("expert %d: y = %5.2f x %+.2f, for x from %5.2f to %5.2f\n", e, expert.weights(0)(0, 0),
                expert.bias(0)[0], trusted.select(x, 1.0).minCoeff(), trusted.select(x, -1.0).maxCoeff());
    chart.line(x, trusted.select(expert.predict(x), double{NAN}), {"expert " + std::to_string(e), e});
  }
  chart.save("experts.svg");
}
