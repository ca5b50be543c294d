// Helps code generators with core form's wide loads and stores.

#include "sarek/Dialect/WideAccess.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Rewriting.h"

namespace sarek {

Type getAccessedType(Operation *access) {
  if (auto store = dyn_cast<StoreOp>(access))
    return store.getValue().getType();
  if (isa<AtomicOp, AddressOp, TileReadOp, TileWriteOp>(access))
    return getElementTypeOrSelf(access->getOperand(0));
  return access->getResult(0).getType();
}

int64_t countLanes(Type type) {
  auto wide = dyn_cast<VectorType>(type);
  return wide ? wide.getNumElements() : 1;
}

static Value getLane(Emitter &b, Value wide, int64_t lane) {
  if (auto built = wide.getDefiningOp<vector::FromElementsOp>())
    return built.getElements()[lane];
  return vector::ExtractOp::create(b, wide, lane);
}

void simplifyWideValues(Operation *root) {
  rewriteOps(root, [](Emitter &b, Operation *op) -> Replacement {
    Values lanes;
    DenseElementsAttr constants;
    if (auto parts = dyn_cast<vector::ToElementsOp>(op)) {
      for (int64_t lane = 0; lane < op->getNumResults(); ++lane)
        lanes.push_back(getLane(b, parts.getSource(), lane));
      return lanes;
    }
    if (auto splat = dyn_cast<vector::BroadcastOp>(op))
      lanes.assign(countLanes(splat.getType()), splat.getSource());
    else if (isa<arith::ConstantOp>(op) &&
             matchPattern(op, m_Constant(&constants)))
      for (Attribute value : constants.getValues<Attribute>())
        lanes.push_back(arith::ConstantOp::create(b, cast<TypedAttr>(value)));
    else
      return std::nullopt;
    return Values{
        vector::FromElementsOp::create(b, op->getResult(0).getType(), lanes)};
  });
}

void splitWideAccess(Operation *access) {
  Emitter b(access);
  auto type = cast<VectorType>(getAccessedType(access));
  int64_t unit = getAccessUnit(access);
  if (auto store = dyn_cast<StoreOp>(access)) {
    for (int64_t lane = 0; lane < type.getNumElements(); ++lane) {
      Value value = getLane(b, store.getValue(), lane);
      b.store(value, store.getBuffer(), b.add(store.getIndex(), lane * unit));
    }
  } else {
    auto load = cast<LoadOp>(access);
    Values lanes;
    for (int64_t lane = 0; lane < type.getNumElements(); ++lane)
      lanes.push_back(LoadOp::create(b, type.getElementType(), load.getBuffer(),
                                     b.add(load.getIndex(), lane * unit)));
    load.replaceAllUsesWith(
        vector::FromElementsOp::create(b, type, lanes).getResult());
  }
  access->erase();
}

} // namespace sarek
