// Flattens the ops of tiles. A tile stays one value.

#include "Flatten.h"

namespace sarek {

template <typename Op>
Values Flattener::accessTile(Op op, TypeRange results,
                             function_ref<Values(const TileWindow &)> access) {
  Value memref = op.getView();
  View view = getView(memref);
  Value valid = checked ? b.compare(Predicate::sge, view.tag, 0) : b.i1(true);
  // The convergence check names the op that the user wrote.
  Location whole = NameLoc::get(op->getName().getIdentifier(), b.getLoc());
  BarrierOp::create(b, whole);
  Values tile =
      visit({findRoots(memref), view.tag}, results, [&](Value buffer) {
        if (buffer.getDefiningOp<LocalOp>() && !std::exchange(refused, true))
          emitError(b.getLoc(),
                    "a tile belongs to the whole block, and a local "
                    "array to one thread; use a shared array");
        return access({buffer,
                       view.offset,
                       {view.sizes[0], view.sizes[1]},
                       {view.strides[0], view.strides[1]},
                       {get(op.getRow()), get(op.getColumn())},
                       valid});
      });
  BarrierOp::create(b, whole);
  return tile;
}

static TileType toStoredTile(TileType type) {
  return type.withElement(getStoredType(type.getElement()));
}

Value Flattener::loadTile(TileLoadOp op) {
  TileType type = op.getType(), stored = toStoredTile(type);
  Value fill = op.getFill() ? toStored(get(op.getFill()))
                            : b.constant(stored.getValueType(), 0);
  Value tile = accessTile(op, stored, [&](const TileWindow &window) {
                 return Values{readTile(b, stored, window, fill)};
               }).front();
  if (stored == type)
    return tile;
  return mapTiles(b, type, tile, [&](ValueRange element) {
    return fromStored(element[0], type.getElement());
  });
}

void Flattener::storeTile(TileStoreOp op) {
  Value tile = get(op.getValue());
  if (TileType stored = toStoredTile(getTileType(tile));
      stored != tile.getType())
    tile = mapTiles(b, stored, tile,
                    [&](ValueRange element) { return toStored(element[0]); });
  accessTile(op, {}, [&](const TileWindow &window) {
    checkWritable(window.buffer);
    writeTile(b, tile, window);
    return Values();
  });
}

bool Flattener::flattenTile(Operation *op) {
  if (isTileOp(op) || llvm::any_of(op->getResults(), isTile))
    kernel->setAttr(kTiledAttribute, b.getUnitAttr());
  if (auto load = dyn_cast<TileLoadOp>(op))
    parts[load] = {loadTile(load)};
  else if (auto store = dyn_cast<TileStoreOp>(op))
    storeTile(store);
  else if (auto map = dyn_cast<TileMapOp>(op))
    parts[map] = {mapTiles(b, map.getType(), getParts(map.getInputs()),
                           [&](ValueRange elements) {
                             return flattenBlock(*map.getBody(), elements)[0];
                           })};
  else
    return false;
  return true;
}

} // namespace sarek
