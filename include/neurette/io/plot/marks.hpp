#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "neurette/core/types.hpp"
#include "neurette/io/plot/axis.hpp"

namespace neurette {

/// How one series of a chart looks.
struct Style {
  std::string label = {};  ///< Its entry in the legend; none if empty.
  int colour = -1;         ///< A place in the palette, Style::grey, or -1 for the next that is unused.
  bool dashed = false;     ///< For lines.
  double size = 0;         ///< A line's width or a point's radius, in pixels; 0 picks one.

  static constexpr int grey = -2;  ///< The colour for guides and references.
};

namespace detail::plot {

/// Okabe and Ito's colours, which colour-blind readers can tell apart, and three more.
inline std::string_view palette(int colour) {
  constexpr std::array<std::string_view, 10> colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00",
                                                     "#56b4e9", "#332288", "#999933", "#882255", "#000000"};
  return colour < 0 ? "#6b7280" : colours[static_cast<std::size_t>(colour) % colours.size()];
}

/// A colour from near white at 0 to dark blue at 1.
inline std::string shade(double share) {
  const auto channel = [share](double light, double middle, double dark) {
    return std::lround(share < 0.5 ? std::lerp(light, middle, 2 * share) : std::lerp(middle, dark, 2 * share - 1));
  };
  return concat("rgb(", channel(244, 96, 8), ",", channel(248, 165, 48), ",", channel(253, 212, 107), ")");
}

/// A coordinate, to a tenth of a pixel.
inline double px(double value) { return std::round(10 * value) / 10; }

inline std::string text(double x, double y, std::string_view words, std::string_view attributes = {}) {
  return concat("<text x=\"", px(x), "\" y=\"", px(y), "\" ", attributes, ">", escape_markup(words), "</text>\n");
}

inline std::string box(double x0, double y0, double x1, double y1, std::string_view fill, std::string_view more = {}) {
  return concat("<rect x=\"", px(std::min(x0, x1)), "\" y=\"", px(std::min(y0, y1)), "\" width=\"",
                px(std::abs(px(x1) - px(x0))), "\" height=\"", px(std::abs(px(y1) - px(y0))), "\" fill=\"", fill, "\" ",
                more, "/>\n");
}

inline std::string stroke(std::string_view path, std::string_view colour, double width, std::string_view more = {}) {
  return concat("<path d=\"", path, "\" fill=\"none\" stroke=\"", colour, "\" stroke-width=\"", width, "\" ", more,
                "/>\n");
}

inline std::string segment(double x0, double y0, double x1, double y1) {
  return concat("M", px(x0), " ", px(y0), "L", px(x1), " ", px(y1));
}

enum class Mark { line, points, band, whiskers, columns, bars };

/// Values to draw. Bands, whiskers and columns reach from `y` to `top`.
struct Series {
  Mark mark = Mark::line;
  Style style;
  std::vector<double> x;
  std::vector<double> y;
  std::vector<double> top;
};

/// Draws series between two axes. What falls on the same pixel is drawn once, so long records stay small.
class Painter {
 public:
  Painter(const Axis& x, const Axis& y) : x_(x), y_(y) {}

  std::string draw(const Series& series) const {
    switch (series.mark) {
      case Mark::line: return line(series);
      case Mark::points: return points(series);
      case Mark::band: return band(series);
      case Mark::bars: return bars(series);
      default: return uprights(series);
    }
  }

  /// The series' key in the legend, 18 pixels wide.
  static std::string key(const Series& series, double x, double y) {
    const std::string_view colour = palette(series.style.colour);
    if (series.mark == Mark::line) return stroke(segment(x, y, x + 18, y), colour, 2, dashes(series));
    if (series.mark == Mark::points) return stroke(segment(x + 9, y, x + 9, y), colour, 8, round_ends);
    const bool faint = series.mark == Mark::band || series.mark == Mark::whiskers;
    return box(x + 2, y - 5, x + 16, y + 5, colour, faint ? "opacity=\".25\"" : "");
  }

 private:
  static constexpr std::string_view round_ends = R"(stroke-linecap="round" stroke-linejoin="round")";

  static std::string_view dashes(const Series& s) { return s.style.dashed ? "stroke-dasharray=\"5 4\"" : round_ends; }

