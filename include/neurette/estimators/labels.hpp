#pragma once

#include <charconv>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "neurette/data/metrics.hpp"
#include "neurette/data/names.hpp"

namespace neurette {

/// A class's label, text or number. It compares with, converts to and prints as the type that it was given in.
class AnyLabel {
 public:
  /// No class: the prediction for a row with NaN.
  AnyLabel() = default;
  /// A label of text.
  ///@{
  AnyLabel(std::string text) : text_(std::move(text)) {}
  AnyLabel(const char* text) : text_(text) {}
  ///@}
  /// A label that is a number.
  template <class Number>
  requires std::is_arithmetic_v<Number> AnyLabel(Number number) {
    const bool whole = std::floating_point<Number> && std::abs(static_cast<double>(number)) < 1e15 &&
                       static_cast<double>(number) == std::floor(static_cast<double>(number));
    text_ = whole ? detail::concat(static_cast<long long>(number)) : detail::concat(+number);
  }

  const std::string& text() const noexcept { return text_; }    ///< As text; a number in its shortest exact form.
  const char* c_str() const noexcept { return text_.c_str(); }  ///< The same, for printf.
  bool is_missing() const noexcept { return text_.empty(); }    ///< It is no class.

  /// The label as an L. Throws where it is not one; no class is "" or NaN.
  template <Label L>
  L as() const {
    if constexpr (std::is_arithmetic_v<L>) {
      if (std::floating_point<L> && is_missing()) return std::numeric_limits<L>::quiet_NaN();
      detail::require(!is_missing(), "the row has no class, as one of its inputs is NaN or infinite");
      decltype(+L{}) number{};
      const char* end = text_.data() + text_.size();
      const auto [stop, error] = std::from_chars(text_.data(), end, number);
      if (stop != end || error != std::errc() || static_cast<L>(number) != number) {
        detail::fail("the label ", detail::in_quotes(text_), " is no number of the type that was asked for");
      }
      return static_cast<L>(number);
    } else {
      return text_;
    }
  }

  /// See `as`.
  template <Label L>
  operator L() const {
    return as<L>();
  }

  /// The same label.
  ///@{
  friend bool operator==(const AnyLabel&, const AnyLabel&) = default;
  template <Label L>
  friend bool operator==(const AnyLabel& a, const L& b) {
    return a.text_ == AnyLabel(b).text_;
  }
  ///@}

  /// Writes the text.
  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const AnyLabel& label) {
    return out << label.text_;
  }

  /// What a model file holds.
  template <class Self, class Visit>
  static void fields(Self& self, Visit& visit) {
    visit("text", self.text_);
  }

 private:
  std::string text_;
};

/// A label for each row. It compares with and converts to a std::vector of the type that the labels were given in.
class Labels : public std::vector<AnyLabel> {
 public:
  using std::vector<AnyLabel>::vector;

  /// The labels as Ls; see AnyLabel::as.
  template <Label L>
  std::vector<L> as() const {
    std::vector<L> labels;
    labels.reserve(size());
    for (const AnyLabel& label : *this) labels.push_back(label.as<L>());
    return labels;
  }

  /// See `as`.
  template <Label L>
  operator std::vector<L>() const {
    return as<L>();
  }

  /// The same labels in the same order.
  template <Label L>
  friend bool operator==(const Labels& a, const std::vector<L>& b) {
    return a.as<std::string>() == Labels(b.begin(), b.end()).as<std::string>();
  }
};

/// The share of a classifier's labels that are right.
template <Label L>
double accuracy(const std::vector<L>& truth, const Labels& predicted) {
  return accuracy(Labels(truth.begin(), truth.end()).as<std::string>(), predicted.as<std::string>());
}

/// Counts the pairs of true label and a classifier's label.
template <Label L>
Confusion<L> confusion(const std::vector<L>& truth, const Labels& predicted) {
  return confusion(truth, predicted.as<L>());
}

}  // namespace neurette
