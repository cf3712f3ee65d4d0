// From a table to a prediction with its interval: the strength of concrete, with nothing to tune.
#include <cstdio>
#include <neurette/estimators/regressor.hpp>
#include <neurette/io/csv.hpp>
#include <neurette/io/plot.hpp>

namespace nn = neurette;

int main() {
  const nn::Table table = nn::read_csv(NEURETTE_EXAMPLE_DATA "/concrete.csv");
  const nn::Split split = nn::random_split(table.rows(), 0.1);
  const nn::Table unseen = table.take_rows(split.test);

  nn::Regressor<double> model;
  const nn::FitReport report = model.fit(table.take_rows(split.train), "compressive_strength");
  std::printf("Chose %s.\n", report.chosen.c_str());
  std::printf("Expect an RMSE of %.2f MPa on new mixes; a linear model would have %.2f.\n\n", report.expected_error[0],
              report.linear_error[0]);

  const std::vector<double>& measured = unseen.numbers("compressive_strength");
  const nn::Matrix<double> predicted = model.predict(unseen);
  const auto [low, high] = model.predict_interval(unseen, 0.95);
  std::puts("measured  predicted  95% interval");
  int inside = 0;
  for (nn::Index row = 0; row < unseen.rows(); ++row) {
    if (row < 5) std::printf("%8.1f  %9.1f  %4.1f to %4.1f\n", measured[row], predicted(row), low(row), high(row));
    inside += low(row) <= measured[row] && measured[row] <= high(row) ? 1 : 0;
  }
  std::printf("On %td unseen mixes the RMSE is %.2f MPa, and %d lie in their intervals.\n\n", unseen.rows(),
              nn::rmse(measured, predicted), inside);

  for (std::size_t c = 0; c < model.inputs().size(); ++c) {
    std::printf("%-20s %3.0f%% of the importance\n", model.inputs()[c].name.c_str(), 100 * model.importance()[c]);
  }
  nn::plot_predictions(measured, predicted, low, high, "strength in MPa").save("strength_intervals.svg");
}
