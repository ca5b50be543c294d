// Accesses that a gang makes as whole vectors, whose lanes it then rearranges.

#include "Vectorizer.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Layout.h"

namespace sarek {

/// Lane `k` of the result is element `source(k)` of all of `vectors` in a row.
static Value pick(Emitter &b, ValueRange vectors,
                  function_ref<int64_t(int64_t)> source) {
  int64_t lanes = cast<VectorType>(vectors.front().getType()).getNumElements();
  Value result = vectors.front();
  for (int64_t next = 1; next < std::ssize(vectors); ++next) {
    SmallVector<int64_t> order;
    for (int64_t lane = 0; lane < lanes; ++lane) {
      int64_t from = source(lane) / lanes, own = source(lane) % lanes;
      order.push_back(from == next ? lanes + own : (next == 1 ? own : lane));
    }
    result = vector::ShuffleOp::create(b, result, vectors[next], order);
  }
  return result;
}

/// From the vectors of memory to one for each field. Halving the records takes
/// fewer shuffles than picking each field by itself.
static Values separate(Emitter &b, ValueRange memory) {
  auto count = std::ssize(memory);
  Values fields(count);
  if (count % 2 != 0) {
    for (int64_t field = 0; field < count; ++field)
      fields[field] =
          pick(b, memory, [&](int64_t lane) { return lane * count + field; });
    return fields;
  }
  for (int64_t parity : {0, 1}) {
    Values half;
    for (int64_t i = 0; i < count; i += 2)
      half.push_back(pick(b, memory.slice(i, 2),
                          [&](int64_t lane) { return 2 * lane + parity; }));
    for (auto [i, field] : llvm::enumerate(separate(b, half)))
      fields[2 * i + parity] = field;
  }
  return fields;
}

/// The reverse of `separate`.
static Values interleave(Emitter &b, ValueRange fields) {
  auto count = std::ssize(fields);
  int64_t lanes = cast<VectorType>(fields.front().getType()).getNumElements();
  auto mix = [&](ValueRange sources, int64_t vector) {
    return pick(b, sources, [&](int64_t lane) {
      int64_t element = vector * lanes + lane;
      return element % std::ssize(sources) * lanes +
             element / std::ssize(sources);
    });
  };
  Values memory;
  if (count % 2 != 0) {
    for (int64_t i = 0; i < count; ++i)
      memory.push_back(mix(fields, i));
    return memory;
  }
  std::array<Values, 2> halves;
  for (auto [i, field] : llvm::enumerate(fields))
    halves[i % 2].push_back(field);
  Values even = interleave(b, halves[0]), odd = interleave(b, halves[1]);
  for (int64_t i = 0; i < count; ++i)
    memory.push_back(mix({even[i / 2], odd[i / 2]}, i % 2));
  return memory;
}

/// The mask for `length` elements from `start` on, where each thread has
/// `count` of them.
static Value spreadMask(Emitter &b, Value mask, int64_t start, int64_t length,
                        int64_t count) {
  if (!mask)
    return {};
  SmallVector<int64_t> order;
  for (int64_t at = start; at < start + length; ++at)
    order.push_back(at / count %
                    cast<VectorType>(mask.getType()).getNumElements());
  return vector::ShuffleOp::create(b, mask, mask, order);
}

/// Clears the lanes of `mask` that are not wanted. A null mask has all lanes.
static Value keepLanes(Emitter &b, Value mask, ArrayRef<bool> wanted) {
  if (!llvm::is_contained(wanted, false))
    return mask;
  Value lanes = arith::ConstantOp::create(
      b, DenseElementsAttr::get(
             VectorType::get(std::ssize(wanted), b.getI1Type()), wanted));
  return mask ? b.bitAnd(mask, lanes) : lanes;
}

/// From the index of the record's leader to that of its first field.
Value Vectorizer::getFirstField(const Record &record, Value index) {
  int64_t own =
      llvm::find(record.fields, record.leader) - record.fields.begin();
  return b.add(index, -own * getAccessUnit(record.leader));
}

/// The index of each lane's record. An inactive lane takes an active one's.
Values Vectorizer::locateRows(const Record &record, int part,
                              const Mask &mask) {
  Lanes index = get(getIndexOperand(record.leader).get());
  if (!mask.isFull()) {
    Value other = getVector({{getActiveLane(index, mask)}}, 0);
    index = {{b.select(mask[part], getVector(index, part), other)}};
  }
  Values rows;
  for (int lane = 0; lane < gang.lanes; ++lane)
    rows.push_back(
        getFirstField(record, getLane(index, part, b.getIndexAttr(lane))));
  return rows;
}

/// These return a vector for each field.
Values Vectorizer::loadRows(const Record &record, int part, const Mask &mask) {
  auto count = std::ssize(record.fields);
  auto type = VectorType::get(count, getAccessedType(record.leader));
  Values memory;
  for (Value row : locateRows(record, part, mask)) {
    memory.push_back(LoadOp::create(b, type, getBuffer(record.leader), row));
    prefetchRow(record, row);
  }
  for (int64_t length = 2 * count; length <= gang.lanes; length *= 2) {
    for (size_t i = 0; i < memory.size(); i += 2)
      memory[i / 2] = vector::ShuffleOp::create(
          b, memory[i], memory[i + 1], llvm::to_vector(llvm::seq(length)));
    memory.truncate(memory.size() / 2);
  }
  return separate(b, memory);
}

/// Picks a field of bytes out of one register. If it is spread to the width
/// that `load` is extended to, that takes no further instruction.
static Value pickBytes(Emitter &b, Value all, Operation *load, int64_t field,
                       int64_t count, int64_t lanes) {
  int64_t bytes = 1;
  if (load && load->hasOneUse() && isa<arith::ExtUIOp>(*load->user_begin()))
    bytes = std::min<int64_t>(
        getByteSize(load->user_begin()->getResult(0).getType()), 4);
  SmallVector<int64_t> order;
  for (int64_t at = 0; at < bytes * lanes; ++at)
    order.push_back(at % bytes == 0 ? at / bytes * count + field : 4 * lanes);
  Value words = b.createOrFold<vector::BitCastOp>(
      VectorType::get(lanes, b.getIntegerType(8 * bytes)),
      vector::ShuffleOp::create(b, all, b.like(all, 0), order));
  return b.resize(words, VectorType::get(lanes, b.getI8Type()), false);
}

Values Vectorizer::loadDense(const Record &record, Value first, Value mask) {
  int64_t unit = getAccessUnit(record.leader),
          count = std::ssize(record.fields);
  // Only a buffer of bytes has fields of several types.
  Type element = getAccessedType(record.leader);
  bool isOneVector = element.isInteger(8) && (count == 3 || count == 4) &&
                     target.hasMaskRegisters;
  int64_t length = int64_t{gang.lanes} * (isOneVector ? 4 : 1);
  // The buffer may end with the last field that the last active thread reads.
  int64_t used = count;
  while (!record.fields[used - 1])
    --used;
  Values memory;
  for (int64_t start = 0; start < count * gang.lanes; start += length) {
    SmallVector<bool> wanted;
    for (int64_t at = start; at < start + length; ++at)
      wanted.push_back(
          at / count < gang.lanes &&
          (at % count < used || (!mask && at / count + 1 < gang.lanes)));
    Value active =
        keepLanes(b, spreadMask(b, mask, start, length, count), wanted);
    memory.push_back(LoadOp::create(b, VectorType::get(length, element),
                                    getBuffer(record.leader),
                                    b.add(first, start * unit), active));
  }
  if (record.layout == Record::Dense) {
    memoryOf[&record].parts.push_back(
        concatenate(memory, getPaddedLength(count)));
    prefetchRecords(record, first);
  }
  if (!isOneVector)
    return separate(b, memory);
  Values fields;
  for (int64_t field = 0; field < count; ++field)
    fields.push_back(pickBytes(b, memory.front(), record.fields[field], field,
                               count, gang.lanes));
  return fields;
}

void Vectorizer::storeRecords(const Record &record, int part,
                              const Mask &mask) {
  Value buffer = getBuffer(record.leader);
  int64_t unit = getAccessUnit(record.leader),
          count = std::ssize(record.fields);
  VectorType type = getVectorType(getAccessedType(record.leader));
  Values fields;
  for (Operation *store : record.fields)
    fields.push_back(
        b.bitcast(getVector(get(store->getOperand(0)), part), type));
  if (record.layout == Record::Apart) {
    Values memory = interleave(b, fields);
    int64_t at = 0;
    for (Value row : locateRows(record, part, mask)) {
      Value whole = memory[at / gang.lanes];
      auto piece = llvm::seq(at % gang.lanes, at % gang.lanes + count);
      StoreOp::create(
          b, vector::ShuffleOp::create(b, whole, whole, llvm::to_vector(piece)),
          buffer, row, spreadMask(b, mask[part], at, count, count));
      at += count;
    }
    return;
  }
  Value first =
      getFirstField(record, get(getIndexOperand(record.leader).get())[part]);
  prefetchRecords(record, first);
  if (Value all = computeInterleaved(record, part)) {
    int64_t length = getPaddedLength(count);
    SmallVector<bool> wanted(count * gang.lanes, true);
    wanted.resize(length);
    StoreOp::create(
        b, all, buffer, first,
        keepLanes(b, spreadMask(b, mask[part], 0, length, count), wanted));
    return;
  }
  Values memory = interleave(b, fields);
  for (int64_t i = 0; i < count; ++i)
    StoreOp::create(
        b, memory[i], buffer, b.add(first, i * gang.lanes * unit),
        spreadMask(b, mask[part], i * gang.lanes, gang.lanes, count));
}

void Vectorizer::emitRecord(const Record &record, const Mask &mask) {
  Lanes index = get(getIndexOperand(record.leader).get());
  if (isa<StoreOp>(record.leader)) {
    for (int part = 0; part < gang.parts; ++part)
      storeRecords(record, part, mask);
    return;
  }
  SmallVector<Lanes> results(record.fields.size());
  memoryOf.erase(&record);
  for (int part = 0; part < (mask.isFull() ? index.getCount() : gang.parts);
       ++part) {
    Values fields;
    if (record.layout == Record::Dense)
      fields =
          loadDense(record, getFirstField(record, index[part]), mask[part]);
    else if (record.layout == Record::Apart)
      fields = loadRows(record, part, mask);
    else
      fields = loadByGuess(record, part, mask);
    for (auto [load, field, lanes] : llvm::zip(record.fields, fields, results))
      if (load)
        lanes.parts.push_back(
            b.bitcast(field, getVectorType(getAccessedType(load))));
  }
  for (auto [load, lanes] : llvm::zip(record.fields, results))
    if (load)
      values[load->getResult(0)] = lanes;
}

} // namespace sarek
