// How a tile lies in a block's scratch memory, and the loops that visit it.

#include "TileArray.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "sarek/Analysis/Buffers.h"
#include "sarek/Dialect/Layout.h"

namespace sarek::tiles {

TileArray::TileArray(TileType type, int64_t lanes)
    : type(type), axis(type.getColumns() == 1 ? 0 : 1),
      width(std::min<int64_t>(lanes, llvm::PowerOf2Ceil(getLength()))),
      pitch(llvm::alignTo(getLength(), width)) {
  // With an odd number of lines in a row, a column uses all sets of the cache.
  int64_t line = std::max(kLineBytes / getByteSize(getStoredType()), width);
  if (pitch % (4 * line) == 0)
    pitch += line;
}

Type TileArray::getStoredType() const {
  Type element = type.getValueType();
  return element.isInteger(1) ? IntegerType::get(type.getContext(), 8)
                              : element;
}

Value TileArray::getIndex(Emitter &b, Pair at) const {
  return b.add(b.mul(at[1 - axis], pitch), at[axis]);
}

Value TileArray::load(Emitter &b, Pair at, int64_t count) const {
  Value stored = LoadOp::create(b, getVectorOf(getStoredType(), count), buffer,
                                getIndex(b, at));
  return type.getElement().isInteger(1) ? b.compare(Predicate::ne, stored, 0)
                                        : stored;
}

void TileArray::store(Emitter &b, Value elements, Pair at) const {
  if (type.getElement().isInteger(1)) {
    auto vector = dyn_cast<VectorType>(elements.getType());
    elements = b.resize(
        elements, vector ? vector.clone(getStoredType()) : getStoredType(),
        /*isSigned=*/false);
  }
  b.store(elements, buffer, getIndex(b, at));
}

void TileArray::forEachVector(Emitter &b, int64_t count,
                              function_ref<void(Pair)> body) const {
  Pair at;
  forRange(b, b.i64(0), needed[1 - axis], 1, [&](Value across) {
    at[1 - axis] = across;
    forRange(b, b.i64(0), b.i64(getLength()), count, [&](Value along) {
      at[axis] = along;
      body(at);
    });
  });
}

void TileArray::fill(Emitter &b, Value element) const {
  Value elements = splat(b, element, width);
  Value end = b.mul(needed[1 - axis], pitch);
  forRange(b, b.i64(0), end, width,
           [&](Value index) { b.store(elements, buffer, index); });
}

Type getVectorOf(Type element, int64_t count) {
  return count == 1 ? element : VectorType::get(count, element);
}

Value splat(Emitter &b, Value element, int64_t count) {
  if (count == 1)
    return element;
  return b.createOrFold<vector::BroadcastOp>(
      VectorType::get(count, element.getType()), element);
}

Value countUp(Emitter &b, Type element, int64_t count) {
  if (count == 1)
    return b.constant(element, 0);
  SmallVector<APInt> numbers;
  for (int64_t number = 0; number < count; ++number)
    numbers.emplace_back(getBitWidth(element), number);
  return arith::ConstantOp::create(
      b, DenseElementsAttr::get(VectorType::get(count, element), numbers));
}

Values forRange(Emitter &b, Value begin, Value end, int64_t step,
                ValueRange inits,
                function_ref<Values(Value, ValueRange)> body) {
  std::optional<int64_t> first = getConstant(begin), last = getConstant(end);
  if (!first || !last || *last - *first > step)
    return b.forLoop(begin, end, b.i64(step), inits, body);
  return *first < *last ? body(begin, inits) : Values(inits);
}

void forRange(Emitter &b, Value begin, Value end, int64_t step,
              function_ref<void(Value)> body) {
  forRange(b, begin, end, step, {}, [&](Value counter, ValueRange) {
    body(counter);
    return Values();
  });
}

} // namespace sarek::tiles
