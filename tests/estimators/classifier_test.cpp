#include <sstream>

#include "estimators/problems.hpp"

namespace classifier_test {

using namespace problems;
using Model = nn::Classifier<double>;

TEST_CASE("Labels come back as they were given") {
  const Numbers x{{0}, {0.1}, {0.2}, {5}, {5.1}, {9}};
  const auto check = [&]<class L>(const std::vector<L>& labels) {
    Model model(quick);
    model.fit(x, labels);
    const std::vector<L> predicted = model.predict(x);
    CHECK(predicted == labels);
    CHECK((model.predict(x) == labels && model({5}) == labels[3]));
    CHECK(model.classes().as<L>() == nn::ClassCoder<L>(labels).classes());
  };
  check(std::vector<int>{-1, -1, -1, 0, 0, 0});
  check(std::vector<int>{10, 10, 10, 2, 2, 7});
  check(std::vector<long long>{1, 1, 1, 9007199254740993, 9007199254740993, 3});
  check(std::vector<double>{0.1, 0.1, 0.1, 1e20, 1e20, -2});
  check(std::vector<std::string>{"b", "b", "b", "B", "B", "007"});

  Model model(quick);
  model.fit(x, std::vector<bool>{true, true, true, false, false, false});
  CHECK(model({0}).as<bool>());
  model.fit(x, {"low", "low", "low", "high", "high", "high"});
  std::ostringstream text;
  text << model({0});
  CHECK(text.str() == "low");
  CHECK_REFUSED("\"low\" is no number", model({0}).as<int>());
  model.fit(x, Eigen::Vector<int, 6>(1, 1, 1, 2, 2, 2));
  CHECK((model({9}) == 2));
}

TEST_CASE("Any small shape gives probabilities, with classes of one row too") {
  nn::Random random(1);
  for (Index rows = 2; rows < 30; rows += 1 + rows / 3) {
    const Numbers x = random.normal_matrix<double>(rows, 1 + random.below(20));
    std::vector<Index> labels(rows, -1);
    for (Index i = 1; i < rows; ++i) labels[i] = random.below(5);
    Model model({.effort = rows == 11 ? nn::Effort::normal : nn::Effort::quick, .ordered = rows % 2 == 0});
    model.fit(x, labels);
    CHECK(test::distance(model.predict_proba(1e30 * x).rowwise().sum(), Numbers::Ones(rows, 1)) < 1e-12);
  }
}

TEST_CASE("A default fit finds a curved boundary in rows sorted by class") {
  Numbers x = wave(300, 1).x;
  const std::vector<int> unsorted = in_disc(x);
  std::vector<Index> order = nn::Random(1).permutation(300);
  std::sort(order.begin(), order.end(), [&](Index a, Index b) { return unsorted[a] < unsorted[b]; });
  x = nn::take_rows(x, order);
  Model model;
  const nn::FitReport report = model.fit(x, in_disc(x));
  const Numbers fresh = wave(2000, 2).x;
  const double error = 1 - nn::accuracy(in_disc(fresh), model.predict(fresh));
  CHECK(error < 0.04);
  CHECK(std::abs(report.expected_error[0] - error) < 0.03);
  CHECK(report.linear_error[0] > 0.3);
}

TEST_CASE("Probabilities are near the true ones, and class weights tilt them") {
  nn::Random random(1);
  const Numbers x = random.uniform_matrix<double>(3000, 1);
  std::vector<std::string> labels(3000);
  for (Index i = 0; i < 3000; ++i) labels[i] = random.uniform() < 0.1 + 0.6 * x(i) * x(i) ? "rare" : "usual";
  const Numbers at{{-0.8}, {0}, {0.5}};
  const Eigen::Array3d truth = 0.1 + 0.6 * at.array().square();
  const auto rare = [&](const nn::FitOptions& options) {
    Model model(options);
    model.fit(x, labels);
    const Numbers p = model.predict_proba(at);
    CHECK(test::distance(p.rowwise().sum(), Eigen::Vector3d::Ones()) < 1e-12);
    return Numbers(p.col(0));
  };
  const auto tilted = [&](double weight) { return Numbers(weight * truth / (weight * truth + 1 - truth)); };
  CHECK(test::distance(rare(quick), tilted(1)) < 0.06);
  CHECK(test::distance(rare({.effort = nn::Effort::quick, .class_weights = {{"rare", 5}}}), tilted(5)) < 0.08);
  CHECK(test::distance(rare({.effort = nn::Effort::quick, .balance_classes = true}), tilted(7.0 / 3)) < 0.08);
  CHECK_REFUSED("class_weights names \"odd\"", rare({.class_weights = {{"odd", 2}}}));
}

TEMPLATE_TEST_CASE("A classifier's runner gives the batch's values without allocating, and NaN has no class", "", float,
                   double) {
  using T = TestType;
  const Numbers train = wave(100, 1).x;
  nn::Classifier<T> model(quick);
  model.fit(train, in_disc(train));
  const nn::RowMajorMatrix<T> x{{T(0.5), T(0.5)}, {std::numeric_limits<T>::quiet_NaN(), 0}};
  const nn::Matrix<T> p = model.predict_proba(x);
  auto run = model.runner();
  std::array<T, 2> out{};
  Index place = -1;
  CHECK(test::allocations_in([&] {
          run({x.data(), 2}, out);
          place = run({x.data(), 2});
        }) == 0);
  CHECK(test::distance(out, p.row(0).transpose()) < test::rounding<T>);
  CHECK(model.classes()[place] == model.predict(x)[0]);
  CHECK(p.row(1).array().isNaN().all());
  CHECK(run({x.data() + 2, 2}) == -1);
  CHECK(model.predict(x)[1].is_missing());
  CHECK_REFUSED("no class", model.predict(x).template as<int>());
}

TEST_CASE("A classifier's Jacobian is that of its probabilities") {
  const Numbers x = 40 * wave(100, 1).x;
  Model model({.effort = nn::Effort::quick, .activation = nn::Tanh{}});
  model.fit(x, in_disc(x / 40));
  const Eigen::Vector2d at(20, 22);
  const auto slopes =
      test::finite_differences([&](const auto& v) { return model.predict_proba(v.transpose())(0, 1); }, at);
  CHECK(slopes.norm() > 1e-3);
  CHECK(test::distance(model.jacobian(at).row(1).transpose(), slopes) < 1e-7);
}

TEST_CASE("A classifier learns a table's text column, and refuses labels that make no sense") {
  Model model(quick);
  CHECK_REFUSED("not fitted", model.classes());
  const nn::Table table = shop();
  model.fit(table, "colour");
  CHECK(nn::accuracy(table.labels("colour"), model.predict(table)) > 0.95);
  const Numbers x{{0}, {1}};
  CHECK_REFUSED("every row has the label \"3\"", model.fit(x, std::vector<int>{3, 3}));
  CHECK_REFUSED("row 1", model.fit(x, std::vector<double>{0, test::nan}));
  CHECK_REFUSED("x has 2 rows and y has 3", model.fit(x, std::vector<int>{0, 1, 2}));
  CHECK_REFUSED("2 columns", model.fit(x, Numbers::Identity(2, 2)));
  CHECK_REFUSED("one target column", model.fit(table, {"colour", "size"}));
}

}  // namespace classifier_test
