// Translates arithmetic ops into the operations that the runtime can do.

#ifndef SAREK_LIB_COMPILER_HOSTARITHMETIC_H
#define SAREK_LIB_COMPILER_HOSTARITHMETIC_H

#include "sarek-abi/Arithmetic.h"
#include "sarek/Dialect/Ops.h"

namespace sarek {

/// The bits of an integer or float attribute, with zeros above them.
uint64_t getConstantBits(Attribute number);

/// Whether `ArithmeticEncoder` takes `op`.
bool isHostArithmetic(Operation *op);

/// Operands and results are registers, which a subclass gives out.
class ArithmeticEncoder {
public:
  virtual ~ArithmeticEncoder() = default;

protected:
  /// `op` has no bf16 arithmetic, nor an `fma` of f16.
  SmallVector<uint32_t, 2> encodeArithmetic(Operation *op,
                                            ArrayRef<uint32_t> operands);

  virtual uint32_t addConstant(uint64_t bits) = 0;
  virtual uint32_t addOperation(abi::Operation operation,
                                ArrayRef<uint32_t> operands) = 0;

private:
  uint32_t encodeComparison(arith::CmpIOp compare, uint32_t a, uint32_t b);
};

} // namespace sarek

#endif // SAREK_LIB_COMPILER_HOSTARITHMETIC_H
