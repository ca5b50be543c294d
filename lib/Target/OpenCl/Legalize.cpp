// Refuses what a device lacks, and rewrites the atomics and warp ops that
// OpenCL has no function for.

#include "Legalize.h"
#include "PoclBugs.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Expansions.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/Refusal.h"
#include "sarek/Dialect/Rewriting.h"
#include "sarek/Dialect/WideAccess.h"

namespace sarek::opencl {

/// Half of the usual stack; the driver needs the rest for what it spills.
static constexpr int64_t kMaxCpuBlockBytes = 4 << 20;

/// Drivers build on Clang, which allows 256 braces inside each other.
static constexpr int kMaxNesting = 250;

static Type getElement(AtomicOp op) {
  return getElementTypeOrSelf(op.getBuffer());
}

static std::optional<Values> expandAtomic(Emitter &b, AtomicOp op) {
  if (isPrivateAtomic(op))
    return Values(op->getNumResults(), expandPrivateAtomic(b, op));
  using enum AtomicKind;
  // Guessing zero costs no more than an atomic load, and is sometimes right.
  if (isa<FloatType>(getElement(op)) &&
      llvm::is_contained({Add, Sub, Min, Max}, op.getKind()))
    return Values{expandToCas(b, op, b.constant(getElement(op), 0))};
  return std::nullopt;
}

static Value expandShuffle(Emitter &b, ShuffleOp op) {
  Value lane = getSourceLane(b, op, kWarpSize);
  return shuffleByWords(b, op.getValue(), [&](Value word) -> Value {
    return ShuffleOp::create(b, ShuffleMode::Index, word, lane);
  });
}

static std::optional<Values> expandWarpOp(Emitter &b, Operation *op) {
  if (auto shuffle = dyn_cast<ShuffleOp>(op))
    return Values{expandShuffle(b, shuffle)};
  auto vote = dyn_cast<VoteOp>(op);
  if (!vote)
    return std::nullopt;
  bool any = vote.getKind() == VoteKind::Any;
  Value lanes = BallotOp::create(b, b.getI64Type(),
                                 any ? vote.getCondition()
                                     : b.bitNot(vote.getCondition()));
  return Values{b.compare(any ? Predicate::ne : Predicate::eq, lanes, 0)};
}

/// A driver may end a subgroup with each row of a block, whereas a warp goes on
/// into the next. So the block becomes a single row.
static void flattenBlock(KernelOp kernel, std::array<int32_t, 3> block) {
  auto getThreadId = [&](Emitter &b, Axis axis) -> Value {
    auto position = static_cast<size_t>(axis);
    Value id = b.id<ThreadIdOp>(Axis::X);
    for (size_t inner = 0; inner < position; ++inner)
      id = b.createOrFold<arith::DivUIOp>(id, b.i32(block[inner]));
    return b.createOrFold<arith::RemUIOp>(id, b.i32(block[position]));
  };
  kernel.walk([&](Operation *op) {
    Emitter b(op);
    if (auto id = dyn_cast<ThreadIdOp>(op)) {
      id.replaceAllUsesWith(getThreadId(b, id.getAxis()));
    } else if (auto id = dyn_cast<GlobalIdOp>(op)) {
      Axis axis = id.getAxis();
      Value first =
          b.mul(b.id<BlockIdOp>(axis), block[static_cast<size_t>(axis)]);
      id.replaceAllUsesWith(b.add(first, getThreadId(b, axis)));
    } else if (auto dim = dyn_cast<BlockDimOp>(op)) {
      dim.replaceAllUsesWith(b.i32(block[static_cast<size_t>(dim.getAxis())]));
    }
  });
  kernel.setBlock(ArrayRef<int32_t>{block[0] * block[1] * block[2], 1, 1});
}

/// Backwards, so that what only dead ops use goes too.
static void eraseDeadOps(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        eraseDeadOps(inner);
    if (isOpTriviallyDead(&op))
      op.erase();
  }
}

static LogicalResult checkFeatures(Operation *op, const OpenClArch &arch) {
  if (auto atomic = dyn_cast<AtomicOp>(op);
      atomic && !arch.int64Atomics && getBitWidth(getElement(atomic)) == 64)
    return refuse(op->getLoc(), Refusal::Unsupported)
           << "a 64-bit atomic needs the feature 'int64_atomics' "
              "(cl_khr_int64_base_atomics and cl_khr_int64_extended_atomics), "
              "which this OpenCL device lacks";
  return success();
}

static LogicalResult checkCpuStack(KernelOp kernel) {
  int64_t threads = countBlockThreads(kernel).value_or(1);
  int64_t bytes = getLocalBytes(kernel) * threads;
  if (bytes <= kMaxCpuBlockBytes)
    return success();
  return refuse(collectOps<LocalOp>(kernel).back().getLoc(),
                Refusal::Unsupported)
         << "the local arrays of a block of " << threads << " threads need "
         << bytes << " bytes of stack, but OpenCL on a CPU leaves them "
         << kMaxCpuBlockBytes << "; use a smaller block";
}

bool usesSubgroups(KernelOp kernel, const OpenClArch &arch) {
  return arch.subgroupSize != 1 && containsOp(kernel, synchronizesWarp);
}

LogicalResult legalize(KernelOp kernel, const OpenClArch &arch) {
  if (!arch.hasWarps() && containsOp(kernel, synchronizesWarp))
    return refuse(kernel.getLoc(), Refusal::Unsupported)
           << "the target cannot do warp ops; run --sarek-emulate-warps first";
  simplifyWideValues(kernel);
  rewriteOps(kernel, [](Emitter &b, Operation *op) -> Replacement {
    if (auto atomic = dyn_cast<AtomicOp>(op))
      return expandAtomic(b, atomic);
    return synchronizesWarp(op) ? expandWarpOp(b, op) : Replacement();
  });
  if (std::optional<std::array<int32_t, 3>> block = getFixedBlock(kernel);
      block && (*block)[1] * (*block)[2] != 1 && usesSubgroups(kernel, arch))
    flattenBlock(kernel, *block);
  if (arch.cpu) {
    boundPathsOfBarriers(kernel);
    isolateChoicesOfBarriers(kernel);
  }
  eraseDeadOps(*kernel.getBody());
  if (failed(checkNesting(kernel, kMaxNesting,
                          "OpenCL's compilers do not allow")) ||
      (arch.cpu && failed(checkCpuStack(kernel))))
    return failure();
  return failure(kernel
                     .walk([&](Operation *op) {
                       return WalkResult(checkFeatures(op, arch));
                     })
                     .wasInterrupted());
}

} // namespace sarek::opencl
