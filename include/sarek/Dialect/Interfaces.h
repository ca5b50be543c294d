// The traits and interfaces of ops. Interfaces.td says what each means.

#ifndef SAREK_DIALECT_INTERFACES_H
#define SAREK_DIALECT_INTERFACES_H

#include "mlir/IR/OpImplementation.h"

#include "sarek/Dialect/Enums.h.inc"

namespace sarek {
class Emitter;

/// The groups that a launch's threads form, from the smallest to the largest.
enum class ThreadGroup : uint8_t { Thread, Warp, Block, Grid };

/// The kinds of work to which each cost model gives prices of its own.
enum class CostClass : uint8_t {
  /// No instruction: a constant, or another name for a value.
  Free,
  Simple,
  /// A square root costs about as much as a division.
  FloatDivision,
  /// It is cheaper if its second operand, the divisor, is a constant.
  IntegerDivision,
  MathFunction
};

mlir::LogicalResult verifyCombiner(mlir::Operation *op);

namespace trait {
#define SAREK_TRAIT(Name)                                                      \
  template <typename Op>                                                       \
  struct Name : mlir::OpTrait::TraitBase<Op, Name> {}
SAREK_TRAIT(Core);
SAREK_TRAIT(Internal);
SAREK_TRAIT(Generic);
SAREK_TRAIT(Tiled);
SAREK_TRAIT(Divergent);
SAREK_TRAIT(WarpWide);
SAREK_TRAIT(BlockWide);
SAREK_TRAIT(SameInWarp);
SAREK_TRAIT(SameInBlock);
#undef SAREK_TRAIT

template <CostClass Class>
struct Cost {
  template <typename Op>
  struct Impl : mlir::OpTrait::TraitBase<Op, Impl> {
    CostClass getCostClass() { return Class; }
  };
};
} // namespace trait
} // namespace sarek

#include "sarek/Dialect/Interfaces.h.inc"

#endif // SAREK_DIALECT_INTERFACES_H
