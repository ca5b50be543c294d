// The log: a buffer of 32-bit words, one for each device, in which kernels
// record their first fault and what they print. It starts as zeros.

#ifndef SAREK_ABI_LOG_H
#define SAREK_ABI_LOG_H

#include "sarek-abi/Signature.h"

#include <span>

namespace sarek::abi {

/// Positions in the log. A 64-bit value takes two words, the low one first.
enum LogWord : uint32_t {
  /// The id, never zero, of the kernel that faulted. The thread that swaps it
  /// in fills the words up to the cursor.
  kLogFaultKernel = 0,
  kLogFaultSite = 1,
  kLogFaultBlock = 2,
  kLogFaultThread = 5,
  /// Two 64-bit values: for bounds, the index and the size of the axis; for a
  /// depth, the limit.
  kLogFaultDetails = 8,
  /// The words that prints have asked for, which may be more than there are.
  kLogCursor = 12,
  /// Each print: kernel id, site, and a 64-bit value for each conversion. One
  /// that does not fit is left out whole.
  kLogPrints = 16,
  kLogWords = 1 << 20,
  /// A launch whose loops watch for its own fault then puts its number here, at
  /// that number modulo the count. Only code of 0.1 prints this far.
  kLogLaunchCount = 64,
  kLogLaunches = kLogWords - kLogLaunchCount
};

/// The number of values that a format of `sarek.printf` takes.
size_t countPrintValues(std::string_view format);

/// Applies a format of `sarek.printf`. An integer comes extended to 64 bits as
/// its conversion wants, and a float as the bits of a double.
std::string formatPrint(std::string_view format,
                        std::span<const uint64_t> values);

/// "FILE:3:5: error: index 9 is outside axis 0 of size 4, in kernel 'k', block
/// (1, 0, 0), thread (2, 0, 0)". The other kinds read "assertion failed: TEXT",
/// "integer division by zero" and "recursion of 'TEXT' passed its max_depth of
/// 8".
std::string describeFault(std::string_view kernel, const Site &site,
                          std::array<int32_t, 3> block,
                          std::array<int32_t, 3> thread,
                          std::array<int64_t, 2> details);

} // namespace sarek::abi

#endif // SAREK_ABI_LOG_H
