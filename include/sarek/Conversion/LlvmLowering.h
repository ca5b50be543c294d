// The part of the lowering to the LLVM dialect that is the same for every
// target.

#ifndef SAREK_CONVERSION_LLVMLOWERING_H
#define SAREK_CONVERSION_LLVMLOWERING_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "sarek/Dialect/Emitter.h"

namespace sarek {

/// On a load that LLVM must not see through. It would turn a blend with the old
/// value back into a masked store, which is slow without mask registers.
constexpr StringLiteral kOpaqueAttribute = "opaque";

/// On a shared array that needs more than the usual alignment: its bytes.
constexpr StringLiteral kAlignmentAttribute = "alignment";

struct MemoryModel {
  /// The address space of buffers that are arguments, and of tables.
  unsigned globalSpace = 0;
  /// LLVM's names for the scopes of atomics and fences.
  StringRef blockScope, deviceScope;
  /// Whether a block's threads run at once. If they do not, its arrays need no
  /// atomics, and it needs no fences within.
  bool concurrentThreads = false;
};

/// Gives the pointer to a shared or local array. The emitter is at the start of
/// the function.
using ArrayPlacer = function_ref<Value(Emitter &, Operation *array)>;

/// Turns the buffers of `function` into pointers, and their accesses and the
/// fences into LLVM ops. Drops the dialect's attributes.
void lowerBuffers(FunctionOpInterface function, const MemoryModel &model,
                  ArrayPlacer placeArray);

/// Defines a global beside `function`, and returns its address.
Value createGlobal(Emitter &b, FunctionOpInterface function, Operation *array,
                   unsigned addressSpace);

/// Lowers the dialect's other scalar ops, and the upstream ones whose lowering
/// would differ from Sarek's rules.
void lowerScalars(FunctionOpInterface function);

/// Converts `roots` with `patterns` and those for scf, arith and math.
/// The result holds only ops of the LLVM dialect and of `targetDialects`.
LogicalResult convertToLLVM(ArrayRef<Operation *> roots,
                            LLVMTypeConverter &converter,
                            RewritePatternSet patterns,
                            ArrayRef<StringRef> targetDialects = {});

/// Returns the type in which LLVM holds a number or a vector. A float that is
/// only moved, such as bf16, becomes an integer of its width.
Type toStoredType(Type type);

} // namespace sarek

#endif // SAREK_CONVERSION_LLVMLOWERING_H
