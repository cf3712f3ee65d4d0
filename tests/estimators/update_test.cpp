#include "estimators/problems.hpp"

namespace update_test {

using namespace problems;

/// sin(3 x), for x from `low` to `low` + 2.
Rows stretch(Index rows, double low, nn::Seed seed) {
  Rows data = draw(
      rows, 1, seed, [low](const auto& x) { return std::sin(3 * (x[0] + low + 1)); }, [](const auto&) { return 0.05; });
  data.x.array() += low + 1;
  return data;
}

TEST_CASE("While all rows are remembered, an update is a fit on the old and the new") {
  const Rows data = wave(120, 1);
  nn::Regressor<double> whole(quick);
  whole.fit(data.x, data.y);
  nn::Regressor<double> stepwise(quick);
  stepwise.fit(data.x.topRows(70), data.y.topRows(70));
  CHECK(stepwise.update(data.x.bottomRows(50), data.y.bottomRows(50)).rows == 120);
  CHECK(stepwise.predict(data.x) == whole.predict(data.x));
  CHECK_REFUSED("x has 1 columns; expected 2", stepwise.update(data.y, data.y));
}

TEST_CASE("With few rows remembered, an update learns a new region and keeps the old") {
  const Rows left = stretch(1000, -2, 1);
  const Rows right = stretch(200, 0, 2);
  nn::Regressor<double> model({.effort = nn::Effort::quick, .members = 2, .remembered_rows = 100});
  model.fit(left.x, left.y);
  CHECK(nn::rmse(right.y, model.predict(right.x)) > 0.5);
  const nn::FitReport report = model.update(right.x, right.y);
  CHECK((report.rows == 1200 && has_note(report, "200 new rows")));
  for (const Rows& fresh : {stretch(500, -2, 3), stretch(500, 0, 4)})
    CHECK(nn::rmse(fresh.y, model.predict(fresh.x)) < 0.08);
  CHECK(model.flags(Numbers{{1.5}})[0] == 0);

  nn::Regressor<double> forgetful({.effort = nn::Effort::quick, .remembered_rows = 0});
  forgetful.fit(right.x, right.y);
  CHECK_REFUSED("remembered_rows", forgetful.update(left.x, left.y));
}

TEST_CASE("An update takes a new category and a new class") {
  nn::Table more;
  more.add_numbers("size", {1, 2, 3, 4, 5, 6})
      .add_text("colour", std::vector<std::string>(6, "gold"))
      .add_numbers("price", {102, 104, 106, 108, 110, 112});
  const nn::Table old = shop().middle_rows(8, 80);
  for (const Index remembered : {40, 2000}) {
    nn::Regressor<double> price({.effort = nn::Effort::quick, .remembered_rows = remembered});
    price.fit(old, "price");
    price.update(more);
    for (const nn::Table& table : {old, more}) CHECK(nn::rmse(table.numbers("price"), price.predict(table)) < 0.01);
    nn::Classifier<double> colour({.effort = nn::Effort::quick, .remembered_rows = remembered});
    colour.fit(old, "colour");
    colour.update(more);
    colour.update(old.middle_rows(0, 9));
    for (const nn::Table& table : {old, more}) CHECK(nn::accuracy(table.labels("colour"), colour.predict(table)) > 0.9);
  }
}

TEST_CASE("A classifier that trains on keeps its boundary") {
  const Numbers x = wave(600, 1).x;
  const Numbers more = wave(30, 2).x;
  nn::Classifier<double> model({.effort = nn::Effort::quick, .remembered_rows = 200});
  model.fit(x, in_disc(x));
  CHECK(has_note(model.update(more, in_disc(more)), "Trained on"));
  CHECK(nn::accuracy(in_disc(x), model.predict(x)) > 0.96);
}

}  // namespace update_test
