// What is known of accesses, and of the buffers of a kernel in core form.

#include "sarek/Analysis/Buffers.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Launch.h"
#include "sarek/Dialect/Layout.h"

namespace sarek {

Value getBuffer(Operation *op) {
  auto access = dyn_cast<AccessOpInterface>(op);
  return access ? access.getBufferMutable().get() : Value();
}

bool writesBuffer(Operation *op) {
  auto access = dyn_cast<AccessOpInterface>(op);
  return access && access.writesBuffer();
}

ValueRange getIndices(Operation *access) {
  return OperandRange(cast<AccessOpInterface>(access).getIndicesMutable());
}

OpOperand &getIndexOperand(Operation *access) {
  return cast<AccessOpInterface>(access).getIndicesMutable()[0];
}

static Attribute getFact(Value buffer, StringRef name) {
  auto argument = cast<BlockArgument>(buffer);
  return cast<KernelOp>(argument.getOwner()->getParentOp())
      .getArgAttr(argument.getArgNumber(), name);
}

static bool standsAlone(Value buffer) {
  return !isa<BlockArgument>(buffer) || getFact(buffer, SarekDialect::kNoAlias);
}

bool mayAlias(Value a, Value b) {
  return a == b || (!standsAlone(a) && !standsAlone(b));
}

DenseSet<Value> findInvariantBuffers(KernelOp kernel) {
  DenseSet<Value> buffers;
  for (Value argument : kernel.getArguments())
    if (isa<MemRefType>(argument.getType()) && standsAlone(argument) &&
        !getBufferUse(argument).written)
      buffers.insert(argument);
  return buffers;
}

bool isSmall(Value buffer) {
  return !isa<BlockArgument>(buffer) || getFact(buffer, kSmallAttribute);
}

int64_t getElementBytes(Value buffer) {
  return getByteSize(getElementTypeOrSelf(buffer));
}

std::optional<int64_t> countElements(Value buffer) {
  if (auto type = cast<MemRefType>(buffer.getType());
      type.hasStaticShape() && !isa<BlockArgument>(buffer))
    return type.getNumElements();
  if (isa<BlockArgument>(buffer))
    if (Attribute count = getFact(buffer, kElementsAttribute))
      return cast<IntegerAttr>(count).getInt();
  return std::nullopt;
}

int64_t getAlignment(Value buffer) {
  if (!isa<BlockArgument>(buffer))
    return buffer.getDefiningOp<SharedOp>() ? kArrayAlignment : 1;
  auto known = cast_or_null<IntegerAttr>(getFact(buffer, SarekDialect::kAlign));
  return known ? known.getInt() : 1;
}

bool ordersMemory(Operation *op) {
  return isa<OrderingOpInterface>(op) || synchronizesWarp(op);
}

bool mayOverlap(const ElementSpan &a, const ElementSpan &b) {
  auto distance = static_cast<int32_t>(b.begin - a.begin);
  return distance < a.end - a.begin && -int64_t{distance} < b.end - b.begin;
}

std::optional<ElementSpan> findSpan(Operation *access, IndexAnalysis &indices) {
  if (!isa<LoadOp, StoreOp>(access) || !isSmall(getBuffer(access)) ||
      isa<VectorType>(getAccessedType(access)))
    return std::nullopt;
  Polynomial index = indices.getLowWord(getIndexOperand(access).get());
  return ElementSpan{getBuffer(access), indices.getBase(index),
                     index.getOffset(),
                     index.getOffset() + getAccessUnit(access)};
}

} // namespace sarek
