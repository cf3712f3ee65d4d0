#pragma once

#include <cstddef>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "neurette/data/names.hpp"
#include "neurette/io/model_file/text.hpp"

namespace neurette::detail::json {

/// A JSON value. The numbers of a list lie flat, so a weight takes eight bytes.
struct Node {
  enum class Type { null, boolean, number, text, list, object };

  Type type = Type::null;
  double number = 0;  ///< Of a number or a boolean.
  std::string text = {};
  std::vector<double> numbers = {};  ///< One for each entry of a list; 0 where the entry is no number.
  std::vector<Node> children = {};   ///< The members of an object, or the entries of a list that are no numbers.
  std::string key = {};              ///< Its name in its object.
  std::size_t place = 0;             ///< Its position in its list.

  /// A member, or null.
  const Node* find(std::string_view name) const {
    for (const Node& child : children) {
      if (type == Type::object && child.key == name) return &child;
    }
    return nullptr;
  }
};

/// Builds Nodes from the events of nlohmann's parser.
class Builder {
 public:
  Node root;

  bool null() { return add({}); }
  bool boolean(bool value) { return add({.type = Node::Type::boolean, .number = value ? 1.0 : 0.0}); }
  bool number_integer(std::int64_t value) { return number(static_cast<double>(value)); }
  bool number_unsigned(std::uint64_t value) { return number(static_cast<double>(value)); }
  bool number_float(double value, const std::string&) { return number(value); }
  bool string(std::string& text) { return add({.type = Node::Type::text, .text = std::move(text)}); }
  bool binary(nlohmann::json::binary_t&) { return false; }
  bool start_object(std::size_t) { return add({.type = Node::Type::object}); }
  bool start_array(std::size_t) { return add({.type = Node::Type::list}); }
  bool end_object() { return end_array(); }

  bool end_array() {
    open_.pop_back();
    return true;
  }

  bool key(std::string& name) {
    key_ = std::move(name);
    return true;
  }

  bool parse_error(std::size_t, const std::string&, const nlohmann::json::exception& error) {
    const std::string_view message = error.what();
    const bool cut = message.find("unexpected end of input") != std::string_view::npos || !open_.empty();
    fail(cut ? "the model file is damaged or cut short: " : "this is not a model file, which is JSON: ",
         shorten(message.substr(message.find(' ') + 1, message.find("; last read") - message.find(' ') - 1), 200));
  }

 private:
  bool in_list() const { return !open_.empty() && open_.back()->type == Node::Type::list; }

  bool number(double value) {
    if (!in_list()) return add({.type = Node::Type::number, .number = value});
    open_.back()->numbers.push_back(value);
    return true;
  }

  bool add(Node node) {
    if (in_list()) {
      node.place = open_.back()->numbers.size();
      open_.back()->numbers.push_back(0);
    }
    node.key = std::exchange(key_, {});
    Node& added = open_.empty() ? root = std::move(node) : open_.back()->children.emplace_back(std::move(node));
    if (added.type >= Node::Type::list) open_.push_back(&added);
    return true;
  }

  std::vector<Node*> open_;
  std::string key_;
};

/// The value that a JSON text holds.
inline Node parse(std::string_view text) {
  require(!text.empty(), "the model file is empty");
  require_within_limits(text);
  Builder builder;
  nlohmann::json::sax_parse(text.data(), text.data() + text.size(), &builder);
  return std::move(builder.root);
}

}  // namespace neurette::detail::json
