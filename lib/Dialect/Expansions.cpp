// Expands atomics, shuffles, promises and ids.

#include "sarek/Dialect/Expansions.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/Rewriting.h"

namespace sarek {

Value updateWithCas(Emitter &b, Value buffer, ValueRange indices, Value guess,
                    function_ref<Value(Value)> update) {
  Type type = getElementTypeOrSelf(buffer);
  // As floats, a NaN would never be found, and -0 would pass for +0.
  auto toBits = [&](Value value) {
    return isa<FloatType>(type)
               ? b.bitcast(value, b.getIntegerType(getBitWidth(type)))
               : value;
  };
  auto attempt = [&](ValueRange seen) {
    Value wanted = update(seen[0]);
    Value old = AtomicOp::create(b, type, AtomicKind::Cas, buffer, indices,
                                 ValueRange{seen[0], wanted})
                    .getOld();
    Value found = toBits(old);
    return Values{b.compare(Predicate::ne, found, toBits(seen[0])), old};
  };
  return b.whileLoop(guess, attempt,
                     [](ValueRange seen) { return Values(seen); })[0];
}

Value expandToCas(Emitter &b, AtomicOp op, Value guess) {
  return updateWithCas(
      b, op.getBuffer(), op.getIndices(), guess, [&](Value old) {
        return applyAtomic(b, op.getKind(), old, op.getValues());
      });
}

bool isFloatMinOrMax(AtomicOp op) {
  return isa<FloatType>(getElementTypeOrSelf(op.getBuffer())) &&
         (op.getKind() == AtomicKind::Min || op.getKind() == AtomicKind::Max);
}

bool isPrivateAtomic(AtomicOp op) {
  return isa_and_present<LocalOp, TableOp>(op.getBuffer().getDefiningOp());
}

Value expandPrivateAtomic(Emitter &b, AtomicOp op) {
  Value buffer = op.getBuffer(), index = op.getIndices().front();
  Value old = b.load(buffer, index);
  if (op.getKind() != AtomicKind::Load)
    b.store(applyAtomic(b, op.getKind(), old, op.getValues()), buffer, index);
  return old;
}

Value shuffleByWords(Emitter &b, Value value,
                     function_ref<Value(Value)> shuffle) {
  auto moveLowWord = [&](Value bits) {
    Value word = b.resize(bits, b.getI32Type(), /*isSigned=*/false);
    return b.resize(shuffle(word), bits.getType(), /*isSigned=*/false);
  };
  unsigned width = getBitWidth(value.getType());
  Value bits = b.bitcast(value, b.getIntegerType(width));
  Value result = moveLowWord(bits);
  if (width == 64) {
    Value high = moveLowWord(arith::ShRUIOp::create(b, bits, b.i64(32)));
    result = b.bitOr(result, arith::ShLIOp::create(b, high, b.i64(32)));
  }
  return b.bitcast(result, value.getType());
}

Value getSourceLane(Emitter &b, ShuffleOp op, int32_t warpSize) {
  Value last = b.i32(warpSize - 1), n = b.bitAnd(op.getLane(), last);
  if (op.getMode() == ShuffleMode::Index)
    return n;
  Value own = b.bitAnd(b.linearThreadId(), last);
  if (op.getMode() == ShuffleMode::Xor)
    return b.bitXor(own, n);
  Value other = op.getMode() == ShuffleMode::Up ? b.sub(own, n) : b.add(own, n);
  return b.select(b.compare(Predicate::ule, other, last), other, own);
}

static Value getLaneMask(Emitter &b) {
  return b.add(WarpSizeOp::create(b, b.getI32Type()), -1);
}

Value hasWholeWarps(Emitter &b) {
  Value threads = b.blockThreads();
  return b.compare(Predicate::eq, b.bitAnd(threads, getLaneMask(b)), 0);
}

Value hasLane(Emitter &b, Value lane) {
  Value own = b.linearThreadId();
  Value thread = b.add(b.bitAnd(own, b.bitNot(getLaneMask(b))), lane);
  Value isInBlock = b.compare(Predicate::ult, thread, b.blockThreads());
  return b.bitOr(isInBlock, hasWholeWarps(b));
}

Value combineWithLane(Emitter &b, Value own, Value distance, bool mayBeMissing,
                      function_ref<Value(Value, Value)> combine) {
  Value both =
      combine(own, ShuffleOp::create(b, ShuffleMode::Xor, own, distance));
  if (!mayBeMissing)
    return both;
  Value thread = b.linearThreadId();
  Value other = b.bitXor(b.bitAnd(thread, getLaneMask(b)), distance);
  return b.select(hasLane(b, other), both, own);
}

Value dropPromise(Emitter &b, Operation *op, bool extendsSign) {
  if (auto wide = dyn_cast<WidenOp>(op))
    return b.resize(wide.getValue(), wide.getType(), extendsSign);
  if (auto undefined = dyn_cast<UndefOp>(op))
    return b.constant(undefined.getType(), 0);
  return isa<AssumeUniformOp, LikelyOp>(op) ? op->getOperand(0) : Value();
}

void expandGlobalIds(KernelOp kernel) {
  std::optional<std::array<int32_t, 3>> block = getFixedBlock(kernel);
  for (GlobalIdOp op : collectOps<GlobalIdOp>(kernel)) {
    Emitter b(op);
    Axis axis = op.getAxis();
    Value size = block ? b.i32((*block)[static_cast<size_t>(axis)])
                       : b.id<BlockDimOp>(axis);
    Value first = b.mul(b.id<BlockIdOp>(axis), size);
    replaceOp(op, b.add(b.id<ThreadIdOp>(axis), first));
  }
}

void layOutBlockAsRow(KernelOp kernel) {
  std::optional<std::array<int32_t, 3>> block = getFixedBlock(kernel);
  if (!block || (*block)[1] * (*block)[2] == 1)
    return;
  expandGlobalIds(kernel);
  rewriteValues(kernel, [&](Emitter &b, Operation *op) -> Value {
    if (auto size = dyn_cast<BlockDimOp>(op))
      return b.i32((*block)[static_cast<size_t>(size.getAxis())]);
    if (!isa<ThreadIdOp>(op))
      return {};
    Value id = b.id<ThreadIdOp>(Axis::X);
    auto axis = static_cast<size_t>(cast<ThreadIdOp>(op).getAxis());
    for (size_t below = 0; below < axis; ++below)
      id = arith::DivUIOp::create(b, id, b.i32((*block)[below]));
    return arith::RemUIOp::create(b, id, b.i32((*block)[axis]));
  });
  kernel.setBlock({{(*block)[0] * (*block)[1] * (*block)[2], 1, 1}});
}

} // namespace sarek
