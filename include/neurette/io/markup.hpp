#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <string>
#include <string_view>

#include "neurette/io/utf8.hpp"

namespace neurette {

/// Text made safe for HTML and SVG, in an element or a quoted attribute. What XML forbids becomes U+FFFD.
inline std::string escape_markup(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const std::size_t length = detail::utf8_length(text);
    const std::string_view character = text.substr(0, length == 0 ? 1 : length);
    const bool control = (text[0] & 0xFF) < 0x20 && text[0] != '\n' && text[0] != '\t';
    const bool forbidden = length == 0 || control || character == "\xEF\xBF\xBE" || character == "\xEF\xBF\xBF";
    switch (text[0]) {
      case '&': safe += "&amp;"; break;
      case '<': safe += "&lt;"; break;
      case '>': safe += "&gt;"; break;
      case '"': safe += "&quot;"; break;
      case '\'': safe += "&#39;"; break;
      default: safe += forbidden ? "\uFFFD" : character;
    }
    text.remove_prefix(character.size());
  }
  return safe;
}

/// A number for people to read, in any locale: so many significant digits, and whole numbers below 10^12 in full.
inline std::string rounded(double value, int digits = 4) {
  std::array<char, 64> text{};
  char* const end = text.data() + text.size();
  const bool whole = std::abs(value) + 0.5 >= std::pow(10.0, digits) && std::abs(value) < 1e12;
  return {text.data(), whole ? std::to_chars(text.data(), end, value, std::chars_format::fixed, 0).ptr
                             : std::to_chars(text.data(), end, value + 0.0, std::chars_format::general, digits).ptr};
}

/// A share as a percentage, such as "12.5%".
inline std::string percent(double share) { return rounded(std::round(1000 * share) / 10, 4) + "%"; }

}  // namespace neurette
