// Fuses the launches of a pipeline.

#ifndef SAREK_FUSION_FUSION_H
#define SAREK_FUSION_FUSION_H

#include "mlir/Pass/Pass.h"
#include "sarek/Dialect/Ops.h"

namespace sarek {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "sarek/Fusion/Passes.h.inc"

/// What the maker of a pipeline knows about an array argument, and the IR does
/// not say.
struct KnownArray {
  /// Arguments of the pipeline that always equal its sizes.
  SmallVector<Value, 2> sizes;
  /// The first argument that is a view of the same memory, if there is one.
  Value root;
};
using KnownArrays = DenseMap<Value, KnownArray>;

struct FusionRemark {
  Location loc;
  std::string text;
  /// The accesses that prevented a fusion.
  SmallVector<std::pair<Location, std::string>, 2> notes;
};

/// Adds the fused kernels to the pipeline's module, and returns how many
/// launches they replace. Fails, with a diagnostic, only if a launched kernel
/// cannot be compiled.
FailureOr<int64_t> fusePipeline(PipelineOp pipeline,
                                SmallVectorImpl<FusionRemark> &remarks,
                                const KnownArrays &known = KnownArrays());

} // namespace sarek

#endif // SAREK_FUSION_FUSION_H
