// Chooses the body of each user intrinsic for a back end.

#include "Control.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Transforms/Passes.h"

namespace sarek {
#define GEN_PASS_DEF_SELECTINTRINSICSPASS
#include "sarek/Transforms/Passes.h.inc"

namespace {
struct SelectIntrinsicsPass
    : impl::SelectIntrinsicsPassBase<SelectIntrinsicsPass> {
  using SelectIntrinsicsPassBase::SelectIntrinsicsPassBase;

  void runOnOperation() override {
    if (failed(requireCoreForm(getOperation())))
      return signalPassFailure();
    for (NativeOp op : collectOps<NativeOp>(getOperation())) {
      Emitter b(op);
      std::optional<NamedAttribute> body = op.getBodies().getNamed(backend);
      if (!body) {
        replaceOp(op, inlineBlock(b, *op.getBody()));
        continue;
      }
      op.setBodiesAttr(b.getDictionaryAttr(*body));
      op.getBody()->erase();
      b.createBlock(&op.getRegion());
      YieldOp::create(b, b.undefs(op.getResultTypes()));
    }
  }
};
} // namespace

} // namespace sarek
