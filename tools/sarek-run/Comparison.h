// Compares the arrays that two devices have made.

#ifndef SAREK_TOOLS_RUN_COMPARISON_H
#define SAREK_TOOLS_RUN_COMPARISON_H

#include "sarek-abi/Type.h"

#include <optional>

namespace sarek::tools {

struct Difference {
  /// How many numbers differ at all, and how many differ by too much.
  size_t inexact = 0, wrong = 0;
  /// The largest relative error of a float.
  double error = 0;
  /// The element that holds the first wrong number, and "found A, expected B".
  size_t element = 0;
  std::string values;
};

/// Integers must be equal. A float may be off by `tolerance` times its own size
/// or the array's mean size, whichever is larger; the default suits its type.
/// Padding and the payloads of NaNs do not count.
Difference compare(const abi::Type &type, std::string_view found,
                   std::string_view expected, std::optional<double> tolerance);

} // namespace sarek::tools

#endif // SAREK_TOOLS_RUN_COMPARISON_H
