#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "neurette/io/csv/numbers.hpp"

namespace neurette::detail::csv {

/// The entries of a list such as {"-200", "age=99"} that apply to one column.
class MarkedValues {
 public:
  MarkedValues() = default;
  MarkedValues(const std::vector<std::string>& entries, std::string_view column) {
    for (std::string_view entry : entries) {
      const std::size_t equals = entry.rfind('=');
      if (equals != std::string_view::npos && equals > 0 && fold(entry.substr(0, equals)) == fold(column)) {
        entry.remove_prefix(equals + 1);
      }
      texts_.emplace_back(trim(entry));
      if (double value = 0; parse_plain(texts_.back(), value)) {
        numbers_.push_back(value);
      } else if (const auto figure = parse_figure(entry, ',')) {
        numbers_.push_back(figure->value);
      }
    }
  }

  bool has(std::string_view text) const { return std::find(texts_.begin(), texts_.end(), text) != texts_.end(); }
  bool has(double number) const { return std::find(numbers_.begin(), numbers_.end(), number) != numbers_.end(); }
  const std::vector<double>& numbers() const { return numbers_; }

 private:
  std::vector<std::string> texts_;
  std::vector<double> numbers_;
};

}  // namespace neurette::detail::csv
