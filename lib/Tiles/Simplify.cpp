// Brings the ops of tiles into the form that back ends lower.

#include "sarek/Analysis/Buffers.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/Rewriting.h"
#include "sarek/Optimize/Recompute.h"
#include "sarek/Tiles/Passes.h"
#include "sarek/Tiles/Rewriter.h"

namespace sarek {
#define GEN_PASS_DEF_SIMPLIFYTILESPASS
#include "sarek/Tiles/Passes.h.inc"

static Value getYielded(TileMapOp map) {
  return map.getBody()->back().getOperand(0);
}

static void hoistInvariants(TileMapOp map) {
  for (Operation &op :
       llvm::make_early_inc_range(map.getBody()->without_terminator()))
    if (op.getNumRegions() == 0 &&
        llvm::all_of(op.getOperands(), [&](Value operand) {
          return isDefinedOutside(operand, map);
        }))
      op.moveBefore(map);
}

/// Gives every thread the one element of `tile`.
static Value takeElement(Emitter &b, Value tile) {
  Value cell = createSharedArray(b, getTileType(tile).getElement(), 1);
  Value zero = b.i64(0), one = b.i64(1);
  BarrierOp::create(b);
  writeTile(b, tile,
            {cell, zero, {one, one}, {one, one}, {zero, zero}, b.i1(true)});
  BarrierOp::create(b);
  return b.load(cell, zero);
}

/// No thread owns an element, so a check of one becomes a check of the tile.
static void liftChecks(TileMapOp map) {
  Emitter b(map);
  SmallVector<CheckOp> checks = collectOps<CheckOp>(map);
  for (CheckOp check : checks) {
    Value passes =
        mapTiles(b, map.getType().withElement(b.getI32Type()), map.getInputs(),
                 [&](ValueRange elements) {
                   IRMapping copies;
                   copies.map(map.getBody()->getArguments(), elements);
                   for (Operation &op : map.getBody()->without_terminator())
                     if (!isa<CheckOp>(op))
                       b.clone(op, copies);
                   return b.resize(copies.lookupOrDefault(check.getCondition()),
                                   b.getI32Type(), /*isSigned=*/false);
                 });
    for (int axis : {0, 1})
      passes = TileReduceOp::create(b, getTileType(passes).withSize(axis, 1),
                                    Combiner::And, passes, axis);
    check.getConditionMutable().set(
        b.compare(Predicate::ne, takeElement(b, passes), 0));
    check->moveBefore(map);
  }
}

static Value widenReduction(Emitter &b, TileReduceOp op) {
  TileType type = op.getValue().getType();
  if (type.getSize(op.getAxis()) == 1)
    return op.getValue();
  bool isUnsigned = type.getElement().isUnsignedInteger() ||
                    op.getCombiner() == Combiner::UMin ||
                    op.getCombiner() == Combiner::UMax;
  if (isUnsigned && op.getCombiner() == Combiner::Min)
    op.setCombiner(Combiner::UMin);
  if (isUnsigned && op.getCombiner() == Combiner::Max)
    op.setCombiner(Combiner::UMax);
  Type narrow = type.getValueType();
  if (getBitWidth(narrow) >= 32)
    return {};
  bool isReal = isa<FloatType>(narrow);
  Type wide = isReal ? Type(b.getF32Type()) : b.getI32Type();
  Value tile = mapTiles(b, type.withElement(wide), op.getValue(),
                        [&](ValueRange x) -> Value {
                          return isReal ? arith::ExtFOp::create(b, wide, x[0])
                                        : b.resize(x[0], wide, !isUnsigned);
                        });
  tile = TileReduceOp::create(b, op.getType().withElement(wide),
                              op.getCombiner(), tile, op.getAxis());
  return mapTiles(b, op.getType(), tile, [&](ValueRange x) -> Value {
    return isReal ? arith::TruncFOp::create(b, narrow, x[0])
                  : b.resize(x[0], narrow, /*isSigned=*/false);
  });
}

static Value foldTranspose(Emitter &b, TileTransposeOp op) {
  if (auto inner = op.getValue().getDefiningOp<TileTransposeOp>())
    return inner.getValue();
  auto read = op.getValue().getDefiningOp<TileReadOp>();
  if (!read)
    return {};
  b.moveTo(read);
  return readTile(b, op.getType(), TileWindow::of(read).transposed(),
                  read.getFill());
}

/// `total + a @ b` becomes one product, whose order of sums is the device's.
static Value foldSum(Emitter &b, TileMapOp map) {
  Operation *sum = getYielded(map).getDefiningOp();
  if (!isa_and_nonnull<arith::AddFOp, arith::AddIOp>(sum) ||
      map.getInputs().size() != 2 || !llvm::all_equal(map->getOperandTypes()) ||
      map.getInputs()[0].getType() != map.getType() ||
      !std::ranges::is_permutation(Values(sum->getOperands()),
                                   Values(map.getBody()->getArguments())))
    return {};
  for (int side : {1, 0})
    if (auto product = map.getInputs()[side].getDefiningOp<TileMatmulOp>();
        product && product->hasOneUse() &&
        product->getBlock() == map->getBlock() &&
        tiles::isZero(product.getTotal()))
      return TileMatmulOp::create(b, product.getLoc(), product.getLhs(),
                                  product.getRhs(), map.getInputs()[1 - side]);
  return {};
}

/// A back end loads a factor straight to where its product wants it.
static void separateFactors(TileMatmulOp product) {
  for (OpOperand *factor : {&product.getLhsMutable(), &product.getRhsMutable()})
    if (auto read = factor->get().getDefiningOp<TileReadOp>();
        read && !read->hasOneUse())
      factor->set(Emitter(read).clone(*read)->getResult(0));
}

/// Whether no thread writes between `read` and `product`.
static bool mayMoveTo(TileReadOp read, TileMatmulOp product) {
  return read && read->getBlock() == product->getBlock() &&
         std::none_of(
             read->getIterator(), product->getIterator(),
             [](Operation &op) { return containsOp(&op, writesBuffer); });
}

/// A very long sum over two loads becomes a loop, so that no device has to hold
/// its factors whole.
static void splitLongSum(TileMatmulOp product) {
  constexpr int64_t kLongSum = 512;
  int64_t depth = product.getRhs().getType().getRows(), step = 64;
  std::array reads{product.getLhs().getDefiningOp<TileReadOp>(),
                   product.getRhs().getDefiningOp<TileReadOp>()};
  if (depth <= kLongSum || !mayMoveTo(reads[0], product) ||
      !mayMoveTo(reads[1], product))
    return;
  Emitter b(product);
  auto addPart = [&](Value first, int64_t length, Value total) -> Value {
    Values parts;
    for (auto [read, axis] : llvm::zip(reads, std::array{1, 0})) {
      TileWindow window = TileWindow::of(read);
      window.origin[axis] = b.add(window.origin[axis], first);
      parts.push_back(readTile(b, read.getType().withSize(axis, length), window,
                               read.getFill()));
    }
    return TileMatmulOp::create(b, parts[0], parts[1], total);
  };
  Value end = b.i64(depth - depth % step);
  Value sums = b.forLoop(b.i64(0), end, b.i64(step), product.getTotal(),
                         [&](Value first, ValueRange total) {
                           return Values{addPart(first, step, total[0])};
                         })
                   .front();
  if (depth % step != 0)
    sums = addPart(end, depth % step, sums);
  BarrierOp::create(b);
  replaceOp(product, sums);
}

namespace {
struct SimplifyTilesPass : impl::SimplifyTilesPassBase<SimplifyTilesPass> {
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (!isTiled(kernel))
      return markAllAnalysesPreserved();
    if (failed(requireCoreForm(kernel)))
      return signalPassFailure();
    for (TileMapOp map : collectOps<TileMapOp>(kernel)) {
      hoistInvariants(map);
      liftChecks(map);
    }
    rewriteValues(kernel, [](Emitter &b, Operation *op) {
      return llvm::TypeSwitch<Operation *, Value>(op)
          .Case([&](TileReduceOp reduce) { return widenReduction(b, reduce); })
          .Case([&](TileTransposeOp swap) { return foldTranspose(b, swap); })
          .Case([&](TileMapOp map) { return foldSum(b, map); })
          .Default(Value());
    });
    llvm::for_each(collectOps<TileMatmulOp>(kernel), splitLongSum);
    tiles::normalizeTiles(kernel);
    kernel.walk(separateFactors);
  }
};
} // namespace

} // namespace sarek
