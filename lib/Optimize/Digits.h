// Takes the ids of threads apart into the axes that a kernel really has.

#ifndef SAREK_LIB_OPTIMIZE_DIGITS_H
#define SAREK_LIB_OPTIMIZE_DIGITS_H

#include "Support.h"

namespace sarek {

/// A part of an id: `id / weight % extent`. A kernel that computes `i % 56` and
/// `i / 56` from its global id `i` has two digits on that axis.
struct Digit {
  Axis axis = Axis::X;
  int64_t weight = 1, extent = 1;
};

/// The digits of a kernel's ids, by the part that they are to play.
struct Arrangement {
  /// Neighbours in this digit touch neighbouring elements, as far as any do.
  Digit lanes;
  /// Threads that differ only in this one share the most loads.
  Digit rows;
  SmallVector<Digit> others;
  /// The threads on each axis that may have work.
  std::array<int64_t, 3> threads{1, 1, 1};
  /// Whether the lanes are anything but the whole x axis.
  bool isNew = false;
  /// Whether some accesses are contiguous along the rows, and not the lanes.
  bool crossesLanes = false;

  SmallVector<Digit> getDigits() const;
};

/// Whether nothing ties a thread to the others of its block.
bool hasFreeThreads(KernelOp kernel);

/// Leaves a kernel with free threads no ids but the global ones.
void useGlobalIds(KernelOp kernel);

/// The digits into which the kernel divides an id that is below `threads`, the
/// lowest first.
SmallVector<Digit> findDigits(KernelOp kernel, Atom id, int64_t threads);

/// Arranges the global ids of a kernel with free threads and a known grid, for
/// hardware that runs `width` threads together.
std::optional<Arrangement> arrangeGrid(KernelOp kernel, int64_t width);

/// Arranges the ids within a block that is one row. The lanes are its lowest
/// digits, and the rows all the others.
std::optional<Arrangement> arrangeBlock(KernelOp kernel, int64_t width);

/// Writes the kernel in terms of digits, and simplifies it. It then has a
/// further argument for each digit, until `replace` gives them their values.
class DigitForm {
public:
  /// The digits are those of the thread ids if `isInBlock`, and else those of
  /// the global ids. Together they make up whole axes.
  DigitForm(KernelOp kernel, ArrayRef<Digit> digits, bool isInBlock);

  /// The value that stands for a digit, or null if nothing uses it.
  Value find(size_t digit) const;
  /// `values` come before all that uses a digit.
  void replace(ValueRange values);

  /// For each axis, the id that the digits stand for.
  static Value join(Emitter &b, ArrayRef<Digit> digits, ValueRange values,
                    Axis axis);

private:
  KernelOp kernel;
  Values arguments;
};

} // namespace sarek

#endif // SAREK_LIB_OPTIMIZE_DIGITS_H
