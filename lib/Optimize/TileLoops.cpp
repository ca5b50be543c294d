// Sends the loads of a loop through shared memory, some trips at a time.

#include "Simplify.h"
#include "Steps.h"
#include "Support.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/Predication.h"
#include "sarek/Dialect/Rewriting.h"

namespace sarek {
#define GEN_PASS_DEF_TILELOOPSPASS
#include "sarek/Optimize/Passes.h.inc"

/// The most elements of one tile that a thread loads.
static constexpr int64_t kMaxShare = 64;
/// The most loops that are tried.
static constexpr size_t kMaxLoops = 16;

namespace {

/// Holds a value for each trip of a group, and each thread on one axis.
struct Tile {
  /// A load, or what is computed from it alone.
  Value value;
  Axis axis;
  /// Whether the next trip reads the next element.
  bool followsTrips;
  /// The guards around the loop that can differ on that axis.
  Values guards;
  Value array = nullptr;
};

class Tiler {
public:
  Tiler(KernelOp kernel, scf::ForOp loop, int64_t trips, bool isSimd)
      : kernel(kernel), loop(loop), trips(trips), isSimd(isSimd), b(loop),
        ranges(kernel), indices(ranges), uniformity(kernel),
        block(*getFixedBlock(kernel)) {}

  /// Chooses the tiles, and returns whether there are any.
  bool plan(int64_t room) {
    for (Operation *op = loop; op->getParentOp() != kernel;
         op = op->getParentOp()) {
      auto branch = dyn_cast<scf::IfOp>(op->getParentOp());
      if (!branch || branch.elseBlock() || containsOp(branch, synchronizes))
        return false;
      branches.push_back(branch);
      guards.append(listConjuncts(branch.getCondition()));
    }
    auto isKnown = [&](Value value) { return canRepeat(value); };
    if (!canGroupTrips(loop, trips, ranges) || uniformity.getIds(loop) != 0 ||
        containsLoop(loop.getRegion()) || containsOp(loop, synchronizes) ||
        !llvm::all_of(guards, isKnown) ||
        !llvm::all_of(Uniformity::getDeciders(loop), isKnown))
      return false;
    DenseSet<Value> invariant = findInvariantBuffers(kernel);
    for (LoadOp load : loop.getOps<LoadOp>()) {
      std::optional<Tile> tile =
          invariant.contains(load.getBuffer()) ? findTile(load) : std::nullopt;
      if (!tile)
        continue;
      room -= llvm::alignTo(countElements(*tile) * getByteSize(load.getType()),
                            kArrayAlignment);
      if (room < 0)
        break;
      tiles.push_back(*tile);
      staged.push_back(load);
    }
    return !tiles.empty();
  }

  void run() {
    explain(loop) << "the loads of " << trips
                  << " trips go through shared memory together";
    b.setInsertionPointToStart(kernel.getBody());
    for (Tile &tile : tiles)
      tile.array =
          createSharedArray(b, tile.value.getType(), countElements(tile));
    Value active = leaveBranches();
    // Threads without work may compute with whatever the tiles hold.
    bool isHarmlessForAll =
        llvm::all_of(loop.getBody()->without_terminator(), [&](Operation &op) {
          return isHarmless(&op) || llvm::is_contained(staged, &op);
        });
    b.moveTo(loop);
    groupTrips(b, loop, trips, [&](Value first, ValueRange carried) {
      for (const Tile &tile : tiles)
        fill(tile, first);
      BarrierOp::create(b);
      Values next = b.ifElse(
          isHarmlessForAll ? b.i1(true) : active,
          [&] { return emitTrips(first, carried); },
          [&] { return Values(carried); });
      BarrierOp::create(b);
      return next;
    });
    b.setInsertionPointAfter(loop);
    guardOps(b, {loop}, active);
  }

private:
  int64_t getExtent(const Tile &tile) const {
    return block[static_cast<size_t>(tile.axis)];
  }
  /// An odd length keeps threads that are neighbours in x in different banks.
  int64_t getRowLength(const Tile &tile) const {
    return trips + (tile.axis == Axis::X ? 1 : 0);
  }
  bool hasRows(const Tile &tile) const {
    return (tile.followsTrips && !isSimd) || tile.axis != Axis::X;
  }
  int64_t countElements(const Tile &tile) const {
    return getExtent(tile) * (hasRows(tile) ? getRowLength(tile) : trips);
  }

