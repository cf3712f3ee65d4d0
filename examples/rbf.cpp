// An RBF network grows until it fits a curve, and then follows a drift online.
#include <cstdio>
#include <neurette/io/plot/chart.hpp>
#include <neurette/networks/rbf_rules.hpp>

namespace nn = neurette;

double curve(double x) { return 1.1 * (1 - x + 2 * x * x) * std::exp(-x * x / 2); }

int main() {
  nn::Random random(1);
  const nn::Vector<double> x = nn::Vector<double>::LinSpaced(200, -4, 4);
  const nn::Vector<double> y = x.unaryExpr(&curve) + 0.1 * random.normal_matrix<double>(200, 1);

  nn::Rbf<double> net(1, 30);
  const nn::Report report = train(net, x, y, nn::OrthogonalLeastSquares{}, {.goal = 0.006});
  std::printf("%s with %td centres: RMS error %.3f on noise of 0.1\n", to_string(report.stop).data(), net.units(),
              std::sqrt(2 * report.loss));
  nn::Chart("An RBF network", "x", "y")
      .points(x, y, {"data", nn::Style::grey})
      .line(x, net.predict(x), {"network"})
      .points(net.centres(), net.predict(net.centres()), {"centres"})
      .save("rbf.svg");

  const nn::Vector<double> drifted = 1.3 * x.unaryExpr(&curve);
  const double before = std::sqrt(2 * net.loss(x, drifted));
  nn::RbfRunner<double> run = net.runner();
  for (int step = 0; step < 1000; ++step) {
    const double input = random.uniform(-4, 4);
    run.update(std::array{input}, std::array{1.3 * curve(input)}, 0.2);
  }
  net.parameters() = run.parameters();
  std::printf("after the gain drifts by 30%%: RMS error %.3f, and %.3f after 1000 online updates\n", before,
              std::sqrt(2 * net.loss(x, drifted)));
}
