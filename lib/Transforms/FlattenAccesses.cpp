// Flattens loads, stores and atomics into accesses of scalars.

#include "Flatten.h"

namespace sarek {

/// A subscript is not negative, which keeps extended neighbours together.
static Value asSubscript(Emitter &b, Value index) {
  auto extension = index.getDefiningOp<arith::ExtSIOp>();
  if (extension && extension.getIn().getType().isInteger(32))
    return b.widen(extension.getIn());
  return index;
}

Flattener::Place Flattener::locate(Value memref, ValueRange indices) {
  View view = getView(memref);
  Value index = view.offset;
  Values conditions;
  if (checked)
    conditions.push_back(b.compare(Predicate::sge, view.tag, 0));
  for (auto [axis, subscript] : llvm::enumerate(indices)) {
    conditions.push_back(checkIndex(get(subscript), view.sizes[axis], axis));
    index =
        b.add(b.mul(asSubscript(b, get(subscript)), view.strides[axis]), index);
  }
  Type element = cast<MemRefType>(memref.getType()).getElementType();
  return {findRoots(memref), view.tag, b.mul(index, getScale(element)),
          conditions};
}

template <typename Op>
std::pair<Flattener::Place, Type> Flattener::locateMember(Op op) {
  Place place = locate(op.getBuffer(), op.getIndices());
  Type type = op.getBuffer().getType().getElementType();
  ValueRange positions = op.getPositions();
  for (auto [aggregate, fixed] :
       followPath(type, op.getPath(), positions, &place.conditions)) {
    type = getMemberType(aggregate, fixed.value_or(0));
    if (fixed) {
      place.index = b.add(place.index, getMemberOffset(aggregate, *fixed));
      continue;
    }
    Value position = asSubscript(b, get(positions.front()));
    place.index = b.add(place.index, b.mul(position, getByteSize(type)));
    positions = positions.drop_front();
  }
  return {place, type};
}

Value Flattener::getIndex(const Place &place, int64_t offset) {
  Value index = b.add(place.index, offset);
  for (Value condition : place.conditions)
    if (getConstant(condition) != -1)
      index = GuardOp::create(b, index, condition);
  return index;
}

Values Flattener::visit(const Place &place, TypeRange results,
                        function_ref<Values(Value)> access) {
  if (place.roots.empty())
    return b.undefs(results);
  auto accessLast = [&] { return access(buffers[place.roots.back()]); };
  if (place.roots.size() == 1)
    return accessLast();
  Place others = place;
  others.roots.pop_back();
  return b.ifElse(b.compare(Predicate::eq, place.tag, place.roots.back()),
                  accessLast, [&] { return visit(others, results, access); });
}

/// A stored view takes eight bytes for each of its parts.
SmallVector<Leaf> Flattener::getStoredLeaves(Type type) {
  if (!isa<MemRefType>(type))
    return getLeaves(type);
  SmallVector<Leaf> leaves;
  for (Type part : getPartTypes(type))
    leaves.push_back({8 * std::ssize(leaves), part});
  return leaves;
}

Values Flattener::read(const Place &place, Type type) {
  return visit(place, getPartTypes(type), [&](Value buffer) {
    Values values;
    for (Leaf leaf : getStoredLeaves(type))
      values.push_back(
          fromStored(LoadOp::create(b, getStoredType(leaf.type), buffer,
                                    getIndex(place, leaf.offset)),
                     leaf.type));
    return values;
  });
}

void Flattener::checkWritable(Value buffer) {
  if (buffer.getDefiningOp<TableOp>() && !std::exchange(refused, true))
    emitError(b.getLoc(), "a constant table cannot be written");
}

void Flattener::write(const Place &place, Type type, ValueRange values) {
  visit(place, {}, [&](Value buffer) {
    checkWritable(buffer);
    for (auto [leaf, value] : llvm::zip(getStoredLeaves(type), values)) {
      Value stored = toStored(value);
      b.store(stored, buffer, getIndex(place, leaf.offset));
    }
    return Values();
  });
}

bool Flattener::flattenAccess(Operation *op) {
  Values results;
  if (auto load = dyn_cast<memref::LoadOp>(op)) {
    results = read(locate(load.getMemref(), load.getIndices()), load.getType());
  } else if (auto store = dyn_cast<memref::StoreOp>(op)) {
    write(locate(store.getMemref(), store.getIndices()),
          store.getValue().getType(), parts.at(store.getValue()));
  } else if (auto load = dyn_cast<LoadMemberOp>(op)) {
    auto [place, type] = locateMember(load);
    results = read(place, type);
  } else if (auto store = dyn_cast<StoreMemberOp>(op)) {
    auto [place, type] = locateMember(store);
    write(place, type, parts.at(store.getValue()));
  } else if (auto atomic = dyn_cast<AtomicOp>(op)) {
    Place place = locate(atomic.getBuffer(), atomic.getIndices());
    SmallVector<Type> types;
    if (atomic.getOld())
      types = getPartTypes(atomic.getOld().getType());
    results = visit(place, types, [&](Value buffer) -> Values {
      checkWritable(buffer);
      Value index = getIndex(place, 0);
      return AtomicOp::create(b, types, atomic.getKind(), buffer,
                              ValueRange(index), getParts(atomic.getValues()))
          ->getResults();
    });
  } else if (auto check = dyn_cast<CheckIndexOp>(op)) {
    checkIndex(get(check.getIndex()), get(check.getSize()), check.getAxis());
  } else {
    return false;
  }
  bind(op->getResults(), results);
  return true;
}

} // namespace sarek
