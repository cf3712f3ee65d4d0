#include "fixtures.hpp"
#include "neurette/io/plant_report.hpp"

namespace logs_test {
using fixtures::Matrix;
using fixtures::Plant;
using nn::Index;

/// Time, input and output: a period of 0.5 with jitter.
Matrix log_values() {
  Matrix values(300, 3);
  values.col(0) =
      nn::Vector<double>::LinSpaced(300, 0, 149.5) + nn::Random(1).uniform_matrix<double>(300, 1, -0.05, 0.05);
  values.col(1) = nn::Random(2).uniform_matrix<double>(300, 1);
  values.col(2) = fixtures::first_order(values.col(1), 2);
  return values;
}

nn::Table table_of(const Matrix& values) { return {{"t", "valve", "<b>flow"}, values}; }
const nn::LogColumns columns{"valve", "<b>flow", "t"};

TEST_CASE("gaps in time and empty cells split a log, aloud") {
  Matrix values = log_values();
  values.col(0).tail(100).array() += 7;
  values(50, 2) = test::nan;
  Plant plant;
  const nn::NarxReport report = plant.fit(table_of(values), columns);
  CHECK(report.recordings == 3);
  CHECK(report.rows == 299);
  CHECK(std::abs(plant.period() - 0.5) < 1e-3);
  CHECK(report.notes[0] == "The log has 1 gap in time, the first before line 201.");
  CHECK(report.notes[1] == "Left out 1 row with an empty cell, the first at line 51.");
  CHECK(nn::score(plant, table_of(values)).rows == 299 - 3 * 2);
}

TEST_CASE("a log with no steady period, or another period, is refused") {
  Matrix values = log_values();
  Plant plant;
  plant.fit(table_of(values), columns);
  CHECK_REFUSED("named twice", Plant().fit(table_of(values), {"valve", "2"}));
  values.col(0) *= 2;
  CHECK_REFUSED("but the model's is", nn::simulate(plant, table_of(values)));
  CHECK_REFUSED("but the first log's is", plant.fit(std::vector{table_of(log_values()), table_of(values)}, columns));
  nn::Random random(3);
  for (Index k = 1; k < 300; ++k) values(k, 0) = values(k - 1, 0) + random.uniform(0.1, 2);
  CHECK_REFUSED("no steady period", plant.fit(table_of(values), columns));
}

TEST_CASE("a table is simulated from its warm-up rows alone") {
  const Matrix truth = log_values();
  Plant plant;
  plant.fit(table_of(truth), columns);
  Matrix values = truth;
  values.col(2).tail(298).setConstant(test::nan);
  CHECK(test::distance(nn::simulate(plant, table_of(values)).outputs, truth.col(2)) < 1e-8);
  CHECK_REFUSED("line 3 has no measured output", nn::simulate(plant, table_of(values), 5));
  values(100, 1) = test::nan;
  CHECK(nn::simulate(plant, table_of(values)).outputs.array().isNaN().count() == 200);

  const std::string page = nn::plant_page(plant, table_of(truth), "log.csv").html();
  CHECK(page.find("Linear ARX") != std::string::npos);
  CHECK(page.find("Residual of &lt;b&gt;flow with valve") != std::string::npos);
  CHECK(page.find("<b>flow") == std::string::npos);
}

TEST_CASE("correlations find a delayed copy") {
  const nn::Vector<double> a = nn::Random(1).normal_matrix<double>(2003, 1);
  const nn::Vector<double> found = nn::correlations(5 - 2 * a.head(2000).array(), a.tail(2000), 5);
  CHECK(found[3] < -0.99);
  CHECK(std::abs(found[2]) < 0.06);
}

TEST_CASE("excitation signals keep to their range, holds and band") {
  const nn::Vector<double> steps = nn::random_steps(1000, {.low = 2, .high = 10, .shortest = 3, .longest = 7});
  CHECK((steps.minCoeff() >= 2 && steps.minCoeff() < 3 && steps.maxCoeff() > 9 && steps.maxCoeff() <= 10));
  for (Index k = 1, since = 0; k < 1000; ++k) {
    if (steps[k] == steps[k - 1]) continue;
    CHECK((k - since >= 3 && k - since <= 7));
    since = k;
  }

  const nn::Vector<double> sines = nn::multisine(200, {.low = 0, .high = 4, .slowest = 0.05, .fastest = 0.1});
  const auto amplitude = [&](double cycles) {
    std::complex<double> sum;
    for (Index k = 0; k < 200; ++k)
      sum += sines[k] * std::polar(1.0, std::numbers::pi * cycles * static_cast<double>(k) / 100);
    return std::abs(sum);
  };
  CHECK((sines.minCoeff() == 0 && sines.maxCoeff() == 4));
  CHECK(amplitude(10) > 1);
  CHECK(std::abs(amplitude(20) - amplitude(10)) + amplitude(9) + amplitude(21) < 1e-9);

  const nn::Vector<float> sweep = nn::chirp<float>(1001, {.start = 0, .end = 0.101});
  CHECK((sweep.head(1000).array() < 0 && sweep.tail(1000).array() >= 0).count() == 50);
  CHECK_REFUSED("no sine between", nn::multisine(5));
  CHECK_REFUSED("the lower first", nn::chirp(10, {.low = 1, .high = 1}));
}

}  // namespace logs_test
