// The ops that NVIDIA's compilers get wrong. OpenCL and Vulkan code for no
// particular device may meet those compilers, so it hides the same operands.

#ifndef SAREK_ANALYSIS_NVIDIABUGS_H
#define SAREK_ANALYSIS_NVIDIABUGS_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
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

/// A driver takes a magnitude of any width to have no sign, though that of the
/// lowest number has one. It also finds one in a choice between a number and
/// its negation. Hide the result.
inline bool mayBecomeMagnitude(mlir::Operation *op) {
  namespace arith = mlir::arith;
  bool negates = llvm::isa<arith::SubIOp>(op) &&
                 mlir::matchPattern(op->getOperand(0), mlir::m_Zero());
  return llvm::isa<mlir::math::AbsIOp>(op) ||
         (negates && llvm::any_of(op->getUsers(),
                                  llvm::IsaPred<arith::SelectOp, arith::MaxSIOp,
                                                mlir::scf::YieldOp>));
}

/// The assembler may turn a 64-bit shift by 31 into a product with -2^31. Any
/// count may become 31 as a loop is unrolled. Hide the second operand.
inline bool mayShiftWideBy31(mlir::Operation *op) {
  bool shifts = llvm::isa<mlir::arith::ShLIOp>(op);
  if ((!shifts && !llvm::isa<mlir::arith::MulIOp>(op)) ||
      !op->getResult(0).getType().isInteger(64))
    return false;
  llvm::APInt constant;
  if (!mlir::matchPattern(op->getOperand(1), mlir::m_ConstantInt(&constant)))
    return shifts;
  return shifts ? constant == 31 : constant.abs().isOneBitSet(31);
}

/// A driver takes the constant of an index apart from the rest, as if neither
/// the sum nor either part's offset in bytes could wrap. An index inside its
/// array wraps only with a huge constant. Hide the constant.
inline bool addsHugeConstant(mlir::Operation *op) {
  llvm::APInt constant;
  return llvm::isa<mlir::arith::AddIOp, mlir::arith::SubIOp>(op) &&
         mlir::matchPattern(op->getOperand(1),
                            mlir::m_ConstantInt(&constant)) &&
         !constant.isSignedIntN(constant.getBitWidth() == 32 ? 29 : 33);
}

/// Where a driver knows the operand to be a signalling NaN, it drops the low
/// bits, which may leave an infinity. Hide the operand.
inline bool narrowsDouble(mlir::Operation *op) {
  return llvm::isa<mlir::arith::TruncFOp>(op) &&
         op->getOperand(0).getType().isF64();
}

} // namespace sarek

#endif // SAREK_ANALYSIS_NVIDIABUGS_H
