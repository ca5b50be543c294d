// Replaces math functions by the library's arithmetic.

#include "sarek/Dialect/CoreForm.h"
#include "sarek/Transforms/MathLibrary.h"
#include "sarek/Transforms/Passes.h"

namespace sarek {
#define GEN_PASS_DEF_EXPANDMATHPASS
#include "sarek/Transforms/Passes.h.inc"

namespace {
struct ExpandMathPass : impl::ExpandMathPassBase<ExpandMathPass> {
  using ExpandMathPassBase::ExpandMathPassBase;

  void runOnOperation() override {
    if (failed(requireCoreForm(getOperation())) ||
        failed(expandAllMath(getOperation(), {approximations})))
      signalPassFailure();
  }
};
} // namespace

} // namespace sarek
