// Refuses what a device lacks, and rewrites the atomics and warp ops that
// OpenCL has no function for.

#include "Legalize.h"
#include "PoclBugs.h"
#include "mlir/IR/Iterators.h"
#include "sarek/Conversion/RejoinWarps.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Expansions.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/Refusal.h"
#include "sarek/Dialect/Rewriting.h"
#include "sarek/Dialect/Tiles.h"
#include "sarek/Dialect/WideAccess.h"

namespace sarek::opencl {

/// Half of the usual stack; the driver needs the rest for what it spills.
static constexpr int64_t kMaxCpuBlockBytes = 4 << 20;

/// Drivers build on Clang, which allows 256 braces inside each other.
static constexpr int kMaxNesting = 250;

static Replacement expandAtomic(Emitter &b, AtomicOp op) {
  if (isPrivateAtomic(op))
    return Values(op->getNumResults(), expandPrivateAtomic(b, op));
  using enum AtomicKind;
  // Guessing zero costs no more than an atomic load, and is sometimes right.
  if (isa<FloatType>(getAccessedType(op)) &&
      llvm::is_contained({Add, Sub, Min, Max}, op.getKind()))
    return Values{expandToCas(b, op, b.constant(getAccessedType(op), 0))};
  return std::nullopt;
}

static Value expandShuffle(Emitter &b, ShuffleOp op) {
  Value lane = getSourceLane(b, op, kWarpSize);
  return shuffleByWords(b, op.getValue(), [&](Value word) -> Value {
    return ShuffleOp::create(b, ShuffleMode::Index, word, lane);
  });
}

static Replacement legalizeOp(Emitter &b, Operation *op) {
  if (auto atomic = dyn_cast<AtomicOp>(op))
    return expandAtomic(b, atomic);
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

static LogicalResult refuseWideAtomic(Operation *op) {
  if (isa<AtomicOp>(op) && getBitWidth(getAccessedType(op)) == 64)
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
         << kMaxCpuBlockBytes << "; use a smaller block"
         << (isTiled(kernel) ? ", or smaller tiles" : "");
}

bool usesSubgroups(KernelOp kernel, const OpenClArch &arch) {
  return arch.subgroupSize != 1 && containsOp(kernel, synchronizesWarp);
}

LogicalResult legalize(KernelOp kernel, const OpenClArch &arch) {
  if (!arch.hasWarps() && containsOp(kernel, synchronizesWarp))
    return refuse(kernel.getLoc(), Refusal::Unsupported)
           << "the target cannot do warp ops; run --sarek-emulate-warps first";
  simplifyWideValues(kernel);
  rewriteOps(kernel, legalizeOp);
  // A driver may end a subgroup with each row of a block, whereas a warp goes
  // on into the next.
  if (usesSubgroups(kernel, arch))
    layOutBlockAsRow(kernel);
  if (arch.ptx)
    rejoinWarps(kernel);
  if (arch.cpu) {
    boundPathsOfBarriers(kernel);
    isolateChoicesOfBarriers(kernel);
  }
  // This goes backwards, so that what only dead ops use goes too.
  kernel.getBody()->walk<WalkOrder::PostOrder, ReverseIterator>(
      [](Operation *op) {
        if (isOpTriviallyDead(op))
          op->erase();
      });
  if (failed(checkNesting(kernel, kMaxNesting,
                          "OpenCL's compilers do not allow")) ||
      (arch.cpu && failed(checkCpuStack(kernel))))
    return failure();
  return arch.int64Atomics ? success() : checkOps(kernel, refuseWideAtomic);
}

} // namespace sarek::opencl
