// Closed-loop errors with default settings, and the time of each real-time call. Parts: tracking, timing.

#include <neurette/control/adaptive_plant.hpp>
#include <neurette/control/model_reference.hpp>
#include <neurette/control/predictive.hpp>
#include <neurette/io/model_file.hpp>

#include "../../examples/loops.hpp"
#include "benchmarks/bench.hpp"

namespace nn = neurette;
using nn::Index;
using Plant = nn::Narx<double>;

namespace {

const nn::PredictiveOptions tank_options{.u_min = 0, .u_max = 100, .du_max = 5, .disturbances = {1}};

nn::ReferenceModel reference_of(char name) { return {{0.6, name == 'A' ? 0.2 : 0}, 1}; }

void tracking(char name, const Plant& plant) {
  const auto predictive = [&](std::optional<nn::Adaptation> adapt, double gain) {
    nn::Predictive<double> controller(plant, {.adapt = adapt});
    controller.reset(0, 0);
    return plants::follow(
        name, 700, [&](double, double m, double y) { return controller.step(m, y); }, 200, gain);
  };
  nn::ModelReference<double> trained(plant, reference_of(name));
  trained.reset(0, 0);
  const plants::Run run = plants::follow(name, 700, [&](double r, double, double y) { return trained.step(r, y); });
  std::printf("Plant %c, RMS error in %% of the reference's (target 3): predictive %.2f, model reference %.2f\n", name,
              100 * predictive({}, 1).share(0, 700), 100 * run.share(0, 700));
  for (const double gain : {0.7, 1.3}) {
    std::printf("  300 to 500 samples after the gain becomes %.1f: fixed %.2f, least squares %.2f, Kalman %.2f\n", gain,
                100 * predictive({}, gain).share(500, 200),
                100 * predictive(nn::RecursiveLeastSquares{}, gain).share(500, 200),
                100 * predictive(nn::ExtendedKalman{}, gain).share(500, 200));
  }
}

void tank_tracking(const Plant& tank) {
  nn::Predictive<double> controller(tank, tank_options);
  controller.reset(plants::Matrix{{50, 0.25}}, plants::Matrix{{1312.5}});
  const plants::Run run = plants::regulate_tank([&](double r, double y, double d) { return controller.step(r, y, d); });
  const plants::Run pi = plants::best_pi_on_tank(5);
  std::printf("Tank, RMS error: predictive %.2f, best PI %.2f; from 700 s, with only disturbances: %.2f and %.2f\n",
              run.error(0, 1200), pi.error(0, 1200), run.error(700, 500), pi.error(700, 500));
}

/// The times of single calls, each with one reading of the clock.
class Times {
 public:
  template <class Call>
  auto operator()(Call call) {
    decltype(call()) result{};
    seconds_.push_back(bench::once([&] { bench::keep(result = call()); }));
    return result;
  }

  void print(const std::string& name) {
    std::sort(seconds_.begin(), seconds_.end());
    std::printf("| %-46s | %9.3f | %9.3f |\n", name.c_str(), 1e6 * seconds_[seconds_.size() / 2],
                1e6 * seconds_[seconds_.size() * 999 / 1000]);
    seconds_.clear();
  }

 private:
  std::vector<double> seconds_;
};

void time_calls(const Plant& plant, const Plant& tank) {
  constexpr Index calls = 10000;
  std::puts("\n| Call, microseconds                             | Median    | 99.9%     |\n|---|---|---|");
  Times timed;
  const plants::Matrix u = plants::training_input('A', calls);
  const plants::Matrix y = plants::respond('A', u);
  for (Index k = 0; k < calls; ++k) timed([] { return 0; });
  timed.print("Reading the clock, which each row includes");
  auto simulator = plant.runner();
  for (Index k = 0; k < calls; ++k) timed([&] { return simulator.step(u(k)); });
  timed.print("Plant A, step");
  const auto time_predictive = [&](const std::string& name, std::optional<nn::Adaptation> adapt) {
    nn::Predictive<double> controller(plant, {.adapt = adapt});
    controller.reset(0, 0);
    plants::follow('A', calls,
                   [&](double, double m, double x) { return timed([&] { return controller.step(m, x); }); });
    timed.print("Plant A, predictive step" + name);
  };
  time_predictive("", {});
  for (const nn::Adaptation& rule :
       {nn::Adaptation(nn::RecursiveLeastSquares{}), nn::Adaptation(nn::ExtendedKalman{})}) {
    const std::string name = rule.all_weights ? ", Kalman" : ", least squares";
    nn::AdaptivePlant<double> adaptive(plant, rule);
    for (Index k = 0; k < calls; ++k) timed([&] { return adaptive.update(u(k), y(k)); });
    timed.print("Plant A, update" + name);
    time_predictive(name, rule);
  }
  nn::ModelReference<double> trained(plant, reference_of('A'));
  trained.reset(0, 0);
  plants::follow('A', calls, [&](double r, double, double x) { return timed([&] { return trained.step(r, x); }); });
  timed.print("Plant A, model-reference step");
  nn::Predictive<double> controller(tank, tank_options);
  for (int round = 0; round < 8; ++round) {
    controller.reset(plants::Matrix{{50, 0.25}}, plants::Matrix{{1312.5}});
    plants::regulate_tank(
        [&](double r, double x, double d) { return timed([&] { return controller.step(r, x, d); }); });
  }
  timed.print("Tank, predictive step");
  std::puts("");
}

/// A free run, in which each step waits for the one before, against FANN on independent samples. FANN is in float.
template <class T>
void compare_with_fann(const std::string& name, const Plant& plant) {
  auto simulator = nn::load_text<nn::Narx<T>>(nn::save_text(plant)).runner();
  nn::Matrix<T> u(plant.inputs(), 256);
  for (Index i = 0; i < u.rows(); ++i) {
    u.row(i) = nn::random_steps<T>(256, {.low = plant.minimum()[1 + i], .high = plant.maximum()[1 + i]});
  }
  const double seconds = bench::best([&] {
    T y = 0;
    for (Index k = 0; k < u.cols(); ++k) simulator.step({&u(0, k), static_cast<std::size_t>(u.rows())}, {&y, 1});
    bench::keep(y);
  });
  const std::vector<Index>& sizes = plant.model().network.sizes();
  std::string label = name + (sizeof(T) == 4 ? " step, float" : " step, double");
  for (std::size_t i = 0; i < sizes.size(); ++i) label += (i == 0 ? ", " : "-") + std::to_string(sizes[i]);
  bench::compare(label, seconds * 1e9 / 256, "FANN", bench::peer("fann", "one", {sizes.begin(), sizes.end()}, 256), 5);
}

}  // namespace

int main(int argc, char** argv) {
  const Plant a = plants::identify('A');
  const Plant tank = plants::identify_tank();
  if (bench::chosen(argc, argv, "tracking")) {
    tracking('A', a);
    tracking('B', plants::identify('B'));
    tank_tracking(tank);
  }
  if (!bench::chosen(argc, argv, "timing")) return 0;
  time_calls(a, tank);
  const Plant wide = plants::identify('A', {.output_lags = 10, .input_lags = 10, .hidden = {{12}}, .effort = 0.1});
  for (const auto& [name, plant] : {std::pair{"Plant A", &a}, {"Tank", &tank}, {"10 + 10 lags", &wide}}) {
    compare_with_fann<float>(name, *plant);
    compare_with_fann<double>(name, *plant);
  }
}
