// Compiles a kernel for a target. Failures are reported as diagnostics.

#ifndef SAREK_COMPILER_COMPILER_H
#define SAREK_COMPILER_COMPILER_H

#include "sarek/Compiler/Pipelines.h"
#include "sarek/Dialect/Ops.h"
#include "sarek/Optimize/Plan.h"
#include "sarek/Proof/Proof.h"

namespace sarek {

/// A kernel in core form, alone in a module, and fit for any device.
struct CoreKernel {
  OwningOpRef<ModuleOp> module;
  abi::Signature signature;
  /// The slots whose values must be known to compile it.
  SmallVector<unsigned> sizingSlots;
  abi::Proof proof;
};

/// Takes a copy of the kernel to core form. The kernel's own module stays as it
/// is.
FailureOr<CoreKernel> lowerToCore(KernelOp kernel, ArrayRef<Type> typeArguments,
                                  bool checked);

using abi::SlotFact;

struct Specialization {
  const CoreKernel *kernel;
  /// What the code may assume of each slot. If it is empty, it assumes nothing.
  ArrayRef<SlotFact> facts;
  /// The only grid that the code will run with.
  std::optional<std::array<int32_t, 3>> grid;
  /// The claims of the kernel's proof that every launch of the code meets. If
  /// it is empty, those are the ones that hold for any launch.
  llvm::BitVector proved;
  /// The plan has an effect only if the block's size is known.
  Plan plan;
  /// Whether the passes say what they do, and what they leave, as diagnostics.
  bool remarks = false;
};

/// Returns from one to five plans that are worth timing, with the cost model's
/// favourite first.
SmallVector<Plan> proposePlans(Specialization kernel,
                               const DeviceOptions &device);

struct Binary {
  std::string code;
  SmallVector<abi::Signature, 1> signatures;
};

/// Compiles one or more kernels into one piece of code. Each signature records
/// what its code assumes.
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
