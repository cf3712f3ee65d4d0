// A plant loses 30% of its gain at sample 200. A predictive controller that adapts its model recovers; a fixed one
// does not.

#include <cstdio>
#include <neurette/control/predictive.hpp>
#include <neurette/io/plot/chart.hpp>

#include "loops.hpp"

namespace nn = neurette;

int main() {
  const nn::Narx<double> model = plants::identify('A');
  nn::Chart chart("Tracking error around a change in the plant's gain", "sample", "output - reference");
  std::puts("RMS error, as a share of the reference's   before  just after  300 samples on");
  const auto show = [&](const char* name, const nn::PredictiveOptions& options) {
    nn::Predictive<double> controller(model, options);
    controller.reset(0, 0);
    const auto control = [&](double, double wanted, double y) { return controller.step(wanted, y); };
    const plants::Run run = plants::follow('A', 600, control, 200, 0.7);
    std::printf("  %-39s %6.2f%%  %9.2f%%  %13.2f%%\n", name, 100 * run.share(100, 100), 100 * run.share(200, 50),
                100 * run.share(500, 100));
    chart.series(run.output - run.wanted, {name});
  };
  show("fixed model", {});
  show("recursive least squares", {.adapt = nn::RecursiveLeastSquares{}});
  show("extended Kalman filter", {.adapt = nn::ExtendedKalman{}});
  chart.save("adaptation.svg");
  std::puts("Wrote adaptation.svg");
}
