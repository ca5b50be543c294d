// Core form: the small language that every code generator takes.
//
// A kernel is one function of `scf`, `arith`, `math` and the dialect's
// intrinsics, with no calls, aggregates, early exits or index type. Buffers are
// one-dimensional, and only ever accessed: none is chosen, yielded or carried.
// Each argument says, by its slot, what the host passes in it.

#ifndef SAREK_DIALECT_COREFORM_H
#define SAREK_DIALECT_COREFORM_H

#include "sarek/Dialect/Ops.h"

namespace sarek {

/// Core form also has wide accesses: loads and stores of 2 or 4 values in at
/// most 16 bytes, with `vector.extract` and `vector.from_elements`.
LogicalResult verifyCoreForm(KernelOp kernel);

// A pass calls one of these on its input. The error names the passes that the
// user should have run first.

LogicalResult requireCoreForm(KernelOp kernel);
/// Flat form is core form before --sarek-define-arithmetic has run.
LogicalResult requireFlatForm(KernelOp kernel);
/// This one takes what --convert-sarek-to-gpu makes of core form.
LogicalResult requireCoreForm(gpu::GPUModuleOp module);

/// Whether the arguments of `kernel` have slots, as they do once it is flat.
bool hasSlots(KernelOp kernel);

SlotAttr getSlot(FunctionOpInterface kernel, unsigned argument);

/// Appends an argument that the runtime fills in.
Value addSlot(KernelOp kernel, Type type, SlotKind kind, unsigned detail = 0);

/// Whether `buffer` is the log of faults and prints.
bool isLog(Value buffer);

/// Whether `op` is the branch in which a thread writes its fault to the log.
/// That is rare, so the cost models leave it out.
bool recordsFault(Operation *op);

/// Whether every thread of the block must reach `op` together.
bool synchronizesBlock(Operation *op);

/// Whether every thread of the warp must reach `op` together.
bool synchronizesWarp(Operation *op);

/// Whether either holds.
bool synchronizes(Operation *op);

/// Whether `op` can be compiled only for a block of known size.
bool needsFixedBlock(Operation *op);

/// Whether `predicate` holds for `root` or an op inside it.
bool containsOp(Operation *root, function_ref<bool(Operation *)> predicate);

template <typename... Ops>
bool containsOp(Operation *root) {
  return containsOp(root, [](Operation *op) { return isa<Ops...>(op); });
}

/// The ops of a kind in `root`, inner ones first, for a pass that erases them.
template <typename Op>
SmallVector<Op> collectOps(Operation *root) {
  SmallVector<Op> ops;
  root->walk([&](Op op) { ops.push_back(op); });
  return ops;
}

/// How many elements of its buffer one scalar of a load, store or atomic takes.
int64_t getAccessUnit(Operation *access);

/// Whether `op` is an integer division whose divisor could make it trap, were
/// it to run for a thread that does not reach it.
bool mayTrap(Operation *op);

struct BufferUse {
  bool read = false;
  bool written = false;
};

BufferUse getBufferUse(Value buffer);

/// The bytes of all shared, or local, arrays in `kernel`, with their padding.
int64_t getSharedBytes(Operation *kernel);
int64_t getLocalBytes(Operation *kernel);

/// Shared and local arrays start at a multiple of this many bytes.
constexpr int64_t kArrayAlignment = 16;

} // namespace sarek

#endif // SAREK_DIALECT_COREFORM_H
