// The Python literals that the header of a .npy file is written in.

#ifndef SAREK_TOOLS_RUN_NPY_PYTHONLITERAL_H
#define SAREK_TOOLS_RUN_NPY_PYTHONLITERAL_H

#include <cstdint>
#include <string>
#include <vector>

namespace sarek::tools::npy {

struct PythonLiteral {
  enum class Kind : uint8_t { Bool, Integer, String, Tuple, List, Dict };

  /// Throws unless the literal is of this kind.
  const PythonLiteral &as(Kind wanted, std::string_view what) const;
  /// The value under a key of a dictionary.
  const PythonLiteral &at(std::string_view key) const;
  /// A tuple of sizes, or a single size.
  std::vector<int64_t> toShape() const;

  Kind kind = Kind::Bool;
  int64_t number = 0;
  /// The contents of a string, in UTF-8.
  std::string text;
  /// A dictionary's keys and values alternate.
  std::vector<PythonLiteral> items;
};

/// `source` is UTF-8, or else Latin-1.
PythonLiteral parsePythonLiteral(std::string_view source, bool isUtf8);

std::string quoteForPython(std::string_view text);
std::string spellPythonShape(const std::vector<int64_t> &shape);

} // namespace sarek::tools::npy

#endif // SAREK_TOOLS_RUN_NPY_PYTHONLITERAL_H
