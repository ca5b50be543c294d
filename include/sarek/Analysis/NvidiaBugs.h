// The ops that NVIDIA's compilers get wrong. OpenCL and Vulkan code for no
// particular device may meet those compilers, so it hides the same operands.

#ifndef SAREK_ANALYSIS_NVIDIABUGS_H
#define SAREK_ANALYSIS_NVIDIABUGS_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

namespace sarek {

/// A driver may reduce `op` to the negation or the magnitude of an 8- or 16-bit
/// integer. It computes that in 32 bits, and then takes the result for the
/// lowest number to be positive. Hide the first result.
inline bool mayNegateNarrowInteger(mlir::Operation *op) {
  namespace arith = mlir::arith;
  if (!llvm::isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::DivSIOp,
                 arith::MulSIExtendedOp, arith::MulUIExtendedOp,
                 arith::AddUIExtendedOp, arith::TruncIOp, mlir::math::AbsIOp>(
          op))
    return false;
  mlir::Type type = op->getResult(0).getType();
  return type.isInteger(8) || type.isInteger(16);
}

/// The OpenCL compiler takes two indices that add constants to one value to lie
/// as far apart as those constants, even if one sum wraps. Only a huge constant
/// makes an index wrap into its array. Hide the constant.
inline bool addsHugeConstant(mlir::Operation *op) {
  llvm::APInt constant;
  return llvm::isa<mlir::arith::AddIOp, mlir::arith::SubIOp>(op) &&
         mlir::matchPattern(op->getOperand(1),
                            mlir::m_ConstantInt(&constant)) &&
         constant.getBitWidth() == 32 && !constant.isSignedIntN(29);
}

/// Where a driver knows the operand to be a signalling NaN, it drops the low
/// bits, which may leave an infinity. Hide the operand.
inline bool narrowsDouble(mlir::Operation *op) {
  return llvm::isa<mlir::arith::TruncFOp>(op) &&
         op->getOperand(0).getType().isF64();
}

} // namespace sarek

#endif // SAREK_ANALYSIS_NVIDIABUGS_H
