// The table of intrinsics.

#include "sarek/Dialect/Intrinsics.h"

namespace sarek {

template <typename Op>
static constexpr Intrinsic uniform(StringRef meaning,
                                   Need need = Need::Nothing) {
  return {Op::getOperationName(), Convergence::Uniform, Group::None, need,
          meaning};
}

template <typename Op>
static constexpr Intrinsic divergent(StringRef meaning,
                                     Need need = Need::Nothing) {
  return {Op::getOperationName(), Convergence::Divergent, Group::None, need,
          meaning};
}

template <typename Op>
static constexpr Intrinsic blockWide(StringRef meaning) {
  return {Op::getOperationName(), Convergence::Synchronizing, Group::Block,
          Need::Nothing, meaning};
}

template <typename Op>
static constexpr Intrinsic warpWide(StringRef meaning) {
  return {Op::getOperationName(), Convergence::Synchronizing, Group::Warp,
          Need::Warps, meaning};
}

static constexpr std::array kIntrinsics{
    divergent<ThreadIdOp>("the thread's place in its block"),
    divergent<GlobalIdOp>("the thread's place in the grid"),
    uniform<BlockIdOp>("the block's place in the grid"),
    uniform<BlockDimOp>("the block's size"),
    uniform<GridDimOp>("the grid's size in blocks"),
    divergent<LaneIdOp>("the thread's place in its warp", Need::Warps),
    divergent<WarpIdOp>("the warp's place in its block", Need::Warps),
    uniform<WarpSizeOp>("the threads in a warp", Need::Warps),
    blockWide<BarrierOp>("waits for the block"),
    blockWide<SuperstepOp>("a region, then a barrier"),
    blockWide<BlockReduceOp>("combines the block's values"),
    blockWide<BlockScanOp>("inclusive scan over the block"),
    warpWide<WarpBarrierOp>("waits for the warp"),
    warpWide<ShuffleOp>("`idx`, `up`, `down`, `xor`"),
    warpWide<VoteOp>("`any`, `all`"),
    warpWide<BallotOp>("a bit for each lane"),
    warpWide<WarpReduceOp>("combines the warp's values"),
    uniform<FenceOp>("orders accesses for the `block` or `device`"),
    divergent<AtomicOp>("`add`, `sub`, `min`, `max`, `umin`, `umax`, `and`, "
                        "`or`, `xor`, `exch`, `cas`, `load`, `store`",
                        Need::Atomics),
    uniform<SharedOp>("an array for the block"),
    uniform<LocalOp>("an array for the thread"),
    uniform<AssumeUniformOp>("promises a uniform value"),
    uniform<MathOp>("the [math functions](math.md)"),
    uniform<math::CtPopOp>("counts set bits"),
    uniform<math::CountLeadingZerosOp>("counts leading zeros"),
    uniform<math::CountTrailingZerosOp>("counts trailing zeros"),
    uniform<math::IPowIOp>("integer power"),
    uniform<arith::MulSIExtendedOp>("low and high half of a signed product"),
    uniform<arith::MulUIExtendedOp>("low and high half of an unsigned product"),
    uniform<arith::BitcastOp>("the same bits as another type"),
    uniform<AssertOp>("faults if a condition is false"),
    uniform<PrintfOp>("prints on the host", Need::Printing),
};

ArrayRef<Intrinsic> getIntrinsics() { return kIntrinsics; }

std::optional<Intrinsic> findIntrinsic(Operation *op) {
  if (auto call = dyn_cast<NativeOp>(op)) {
    Convergence convergence = call.getConvergence();
    return Intrinsic{call.getIntrinsic(), convergence,
                     convergence == Convergence::Synchronizing ? Group::Block
                                                               : Group::None};
  }
  static const llvm::StringMap<const Intrinsic *> byName = [] {
    llvm::StringMap<const Intrinsic *> entries;
    for (const Intrinsic &entry : kIntrinsics)
      entries[entry.op] = &entry;
    return entries;
  }();
  const Intrinsic *entry = byName.lookup(op->getName().getStringRef());
  return entry ? std::optional(*entry) : std::nullopt;
}

} // namespace sarek
