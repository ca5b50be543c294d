// The attributes by which a kernel in core form knows about its launches.

#ifndef SAREK_DIALECT_LAUNCH_H
#define SAREK_DIALECT_LAUNCH_H

#include "sarek/Dialect/Ops.h"

namespace sarek {

/// On a kernel: the number of blocks on each axis, if every launch has the
/// same.
constexpr StringLiteral kGridAttribute = "sarek.grid";
/// On a kernel: the text of the plan that it is to be optimized by.
constexpr StringLiteral kPlanAttribute = "sarek.plan";
/// On a kernel: passes say in remarks what they do, and what they decline.
constexpr StringLiteral kRemarksAttribute = "sarek.remarks";
/// On a kernel: every access that could leave its array has a `sarek.guard`.
constexpr StringLiteral kGuardedAttribute = "sarek.guarded";
/// On a kernel that is dispatched with another block than the user launches:
/// the user's.
constexpr StringLiteral kUserBlockAttribute = "sarek.user_block";
/// On a coarsened kernel: how many blocks one dispatched block stands for.
constexpr StringLiteral kMergedAttribute = "sarek.merged";
/// On a kernel: its grid is dispatched in place of the user's.
constexpr StringLiteral kRegroupedAttribute = "sarek.regrouped";
/// On a buffer: the number of its elements, which have no gaps between them.
constexpr StringLiteral kElementsAttribute = "sarek.elements";
/// On a buffer: every byte is within 2^31 - 1 of its address. On a size or
/// stride: it is from 0 to 2^31 - 1.
constexpr StringLiteral kSmallAttribute = "sarek.small";
/// On an argument that keeps its place even if it is unused, since the runtime
/// checks a fact about it.
constexpr StringLiteral kAssumedAttribute = "sarek.assumed";

/// On a store for the CPU: its vectors are aligned, and may bypass the cache.
constexpr StringLiteral kStreamingAttribute = "streaming";

/// Reads one of the attributes that hold a number for each axis.
inline std::optional<std::array<int32_t, 3>> getSizes(Operation *kernel,
                                                      StringRef name) {
  auto sizes = kernel->getAttrOfType<DenseI32ArrayAttr>(name);
  if (!sizes || sizes.size() != 3 ||
      llvm::any_of(sizes.asArrayRef(), [](int32_t size) { return size < 1; }))
    return std::nullopt;
  return std::array{sizes[0], sizes[1], sizes[2]};
}

inline bool isLaunchAttribute(Operation *op, NamedAttribute attribute) {
  StringRef name = attribute.getName();
  if (name == kPlanAttribute)
    return isa<StringAttr>(attribute.getValue());
  if (name == kGridAttribute || name == kUserBlockAttribute ||
      name == kMergedAttribute)
    return getSizes(op, name).has_value();
  return name == kRemarksAttribute || name == kGuardedAttribute ||
         name == kRegroupedAttribute;
}

/// A remark at `op`, which is dropped unless its kernel asks for remarks.
inline InFlightDiagnostic explain(Operation *op) {
  Operation *kernel = isa<KernelOp>(op) ? op : op->getParentOfType<KernelOp>();
  InFlightDiagnostic remark = emitRemark(op->getLoc());
  if (!kernel || !kernel->hasAttr(kRemarksAttribute))
    remark.abandon();
  return remark;
}

} // namespace sarek

#endif // SAREK_DIALECT_LAUNCH_H