  /// Whether `value` is one for the block, and is there before the guards.
  bool isGiven(Value value) const {
    return isa<BlockArgument>(value) &&
           value.getParentBlock()->getParentOp() == kernel;
  }

  /// Whether any thread can compute `value` for any other, and for any trip.
  bool canRepeat(Value value) {
    return canRecompute(value, [&](Value input) {
      return isGiven(input) || input == loop.getInductionVar();
    });
  }

  std::optional<Tile> findTile(LoadOp load) {
    Ids ids = uniformity.getIds(load.getIndex()) & kThreadIds;
    if ((ids != kThreadX && ids != kThreadY) || getAccessUnit(load) != 1 ||
        !canRepeat(load.getIndex()))
      return std::nullopt;
    std::optional<int64_t> step =
        indices.getLowWord(load.getIndex())
            .getCoefficient(Atom::of(Atom::Opaque, loop.getInductionVar()))
            .getConstant();
    Tile tile{load, ids == kThreadX ? Axis::X : Axis::Y, step == 1};
    int64_t threads = int64_t{block[0]} * block[1];
    if (step == 0 || getExtent(tile) * trips > kMaxShare * threads ||
        (getExtent(tile) == threads &&
         !walksRow(load, loop, indices, uniformity)))
      return std::nullopt;

    // An element is loaded only if the first thread on the other axis would.
    Ranges first(kernel);
    first.assumeThread({0, 0, 0});
    for (Value guard : guards) {
      Ids own = uniformity.getIds(guard) & kThreadIds;
      if ((own & ids) == 0 && first.getSingle(guard).value_or(0) != 0)
        continue;
      if ((own & ~ids) != 0)
        return std::nullopt;
      tile.guards.push_back(guard);
    }
    // A factor that is the same for all is applied once.
    if (auto product = load->hasOneUse()
                           ? dyn_cast<arith::MulFOp>(*load->user_begin())
                           : nullptr;
        product && product->getParentOp() == loop &&
        llvm::all_of(product->getOperands(), [&](Value factor) {
          return factor == load || isGiven(factor) ||
                 matchPattern(factor, m_Constant());
        }))
      tile.value = product;
    return tile;
  }

  /// Takes the loop out of its guards, and returns whether a thread passes
  /// them. The code before and after it stays guarded.
  Value leaveBranches() {
    for (scf::IfOp branch : branches) {
      Value condition = branch.getCondition();
      SmallVector<Operation *> ops(
          llvm::make_pointer_range(branch.thenBlock()->without_terminator()));
      b.moveTo(branch);
      moveOps(b, ops);
      branch.erase();
      for (Operation *op : ops) {
        if (op == loop || isHarmless(op))
          continue;
        b.setInsertionPointAfter(op);
        guardOps(b, {op}, condition);
      }
    }
    b.moveTo(loop);
    Value active = b.i1(true);
    for (Value guard : guards)
      active = b.bitAnd(guard, active);
    return active;
  }

  Value locate(const Tile &tile, Value thread, Value trip) {
    return b.widen(hasRows(tile)
                       ? b.add(b.mul(thread, getRowLength(tile)), trip)
                       : b.add(b.mul(trip, getExtent(tile)), thread));
  }

  Value getCounter(Value first, Value trip) {
    return b.add(first, first.getType().isInteger(32) ? trip : b.widen(trip));
  }

  /// The thread and the trip of the element that a thread loads in its `turn`.
  /// Neighbouring threads take neighbouring elements. But SIMD lanes each take
  /// a piece of their own row, and transpose those.
  std::array<Value, 2> assign(const Tile &tile, int64_t turn, int64_t turns) {
    Value x = b.id<ThreadIdOp>(Axis::X), y = b.id<ThreadIdOp>(Axis::Y);
    if (isSimd && tile.axis == Axis::X)
      return {x, b.add(b.mul(y, turns), turn)};
    Value number =
        b.add(b.add(x, b.mul(y, block[0])), turn * block[0] * block[1]);
    Value length = b.i32(tile.followsTrips ? trips : getExtent(tile));
    Value low = arith::RemUIOp::create(b, number, length);
    Value high = arith::DivUIOp::create(b, number, length);
    return tile.followsTrips ? std::array{high, low} : std::array{low, high};
  }

