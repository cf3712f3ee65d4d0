// Three species of iris from four measurements: a softmax network, scored on flowers that it has not seen.
#include <cstdio>
#include <neurette/io/csv.hpp>
#include <neurette/io/plot.hpp>
#include <neurette/neurette.hpp>

namespace nn = neurette;

int main() {
  const nn::Table table = nn::read_csv(NEURETTE_EXAMPLE_DATA "/iris.csv");
  const nn::Matrix<double> x = table.matrix<double>(table.names_except("Species"));
  const std::vector<std::string> species = table.labels("Species");
  const nn::Split split = nn::stratified_split(species, 0.3);

  nn::StandardScaler<double> scaler;
  const nn::ClassCoder coder(species);
  nn::Mlp<double, nn::Tanh, nn::Softmax> net({4, 6, coder.outputs()});
  train(net, scaler.fit_transform(nn::take_rows(x, split.train)), coder.encode(nn::take_rows(species, split.train)),
        nn::Backprop{.rate = 0.05, .momentum = 0.9, .batch_size = 8, .weight_decay = 1e-3}, {.max_epochs = 200});

  const std::vector<std::string> truth = nn::take_rows(species, split.test);
  const std::vector<std::string> guess = coder.decode(net.predict(scaler.transform(nn::take_rows(x, split.test))));
  std::printf("%.1f%% of %zu held-out flowers are right.\n", 100 * nn::accuracy(truth, guess), truth.size());
  const nn::Confusion matrix = nn::confusion(truth, guess);
  for (nn::Index k = 0; k < coder.outputs(); ++k) {
    std::printf("  %-10s taken for each species: %2td %2td %2td\n", matrix.classes[k].c_str(), matrix.counts(k, 0),
                matrix.counts(k, 1), matrix.counts(k, 2));
  }
  nn::plot_confusion(matrix.counts, matrix.classes).save("iris_confusion.svg");
}
