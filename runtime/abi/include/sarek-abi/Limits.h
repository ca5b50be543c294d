// The limits that all readers of input share. docs/limits.md lists every limit.

#ifndef SAREK_ABI_LIMITS_H
#define SAREK_ABI_LIMITS_H

#include <cstddef>
#include <string_view>

namespace sarek::abi {

constexpr size_t kMaxSourceMebibytes = 256;
constexpr size_t kMaxSourceBytes = kMaxSourceMebibytes << 20;

/// Of brackets, regions and types, all of which are walked by recursion.
constexpr int kMaxNesting = 256;

/// Whether lists and objects nest more than `most` deep. The JSON library reads
/// any depth, but copies and prints by recursion.
inline bool nestsDeeperThan(std::string_view json, int most) {
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < json.size() && depth <= most; ++i) {
    char c = json[i];
    if (c == '"')
      quoted = !quoted;
    else if (quoted)
      i += c == '\\' ? 1 : 0;
    else if (c == '[' || c == '{')
      ++depth;
    else if (c == ']' || c == '}')
      --depth;
  }
  return depth > most;
}

} // namespace sarek::abi

#endif // SAREK_ABI_LIMITS_H
