#pragma once

#include <filesystem>

#include "neurette/io/c_export/writer.hpp"
#include "neurette/io/file.hpp"

namespace neurette {

/// Writes a model as `NAME.c` and, beside it, `NAME.h`, for any model that has a `to_c(model, name, options)`.
template <class Model, class Options = CExportOptions>
CExport export_c(const Model& model, const std::filesystem::path& path, const Options& options = {}) {
  detail::require(path.extension() == ".c", "cannot export to ", path.string(), "; expected a name that ends in .c");
  CExport code = to_c(model, path.stem().string(), options);
  StagedFile header(std::filesystem::path(path).replace_extension(".h"), code.header);
  StagedFile source(path, code.source);
  header.commit();
  source.commit();
  return code;
}

}  // namespace neurette