  bool shown(const Series& s, std::size_t i) const {
    return x_.holds(s.x[i]) && y_.holds(s.y[i]) && (s.top.empty() || y_.holds(s.top[i]));
  }

  // The end of the run of values from `first` on that share a column of pixels.
  std::size_t run_end(const Series& s, std::size_t first) const {
    std::size_t end = first + 1;
    while (end < s.x.size() && shown(s, end) && std::floor(x_(s.x[end])) == std::floor(x_(s.x[first]))) ++end;
    return end;
  }

  std::string line(const Series& s) const {
    std::string path;
    for (std::size_t i = 0; i < s.x.size();) {
      if (!shown(s, i)) {
        ++i;
        continue;
      }
      if (i == 0 || !shown(s, i - 1)) path += concat("M", px(x_(s.x[i])), " ", px(y_(s.y[i])));
      const std::size_t end = run_end(s, i);
      const auto [low, high] = std::minmax_element(s.y.data() + i, s.y.data() + end);
      for (std::size_t k = i; k < end; ++k) {
        const bool needed = k == i || k + 1 == end || &s.y[k] == low || &s.y[k] == high;
        if (needed) path += concat("L", px(x_(s.x[k])), " ", px(y_(s.y[k])));
      }
      i = end;
    }
    const double width = s.style.size > 0 ? s.style.size : (s.x.size() > 600 ? 1 : 1.7);
    return stroke(path, palette(s.style.colour), width, dashes(s));
  }

  std::string points(const Series& s) const {
    const double radius = s.style.size > 0 ? s.style.size : (s.x.size() > 1500 ? 1.4 : (s.x.size() > 200 ? 2.2 : 3.2));
    std::string marks = concat("<g fill=\"", palette(s.style.colour), "\" fill-opacity=\".65\">");
    std::unordered_set<long> drawn;
    for (std::size_t i = 0; i < s.x.size(); ++i) {
      if (!shown(s, i) || !drawn.insert(std::lround(x_(s.x[i]) / 2) * 16384 + std::lround(y_(s.y[i]) / 2)).second)
        continue;
      marks += concat("<circle cx=\"", px(x_(s.x[i])), "\" cy=\"", px(y_(s.y[i])), "\" r=\"", radius, "\"/>");
    }
    return marks + "</g>\n";
  }

  std::string band(const Series& s) const {
    std::string path;
    std::vector<std::string> way_back;
    for (std::size_t i = 0; i <= s.x.size();) {
      if (i == s.x.size() || !shown(s, i)) {
        for (; !way_back.empty(); way_back.pop_back()) path += way_back.back();
        ++i;
        continue;
      }
      const std::size_t end = run_end(s, i);
      const double x = px(x_(s.x[i]));
      path += concat(way_back.empty() ? "M" : "L", x, " ", px(y_(*std::min_element(&s.y[i], s.y.data() + end))));
      way_back.push_back(concat("L", x, " ", px(y_(*std::max_element(&s.top[i], s.top.data() + end)))));
      i = end;
    }
    return concat("<path d=\"", path, "\" fill=\"", palette(s.style.colour), "\" opacity=\".22\"/>\n");
  }

  std::string uprights(const Series& s) const {
    const bool whiskers = s.mark == Mark::whiskers;
    const std::size_t stride = whiskers ? 1 + s.x.size() / 1500 : 1;
    double width = 30;
    std::string path;
    for (std::size_t i = 0; i < s.x.size(); i += stride) {
      if (!shown(s, i)) continue;
      path += segment(x_(s.x[i]), y_(s.y[i]), x_(s.x[i]), y_(s.top[i]));
      if (i > 0 && shown(s, i - 1)) width = std::min(width, 0.8 * std::abs(x_(s.x[i]) - x_(s.x[i - 1])));
    }
    return stroke(path, palette(s.style.colour), whiskers ? 1.2 : px(std::max(width, 1.0)),
                  whiskers ? "opacity=\".25\"" : "");
  }

  std::string bars(const Series& s) const {
    std::string marks;
    for (std::size_t i = 0; i < s.x.size(); ++i) {
      if (shown(s, i)) marks += box(x_(0), y_(s.y[i] - 0.35), x_(s.x[i]), y_(s.y[i] + 0.35), palette(s.style.colour));
    }
    return marks;
  }

  const Axis& x_;
  const Axis& y_;
};

}  // namespace detail::plot
}  // namespace neurette
