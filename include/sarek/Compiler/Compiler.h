// Compiles a kernel for a target. Failures are reported as diagnostics.

#ifndef SAREK_COMPILER_COMPILER_H
#define SAREK_COMPILER_COMPILER_H

#include "sarek/Compiler/Target.h"
#include "sarek/Dialect/Ops.h"

namespace sarek {

/// A kernel in core form, alone in a module, and fit for any device.
struct CoreKernel {
  OwningOpRef<ModuleOp> module;
  abi::Signature signature;
  /// The slots whose values must be known to compile it.
  SmallVector<unsigned> sizingSlots;
};

/// Leaves the kernel's own module as it is.
FailureOr<CoreKernel> lowerToCore(KernelOp kernel, ArrayRef<Type> typeArguments,
                                  bool checked);

/// What every launch of some compiled code promises about one slot.
struct SlotFact {
  std::optional<int64_t> value;
  /// No other argument overlaps the buffer, unless neither is written.
  bool noAlias = false;
  /// In bytes; zero if unknown.
  int32_t alignment = 0;

  bool operator==(const SlotFact &) const = default;
};

struct Specialization {
  const CoreKernel *kernel;
  /// For each slot, or for none.
  ArrayRef<SlotFact> facts;
};

struct Binary {
  std::string code;
  SmallVector<abi::Signature, 1> signatures;
};

/// Compiles one or more kernels into one piece of code.
FailureOr<Binary> compile(ArrayRef<Specialization> kernels,
                          const Target &target);

/// Refuses what `compile` would, without making code.
LogicalResult checkForDevice(Specialization kernel,
                             const DeviceOptions &device);

/// The host's view of a type without type variables.
const abi::Type *toAbiType(Type type, bool makeUnsigned = false);
Type fromAbiType(const abi::Type *type, MLIRContext *context);

} // namespace sarek

#endif // SAREK_COMPILER_COMPILER_H
