// The values, masks and arithmetic of a gang.

#include "Vectorizer.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Layout.h"

namespace sarek {

Lanes Vectorizer::get(Value value) const {
  auto found = values.find(value);
  return found == values.end() ? Lanes{{value}} : found->second;
}

/// Masks differ between parts, so each part has its own copy of a vector.
int Vectorizer::getCount(Value value) const {
  return isVector(value) || uniformity.get(value).variesAlong(gang.axis)
             ? gang.parts
             : 1;
}

VectorType Vectorizer::getVectorType(Type scalar) const {
  return VectorType::get(gang.lanes, scalar);
}

Value Vectorizer::iota(Type scalar, int64_t step) {
  SmallVector<APInt> steps;
  for (int64_t lane = 0; lane < gang.lanes; ++lane)
    steps.push_back(APInt(64, lane * step, true).trunc(getBitWidth(scalar)));
  return arith::ConstantOp::create(
      b, DenseElementsAttr::get(getVectorType(scalar), steps));
}

Value Vectorizer::getVector(const Lanes &lanes, int part) {
  Value value = lanes[part];
  if (lanes.isVector())
    return value;
  Value same = b.createOrFold<vector::BroadcastOp>(
      getVectorType(value.getType()), value);
  return lanes.stride == 0 ? same
                           : b.add(same, iota(value.getType(), lanes.stride));
}

Values Vectorizer::conform(const Lanes &lanes, Value like) {
  Values parts;
  for (int part = 0, count = getCount(like); part < count; ++part) {
    if (part >= lanes.getCount())
      parts.push_back(parts.front());
    else if (isVector(like))
      parts.push_back(getVector(lanes, part));
    else
      parts.push_back(lanes.isVector() ? getLane(lanes, part, b.getIndexAttr(0))
                                       : lanes[part]);
  }
  return parts;
}

Values Vectorizer::conform(ValueRange sources, ValueRange like) {
  Values parts;
  for (auto [source, model] : llvm::zip(sources, like))
    parts.append(conform(get(source), model));
  return parts;
}

void Vectorizer::bind(ValueRange targets, ValueRange parts) {
  for (Value target : targets) {
    int count = getCount(target);
    values[target] = {parts.take_front(count),
                      uniformity.get(target).stride.value_or(0)};
    parts = parts.drop_front(count);
  }
}

Value Vectorizer::getLane(const Lanes &lanes, int part, OpFoldResult lane) {
  Value value = lanes[part];
  if (lanes.isVector())
    return vector::ExtractOp::create(b, value, lane);
  if (lanes.stride == 0)
    return value;
  if (auto position = dyn_cast<Value>(lane))
    return b.add(
        value, b.mul(b.resize(position, value.getType(), false), lanes.stride));
  return b.add(value, *getConstantIntValue(lane) * lanes.stride);
}

Value Vectorizer::getBits(Value mask) {
  Value packed = vector::BitCastOp::create(
      b, VectorType::get(1, b.getIntegerType(gang.lanes)), mask);
  return b.resize(vector::ExtractOp::create(b, packed, 0), b.getI32Type(),
                  false);
}

Value Vectorizer::getActiveLane(const Lanes &lanes, const Mask &mask) {
  bool isShared =
      !lanes.isVector() && lanes.stride == 0 && lanes.getCount() == 1;
  if (mask.isFull() || isShared)
    return getLane(lanes, 0, b.getIndexAttr(0));
  Value chosen;
  for (int part = 0; part < gang.parts; ++part) {
    Value bits = getBits(mask[part]);
    Value lane = b.bitAnd(math::CountTrailingZerosOp::create(b, bits),
                          b.i32(gang.lanes - 1));
    Value value = getLane(lanes, part, b.resize(lane, b.getIndexType(), false));
    chosen = chosen ? b.select(b.compare(Predicate::ne, bits, 0), value, chosen)
                    : value;
  }
  return chosen;
}

static Value reduceMasks(Emitter &b, ValueRange masks, Combiner combiner) {
  Value merged = masks.front();
  for (Value mask : masks.drop_front())
    merged = b.combine(combiner, merged, mask);
  return vector::ReductionOp::create(b,
                                     combiner == Combiner::Or
                                         ? vector::CombiningKind::OR
                                         : vector::CombiningKind::AND,
                                     merged);
}

Value Vectorizer::any(ValueRange masks) {
  return reduceMasks(b, masks, Combiner::Or);
}

Value Vectorizer::all(ValueRange masks) {
  return reduceMasks(b, masks, Combiner::And);
}

Values Vectorizer::forEachLane(Value mask, ValueRange state,
                               function_ref<Values(Value, ValueRange)> body) {
  Values start(state);
  start.push_back(mask ? getBits(mask) : b.i32((1 << gang.lanes) - 1));
  Values last = b.whileLoop(
      start,
      [&](ValueRange now) {
        Values out{b.compare(Predicate::ne, now.back(), 0)};
        llvm::append_range(out, now);
        return out;
      },
      [&](ValueRange now) {
        Value bits = now.back();
        Value lane = b.resize(math::CountTrailingZerosOp::create(b, bits),
                              b.getIndexType(), false);
        Values next = body(lane, now.drop_back());
        next.push_back(b.bitAnd(bits, b.add(bits, -1)));
        return next;
      });
  last.pop_back();
  return last;
}

Mask Vectorizer::restrict(const Mask &mask, Value condition, bool holds) {
  Mask narrower;
  for (int part = 0; part < gang.parts; ++part) {
    Value lanes = getVector(get(condition), part);
    if (!holds)
      lanes = b.bitNot(lanes);
    // Unlike `and`, a select ignores poison in the inactive lanes.
    narrower.parts.push_back(
        mask.isFull() ? lanes : b.select(mask[part], lanes, b.like(lanes, 0)));
  }
  return narrower;
}

void Vectorizer::emitBlock(Block &block, const Mask &mask) {
  for (Operation &op : block) {
    b.setLoc(op.getLoc());
    if (!op.hasTrait<OpTrait::IsTerminator>())
      emitOp(&op, mask);
  }
}

void Vectorizer::emitOp(Operation *op, const Mask &mask) {
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    emitIf(branch, mask);
  } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
    emitFor(loop, mask);
  } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    emitWhile(loop, mask);
  } else if (const Record *record = shapes.findRecord(op)) {
    if (op == record->leader)
      emitRecord(*record, mask);
  } else if (auto load = dyn_cast<LoadOp>(op)) {
    emitLoad(load, mask);
  } else if (auto store = dyn_cast<StoreOp>(op)) {
    emitStore(store, mask);
  } else if (auto atomic = dyn_cast<AtomicOp>(op)) {
    emitAtomic(atomic, mask);
  } else if (auto shuffle = dyn_cast<ShuffleOp>(op)) {
    emitShuffle(shuffle);
  } else if (isa<VoteOp, BallotOp>(op)) {
    emitVote(op, mask);
  } else if (auto promise = dyn_cast<AssumeUniformOp>(op)) {
    values[promise] = {{getActiveLane(get(promise.getValue()), mask)}};
  } else if (auto hint = dyn_cast<LikelyOp>(op); hint && isVector(hint)) {
    bind(hint.getResult(), conform(get(hint.getCondition()), hint));
  } else if (auto id = dyn_cast<ThreadIdOp>(op)) {
    Axis axis = id.getAxis();
    Values parts;
    for (int part = 0; part < getCount(id); ++part)
      parts.push_back(b.add(first[static_cast<size_t>(axis)],
                            part * (axis == Axis::X ? gang.lanes : 1)));
    bind(id.getResult(), parts);
  } else if (!isa<WarpBarrierOp>(op)) {
    // The lanes of a warp take each op together, so its barrier is nothing.
    emitArithmetic(op, mask);
  }
}

