#include "neurette/io/plot.hpp"

#include "support/check.hpp"
#include "support/scratch.hpp"

namespace plot_test {

using test::contains;

// The values of one attribute, in each element that starts so.
std::vector<double> attributes(const std::string& svg, const std::string& start, const std::string& name) {
  std::vector<double> values;
  for (std::size_t at = svg.find(start); at != std::string::npos; at = svg.find(start, at + 1)) {
    values.push_back(std::stod(svg.substr(svg.find(" " + name + "=\"", at) + name.size() + 3, 12)));
  }
  return values;
}

double tick(const std::string& svg, const std::string& label, const std::string& coordinate) {
  const std::size_t end = svg.find(">" + label + "</text>");
  REQUIRE(end != std::string::npos);
  return attributes(svg.substr(svg.rfind("<text", end)), "<text", coordinate)[0];
}

TEST_CASE("Points lie at the ticks that name their values") {
  const std::string svg = nn::Chart().points({0, 4, 10}, {1e2, 1e3, 1e6}).log_y().svg();
  const std::vector<double> x = attributes(svg, "<circle", "cx");
  const std::vector<double> y = attributes(svg, "<circle", "cy");
  REQUIRE(x.size() == 3);
  CHECK(x[1] == tick(svg, "4", "x"));
  CHECK(std::abs((x[1] - x[0]) / (x[2] - x[0]) - 0.4) < 1e-3);
  CHECK(std::abs(y[1] + 4 - tick(svg, "1000", "y")) < 0.11);
  CHECK(std::abs((y[1] - y[0]) / (y[2] - y[0]) - 0.25) < 1e-3);
  CHECK(y[2] < y[0]);
}

TEST_CASE("Any values give finite coordinates") {
  const std::vector<double> odd{0,      1,      -1,    14.62,  1e9,     1e9 + 1e-6, 1e-10,
                                5e-324, 1e-295, 9e299, -9e299, 1.7e308, test::nan,  test::infinity};
  for (const double a : odd) {
    for (const double b : odd) {
      for (const bool logarithmic : {false, true}) {
        nn::Chart chart;
        chart.line({a, b}, {b, a}).points({a, b}, {a, b}).band({a, b}, {a, a}, {b, b}).columns({a, b}, {a, b}).level(a);
        const std::string svg = chart.log_y(logarithmic).svg() + nn::Chart().heat_map(nn::Matrix<double>{{a, b}}).svg();
        INFO(a << " " << b << " " << logarithmic);
        CHECK((!contains(svg, "nan") && !contains(svg, "inf")));
      }
    }
  }
  CHECK(contains(nn::plot_loss({}).svg(), "</svg>"));
}

TEST_CASE("A long record stays small and keeps its spikes") {
  nn::Matrix<double> y = nn::Random(1).uniform_matrix<double>(200'000, 1);
  y(123'457, 0) = 50;
  const std::string svg = nn::Chart().series(y).svg();
  CHECK(svg.size() < 50'000);
  CHECK(contains(svg, nn::detail::concat(" ", nn::detail::plot::px(tick(svg, "50", "y") - 4), "L")));
}

TEST_CASE("Names stay text in a plot") {
  const std::string name = "<script>\"&\xFF\x01";
  const std::string svg = nn::plot_importance({name}, {1.0}).title(name).svg() +
                          nn::plot_confusion(nn::Matrix<double>::Ones(1, 1), {name}).svg() +
                          nn::Chart("", name, name).series({1, 2}, {name}).svg();
  CHECK(!contains(svg, "<script"));
  CHECK(contains(svg, "&lt;script&gt;&quot;&amp;\uFFFD\uFFFD"));
  CHECK(nn::detail::is_utf8(svg));
}

TEST_CASE("The ready-made plots put things in their places") {
  const std::string ranks = nn::plot_importance({"low", "high", "middle"}, {0.1, 0.9, 0.5}, 2).svg();
  CHECK(tick(ranks, "high", "y") < tick(ranks, "middle", "y"));
  CHECK(!contains(ranks, ">low<"));

  const std::string confusion = nn::plot_confusion(nn::Matrix<double>{{11, 12}, {21, 22}}, {"a", "b"}).svg();
  CHECK(tick(confusion, "12", "x") == tick(confusion, "b", "x"));
  CHECK(tick(confusion, "12", "y") < tick(confusion, "21", "y"));

  const std::vector<double> heights = attributes(nn::plot_residuals({5, 5}, {4, 6}).svg(), "<circle", "cy");
  CHECK(heights[0] < heights[1]);

  // Class 1 is right of x1 = 0.75, in a plot from -0.1 to 1.1.
  const auto classify = [](const nn::Matrix<float>& x) { return (x.col(0).array() > 0.75F).cast<float>().eval(); };
  const std::string regions = nn::plot_boundary<float>(classify, nn::Matrix<double>{{0, 0}, {1, 1}}, {0, 1}).svg();
  const std::vector<double> widths = attributes(regions.substr(regions.find("crispEdges")), "<rect", "width");
  CHECK(std::abs(widths[0] / (widths[0] + widths[1]) - 0.85 / 1.2) < 0.005);
}

TEST_CASE("A plot refuses data of the wrong shape") {
  CHECK_REFUSED("2 values of x and 1 of y", nn::Chart().line({1, 2}, {1}));
  CHECK_REFUSED("2 values of x and 1 of y", nn::Chart().band({1, 2}, {1, 2}, {1}));
  CHECK_REFUSED("2 classes", nn::plot_confusion(nn::Matrix<double>::Ones(3, 3), {"a", "b"}));
  CHECK_REFUSED("width is 1", nn::Chart().size(1, 300));
  const auto same = [](const nn::Matrix<double>& x) { return x; };
  CHECK_REFUSED("class numbers", nn::plot_boundary(same, nn::Matrix<double>::Ones(1, 2), {-1.0}));
}

TEST_CASE("Numbers are rounded for reading") {
  CHECK(nn::rounded(3.14159) == "3.142");
  CHECK(nn::rounded(123456.7) == "123457");
  CHECK(nn::rounded(9999.7) == "10000");
  CHECK(nn::rounded(-0.0) == "0");
  CHECK(nn::percent(0.12345) == "12.3%");
}

}  // namespace plot_test
