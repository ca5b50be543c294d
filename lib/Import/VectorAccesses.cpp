// Turns the vector dialect's loads and stores into one for each element.

#include "Lanes.h"
#include "llvm/ADT/TypeSwitch.h"

#include <map>

namespace sarek::import {
namespace {

/// Where the elements of a vector lie in a memref.
struct Access {
  Value buffer;
  Values start;
  /// From the memref's axes to the vector's; a constant repeats an element.
  AffineMap axes;
  /// The axes of the vector that may leave the memref.
  SmallVector<bool> mayLeave;
  Value mask;
  /// A gather's or scatter's offsets on the last axis, which replace `axes`.
  Value offsets;
  /// What a skipped element of a load becomes: a scalar or a vector.
  Value fallback;
  /// Whether `mask` has the memref's order of axes, as in a transfer.
  bool maskFollowsMemRef = false;

  /// The element's indices, and the condition for touching it, if any.
  std::pair<Values, Value> locate(Emitter &b, const Position &at) const {
    Values indices = start;
    Value guard;
    auto require = [&](Value holds) {
      guard = guard ? b.bitAnd(guard, holds) : holds;
    };
    std::map<unsigned, int64_t> steps;
    for (auto [lane, step] : llvm::enumerate(offsets ? Position() : at)) {
      auto axis = dyn_cast<AffineDimExpr>(axes.getResult(lane));
      if (!axis)
        continue;
      steps[axis.getPosition()] = step;
      Value &index = indices[axis.getPosition()];
      index = b.add(index, step);
      if (!mayLeave.empty() && mayLeave[lane])
        require(b.compare(
            Predicate::ult, index,
            b.createOrFold<memref::DimOp>(buffer, axis.getPosition())));
    }
    if (offsets)
      indices.back() =
          b.add(indices.back(), b.resize(getLane(b, offsets, at),
                                         b.getIndexType(), /*isSigned=*/true));
    if (mask) {
      Position inMask =
          maskFollowsMemRef ? Position(llvm::make_second_range(steps)) : at;
      inMask.resize(getShape(mask.getType()).size());
      require(getLane(b, mask, inMask));
    }
    return {indices, guard};
  }
};

} // namespace

static std::optional<Access> describe(Operation *op) {
  if (auto transfer = dyn_cast<VectorTransferOpInterface>(op)) {
    Access access{transfer.getBase(), transfer.getIndices(),
                  transfer.getPermutationMap(), transfer.getInBoundsValues(),
                  transfer.getMask()};
    for (bool &inBounds : access.mayLeave)
      inBounds = !inBounds;
    access.maskFollowsMemRef = true;
    if (auto read = dyn_cast<vector::TransferReadOp>(op))
      access.fallback = read.getPadding();
    return access;
  }
  return llvm::TypeSwitch<Operation *, std::optional<Access>>(op)
      .Case<vector::LoadOp, vector::StoreOp>([](auto plain) {
        return Access{plain.getBase(), plain.getIndices()};
      })
      .Case([](vector::MaskedLoadOp load) {
        return Access{.buffer = load.getBase(),
                      .start = load.getIndices(),
                      .mask = load.getMask(),
                      .fallback = load.getPassThru()};
      })
      .Case([](vector::MaskedStoreOp store) {
        return Access{.buffer = store.getBase(),
                      .start = store.getIndices(),
                      .mask = store.getMask()};
      })
      .Case([](vector::GatherOp load) {
        return Access{.buffer = load.getBase(),
                      .start = load.getOffsets(),
                      .mask = load.getMask(),
                      .offsets = load.getIndices(),
                      .fallback = load.getPassThru()};
      })
      .Case([](vector::ScatterOp store) {
        return Access{.buffer = store.getBase(),
                      .start = store.getOffsets(),
                      .mask = store.getMask(),
                      .offsets = store.getIndices()};
      })
      .Default([](Operation *) { return std::nullopt; });
}

static Value getStoredVector(Operation *op) {
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<vector::StoreOp, vector::MaskedStoreOp, vector::ScatterOp,
            vector::TransferWriteOp>(
          [](auto store) { return store.getValueToStore(); })
      .Default([](Operation *) { return Value(); });
}

bool flattenRows(Emitter &b, Value &buffer, Values &indices) {
  auto type = cast<MemRefType>(buffer.getType());
  if (type.getRank() == 1)
    return true;
  if (type.getRank() == 0 || !type.getLayout().isIdentity())
    return false;
  Value index = indices.front();
  for (int64_t axis = 1; axis < type.getRank(); ++axis)
    index = b.add(b.mul(index, b.createOrFold<memref::DimOp>(buffer, axis)),
                  indices[axis]);
  indices = {index};
  buffer = memref::CollapseShapeOp::create(
      b, buffer,
      ArrayRef<ReassociationIndices>{
          llvm::to_vector<2>(llvm::seq<int64_t>(type.getRank()))});
  return true;
}

Replacement scalarizeAccess(Emitter &b, Operation *op) {
  std::optional<Access> access = describe(op);
  auto buffer =
      access ? dyn_cast<MemRefType>(access->buffer.getType()) : nullptr;
  if (!buffer)
    return std::nullopt;
  Value stored = getStoredVector(op);
  auto type = cast<VectorType>((stored ? stored : op->getResult(0)).getType());
  if (buffer.getElementType() == type &&
      isa<vector::LoadOp, vector::StoreOp>(op)) {
    if (!stored)
      return Values{memref::LoadOp::create(b, access->buffer, access->start)};
    memref::StoreOp::create(b, stored, access->buffer, access->start);
    return Values();
  }
  // A gather's offsets may run on into the next row of a dense memref.
  if (buffer.getElementType() != type.getElementType() ||
      (access->offsets && !flattenRows(b, access->buffer, access->start)))
    return std::nullopt;
  if (!access->axes && !access->offsets) {
    if (type.getRank() > buffer.getRank())
      return std::nullopt;
    access->axes = AffineMap::getMinorIdentityMap(
        buffer.getRank(), type.getRank(), b.getContext());
  }

  Values lanes;
  for (const Position &at : getPositions(type.getShape())) {
    auto [indices, guard] = access->locate(b, at);
    auto touch = [&] {
      if (!stored)
        return Values{memref::LoadOp::create(b, access->buffer, indices)};
      memref::StoreOp::create(b, getLane(b, stored, at), access->buffer,
                              indices);
      return Values();
    };
    auto skip = [&] {
      return stored ? Values() : Values{getLane(b, access->fallback, at)};
    };
    lanes.append(guard ? b.ifElse(guard, touch, skip) : touch());
  }
  return stored ? Values() : Values{packLanes(b, type, lanes)};
}

} // namespace sarek::import
