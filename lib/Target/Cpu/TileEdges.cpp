// Finds where a tile passes the edges of its views, and the work that this
// saves. A result is the same with or without that work.

#include "TileCode.h"
#include "sarek/Optimize/Recompute.h"
#include "sarek/Tiles/Rewriter.h"

namespace sarek::tiles {

/// Bounds the work for each tile.
static constexpr size_t kMaxFollowedTiles = 64;

Rectangle::Rectangle(Emitter &b, const TileWindow &window, TileType type)
    : first(window.offset) {
  for (unsigned axis : {0, 1}) {
    Value size = b.createOrFold<arith::SelectOp>(window.valid,
                                                 window.sizes[axis], b.i64(0));
    Clipped clipped(b, window.origin[axis], size, type.getSize(axis));
    begin[axis] = clipped.begin;
    end[axis] = clipped.end;
    first = b.add(first, b.mul(clipped.origin, window.strides[axis]));
  }
}

/// Whether each place on `axis` of the user's result depends only on the same
/// place of this operand, and any value there is harmless.
static bool keepsApart(OpOperand &use, unsigned axis) {
  Operation *user = use.getOwner();
  if (auto product = dyn_cast<TileMatmulOp>(user))
    return &use != (axis ? &product.getLhsMutable() : &product.getRhsMutable());
  if (auto reduction = dyn_cast<TileReduceOp>(user))
    return reduction.getAxis() != axis;
  auto map = dyn_cast<TileMapOp>(user);
  return map && canVectorize(*map.getBody()) &&
         map.getType().getSize(axis) == getTileType(use.get()).getSize(axis);
}

Value countNeeded(Emitter &b, Value tile, unsigned axis,
                  DominanceInfo &dominance) {
  int64_t length = getTileType(tile).getSize(axis);
  llvm::SmallSetVector<std::pair<Value, unsigned>, 8> reached;
  reached.insert({tile, axis});
  // The origin and the size of each view that the elements are written to.
  SmallVector<Pair> views;
  SmallVector<Operation *> loops;
  for (size_t i = 0; i < reached.size(); ++i) {
    auto [later, along] = reached[i];
    if (length == 1 || i == kMaxFollowedTiles)
      return b.i64(length);
    if (isa<BlockArgument>(later))
      loops.push_back(later.getParentBlock()->getParentOp());
    for (OpOperand &use : later.getUses()) {
      Operation *user = use.getOwner();
      if (isa<TileWriteOp>(user)) {
        TileWindow window = TileWindow::of(user);
        views.push_back({window.origin[along], window.sizes[along]});
      } else if (isa<TileTransposeOp>(user)) {
        reached.insert({user->getResult(0), 1 - along});
      } else if (!isTileOp(user)) {
        for (Value receiver : getReceivers(use))
          reached.insert({receiver, along});
      } else if (keepsApart(use, along)) {
        reached.insert({user->getResult(0), along});
      } else {
        return b.i64(length);
      }
    }
  }

  // A value of a loop that carries the tile may have changed by the write.
  auto isGiven = [&](Value value) {
    return dominance.properlyDominates(value, tile.getDefiningOp()) &&
           llvm::all_of(loops, [&](Operation *loop) {
             return isDefinedOutside(value, loop);
           });
  };
  for (Pair view : views)
    if (!canRecompute(view[0], isGiven) || !canRecompute(view[1], isGiven))
      return b.i64(length);
  IRMapping copies;
  Value needed = b.i64(0);
  for (Pair view : views) {
    for (Value &number : view)
      number = recompute(b, number, copies, isGiven);
    needed = b.createOrFold<arith::MaxUIOp>(
        Clipped(b, view[0], view[1], length).end, needed);
  }
  return needed;
}

Value countNeededTerms(TileMatmulOp product) {
  Emitter b(product);
  int64_t depth = product.getLhs().getType().getColumns();
  Value all = b.i64(depth);
  // A zero times anything but a zero may be a NaN.
  std::array reads{product.getRhs().getDefiningOp<TileReadOp>(),
                   product.getLhs().getDefiningOp<TileReadOp>()};
  if (!reads[0] || !reads[1])
    return all;
  Value inside = b.i64(0);
  for (auto [axis, read] : llvm::enumerate(reads)) {
    if (!isZeroNumber(read.getFill()))
      return all;
    TileWindow window = TileWindow::of(read);
    inside = b.createOrFold<arith::MaxUIOp>(
        Clipped(b, window.origin[axis], window.sizes[axis], depth).end, inside);
  }
  // The first term of zero turns a sum of -0 into +0. The others do nothing.
  return b.createOrFold<arith::MinUIOp>(b.add(inside, 1), all);
}

} // namespace sarek::tiles
