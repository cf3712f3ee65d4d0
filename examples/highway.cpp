// Case study: a region's highway passengers and freight from its population, vehicles and road area, by a 3-8-2
// network on 20 years. usage: highway [HISTORY [QUERIES]]. Both files have the columns year, population, vehicles and
// road_area, and HISTORY also passengers and freight. Without QUERIES, the inputs' last yearly change goes on.
#include <cstdio>
#include <neurette/io/csv.hpp>
#include <neurette/neurette.hpp>

namespace nn = neurette;

/// Twenty years of steady growth, with noise.
static nn::Table synthetic() {
  nn::Random random(1);
  nn::Matrix<double> values(20, 6);
  for (int year = 0; year < 20; ++year) {
    const auto grown = [&](double start, double rate) {
      return start * std::exp(rate * year + 0.01 * random.normal());
    };
    values.row(year) << 2000 + year, grown(30, 0.05), grown(1, 0.08), grown(0.2, 0.09), grown(8000, 0.1),
        grown(2000, 0.12);
  }
  return {{"year", "population", "vehicles", "road_area", "passengers", "freight"}, values};
}

static nn::Matrix<double> next_two_years(const nn::Matrix<double>& past) {
  const nn::Matrix<double> last = nn::take_rows(past, {past.rows() - 2, past.rows() - 1});
  return nn::Matrix<double>{{-1, 2}, {-2, 3}}.lazyProduct(last);
}

int main(int argc, char** argv) try {
  if (argc < 2) std::puts("No file was given, so this is SYNTHETIC data of the same shape.");
  const nn::Table history = argc < 2 ? synthetic() : nn::read_csv(argv[1]);
  const nn::Names known{"year", "population", "vehicles", "road_area"};
  const nn::Matrix<double> past = history.matrix<double>(known);
  const nn::Matrix<double> future = argc < 3 ? next_two_years(past) : nn::read_csv(argv[2]).matrix<double>(known);
  const nn::Matrix<double> traffic = history.matrix<double>({"passengers", "freight"});

  nn::MinMaxScaler<double> x_scaler(-1, 1);
  nn::MinMaxScaler<double> y_scaler(-1, 1);
  const nn::Matrix<double> x = x_scaler.fit_transform(past.rightCols(3));
  nn::Mlp<double> net({3, 8, 2});
  const nn::Report report = train(net, x, y_scaler.fit_transform(traffic),
                                  nn::Backprop{.rate = 0.05, .momentum = 0.9, .batch_size = nn::full_batch},
                                  {.max_epochs = 50000, .goal = 1e-3});
  const nn::Matrix<double> fitted = y_scaler.inverse(net.predict(x));
  std::printf("After %td epochs (%s) the RMSE on the training years is %.0f for passengers and %.0f for freight.\n",
              report.epochs, to_string(report.stop).data(), nn::rmse(traffic.col(0), fitted.col(0)),
              nn::rmse(traffic.col(1), fitted.col(1)));

  const nn::Matrix<double> forecast = y_scaler.inverse(net.predict(x_scaler.transform(future.rightCols(3))));
  const std::vector<bool> outside = x_scaler.outside(future.rightCols(3));
  for (nn::Index row = 0; row < future.rows(); ++row) {
    std::printf("%.0f: passengers %.0f, freight %.0f%s\n", future(row, 0), forecast(row, 0), forecast(row, 1),
                outside[row] ? " (the inputs lie outside the training range: an extrapolation)" : "");
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
