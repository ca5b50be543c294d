// A builder with short names for the ops that passes make most.

#include "sarek/Dialect/Emitter.h"
#include "mlir/IR/Matchers.h"
#include "sarek/Dialect/Layout.h"

namespace sarek {

static Value materialize(Emitter &b, Type type, TypedAttr value) {
  if (auto vector = dyn_cast<VectorType>(type))
    value = DenseElementsAttr::get(vector, ArrayRef<Attribute>(value));
  return arith::ConstantOp::create(b, value);
}

Value Emitter::constant(Type type, int64_t value) {
  Type scalar = getElementTypeOrSelf(type);
  if (isa<FloatType>(scalar))
    return materialize(*this, type,
                       getFloatAttr(scalar, static_cast<double>(value)));
  return constant(type, APInt(64, value, true).trunc(getBitWidth(scalar)));
}

Value Emitter::constant(Type type, const APInt &value) {
  return materialize(*this, type,
                     getIntegerAttr(getElementTypeOrSelf(type), value));
}

Values Emitter::undefs(TypeRange types) {
  Values values;
  for (Type type : types)
    values.push_back(undef(type));
  return values;
}

Value Emitter::resize(Value value, Type type, bool isSigned) {
  Type from = getElementTypeOrSelf(value);
  Type to = getElementTypeOrSelf(type);
  if (from == to)
    return value;
  if (from.isIndex() || to.isIndex()) {
    if (isSigned)
      return arith::IndexCastOp::create(*this, type, value);
    return arith::IndexCastUIOp::create(*this, type, value);
  }
  if (getBitWidth(from) > getBitWidth(to))
    return arith::TruncIOp::create(*this, type, value);
  if (isSigned)
    return arith::ExtSIOp::create(*this, type, value);
  return arith::ExtUIOp::create(*this, type, value);
}

Value Emitter::bitcast(Value value, Type type) {
  if (value.getType() == type)
    return value;
  return arith::BitcastOp::create(*this, type, value);
}

Value Emitter::combine(Combiner combiner, Value a, Value b) {
  bool real = isa<FloatType>(getElementTypeOrSelf(a));
  switch (combiner) {
  case Combiner::Add:
    return real ? arith::AddFOp::create(*this, a, b) : add(a, b);
  case Combiner::Mul:
    return real ? arith::MulFOp::create(*this, a, b) : mul(a, b);
  case Combiner::Min:
    if (real)
      return arith::MinNumFOp::create(*this, a, b);
    return arith::MinSIOp::create(*this, a, b);
  case Combiner::Max:
    if (real)
      return arith::MaxNumFOp::create(*this, a, b);
    return arith::MaxSIOp::create(*this, a, b);
  case Combiner::UMin:
    return arith::MinUIOp::create(*this, a, b);
  case Combiner::UMax:
    return arith::MaxUIOp::create(*this, a, b);
  case Combiner::And:
    return bitAnd(a, b);
  case Combiner::Or:
    return bitOr(a, b);
  case Combiner::Xor:
    return bitXor(a, b);
  }
  llvm_unreachable("unknown combiner");
}

Value Emitter::linearThreadId() {
  Value linear = id<ThreadIdOp>(Axis::Z);
  for (Axis axis : {Axis::Y, Axis::X}) {
    Value scaled = mul(linear, id<BlockDimOp>(axis));
    linear = add(scaled, id<ThreadIdOp>(axis));
  }
  return linear;
}

Value Emitter::blockThreads() {
  Value threads = id<BlockDimOp>(Axis::X);
  for (Axis axis : {Axis::Y, Axis::Z})
    threads = mul(threads, id<BlockDimOp>(axis));
  return threads;
}

Value Emitter::load(Value buffer, Value index) {
  return LoadOp::create(*this, getElementTypeOrSelf(buffer), buffer, index);
}

std::unique_ptr<Block>
Emitter::buildBlock(TypeRange arguments, function_ref<void(ValueRange)> body) {
  Location loc = getLoc();
  auto block = std::make_unique<Block>();
  block->addArguments(arguments, SmallVector<Location>(arguments.size(), loc));
  InsertionGuard guard(*this);
  setInsertionPointToEnd(block.get());
  body(block->getArguments());
  setLoc(loc);
  return block;
}

void Emitter::ifThen(Value condition, function_ref<void()> body) {
  auto branch = scf::IfOp::create(*this, condition, /*withElseRegion=*/false);
  InsertionGuard guard(*this);
  setInsertionPoint(branch.thenYield());
  body();
}

Values Emitter::ifElse(Value condition, function_ref<Values()> whenTrue,
                       function_ref<Values()> whenFalse) {
  auto buildSide = [&](function_ref<Values()> side) {
    return buildBlock({},
                      [&](ValueRange) { scf::YieldOp::create(*this, side()); });
  };
  std::unique_ptr<Block> first = buildSide(whenTrue);
  std::unique_ptr<Block> second = buildSide(whenFalse);
  auto branch = scf::IfOp::create(
      *this, TypeRange(first->back().getOperandTypes()), condition);
  branch.getThenRegion().push_back(first.release());
  branch.getElseRegion().push_back(second.release());
  return branch.getResults();
}

Values Emitter::whileLoop(ValueRange inits,
                          function_ref<Values(ValueRange)> before,
                          function_ref<Values(ValueRange)> after) {
  std::unique_ptr<Block> first =
      buildBlock(inits.getTypes(), [&](ValueRange arguments) {
        Values values = before(arguments);
        scf::ConditionOp::create(*this, values.front(),
                                 ValueRange(values).drop_front());
      });
  SmallVector<Type> types(llvm::drop_begin(first->back().getOperandTypes()));
  std::unique_ptr<Block> second = buildBlock(types, [&](ValueRange arguments) {
    scf::YieldOp::create(*this, after(arguments));
  });
  auto loop = scf::WhileOp::create(*this, types, inits);
  loop.getBefore().push_back(first.release());
  loop.getAfter().push_back(second.release());
  return loop.getResults();
}

Values Emitter::forLoop(Value begin, Value end, Value step, ValueRange inits,
                        function_ref<Values(Value, ValueRange)> body) {
  return scf::ForOp::create(
             *this, begin, end, step, inits,
             [&](OpBuilder &inside, Location, Value i, ValueRange carried) {
               InsertionGuard guard(*this);
               setInsertionPointToEnd(inside.getInsertionBlock());
               scf::YieldOp::create(*this, body(i, carried));
             })
      .getResults();
}

std::optional<int64_t> getConstant(Value value) {
  IntegerAttr constant;
  if (!matchPattern(value, m_Constant(&constant)))
    return std::nullopt;
  return constant.getValue().getSExtValue();
}

Values inlineBlock(Emitter &b, Block &block, ValueRange arguments) {
  for (auto [argument, value] : llvm::zip(block.getArguments(), arguments))
    argument.replaceAllUsesWith(value);
  Values results(block.back().getOperands());
  block.back().erase();
  b.getBlock()->getOperations().splice(b.getInsertionPoint(),
                                       block.getOperations());
  return results;
}

Value applyAtomic(Emitter &b, AtomicKind kind, Value old, ValueRange values) {
  switch (kind) {
  case AtomicKind::Load:
    return old;
  case AtomicKind::Store:
  case AtomicKind::Exch:
    return values.front();
  case AtomicKind::Sub:
    if (isa<FloatType>(old.getType()))
      return arith::SubFOp::create(b, old, values.front());
    return b.sub(old, values.front());
  case AtomicKind::Cas: {
    Type bits = b.getIntegerType(getBitWidth(old.getType()));
    Value found = b.bitcast(old, bits);
    return b.select(b.compare(Predicate::eq, found, b.bitcast(values[0], bits)),
                    values[1], old);
  }
  default:
    return b.combine(*symbolizeCombiner(stringifyEnum(kind)), old,
                     values.front());
  }
}

scf::WhileOp convertToWhile(scf::ForOp loop) {
  Emitter b(loop);
  Value end = loop.getUpperBound(), step = loop.getStep();
  bool isUnsigned = loop.getUnsignedCmp();
  Predicate less = isUnsigned ? Predicate::ult : Predicate::slt;
  // With a step of one the counter stops at the bound. Otherwise the loop
  // carries whether it goes on, which is decided before the counter could wrap.
  bool flagged = getConstant(step) != 1;
  Values inits(loop.getInitArgs());
  inits.push_back(loop.getLowerBound());
  if (flagged) {
    Value any = b.compare(less, inits.back(), end);
    inits.push_back(b.bitAnd(any, b.compare(less, b.like(step, 0), step)));
  }
  size_t count = loop.getNumResults();
  Values results = b.whileLoop(
      inits,
      [&](ValueRange state) {
        Values values{flagged ? state.back()
                              : b.compare(less, state[count], end)};
        llvm::append_range(values, state.take_front(count + 1));
        return values;
      },
      [&](ValueRange state) {
        Value counter = state[count];
        Values arguments{counter};
        llvm::append_range(arguments, state.take_front(count));
        Values next = inlineBlock(b, *loop.getBody(), arguments);
        next.push_back(b.add(counter, step));
        if (flagged)
          next.push_back(b.compare(Predicate::ugt, b.sub(end, counter), step));
        return next;
      });
  replaceOp(loop, ValueRange(results).take_front(count));
  return results.back().getDefiningOp<scf::WhileOp>();
}

} // namespace sarek
