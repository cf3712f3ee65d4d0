#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "neurette/data/inputs.hpp"
#include "neurette/io/csv/marked_values.hpp"
#include "neurette/io/csv/options.hpp"
#include "neurette/io/csv/times.hpp"

namespace neurette::detail::csv {

inline constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

/// What the cells of a column show about its type and the spelling of its numbers.
struct Evidence {
  Index numbers = 0;
  Index times = 0;
  Index texts = 0;
  Index points = 0;   ///< Numbers that can only have a decimal point.
  Index commas = 0;   ///< Numbers that can only have a decimal comma.
  Index grouped = 0;  ///< Numbers that can only have grouped thousands.
  Index spaced = 0;   ///< Numbers with blanks between their thousands, which one broken cell can look like.
  Index with_unit = 0;
  Index in_accounts = 0;
  std::string_view unit;
  std::string_view code;  ///< A whole number with leading zeros, or with more digits than a double keeps.
  std::unordered_set<std::string_view> number_kinds;
  std::unordered_set<std::string_view> text_kinds;

  void add(std::string_view cell) {
    if (means_no_number(cell)) return;
    const std::optional<Figure> point = parse_figure(cell, '.');
    const std::optional<Figure> comma = parse_figure(cell, ',');
    if (!point && !comma) {
      ++(is_time(cell) ? times : texts);
      if (text_kinds.size() < 20) text_kinds.insert(cell);
      return;
    }
    const Figure& figure = point ? *point : *comma;
    ++numbers;
    if (number_kinds.size() < 20) number_kinds.insert(cell);
    if (!point || !comma) ++(point ? points : commas);
    if (!figure.grouping.empty() && (!point || !comma || point->value == comma->value)) {
      ++(figure.grouping == " " ? spaced : grouped);
    }
    in_accounts += figure.in_accounts ? 1 : 0;
    if (!figure.unit.empty()) {
      ++with_unit;
      unit = figure.unit;
    }
    const bool digits = std::all_of(cell.begin(), cell.end(), is_digit);
    if (digits && ((cell.size() > 1 && cell[0] == '0') || figure.value > 0x1p53)) code = cell;
  }

  /// Numbers with a few broken cells are still numbers, and so are many numbers beside one word such as "n.d.".
  ColumnType type() const {
    if (times > numbers && times > texts) return ColumnType::time;
    const bool mostly = numbers >= texts + times || (number_kinds.size() > 10 && text_kinds.size() <= 3);
    return mostly ? ColumnType::number : ColumnType::text;
  }
};

/// Takes from the cells a unit such as "mm" or "°C" that ends every one of them, and returns it; "" if there is none.
/// One letter straight after the digits, as in "3D", is no unit.
inline std::string take_suffix(std::vector<std::string_view>& cells) {
  std::vector<std::string_view> numbers;
  std::string_view suffix;
  for (const std::string_view cell : cells) {
    if (means_no_number(cell)) continue;
    if (numbers.empty()) suffix = cell.substr(std::min(cell.find_first_not_of("0123456789+-.,"), cell.size()));
    if (suffix.size() < 2 || suffix.size() > 9 || !cell.ends_with(suffix) || is_value(cell)) return {};
    numbers.push_back(trim(cell.substr(0, cell.size() - suffix.size())));
    if (!is_number(numbers.back()) || is_digit(trim(suffix)[0])) return {};
  }
  if (!numbers.empty()) cells = std::move(numbers);
  return std::string(trim(suffix));
}

/// Turns the cells of one column into values.
class ColumnReader {
 public:
  Column column;             ///< The cells read so far.
  std::size_t position = 0;  ///< In the file.
  bool settled = false;      ///< False until the first cell that is not missing shows the type.
  bool exact = false;        ///< Asked for as text.
  char decimal = '.';
  bool grouping = false;
  bool accounts = false;  ///< (5) and 5- are negative.
  std::string_view unit;
  std::string suffix;  ///< A unit in letters, which every number has.
  MarkedValues missing;
  MarkedValues kept;

  /// Appends a cell. If it is broken, appends nothing and returns false.
  bool add(std::string_view cell, Index line) {
    double value = no_value;
    if (plain_ && parse_plain(cell, value)) {
      column.numbers.push_back(missing.has(value) ? no_value : value);
      return true;
    }
    return add_slowly(cell, line);
  }

  /// Keeps the forms of date that read the most of these cells, so that a short first piece is not misread.
  void narrow_time_forms(const std::vector<std::string_view>& cells) {
    const auto count = [&cells](TimeForm form) {
      return std::count_if(cells.begin(), cells.end(),
                           [form](auto cell) { return parse_time(cell, form).has_value(); });
    };
    std::ptrdiff_t most = 0;
    for (const TimeForm form : forms_) most = std::max(most, count(form));
    std::erase_if(forms_, [&](TimeForm form) { return count(form) < most; });
  }

  /// Drops all but the first rows.
  void truncate(std::size_t rows) {
    if (column.type == ColumnType::number) {
      column.numbers.resize(rows);
    } else {
      column.texts.resize(rows);
    }
  }

