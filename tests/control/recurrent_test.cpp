#include "neurette/networks/recurrent.hpp"

#include "support/check.hpp"

namespace recurrent_test {
using nn::Dynamics;

template <class T>
double step_response_error(const Dynamics& dynamics, const std::function<double(double)>& closed_form) {
  nn::DynamicNeuron<T> neuron({2}, -1, dynamics, 0.25);
  double worst = 0;
  for (int k = 1; k <= 40; ++k) worst = std::max(worst, std::abs(neuron.step(1) - closed_form(0.25 * k)));
  return worst;
}

TEMPLATE_TEST_CASE("each dynamic neuron's step response is its closed form", "", float, double) {
  const auto error = step_response_error<TestType>;
  const double rounding = test::rounding<TestType>;
  CHECK(error(Dynamics::none(), [](double) { return 1.0; }) < rounding);
  CHECK(error(Dynamics::integrator(), [](double t) { return t; }) < rounding);
  CHECK(error(Dynamics::lag(2), [](double t) { return 1 - std::exp(-t / 2); }) < rounding);
  CHECK(error(Dynamics::first_order(3, 4), [](double t) { return (1 - std::exp(-t * 4 / 3)) / 4; }) < rounding);
  CHECK(error(Dynamics::delay(1), [](double t) { return t > 1 ? 1.0 : 0.0; }) < rounding);
  CHECK(error(Dynamics::delay(1.1), [](double t) { return t > 1.1 ? 1.0 : 0.0; }) < rounding);
  CHECK(error({2, 1, 0.6}, [](double t) { return t > 0.6 ? 1 - std::exp(-(t - 0.6) / 2) : 0; }) < rounding);
}

TEMPLATE_TEST_CASE("a stable recurrent network reports its equilibrium", "", float, double) {
  nn::Recurrent<TestType> net(2, 1, Dynamics::lag(1), 0.01);
  net.feedback() << 0, 0.5, -0.3, 0.2;
  net.input_weights() << 1, -1;
  net.bias() << 0.1, 0;
  CHECK(net.settle({0.4F}).stop == nn::Stop::converged);
  const auto& x = net.state();
  CHECK(std::abs(x[0] - (0.5 * std::tanh(x[1]) + 0.5)) < 2e-5);
  CHECK(std::abs(x[1] - (-0.3 * std::tanh(x[0]) + 0.2 * std::tanh(x[1]) - 0.4)) < 2e-5);
}

TEST_CASE("a network with no equilibrium to reach says so") {
  nn::Recurrent<double> spiral(2, 0, Dynamics::lag(1), 0.05);
  spiral.feedback() << 2, -3, 3, 2;
  spiral.reset({0.1, 0});
  CHECK(spiral.settle(nn::Vector<double>(), {.max_steps = 5000}).stop == nn::Stop::max_epochs);

  // x equals v for most steps of this square wave.
  nn::Recurrent<double, nn::Sign> relay(1, 0, Dynamics::delay(10), 1);
  relay.feedback() << -1;
  relay.reset({-1});
  CHECK(relay.settle().stop == nn::Stop::max_epochs);

  nn::Recurrent<double, nn::Linear> growth(1, 0, Dynamics::integrator(), 0.1);
  growth.feedback() << 1;
  growth.reset({1});
  CHECK(growth.settle().stop == nn::Stop::diverged);
  CHECK(growth.state().allFinite());
}

TEST_CASE("a dead time settles only once its input has passed through") {
  nn::Recurrent<double, nn::Linear> line({Dynamics::delay(7)}, 1, 1);
  line.input_weights() << 1;
  const nn::Report report = line.settle({3});
  CHECK(report.stop == nn::Stop::converged);
  CHECK(report.epochs >= 8);
  CHECK(line.output()[0] == 3);
}

TEST_CASE("a recurrent step allocates nothing, and NaN leaves the state whole") {
  nn::DynamicNeuron<double, nn::AnyActivation> neuron({1}, 0, {1, 1, 0.5}, 0.1, nn::Tanh{});
  CHECK(test::allocations_in([&] {
          for (int k = 0; k < 20; ++k) neuron.step(1);
        }) == 0);
  const double before = neuron.state();
  CHECK(std::isnan(neuron.step(test::nan)));
  CHECK(neuron.state() == before);
  CHECK_REFUSED("not both 0", nn::Recurrent<double>(1, 1, Dynamics::first_order(0, 0), 1));
  CHECK_REFUSED("the period is 0", nn::Recurrent<double>(1, 1, Dynamics::lag(1), 0));
  CHECK_REFUSED("the limit is", nn::Recurrent<double>(1, 1, Dynamics::delay(1e12), 1));
}

}  // namespace recurrent_test
