// What is known of accesses, and of the buffers of a kernel in core form.

#ifndef SAREK_ANALYSIS_BUFFERS_H
#define SAREK_ANALYSIS_BUFFERS_H

#include "sarek/Analysis/IndexAnalysis.h"
#include "sarek/Dialect/WideAccess.h"

namespace sarek {

/// The bytes in one line of a CPU's cache.
constexpr int64_t kLineBytes = 64;

/// The buffer of a load, store or atomic. For any other op it is null.
Value getBuffer(Operation *op);
/// Whether `op` is a store, or an atomic that writes.
bool writesBuffer(Operation *op);
/// An access has an index for each axis, and so just one in core form.
ValueRange getIndices(Operation *access);
OpOperand &getIndexOperand(Operation *access);

/// Whether a write to one buffer can change what the other holds.
bool mayAlias(Value a, Value b);
/// The arguments that are buffers, and that nothing writes during a launch.
DenseSet<Value> findInvariantBuffers(KernelOp kernel);
/// Whether 32 bits hold every index of the buffer.
bool isSmall(Value buffer);
/// The alignment of the buffer's first element, in bytes.
int64_t getAlignment(Value buffer);
int64_t getElementBytes(Value buffer);
/// The number of elements, if it is known that all from the first on exist.
std::optional<int64_t> countElements(Value buffer);

/// Whether other threads' writes may become visible at `op`, or it may touch
/// any memory.
bool ordersMemory(Operation *op);

/// The elements from `base + begin` up to `base + end`, modulo 2^32.
struct ElementSpan {
  Value buffer;
  const Polynomial *base;
  int64_t begin, end;

  bool operator==(const ElementSpan &) const = default;
};

/// Whether two spans with the same buffer and base share an element.
bool mayOverlap(const ElementSpan &a, const ElementSpan &b);

/// The elements that `access` covers, if it loads or stores a scalar in a small
/// buffer.
std::optional<ElementSpan> findSpan(Operation *access, IndexAnalysis &indices);

} // namespace sarek

#endif // SAREK_ANALYSIS_BUFFERS_H
