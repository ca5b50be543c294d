// The sarek dialect: its attributes, types and ops.

#ifndef SAREK_DIALECT_OPS_H
#define SAREK_DIALECT_OPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "sarek/Dialect/Interfaces.h"

#include "sarek/Dialect/Dialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "sarek/Dialect/Attributes.h.inc"
#define GET_TYPEDEF_CLASSES
#include "sarek/Dialect/Types.h.inc"
#define GET_OP_CLASSES
#include "sarek/Dialect/Ops.h.inc"

namespace sarek {
using namespace mlir;

/// Registers the sarek dialect and those that kernel bodies may use.
void registerInputDialects(DialectRegistry &registry);

/// The number of operands that `function` takes.
unsigned getArity(MathFunction function);

/// The block size that `kernel` demands, if any.
std::optional<std::array<int32_t, 3>> getFixedBlock(KernelOp kernel);

/// No device runs a larger block.
constexpr int32_t kMaxBlockThreads = 1024;

/// The number of threads in a whole warp, on every device.
constexpr int32_t kWarpSize = 32;

/// The number of threads in the block that `kernel` demands, if it demands one.
std::optional<int32_t> countBlockThreads(KernelOp kernel);

/// The number of lanes in the block's last warp if that warp is known to be
/// partial, and otherwise 0.
int32_t countPartialLanes(KernelOp kernel);

} // namespace sarek

#endif // SAREK_DIALECT_OPS_H
