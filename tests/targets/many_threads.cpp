// Many threads call the const functions of one model at once. Built with ThreadSanitizer.
#include <atomic>
#include <neurette/neurette.hpp>
#include <thread>

namespace nn = neurette;

int main() {
  const nn::Matrix<double> x = nn::Random().uniform_matrix<double>(100, 2);
  const nn::Matrix<double> y = x.col(0).cwiseProduct(x.col(1));
  const nn::AnyMlp<double> net({2, 8, 1});
  nn::Regressor<double> model({.effort = nn::Effort::quick});
  model.fit(x, y);

  const auto use_all = [&] {
    std::array<double, 1> one{};
    model.runner()(std::array{0.5, 0.5}, one);
    return one[0] + net.predict(x).sum() + net.gradient(x, y).sum() + net.jacobian(x.row(0)).sum() + net(x.row(1))[0] +
           model.predict(x).sum() + model.predict_interval(x, 0.9).high.sum() + model.jacobian(x.row(0)).sum();
  };
  const double expected = use_all();
  std::atomic<int> wrong = 0;
  std::vector<std::thread> threads(8);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (int round = 0; round < 20; ++round) wrong += use_all() == expected ? 0 : 1;
    });
  }
  for (std::thread& thread : threads) thread.join();
  return wrong == 0 ? 0 : 1;
}