  /// Why `add` refused a cell, and the ways out.
  std::string complaint(std::string_view cell) const {
    const std::string start = concat("column ", in_quotes(column.name), " has ", in_quotes(cell), ", which is not a ");
    if (column.type == ColumnType::time) return start + "date or time";
    if (parse_figure(cell, decimal))
      return concat(start, "number like the others, ",
                    unit.empty() && suffix.empty() ? "which are plain" : "which have ", unit, suffix);
    if (is_number(cell))
      return concat(start, "number with the decimal mark \"", decimal == '.' ? "." : ",", "\" (see --decimal)");
    return start + "finite number";
  }

  /// Hands over the cells read so far.
  Column take(DateOrder order, std::vector<std::string>& notes) {
    if (column.type == ColumnType::time) convert_times(order, notes);
    Column taken = std::move(column);
    column = {.name = taken.name, .type = taken.type, .unnamed = taken.unnamed};
    return taken;
  }

 private:
  bool add_slowly(std::string_view cell, Index line) {
    const bool text = column.type == ColumnType::text;
    const bool absent = missing.has(cell) || (text ? means_missing(cell) && !kept.has(cell) : means_no_number(cell));
    if (!settled && !absent) settle(cell);
    if (column.type != ColumnType::number) {
      if (column.type == ColumnType::time && !absent && !is_time(cell)) return false;
      column.texts.emplace_back(absent ? std::string_view() : cell);
      return true;
    }
    plain_ = settled && decimal == '.' && unit.empty() && suffix.empty();
    double value = no_value;
    if (!absent) {
      if (!cell.ends_with(suffix)) return false;
      const std::optional<Figure> figure = parse_figure(trim(cell.substr(0, cell.size() - suffix.size())), decimal);
      if (!figure || figure->unit != unit) return false;
      if ((figure->grouping == " " && !grouping) || (figure->in_accounts && !accounts)) return false;
      if (!figure->grouping.empty() && !grouping) {
        fail("line ", line, ": column ", in_quotes(column.name), " has ", in_quotes(cell),
             ", which could be thousands or a fraction; name the decimal mark with --decimal . or --decimal ,");
      }
      if (!missing.has(figure->value)) value = figure->value;
    }
    column.numbers.push_back(value);
    return true;
  }

  void settle(std::string_view cell) {
    settled = true;
    if (is_number(cell)) return;
    column.type = is_time(cell) ? ColumnType::time : ColumnType::text;
    column.texts.resize(column.numbers.size());
    column.numbers.clear();
  }

  // Of the forms that read every cell, takes the one in which time runs most smoothly, and keeps it for later rows.
  void convert_times(DateOrder order, std::vector<std::string>& notes) {
    const TimeForm asked = order == DateOrder::month_first ? TimeForm::month_first : TimeForm::day_first;
    double least = std::numeric_limits<double>::infinity();
    bool two_ways = false;
    for (const TimeForm form : forms_) {
      if (order != DateOrder::automatic && form != asked && form != TimeForm::clock) continue;
      std::vector<double> seconds;
      double path = 0;
      double last = no_value;
      for (const std::string& text : column.texts) {
        const std::optional<double> time = text.empty() ? no_value : parse_time(text, form);
        if (!time) break;
        seconds.push_back(*time);
        if (!text.empty() && !std::isnan(last)) path += std::abs(*time - last);
        if (!text.empty()) last = *time;
      }
      if (seconds.size() < column.texts.size()) continue;
      const auto same = [](double a, double b) { return a == b || std::isnan(a); };
      two_ways = two_ways || !std::equal(column.numbers.begin(), column.numbers.end(), seconds.begin(), same);
      if (path >= least) continue;
      least = path;
      column.numbers = std::move(seconds);
      form_ = form;
    }
    require(std::isfinite(least), "column ", in_quotes(column.name),
            " has dates that no one order of day and month reads; see --dates, or leave it out with --ignore");
    if (!two_ways) return;
    forms_ = {form_};
    notes.push_back(concat(
        "Column ", in_quotes(column.name), " can be read in two ways, and was read ",
        form_ == TimeForm::clock ? "as times of day" : (form_ == TimeForm::day_first ? "day first" : "month first"),
        " (see --dates)."));
  }

  bool plain_ = false;
  std::vector<TimeForm> forms_{time_forms.begin(), time_forms.end()};
  TimeForm form_ = TimeForm::day_first;
};

/// Whether the times of a column mostly run one way.
inline bool runs_one_way(const std::vector<std::string_view>& cells) {
  return std::any_of(time_forms.begin(), time_forms.end(), [&cells](TimeForm form) {
    Index read = 0;
    Index rises = 0;
    Index falls = 0;
    double last = no_value;
    for (const std::string_view cell : cells) {
      const std::optional<Figure> figure = parse_figure(cell, cell.find(',') == std::string_view::npos ? '.' : ',');
      const std::optional<double> time = figure ? figure->value : parse_time(cell, form);
      if (!time) continue;
      ++read;
      rises += *time > last ? 1 : 0;
      falls += *time < last ? 1 : 0;
      last = *time;
    }
    return 2 * read > std::ssize(cells) && 4 * std::min(rises, falls) <= std::max(rises, falls);
  });
}

}  // namespace neurette::detail::csv
