// What is known of the buffers of a kernel in core form, and of their accesses.

#ifndef SAREK_ANALYSIS_BUFFERS_H
#define SAREK_ANALYSIS_BUFFERS_H

#include "sarek/Analysis/Integers.h"

namespace sarek {

/// Of a CPU's cache.
constexpr int64_t kLineBytes = 64;

/// The buffer of a load, store or atomic, or null. The index is the next
/// operand.
OpOperand *getBufferOperand(Operation *op);
Value getBuffer(Operation *op);
OpOperand &getIndexOperand(Operation *access);

/// Whether a write to one buffer can change what the other holds.
bool mayAlias(Value a, Value b);
/// Whether nothing writes to the buffer during a launch.
bool isInvariant(Value buffer);
/// Whether 32 bits hold every index of the buffer.
bool isSmall(Value buffer);
/// Of the buffer's first element, in bytes.
int64_t getAlignment(Value buffer);
int64_t getElementBytes(Value buffer);

/// Whether other threads' writes may become visible at `op`, or it may touch
/// any memory.
bool ordersMemory(Operation *op);

/// The elements that a scalar load or store of a small buffer covers.
struct Place {
  Value buffer;
  unsigned base;
  int64_t begin, end;

  bool operator==(const Place &) const = default;
};

std::optional<Place> findPlace(Operation *access, Sums &sums);

/// Of the value that a load or store moves.
Type getAccessType(Operation *access);

} // namespace sarek

#endif // SAREK_ANALYSIS_BUFFERS_H
