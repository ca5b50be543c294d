// Accesses that a gang makes as whole vectors, whose lanes it then rearranges.

#include "Vectorizer.h"
#include "sarek/Dialect/CoreForm.h"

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

/// The mask for one vector of memory, in which each thread has `count` fields.
static Value spreadMask(Emitter &b, Value mask, int64_t vector, int64_t count) {
  if (!mask)
    return {};
  int64_t lanes = cast<VectorType>(mask.getType()).getNumElements();
  return pick(b, {mask, mask},
              [&](int64_t lane) { return (vector * lanes + lane) / count; });
}

/// From the index of the record's leader to that of its first field.
Value Vectorizer::getFirstField(const Record &record, Value index) {
  int64_t own = llvm::find(record.fields, record.leader) - record.fields.begin();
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

/// Returns the records of one part's lanes, one after another.
Values Vectorizer::loadRecords(const Record &record, int part,
                               const Mask &mask) {
  Value buffer = getBuffer(record.leader);
  int64_t unit = getAccessUnit(record.leader), count = std::ssize(record.fields);
  // Only a buffer of bytes has fields of several types.
  Type element = getAccessedType(record.leader);
  Values memory;
  if (record.isApart) {
    for (Value row : locateRows(record, part, mask))
      memory.push_back(
          LoadOp::create(b, VectorType::get(count, element), buffer, row));
    for (int64_t length = 2 * count; length <= gang.lanes; length *= 2) {
      for (size_t i = 0; i < memory.size(); i += 2)
        memory[i / 2] = vector::ShuffleOp::create(
            b, memory[i], memory[i + 1], llvm::to_vector(llvm::seq(length)));
      memory.truncate(memory.size() / 2);
    }
    return memory;
  }
  Value first =
      getFirstField(record, get(getIndexOperand(record.leader).get())[part]);
  // The buffer may end with the last field that the last active thread reads.
  int64_t used = count;
  while (!record.fields[used - 1])
    --used;
  for (int64_t i = 0; i < count; ++i) {
    SmallVector<bool> wanted;
    for (int64_t at = i * gang.lanes; at < (i + 1) * gang.lanes; ++at)
      wanted.push_back(at % count < used ||
                       (mask.isFull() && at / count + 1 < gang.lanes));
    Value active = spreadMask(b, mask[part], i, count);
    if (llvm::is_contained(wanted, false)) {
      Value fields = arith::ConstantOp::create(
          b, DenseElementsAttr::get(getVectorType(b.getI1Type()), wanted));
      active = active ? b.bitAnd(active, fields) : fields;
    }
    memory.push_back(LoadOp::create(b, getVectorType(element), buffer,
                                    b.add(first, i * gang.lanes * unit),
                                    active));
  }
  return memory;
}

void Vectorizer::storeRecords(const Record &record, int part,
                              const Mask &mask) {
  Value buffer = getBuffer(record.leader);
  int64_t unit = getAccessUnit(record.leader), count = std::ssize(record.fields);
  VectorType type = getVectorType(getAccessedType(record.leader));
  Values fields;
  for (Operation *store : record.fields)
    fields.push_back(
        b.bitcast(getVector(get(store->getOperand(0)), part), type));
  Values memory = interleave(b, fields);
  if (record.isApart) {
    int64_t at = 0;
    for (Value row : locateRows(record, part, mask)) {
      Value whole = memory[at / gang.lanes];
      auto piece = llvm::seq(at % gang.lanes, at % gang.lanes + count);
      b.store(vector::ShuffleOp::create(b, whole, whole, llvm::to_vector(piece)),
              buffer, row);
      at += count;
    }
    return;
  }
  Value first =
      getFirstField(record, get(getIndexOperand(record.leader).get())[part]);
  for (int64_t i = 0; i < count; ++i)
    StoreOp::create(b, memory[i], buffer, b.add(first, i * gang.lanes * unit),
                    spreadMask(b, mask[part], i, count));
}

/// Returns false if each field must be accessed by itself.
bool Vectorizer::emitRecord(const Record &record, Operation *op,
                            const Mask &mask) {
  Lanes index = get(getIndexOperand(op).get());
  if (!mask.isFull() && record.isApart && isa<StoreOp>(op))
    return false;
  if (op != record.leader)
    return true;
  if (isa<StoreOp>(op)) {
    for (int part = 0; part < gang.parts; ++part)
      storeRecords(record, part, mask);
    return true;
  }
  SmallVector<Lanes> results(record.fields.size());
  for (int part = 0; part < (mask.isFull() ? index.getCount() : gang.parts);
       ++part)
    for (auto [load, field, lanes] : llvm::zip(
             record.fields, separate(b, loadRecords(record, part, mask)),
             results))
      if (load)
        lanes.parts.push_back(
            b.bitcast(field, getVectorType(getAccessedType(load))));
  for (auto [load, lanes] : llvm::zip(record.fields, results))
    if (load)
      values[load->getResult(0)] = lanes;
  return true;
}

/// Loads from the first lane's element to the last lane's, if those span no
/// more than a vector, and hold all the others.
Value Vectorizer::emitWindow(LoadOp op, Value varying, int part) {
  Lanes index = get(op.getIndex());
  Value lanes = get(varying)[part];
  VectorType type = getVectorType(op.getType());
  auto spread = [&](Value vector, int64_t lane) {
    return getVector({{vector::ExtractOp::create(b, vector, lane)}}, 0);
  };
  Value offsets = b.sub(lanes, spread(lanes, 0));
  Value last = b.combine(Combiner::UMin, spread(offsets, gang.lanes - 1),
                         b.like(offsets, gang.lanes - 1));
  auto loadWindow = [&] {
    Value mask =
        b.compare(Predicate::sle, iota(getElementTypeOrSelf(last), 1), last);
    Value window = LoadOp::create(
        b, type, op.getBuffer(), getLane(index, part, b.getIndexAttr(0)), mask);
    return Values{permute(
        window, b.resize(offsets, getVectorType(b.getI32Type()), false))};
  };
  return b
      .ifElse(all(b.compare(Predicate::ule, offsets, last)), loadWindow,
              [&] {
                return Values{
                    LoadOp::create(b, type, op.getBuffer(), index[part])};
              })
      .front();
}

} // namespace sarek
