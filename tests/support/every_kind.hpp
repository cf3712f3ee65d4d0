#pragma once

#include <string>

#include "neurette/estimators/classifier.hpp"
#include "neurette/estimators/regressor.hpp"
#include "neurette/io/model_file.hpp"
#include "neurette/neurette.hpp"

namespace test {

template <class... Models>
struct Kinds {
  /// Loads the file as the type of its kind and passes that to `use`; false if it is none of them.
  template <class Use>
  static bool load(const neurette::ModelFile& file, Use use) {
    return ((file.holds<Models>() && (use(file.get<Models>()), true)) || ...);
  }

  static constexpr std::size_t count = sizeof...(Models);
};

namespace nn = neurette;

/// One type for each kind of model file. tests/io/files/version_1 has a file of each.
using EveryKind =
    Kinds<nn::AnyMlp<double>, nn::Neuron<double, nn::Threshold>, nn::Perceptron<double>, nn::TwoLayerPerceptron<double>,
          nn::MinMaxScaler<double>, nn::StandardScaler<double>, nn::ClassCoder<std::string>, nn::Ensemble<double>,
          nn::Regressor<double>, nn::Classifier<double>>;

}  // namespace test
