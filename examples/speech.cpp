// Case study: four kinds of music from 24 cepstral features, by a 24-25-4 network and online back-propagation.
// usage: speech [FILE], where FILE has 24 columns of features and one named class.
#include <cstdio>
#include <neurette/io/csv.hpp>
#include <neurette/neurette.hpp>

namespace nn = neurette;

/// Four overlapping clouds of 500 rows, sorted by class as the real file is.
static nn::Table synthetic() {
  nn::Random random(1);
  const nn::Matrix<double> centres = 0.7 * random.normal_matrix<double>(4, 24);
  nn::Matrix<double> values = random.normal_matrix<double>(2000, 25);
  for (nn::Index kind = 0; kind < 4; ++kind) {
    values.block(500 * kind, 0, 500, 24).rowwise() += centres.row(kind);
    values.block(500 * kind, 24, 500, 1).setConstant(static_cast<double>(kind + 1));
  }
  nn::Names names;
  for (int feature = 1; feature <= 24; ++feature) names.push_back("f" + std::to_string(feature));
  names.emplace_back("class");
  return {names, values};
}

int main(int argc, char** argv) try {
  if (argc < 2) std::puts("No file was given, so this is SYNTHETIC data of the same shape.");
  const nn::Table table = argc < 2 ? synthetic() : nn::read_csv(argv[1]);
  const nn::Matrix<double> x = table.matrix<double>(table.names_except("class"));
  const std::vector<std::string> classes = table.labels("class");
  const nn::Split split = nn::random_split(x.rows(), 0.25);

  nn::MinMaxScaler<double> scaler(-1, 1);
  // Targets of -1 and 1 stand further apart than 0 and 1, which counts in so few epochs.
  const nn::ClassCoder coder(classes, nn::Coding::bipolar);
  nn::Mlp<double, nn::Sigmoid, nn::Linear> net({x.cols(), 25, coder.outputs()});
  train(net, scaler.fit_transform(nn::take_rows(x, split.train)), coder.encode(nn::take_rows(classes, split.train)),
        nn::Backprop{.rate = 0.1, .batch_size = 1}, {.max_epochs = 10});

  const std::vector<std::string> truth = nn::take_rows(classes, split.test);
  const std::vector<std::string> guess = coder.decode(net.predict(scaler.transform(nn::take_rows(x, split.test))));
  const nn::Confusion matrix = nn::confusion(truth, guess);
  for (nn::Index k = 0; k < std::ssize(matrix.classes); ++k) {
    std::printf("Class %s: %.1f%% found\n", matrix.classes[k].c_str(), 100 * matrix.recall(k));
  }
  std::printf("All classes: %.1f%% of %zu held-out rows are right.\n", 100 * nn::accuracy(truth, guess), truth.size());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
