// Gives shared arrays their final size, and checks the limits on arrays.

#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Emitter.h"
#include "sarek/Dialect/Refusal.h"
#include "sarek/Transforms/Passes.h"

namespace sarek {
#define GEN_PASS_DEF_SIZEARRAYSPASS
#include "sarek/Transforms/Passes.h.inc"

/// CUDA's limit, which holds on every device so that kernels stay portable.
static constexpr int64_t kMaxLocalBytes = 500 << 10;

SmallVector<unsigned> getSizingArguments(KernelOp kernel) {
  llvm::SetVector<Value> inputs;
  kernel.walk([&](SharedOp array) { inputs.insert_range(array.getSizes()); });
  SmallVector<unsigned> arguments;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (Operation *op = inputs[i].getDefiningOp())
      inputs.insert_range(op->getOperands());
    else
      arguments.push_back(cast<BlockArgument>(inputs[i]).getArgNumber());
  }
  return arguments;
}

static LogicalResult fixSize(SharedOp array) {
  if (array.getSizes().empty())
    return success();
  std::optional<int64_t> size = getConstant(array.getSizes().front());
  if (!size)
    return emitError(
        array.getLoc(),
        "the size of this shared array depends on the launch; give "
        "the block, and the value of each argument that it uses");
  if (*size < 0)
    return refuse(array.getLoc(), Refusal::Argument)
           << "this shared array has the negative size " << *size;
  if (*size == std::numeric_limits<int32_t>::max())
    return refuse(array.getLoc(), Refusal::Limit)
           << "this array needs over 2 GiB of shared memory, far past any "
              "limit";
  array->setOperands({});
  array.getResult().setType(array.getType().clone(*size));
  return success();
}

template <typename Op>
static LogicalResult checkLimit(KernelOp kernel, int64_t bytes, int64_t limit,
                                StringRef what) {
  if (bytes <= limit)
    return success();
  return refuse(collectOps<Op>(kernel).back().getLoc(), Refusal::Limit)
         << "kernel '" << kernel.getName() << "' needs " << bytes
         << " bytes of " << what << ", but the limit is " << limit;
}

namespace {
struct SizeArraysPass : impl::SizeArraysPassBase<SizeArraysPass> {
  using SizeArraysPassBase::SizeArraysPassBase;

  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (failed(requireCoreForm(kernel)))
      return signalPassFailure();
    if (kernel.walk([](SharedOp array) { return WalkResult(fixSize(array)); })
            .wasInterrupted() ||
        failed(checkLimit<SharedOp>(kernel, getSharedBytes(kernel), sharedLimit,
                                    "shared memory")) ||
        failed(checkLimit<LocalOp>(kernel, getLocalBytes(kernel),
                                   kMaxLocalBytes, "local memory a thread")))
      signalPassFailure();
  }
};
} // namespace

} // namespace sarek
