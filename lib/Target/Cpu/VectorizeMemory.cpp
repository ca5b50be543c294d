// The loads, stores and atomics of a gang.

#include "Vectorizer.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "sarek/Conversion/LlvmLowering.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Launch.h"
#include "sarek/Dialect/Layout.h"

namespace sarek {

/// An access whose lanes cover consecutive values: lane `k` touches the one at
/// position `k ^ key` from the base. No key means zero.
struct Vectorizer::Run {
  Lanes bases;
  Lanes keys;
};

/// In a local array, the lanes' copies of an element are neighbours.
Lanes Vectorizer::getIndex(Operation *access, Value buffer, Value index) {
  Lanes lanes = get(index);
  if (!buffer.getDefiningOp<LocalOp>())
    return lanes;
  int64_t unit = getAccessUnit(access);
  Lanes own{{}, lanes.stride * gang.getSize() + unit};
  for (int part = 0; part < gang.parts; ++part) {
    Value first =
        b.add(b.mul(lanes[part], gang.getSize()), part * gang.lanes * unit);
    own.parts.push_back(
        lanes.isVector() ? b.add(first, iota(b.getI64Type(), unit)) : first);
  }
  return own;
}

/// The index that the lane whose xor leaves no low bits has.
Value Vectorizer::getPermutedBase(Value index, arith::XOrIOp permutation,
                                  int part) {
  Lanes lanes = get(index);
  if (!lanes.isVector())
    return lanes[part];
  Operation *op = index.getDefiningOp();
  Values operands;
  for (Value operand : op->getOperands())
    operands.push_back(getPermutedBase(operand, permutation, part));
  Operation *copy = b.clone(*op);
  copy->setOperands(operands);
  Value base = copy->getResult(0);
  return op == permutation ? b.bitAnd(base, b.like(base, -gang.lanes)) : base;
}

std::optional<Vectorizer::Run> Vectorizer::findRun(Operation *access,
                                                   Value buffer, Value index,
                                                   const Lanes &lanes) {
  int64_t unit = getAccessUnit(access);
  Run run;
  if (!lanes.isVector()) {
    if (lanes.stride == unit)
      return Run{lanes, {}};
    if (lanes.stride != -unit)
      return std::nullopt;
    for (Value highest : lanes.parts)
      run.bases.parts.push_back(b.add(highest, unit * (1 - gang.lanes)));
    run.keys = {{b.i32(gang.lanes - 1)}};
    return run;
  }
  arith::XOrIOp permutation = findLanePermutation(index, uniformity);
  if (!permutation || unit != 1 || buffer.getDefiningOp<LocalOp>())
    return std::nullopt;
  Lanes key = get(permutation.getLhs()).stride == 0 ? get(permutation.getLhs())
                                                    : get(permutation.getRhs());
  for (int part = 0; part < gang.parts; ++part) {
    run.bases.parts.push_back(getPermutedBase(index, permutation, part));
    run.keys.parts.push_back(b.bitAnd(
        b.resize(key[part], b.getI32Type(), false), b.i32(gang.lanes - 1)));
  }
  return run;
}

/// Lane `k` of the result is lane `indices[k]` of `vector`.
Value Vectorizer::permute(Value vector, Value indices) {
  auto type = cast<VectorType>(vector.getType());
  unsigned width = getBitWidth(type.getElementType());
  if (canPermute(target, gang.lanes, type.getElementType())) {
    VectorType bits = getVectorType(b.getIntegerType(width));
    Value words = b.resize(b.bitcast(vector, bits), indices.getType(), true);
    Value moved = LLVM::CallIntrinsicOp::create(b, indices.getType(),
                                                b.getStringAttr(target.permute),
                                                ValueRange{words, indices})
                      .getResult(0);
    return b.bitcast(width == 1 ? b.compare(Predicate::slt, moved, 0)
                                : b.resize(moved, bits, true),
                     type);
  }
  Values elements;
  for (int64_t lane = 0; lane < gang.lanes; ++lane) {
    Value source = b.resize(vector::ExtractOp::create(b, indices, lane),
                            b.getIndexType(), false);
    elements.push_back(
        vector::ExtractOp::create(b, vector, OpFoldResult(source)));
  }
  return vector::FromElementsOp::create(b, type, elements);
}

/// Swaps lanes `k` and `k ^ key`.
Value Vectorizer::flip(Value vector, Value key) {
  if (!vector || !key)
    return vector;
  if (std::optional<int64_t> constant = getConstant(key)) {
    SmallVector<int64_t> order;
    for (int64_t lane = 0; lane < gang.lanes; ++lane)
      order.push_back(lane ^ *constant);
    return vector::ShuffleOp::create(b, vector, vector, order);
  }
  Value keys = getVector({{key}}, 0);
  return permute(vector, b.bitXor(iota(b.getI32Type(), 1), keys));
}

/// Runs a part's scalar code, unless the part has no active lane.
Value Vectorizer::ifAnyActive(const Mask &mask, int part, Type result,
                              function_ref<Value()> body) {
  if (mask.isFull() || gang.parts == 1)
    return body();
  if (!result) {
    b.ifThen(any(mask[part]), [&] { body(); });
    return {};
  }
  return b
      .ifElse(
          any(mask[part]), [&] { return Values{body()}; },
          [&] { return Values{b.undef(result)}; })
      .front();
}

/// Where each row of a block has code of its own, LLVM can pass a shared
/// array's rows on in registers, as long as it sees only whole, aligned
/// vectors.
bool Vectorizer::keepsWholeRows(Operation *access) {
  auto array = getBuffer(access).getDefiningOp<SharedOp>();
  return array && getConstant(first[0]) && getAccessUnit(access) == 1 &&
         array.getType().getNumElements() % gang.lanes == 0 &&
         shapes.findShift(access);
}

/// Joins the two aligned vectors that hold the lanes. One that is outside the
/// array holds no active lane, so any other serves.
Value Vectorizer::loadWholeRows(LoadOp op, Value base) {
  int64_t shift = *shapes.findShift(op);
  Value last = b.i64(*countElements(op.getBuffer()) - gang.lanes);
  auto load = [&](int64_t offset) -> Value {
    return LoadOp::create(b, getVectorType(op.getType()), op.getBuffer(),
                          b.combine(Combiner::UMin, b.add(base, offset), last));
  };
  Value low = load(-shift);
  if (shift == 0)
    return low;
  return vector::ShuffleOp::create(
      b, low, load(gang.lanes - shift),
      llvm::to_vector(llvm::seq(shift, shift + gang.lanes)));
}

static Value getKey(const Lanes &keys, int part) {
  return keys.parts.empty() ? Value() : keys[part];
}

void Vectorizer::emitLoad(LoadOp op, const Mask &mask) {
  Value buffer = op.getBuffer();
  Type type = op.getType();
  Lanes index = getIndex(op, buffer, op.getIndex());
  auto loadScalar = [&](Value at) -> Value {
    return LoadOp::create(b, type, buffer, at);
  };
  Lanes result{{}, uniformity.get(op).stride.value_or(0)};
  if (!isVector(op) || (!index.isVector() && index.stride == 0)) {
    int count = std::min(getCount(op), index.getCount());
    for (int part = 0; part < count; ++part)
      result.parts.push_back(
          ifAnyActive(count == 1 ? Mask() : mask, part, type,
                      [&] { return loadScalar(index[part]); }));
    values[op] = result;
    return;
  }

  std::optional<Run> run = findRun(op, buffer, op.getIndex(), index);
  VectorType vector = getVectorType(type);
  int count = mask.isFull() ? index.getCount() : gang.parts;
  for (int part = 0; part < count; ++part) {
    if (run && run->keys.parts.empty() && keepsWholeRows(op)) {
      result.parts.push_back(loadWholeRows(op, run->bases[part]));
    } else if (run) {
      Value key = getKey(run->keys, part);
      Value active = shapes.isInside(op) ? Value() : flip(mask[part], key);
      if (!key)
        prefetch(op, part);
      result.parts.push_back(flip(
          LoadOp::create(b, vector, buffer, run->bases[part], active), key));
    } else if (mask.isFull() && !index.isVector()) {
      // Scalar loads at known distances beat a gather.
      Values elements;
      for (int lane = 0; lane < gang.lanes; ++lane)
        elements.push_back(
            loadScalar(getLane(index, part, b.getIndexAttr(lane))));
      result.parts.push_back(
          vector::FromElementsOp::create(b, vector, elements));
    } else {
      result.parts.push_back(LoadOp::create(
          b, vector, buffer, getVector(index, part), mask[part]));
    }
  }
  values[op] = result;
}

void Vectorizer::emitStore(StoreOp op, const Mask &mask) {
  Value buffer = op.getBuffer();
  Lanes index = getIndex(op, buffer, op.getIndex());
  Lanes value = get(op.getValue());
  // Threads that store to one place may only do so with one value.
  bool toOnePlace = !index.isVector() && index.stride == 0;
  if (toOnePlace && index.getCount() == 1)
    return b.store(getActiveLane(value, mask), buffer, index[0]);

  std::optional<Run> run = findRun(op, buffer, op.getIndex(), index);
  for (int part = 0; part < gang.parts; ++part) {
    if (run) {
      Value key = getKey(run->keys, part);
      Value ordered = flip(getVector(value, part), key);
      Value active = flip(mask[part], key);
      if (!key && !op->hasAttr(kStreamingAttribute))
        prefetch(op, part);
      // No other thread runs this block, so none can see the old value return.
      if (active && shapes.isInside(op) &&
          (!target.hasMaskRegisters || keepsWholeRows(op))) {
        auto old =
            LoadOp::create(b, ordered.getType(), buffer, run->bases[part]);
        if (!target.hasMaskRegisters)
          old->setAttr(kOpaqueAttribute, b.getUnitAttr());
        ordered = b.select(std::exchange(active, nullptr), ordered, old);
      }
      auto store =
          StoreOp::create(b, ordered, buffer, run->bases[part], active);
      // Rows that take turns would leave lines half written.
      if (mask.isFull() && !key && op->hasAttr(kStreamingAttribute) &&
          (gang.axis == Axis::X ||
           gang.lanes * getElementBytes(buffer) >= kLineBytes))
        store->setAttr(kStreamingAttribute, b.getUnitAttr());
    } else if (toOnePlace && !value.isVector() && value.stride == 0) {
      ifAnyActive(mask, part, Type(), [&] {
        b.store(value[part], buffer, index[part]);
        return Value();
      });
    } else if (mask.isFull()) {
      for (int lane = 0; lane < gang.lanes; ++lane) {
        Value scalar = getLane(value, part, b.getIndexAttr(lane));
        b.store(scalar, buffer, getLane(index, part, b.getIndexAttr(lane)));
      }
    } else {
      Value lanes = getVector(value, part);
      StoreOp::create(b, lanes, buffer, getVector(index, part), mask[part]);
    }
  }
}

/// Integer additions of all lanes to one place, whose old values nobody reads,
/// take one atomic.
bool Vectorizer::emitCombinedAtomic(AtomicOp op, const Lanes &index,
                                    const Mask &mask) {
  if (op.getKind() != AtomicKind::Add || !op->use_empty() ||
      !isa<IntegerType>(op.getOld().getType()) || index.isVector() ||
      index.stride != 0 || index.getCount() != 1)
    return false;
  Value sums;
  for (int part = 0; part < gang.parts; ++part) {
    Value terms = getVector(get(op.getValues().front()), part);
    if (!mask.isFull())
      terms = b.select(mask[part], terms, b.like(terms, 0));
    sums = sums ? b.add(sums, terms) : terms;
  }
  Value sum = vector::ReductionOp::create(b, vector::CombiningKind::ADD, sums);
  AtomicOp::create(b, sum.getType(), AtomicKind::Add, op.getBuffer(), index[0],
                   sum);
  return true;
}

void Vectorizer::emitAtomic(AtomicOp op, const Mask &mask) {
  Lanes index = getIndex(op, op.getBuffer(), op.getIndices().front());
  if (emitCombinedAtomic(op, index, mask))
    return;
  // The old values, as none or one vector, pass from lane to lane.
  auto update = [&](int part, OpFoldResult lane, ValueRange old) {
    Values operands;
    for (Value operand : op.getValues())
      operands.push_back(getLane(get(operand), part, lane));
    auto scalar =
        AtomicOp::create(b, op->getResultTypes(), op.getKind(), op.getBuffer(),
                         getLane(index, part, lane), operands);
    if (old.empty())
      return Values();
    return Values{
        vector::InsertOp::create(b, scalar.getOld(), old.front(), lane)};
  };
  Lanes result;
  for (int part = 0; part < gang.parts; ++part) {
    Values old;
    if (!op->use_empty())
      old.push_back(b.undef(getVectorType(op.getOld().getType())));
    if (mask.isFull()) {
      for (int lane = 0; lane < gang.lanes; ++lane)
        old = update(part, b.getIndexAttr(lane), old);
    } else {
      old = forEachLane(mask[part], old, [&](Value lane, ValueRange state) {
        return update(part, lane, state);
      });
    }
    result.parts.append(old);
  }
  if (!op->use_empty())
    values[op.getOld()] = result;
}

} // namespace sarek
