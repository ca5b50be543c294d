// Builds ops of the spirv dialect, and keeps the list of what they need.

#ifndef SAREK_LIB_TARGET_VULKAN_SPIRVBUILDER_H
#define SAREK_LIB_TARGET_VULKAN_SPIRVBUILDER_H

#include "VulkanArch.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVAttributes.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVTypes.h"
#include "sarek/Dialect/Emitter.h"
#include "sarek/Dialect/Refusal.h"

namespace sarek {

/// Ops are made by name: the dialect's op classes take longer to compile than
/// all of this conversion, and its verifier checks the result.
class SpirVBuilder : public ImplicitLocOpBuilder {
public:
  /// Starts a `spirv.module` before `anchor`.
  SpirVBuilder(Operation *anchor, const VulkanArch &arch);

  /// Completes the module. Fails if anything was refused.
  LogicalResult finishModule();

  /// Starts a compute shader, and inserts into its body.
  void startKernel(StringRef name);
  void finishKernel(ArrayRef<int32_t> block);

  /// The SPIR-V op `name`, with a result unless `type` is null.
  Value op(StringRef name, Type type, ValueRange operands,
           ArrayRef<NamedAttribute> attributes = {});
  /// Builds an op whose result has the type of its first operand.
  Value op(StringRef name, ValueRange operands) {
    return op(name, operands.front().getType(), operands);
  }
  Value constant(Type type, int64_t value);
  Value i32(int64_t value) { return constant(getI32Type(), value); }
  Value i64(int64_t value) { return constant(getI64Type(), value); }
  Value resize(Value value, Type type, bool isSigned = false);
  Value bitcast(Value value, Type type);
  Value extract(Value vector, int32_t position);

  /// A variable of the thread, optionally with a constant first value.
  Value variable(Type type, Attribute initializer = {});
  /// A variable of the module, as seen from the current kernel.
  Value global(StringRef name, Type type, spirv::StorageClass storage,
               StringRef builtIn = {});
  Value loadBuiltIn(spirv::BuiltIn builtIn, Type type);
  Value member(Value pointer, Type type, ValueRange path);
  /// An alignment is needed for, and only for, a device address.
  Value load(Value pointer, int64_t alignment = 0);
  void store(Value pointer, Value value, int64_t alignment = 0);

  void ifElse(Value condition, function_ref<void()> whenTrue,
              function_ref<void()> whenFalse);
  void loop(function_ref<Value()> test, function_ref<void()> body);

  NamedAttribute scope(StringRef name, spirv::Scope value);
  NamedAttribute semantics(StringRef name, spirv::MemorySemantics value);

  void require(spirv::Capability capability) {
    capabilities.insert(capability);
  }
  /// Refuses the kernel unless the device has `feature`, which `what` needs.
  void require(spirv::Capability capability, VulkanFeature feature,
               StringRef what);
  /// Starts an error at the current location, unless there has been one.
  InFlightDiagnostic refuse(Refusal refusal);
  /// Records a refusal whose error has been reported already.
  void noteRefusal() { refused = true; }

  /// SPIR-V's type for a value. Narrow floats are only moved, as integers.
  Type convertType(Type type);
  /// The SPIR-V value of each value of the kernel.
  IRMapping values;
  const VulkanArch &arch;
  /// Cooperative matrices need Vulkan's memory model. It has no `Coherent`
  /// decoration, so the pointers that barriers must order are listed instead.
  const bool hasMemoryModel;
  DenseSet<Value> coherent;

private:
  Operation *createOp(StringRef name, TypeRange types, ValueRange operands,
                      ArrayRef<NamedAttribute> attributes = {},
                      BlockRange successors = {}, bool hasRegion = false);
  void requireType(Type type);
  void addExecutionMode(spirv::ExecutionMode mode, ArrayRef<int32_t> operands);
  void addFloatControls();
  void branch(Block *target);
  void branch(Value condition, Block *whenTrue, Block *whenFalse);
  SmallVector<Block *, 5> addBlocks(Operation *construct, unsigned count);
  SmallVector<NamedAttribute> describeAccess(Value pointer, int64_t alignment);

  Operation *module;
  llvm::SetVector<spirv::Capability> capabilities;
  bool refused = false;

  Operation *kernel = nullptr;
  StringAttr kernelName;
  SmallVector<Attribute> interface;
  DenseSet<Type> usedTypes;
  DenseMap<spirv::BuiltIn, Value> builtIns;
};

/// Builds the result of an `arith` or `math` op or an approximation. Returns
/// null for any other op, and for one that has not been legalized.
Value convertArithmetic(SpirVBuilder &b, Operation *op);

} // namespace sarek

#endif // SAREK_LIB_TARGET_VULKAN_SPIRVBUILDER_H
