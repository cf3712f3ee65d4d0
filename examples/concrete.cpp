// The strength of concrete from its mix and age, by back-propagation: scaling, a test split, and the error in MPa.
#include <cstdio>
#include <neurette/io/csv.hpp>
#include <neurette/io/plot.hpp>
#include <neurette/neurette.hpp>

namespace nn = neurette;

int main() {
  const nn::Table table = nn::read_csv(NEURETTE_EXAMPLE_DATA "/concrete.csv");
  const nn::Matrix<double> x = table.matrix<double>(table.names_except("compressive_strength"));
  const nn::Matrix<double> y = table.matrix<double>("compressive_strength");
  const nn::Split split = nn::random_split(x.rows(), 0.2);

  // The scalers see the training rows only.
  nn::StandardScaler<double> x_scaler;
  nn::StandardScaler<double> y_scaler;
  const nn::Matrix<double> train_x = x_scaler.fit_transform(nn::take_rows(x, split.train));
  const nn::Matrix<double> train_y = y_scaler.fit_transform(nn::take_rows(y, split.train));

  nn::Mlp<double> net({x.cols(), 24, 12, 1});
  const nn::Report report =
      train(net, train_x, train_y, nn::Backprop{.rate = 0.02, .momentum = 0.9, .batch_size = 32, .weight_decay = 3e-4},
            {.max_epochs = 2000, .validation_rows = nn::random_split(train_x.rows(), 0.1).test, .patience = 300});
  std::printf("Stopped after %td epochs (%s), and kept epoch %td.\n", report.epochs, to_string(report.stop).data(),
              report.best_epoch);

  const nn::Matrix<double> measured = nn::take_rows(y, split.test);
  const nn::Matrix<double> predicted = y_scaler.inverse(net.predict(x_scaler.transform(nn::take_rows(x, split.test))));
  std::printf("On %td mixes: held-out RMSE %.2f MPa, R^2 %.3f.\n", measured.rows(), nn::rmse(measured, predicted),
              nn::r_squared(measured, predicted));
  nn::plot_loss(report).save("concrete_loss.svg");
  nn::plot_predictions(measured, predicted, "strength in MPa").save("concrete_predictions.svg");
}