  void fill(const Tile &tile, Value first) {
    int64_t turns = llvm::divideCeilSigned(getExtent(tile) * trips,
                                           int64_t{block[0]} * block[1]);
    auto given = [&](Value value) { return isGiven(value); };
    for (int64_t turn = 0; turn < turns; ++turn) {
      auto [thread, trip] = assign(tile, turn, turns);
      IRMapping mapping;
      mapThread(b, kernel, tile.axis, thread, mapping);
      mapping.map(loop.getInductionVar(), getCounter(first, trip));
      Value isInside =
          b.bitAnd(b.compare(Predicate::ult, trip, trips),
                   b.compare(Predicate::ult, thread, getExtent(tile)));
      Value isRead = isInside;
      for (Value guard : tile.guards)
        isRead = b.bitAnd(recompute(b, guard, mapping, given), isRead);
      Value value =
          b.ifElse(
               isRead,
               [&] { return Values{recompute(b, tile.value, mapping, given)}; },
               [&] { return Values{b.constant(tile.value.getType(), 0)}; })
              .front();
      b.ifThen(isInside,
               [&] { b.store(value, tile.array, locate(tile, thread, trip)); });
    }
  }

  Values emitTrips(Value first, ValueRange start) {
    return b.forLoop(
        b.i32(0), b.i32(trips), b.i32(1), start,
        [&](Value trip, ValueRange carried) {
          IRMapping mapping;
          mapping.map(loop.getInductionVar(), getCounter(first, trip));
          mapping.map(loop.getRegionIterArgs(), carried);
          for (const Tile &tile : tiles)
            mapping.map(
                tile.value,
                b.load(tile.array,
                       locate(tile, b.id<ThreadIdOp>(tile.axis), trip)));
          for (Operation &op : loop.getBody()->without_terminator())
            if (!llvm::is_contained(staged, &op) &&
                (op.getNumResults() == 0 || !mapping.contains(op.getResult(0))))
              b.clone(op, mapping);
          return llvm::map_to_vector<4>(
              loop.getYieldedValues(),
              [&](Value value) { return mapping.lookupOrDefault(value); });
        });
  }

  KernelOp kernel;
  scf::ForOp loop;
  int64_t trips;
  bool isSimd;
  Emitter b;
  Ranges ranges;
  IndexAnalysis indices;
  Uniformity uniformity;
  std::array<int32_t, 3> block;
  /// The branches around the loop, the innermost first, and their conditions.
  SmallVector<scf::IfOp> branches;
  Values guards;
  SmallVector<Tile> tiles;
  SmallVector<Operation *> staged;
};

} // namespace

bool tileLoops(KernelOp kernel, int64_t trips, int64_t sharedLimit,
               bool isSimd) {
  std::optional<std::array<int32_t, 3>> block = getFixedBlock(kernel);
  if (!block || (*block)[2] != 1 || containsOp<NativeOp>(kernel))
    return false;
  // The taps of a convolution then have tiles of their own.
  Ranges ranges(kernel);
  foldRanges(*kernel.getBody(), ranges, Unrolling::Short);
  SmallVector<scf::ForOp> loops = collectOps<scf::ForOp>(kernel);
  for (scf::ForOp loop : ArrayRef(loops).take_front(kMaxLoops)) {
    Tiler tiler(kernel, loop, trips, isSimd);
    if (!tiler.plan(sharedLimit - getSharedBytes(kernel)))
      continue;
    tiler.run();
    cleanUp(kernel);
    return true;
  }
  return false;
}

namespace {
struct TileLoopsPass : impl::TileLoopsPassBase<TileLoopsPass> {
  using TileLoopsPassBase::TileLoopsPassBase;

  void runOnOperation() override {
    FailureOr<Plan> plan = getPlan(getOperation());
    if (failed(plan) || failed(requireCoreForm(getOperation())))
      return signalPassFailure();
    if (plan->tile == 1)
      return markAllAnalysesPreserved();
    if (!tileLoops(getOperation(), plan->tile, sharedLimit, simd))
      explain(getOperation()) << "'tile' is not followed: no loop has loads "
                                 "that a tile would serve, and room for it";
  }
};
} // namespace

} // namespace sarek
