// Loads whose lanes are probably contiguous, or nearly so. A gang tests that,
// and gathers only if they are not.

#include "Vectorizer.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Layout.h"

namespace sarek {

/// The first and the last active lane. Without one, they are any lanes.
std::array<Value, 2> Vectorizer::findEndLanes(Value mask) {
  std::array lanes{b.i32(0), b.i32(gang.lanes - 1)};
  if (mask) {
    Value bits = getBits(mask);
    lanes = {b.bitAnd(math::CountTrailingZerosOp::create(b, bits), lanes[1]),
             b.bitAnd(b.bitNot(math::CountLeadingZerosOp::create(b, bits)),
                      lanes[1])};
  }
  for (Value &lane : lanes)
    lane = b.resize(lane, b.getIndexType(), /*isSigned=*/false);
  return lanes;
}

/// Where LLVM would write out a branch for each lane, this makes a loop.
Values Vectorizer::gatherFields(const Record &record, Value index, Value mask) {
  Value buffer = getBuffer(record.leader);
  int64_t unit = getAccessUnit(record.leader);
  Type element = getAccessedType(record.leader);
  VectorType type = getVectorType(element);
  Values fields(record.fields.size(), b.undef(type));
  auto forEachField = [&](function_ref<Value(Value, int64_t)> load) {
    for (auto [i, field] : llvm::enumerate(fields))
      if (record.fields[i])
        field = load(field, static_cast<int64_t>(i) * unit);
    return fields;
  };
  if (target.hasMaskRegisters && getBitWidth(element) >= 32)
    return forEachField([&](Value, int64_t offset) {
      return LoadOp::create(b, type, buffer, b.add(index, offset), mask);
    });
  return forEachLane(mask, Values(fields), [&](Value lane, ValueRange loaded) {
    Value first = vector::ExtractOp::create(b, index, OpFoldResult(lane));
    fields = loaded;
    return forEachField([&](Value field, int64_t offset) {
      return vector::InsertOp::create(
          b, LoadOp::create(b, element, buffer, b.add(first, offset)), field,
          OpFoldResult(lane));
    });
  });
}

Values Vectorizer::loadByGuess(const Record &record, int part,
                               const Mask &mask) {
  Value buffer = getBuffer(record.leader), active = mask[part];
  int64_t unit = getAccessUnit(record.leader);
  int64_t stride = unit * std::ssize(record.fields);
  Value index = getFirstField(
      record, getVector(get(getIndexOperand(record.leader).get()), part));
  // In a small buffer, the low words tell indices apart.
  Value low = isSmall(buffer)
                  ? b.resize(index, getVectorType(b.getI32Type()), true)
                  : index;
  Type word = getElementTypeOrSelf(low);
  auto [firstLane, lastLane] = findEndLanes(active);
  auto extract = [&](Value vector, Value lane) {
    return b.createOrFold<vector::ExtractOp>(vector, getAsOpFoldResult(lane));
  };
  auto spread = [&](Value vector, Value lane) {
    return getVector({{extract(vector, lane)}}, 0);
  };
  auto ifActive = [&](Value lanes, bool otherwise) {
    return active ? b.select(active, lanes, b.like(lanes, otherwise)) : lanes;
  };
  // The index of `lane` less `offset` elements, which may be outside the
  // buffer.
  auto locate = [&](Value lane, Value offset) {
    return b.sub(b.resize(extract(low, lane), b.getI64Type(), true), offset);
  };
  auto gather = [&] { return gatherFields(record, index, active); };

  if (record.layout == Record::Window) {
    // All records from the first lane's to the last lane's are in the buffer.
    Value offsets = b.sub(low, spread(low, firstLane));
    Value places = arith::DivUIOp::create(b, offsets, b.like(offsets, stride));
    Value last = b.combine(Combiner::UMin, spread(places, lastLane),
                           b.like(places, gang.lanes - 1));
    Value fits =
        b.bitAnd(b.compare(Predicate::ule, places, last),
                 b.compare(Predicate::eq, b.mul(places, stride), offsets));
    Value usable = all(ifActive(fits, true));
    if (active)
      usable = b.select(any(active), usable, b.i1(false));
    return b.ifElse(
        LikelyOp::create(b, usable),
        [&] {
          Values fields =
              loadDense(record, locate(firstLane, b.i64(0)),
                        b.compare(Predicate::sle, iota(word, 1), last));
          for (Value &field : fields)
            field = permute(
                field, b.resize(places, getVectorType(b.getI32Type()), false));
          return fields;
        },
        gather);
  }

  // The lanes of a contiguous piece agree on where lane 0 would be.
  Value origins = b.sub(low, iota(word, stride));
  std::array<Value, 2> pieces;
  for (auto [piece, lane] : llvm::zip(pieces, std::array{firstLane, lastLane}))
    piece = ifActive(b.compare(Predicate::eq, origins, spread(origins, lane)),
                     false);
  Value usable = all(ifActive(b.bitOr(pieces[0], pieces[1]), true));
  if (active)
    usable = b.select(any(active), usable, b.i1(false));
  return b.ifElse(
      LikelyOp::create(b, usable),
      [&] {
        auto load = [&](Value lane, Value piece) {
          Value before = b.mul(b.resize(lane, b.getI64Type(), false), stride);
          return loadDense(record, locate(lane, before), piece);
        };
        Values fields = load(firstLane, pieces[0]);
        for (auto [field, other] : llvm::zip(fields, load(lastLane, pieces[1])))
          field = b.select(pieces[0], field, other);
        return fields;
      },
      gather);
}

} // namespace sarek