static bool convertsLong(Operation *op) {
  return (isa<arith::FPToSIOp>(op) &&
          op->getResult(0).getType().isInteger(64)) ||
         (isa<arith::SIToFPOp>(op) &&
          op->getOperand(0).getType().isInteger(64));
}

/// Converts through 32 bits if all active lanes fit, and else lane by lane.
Operation *Vectorizer::emitLongConversion(Operation *op, Value source,
                                          Value active) {
  bool toInteger = isa<arith::FPToSIOp>(op);
  Type words = getVectorType(b.getI32Type());
  Type result = getVectorType(op->getResult(0).getType());
  auto convert = [&](Value value, Type type) -> Value {
    if (toInteger)
      return arith::FPToSIOp::create(b, type, value);
    return arith::SIToFPOp::create(b, type, value);
  };
  Value fits = toInteger
                   ? b.compare(arith::CmpFPredicate::OLT,
                               math::AbsFOp::create(b, source),
                               b.like(source, int64_t{1} << 31))
                   : b.compare(Predicate::ult, b.add(source, int64_t{1} << 31),
                               int64_t{1} << 32);
  if (active)
    fits = b.select(active, fits, b.like(fits, 1));
  return b
      .ifElse(
          LikelyOp::create(b, all(fits)),
          [&] {
            return Values{toInteger
                              ? b.resize(convert(source, words), result, true)
                              : convert(b.resize(source, words, true), result)};
          },
          [&] { return Values{convert(source, result)}; })
      .front()
      .getDefiningOp();
}

void Vectorizer::emitArithmetic(Operation *op, const Mask &mask) {
  bool asVector = op->getNumResults() != 0 && isVector(op->getResult(0));
  int count = 1;
  for (Value operand : op->getOperands())
    count = std::max(count, get(operand).getCount());
  // What made the divisor safe may have been a branch that others did not take.
  bool guardsDivisor = !mask.isFull() && mayTrap(op) && (asVector || count > 1);
  if (guardsDivisor)
    count = gang.parts;

  SmallVector<Lanes, 2> results(op->getNumResults());
  for (int part = 0; part < count; ++part) {
    Values operands;
    for (Value operand : op->getOperands())
      operands.push_back(asVector ? getVector(get(operand), part)
                                  : get(operand)[part]);
    if (guardsDivisor)
      operands[1] = b.select(asVector ? mask[part] : any(mask[part]),
                             operands[1], b.like(operands[1], 1));
    Operation *copy = nullptr;
    if (isa<WidenOp>(op) && asVector) {
      copy = arith::ExtSIOp::create(b, getVectorType(b.getI64Type()),
                                    operands.front());
    } else if (asVector && !target.convertsLongs && convertsLong(op)) {
      copy = emitLongConversion(op, operands.front(), mask[part]);
    } else {
      copy = b.clone(*op);
      copy->setOperands(operands);
    }
    for (auto [lanes, result, type] :
         llvm::zip(results, copy->getResults(), op->getResultTypes())) {
      result.setType(asVector ? getVectorType(type) : type);
      lanes.parts.push_back(result);
    }
  }
  for (auto [result, lanes] : llvm::zip(op->getResults(), results)) {
    lanes.stride = uniformity.get(result).stride.value_or(0);
    values[result] = lanes;
  }
}

} // namespace sarek
