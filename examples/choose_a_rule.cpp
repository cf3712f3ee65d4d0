// Which rule? Each one trains the same 8-12-12-1 network on the concrete table, from the same five starts.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <neurette/io/csv.hpp>
#include <neurette/io/plot.hpp>
#include <neurette/neurette.hpp>

namespace nn = neurette;

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

int main() {
  const nn::Table table = nn::read_csv(NEURETTE_EXAMPLE_DATA "/concrete.csv");
  const nn::Split split = nn::random_split(table.rows(), 0.2);
  const nn::Table known = table.take_rows(split.train);
  const nn::Table unseen = table.take_rows(split.test);
  const nn::Names inputs = table.names_except("compressive_strength");
  nn::StandardScaler<float> x_scaler;
  nn::StandardScaler<float> y_scaler;
  const nn::Matrix<float> x = x_scaler.fit_transform(known.matrix<float>(inputs));
  const nn::Matrix<float> y = y_scaler.fit_transform(known.matrix<float>("compressive_strength"));

  nn::Chart chart("The same network by each rule", "epoch", "training loss");
  std::puts("rule                 to 4 MPa: epochs     ms | after: epochs     ms  train RMSE  test RMSE");
  const auto try_rule = [&](const char* name, const auto& rule, nn::Index epochs) {
    using Clock = std::chrono::steady_clock;
    const double goal = std::pow(4 / y_scaler.spread()[0], 2) / 2;  // the loss at an RMSE of 4 MPa
    std::vector<double> needed, times, train_errors, test_errors;
    for (int seed = 0; seed < 5; ++seed) {
      nn::Mlp<float> net({x.cols(), 12, 12, 1}, {.seed = seed});
      const auto start = Clock::now();
      const nn::Report report = train(net, x, y, rule, {.max_epochs = epochs});
      times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
      const auto reached =
          std::find_if(report.history.begin(), report.history.end(), [&](double loss) { return loss <= goal; });
      needed.push_back(reached == report.history.end() ? INFINITY
                                                       : static_cast<double>(reached - report.history.begin() + 1));
      const auto error_on = [&](const nn::Table& rows) {
        return nn::rmse(rows.numbers("compressive_strength"),
                        y_scaler.inverse(net.predict(x_scaler.transform(rows.matrix<float>(inputs)))));
      };
      train_errors.push_back(error_on(known));
      test_errors.push_back(error_on(unseen));
      if (seed == 0) nn::add_loss(chart, report.history, {name});
    }
    std::printf("%-29s %7.0f %6.1f | %13td %6.0f %11.2f %10.2f\n", name, median(needed),
                median(needed) * median(times) / static_cast<double>(epochs), epochs, median(times),
                median(train_errors), median(test_errors));
  };
  try_rule("Backprop", nn::Backprop{.rate = 0.01}, 600);
  try_rule("Rprop", nn::Rprop{}, 2000);
  try_rule("Adam", nn::Adam{.rate = 0.01}, 1000);
  try_rule("Lbfgs", nn::Lbfgs{}, 1000);
  try_rule("LevenbergMarquardt", nn::LevenbergMarquardt{}, 100);
  try_rule("Bayesian regularisation", nn::LevenbergMarquardt{.bayesian = true}, 100);
  chart.log_y().save("rules_loss.svg");
}
