#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>

namespace test {

/// A new, empty folder that is removed with everything in it.
class Scratch {
 public:
  Scratch() : folder_((std::filesystem::temp_directory_path() / "neurette-XXXXXX").string()) {
    if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot make " + folder_);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  /// The path of a file in the folder.
  std::string operator/(const std::string& name) const { return folder_ + "/" + name; }

  /// How many files it holds.
  long files() const { return std::distance(std::filesystem::directory_iterator(folder_), {}); }

 private:
  std::string folder_;
};

/// All of a file.
inline std::string contents(const std::string& path) {
  std::string text(std::filesystem::file_size(path), ' ');
  std::ifstream(path, std::ios::binary).read(text.data(), static_cast<std::streamsize>(text.size()));
  return text;
}

/// Whether the text has this part.
inline bool contains(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

/// The text with the first `from` replaced, which must be there.
inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

}  // namespace test
