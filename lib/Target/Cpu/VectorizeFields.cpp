// Computes the fields of a record as they lie in memory, if each is computed in
// the same way. The channels of a filtered RGB image then need no shuffles.

#include "Vectorizer.h"
#include "sarek/Dialect/CoreForm.h"

namespace sarek {

/// This bounds the stack, and the ops that are looked at.
static constexpr int kMaxDepth = 200, kMaxOps = 2000;

/// The record whose fields `fields` are, in their order, or null.
const Record *Vectorizer::findLoaded(ValueRange fields) const {
  const Record *record = shapes.findRecord(fields.front().getDefiningOp());
  auto isField = [](Value value, Operation *load) {
    return value.getDefiningOp() == load;
  };
  return record && record->layout == Record::Dense &&
                 llvm::equal(fields, record->fields, isField) &&
                 llvm::all_equal(fields.getTypes())
             ? record
             : nullptr;
}

/// Whether the same op computes each of `fields`, from operands of its own.
bool Vectorizer::areAlike(ValueRange fields) const {
  Operation *first = fields.front().getDefiningOp();
  return first && first->hasTrait<OpTrait::Elementwise>() && !mayTrap(first) &&
         first->getNumResults() == 1 && !llvm::all_equal(fields) &&
         llvm::all_of(fields, [&](Value field) {
           Operation *op = field.getDefiningOp();
           return op && isVector(field) && field.hasOneUse() &&
                  op->getName() == first->getName() &&
                  op->getAttrDictionary() == first->getAttrDictionary() &&
                  op->getOperandTypes() == first->getOperandTypes() &&
                  field.getType() == fields.front().getType();
         });
}

static Values getOperands(ValueRange fields, unsigned position) {
  return llvm::map_to_vector<4>(fields, [&](Value field) {
    return field.getDefiningOp()->getOperand(position);
  });
}

/// The shuffles that are saved, less those that are added.
int Vectorizer::countSavedShuffles(ValueRange fields, int depth,
                                   int &ops) const {
  if (findLoaded(fields))
    return 1;
  if (depth == kMaxDepth || ++ops > kMaxOps)
    return -kMaxOps;
  if (!areAlike(fields))
    return llvm::any_of(
               fields,
               [&](Value field) { return uniformity.get(field).stride != 0; })
               ? -1
               : 0;
  int saved = 0;
  for (unsigned i = 0; i < fields.front().getDefiningOp()->getNumOperands();
       ++i)
    saved += countSavedShuffles(getOperands(fields, i), depth + 1, ops);
  return saved;
}

/// Gives one vector that has each lane's fields in turn.
Value Vectorizer::emitInterleaved(ValueRange fields, int part) {
  if (const Record *record = findLoaded(fields))
    return memoryOf.at(record)[part];
  int64_t count = std::ssize(fields);
  if (!areAlike(fields)) {
    Values vectors;
    for (Value field : fields)
      vectors.push_back(getVector(get(field), part));
    Value all = concatenate(vectors);
    SmallVector<int64_t> order;
    for (int64_t at = 0; at < getPaddedLength(count); ++at)
      order.push_back((llvm::all_equal(fields) ? 0 : at % count * gang.lanes) +
                      at / count % gang.lanes);
    return vector::ShuffleOp::create(b, all, all, order);
  }
  Operation *first = fields.front().getDefiningOp();
  Values operands;
  for (unsigned i = 0; i < first->getNumOperands(); ++i)
    operands.push_back(emitInterleaved(getOperands(fields, i), part));
  Operation *copy = b.clone(*first);
  copy->setOperands(operands);
  copy->getResult(0).setType(
      VectorType::get(getPaddedLength(count), fields.front().getType()));
  return copy->getResult(0);
}

/// The first `length` elements of all of `vectors` in a row, or else all.
Value Vectorizer::concatenate(ValueRange vectors, int64_t length) {
  auto getLength = [](Value vector) {
    return cast<VectorType>(vector.getType()).getNumElements();
  };
  int64_t total = getLength(vectors.front()) * std::ssize(vectors);
  length = length ? length : total;
  Value all;
  for (auto [i, vector] : llvm::enumerate(vectors)) {
    int64_t own = getLength(vector), start = static_cast<int64_t>(i) * own;
    SmallVector<int64_t> widened, merged;
    for (int64_t at = 0; at < length; ++at) {
      bool isOwn = at >= start && at < start + own;
      widened.push_back(isOwn ? at - start : 0);
      merged.push_back(isOwn ? length + at : at);
    }
    Value wide = vector::ShuffleOp::create(b, vector, vector, widened);
    all = all ? vector::ShuffleOp::create(b, all, wide, merged) : wide;
  }
  return all;
}

Value Vectorizer::computeInterleaved(const Record &record, int part) {
  Values fields;
  for (Operation *store : record.fields)
    fields.push_back(cast<StoreOp>(store).getValue());
  int ops = 0;
  // The padding takes a masked store.
  if (!target.hasMaskRegisters ||
      !llvm::all_equal(ValueRange(fields).getTypes()) ||
      countSavedShuffles(fields, 0, ops) <= 0)
    return {};
  return emitInterleaved(fields, part);
}

} // namespace sarek
