#include <fstream>
#include <nlohmann/json.hpp>

#include "neurette/data/rows.hpp"
#include "neurette/networks/mlp.hpp"
#include "neurette/optim/adam.hpp"
#include "neurette/optim/backprop.hpp"
#include "neurette/training/train.hpp"
#include "support/check.hpp"

namespace pytorch_test {

nn::Matrix<double> matrix(const nlohmann::json& values) {
  return nn::rows(values.get<std::vector<std::vector<double>>>());
}

/// A network with the layers that the reference lists.
nn::AnyMlp<double> network(const nlohmann::json& reference, const nlohmann::json& layers) {
  nn::AnyMlp<double> net(reference["sizes"].get<std::vector<nn::Index>>(), {},
                         nn::AnyActivation(reference["hidden"].get<std::string>()),
                         nn::AnyActivation(reference["output"].get<std::string>()));
  for (nn::Index layer = 0; layer < net.layers(); ++layer) {
    net.weights(layer) = matrix(layers[layer].at("weights"));
    net.bias(layer) = nn::rows(layers[layer].at("bias").get<std::vector<double>>(), 1);
  }
  return net;
}

TEST_CASE("outputs, gradients, Jacobians and steps match PyTorch") {
  const nlohmann::json cases =
      nlohmann::json::parse(std::ifstream(NEURETTE_TESTS_DIR "/networks/pytorch.json"))["cases"];
  REQUIRE(cases.size() == 5);
  for (const nlohmann::json& reference : cases) {
    INFO(reference["sizes"].dump());
    const nn::AnyMlp<double> net = network(reference, reference["layers"]);
    const nn::Matrix<double> x = matrix(reference["inputs"]);
    const nn::Matrix<double> y = matrix(reference["targets"]);
    CHECK(test::distance(net.predict(x), matrix(reference["outputs"])) < 1e-12);
    CHECK(std::abs(net.loss(x, y) - reference["loss"].get<double>()) < 1e-12);
    CHECK(test::distance(net.gradient(x, y), network(reference, reference["gradient"]).parameters()) < 1e-12);
    CHECK(test::distance(net.jacobian(x.row(0)), matrix(reference["input_jacobian_at_first_row"])) < 1e-12);

    const auto miss_after_steps = [&](const char* name, const auto& rule) {
      nn::AnyMlp<double> trained = net;
      nn::train(trained, x, y, rule, {.max_epochs = 5});
      return test::distance(trained.parameters(),
                            network(reference, reference["after_5_full_batch_steps"].at(name)).parameters());
    };
    CHECK(miss_after_steps("descent rate=0.1", nn::Backprop{.rate = 0.1, .batch_size = nn::full_batch}) < 1e-12);
    CHECK(miss_after_steps("descent rate=0.1 momentum=0.9",
                           nn::Backprop{.rate = 0.1, .momentum = 0.9, .batch_size = nn::full_batch}) < 1e-12);
    CHECK(miss_after_steps("adam rate=0.01", nn::Adam{.rate = 0.01, .batch_size = nn::full_batch}) < 1e-12);
  }
}

}  // namespace pytorch_test
