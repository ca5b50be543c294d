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

void Vectorizer::emitRecord(const Record &record) {
  Operation *leader = record.leader;
  Value buffer = getBuffer(leader);
  int64_t unit = getAccessUnit(leader), count = std::ssize(record.fields);
  int64_t own = llvm::find(record.fields, leader) - record.fields.begin();
  // Only a buffer of bytes has fields of several types.
  VectorType type = getVectorType(getAccessedType(leader));
  Lanes index = get(getIndexOperand(leader).get());
  auto getAddress = [&](int part, int64_t vector) {
    return b.add(index[part], (vector * gang.lanes - own) * unit);
  };

  if (isa<StoreOp>(leader)) {
    for (int part = 0; part < gang.parts; ++part) {
      Values fields;
      for (Operation *store : record.fields)
        fields.push_back(
            b.bitcast(getVector(get(store->getOperand(0)), part), type));
      for (int64_t i = 0; i < count; ++i) {
        Value memory = pick(b, fields, [&](int64_t lane) {
          int64_t element = i * gang.lanes + lane;
          return element % count * gang.lanes + element / count;
        });
        b.store(memory, buffer, getAddress(part, i));
      }
    }
    return;
  }

  // The buffer may end with the last field that the last thread reads.
  int64_t end = count * gang.lanes;
  while (!record.fields[(end - 1) % count])
    --end;
  SmallVector<Lanes> results(count);
  for (int part = 0; part < index.getCount(); ++part) {
    Values memory;
    for (int64_t i = 0; i < count; ++i) {
      int64_t left = end - i * gang.lanes;
      Value mask = left < gang.lanes ? b.compare(Predicate::slt,
                                                 iota(b.getI32Type(), 1), left)
                                     : Value();
      memory.push_back(
          LoadOp::create(b, type, buffer, getAddress(part, i), mask));
    }
    for (auto [load, field, lanes] :
         llvm::zip(record.fields, separate(b, memory), results))
      if (load)
        lanes.parts.push_back(
            b.bitcast(field, getVectorType(getAccessedType(load))));
  }
  for (auto [load, lanes] : llvm::zip(record.fields, results))
    if (load)
      values[load->getResult(0)] = lanes;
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
