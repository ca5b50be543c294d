// A builder with short names for the ops that passes make most.

#ifndef SAREK_DIALECT_EMITTER_H
#define SAREK_DIALECT_EMITTER_H

#include "sarek/Dialect/Ops.h"

namespace sarek {

using Values = SmallVector<Value, 4>;
using Predicate = arith::CmpIPredicate;

/// Integer arithmetic is folded as it is built; nothing else is.
class Emitter : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  /// Inserts before `op`, with its location.
  explicit Emitter(Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op) {}
  /// Continues inserting before `op`, with its location.
  void moveTo(Operation *op) {
    setInsertionPoint(op);
    setLoc(op->getLoc());
  }

  /// A constant of an integer or float type, or of a vector of these.
  Value constant(Type type, int64_t value);
  Value constant(Type type, const APInt &value);
  Value i1(bool value) { return constant(getI1Type(), value); }
  Value i32(int64_t value) { return constant(getI32Type(), value); }
  Value i64(int64_t value) { return constant(getI64Type(), value); }
  Value like(Value other, int64_t value) {
    return constant(other.getType(), value);
  }
  Value undef(Type type) { return UndefOp::create(*this, type); }
  Values undefs(TypeRange types);

  Value add(Value a, Value b) { return createOrFold<arith::AddIOp>(a, b); }
  Value sub(Value a, Value b) { return createOrFold<arith::SubIOp>(a, b); }
  Value mul(Value a, Value b) { return createOrFold<arith::MulIOp>(a, b); }
  Value add(Value a, int64_t b) { return b ? add(a, like(a, b)) : a; }
  Value mul(Value a, int64_t b) { return b == 1 ? a : mul(a, like(a, b)); }
  Value bitAnd(Value a, Value b) { return createOrFold<arith::AndIOp>(a, b); }
  Value bitOr(Value a, Value b) { return createOrFold<arith::OrIOp>(a, b); }
  Value bitXor(Value a, Value b) { return createOrFold<arith::XOrIOp>(a, b); }
  Value bitNot(Value a) { return bitXor(a, like(a, -1)); }
  Value compare(Predicate predicate, Value a, Value b) {
    return createOrFold<arith::CmpIOp>(predicate, a, b);
  }
  Value compare(Predicate predicate, Value a, int64_t b) {
    return compare(predicate, a, like(a, b));
  }
  Value compare(arith::CmpFPredicate predicate, Value a, Value b) {
    return arith::CmpFOp::create(*this, predicate, a, b);
  }
  Value select(Value condition, Value a, Value b) {
    return a == b ? a : arith::SelectOp::create(*this, condition, a, b);
  }

  /// Extends or truncates an integer, index included.
  Value resize(Value value, Type type, bool isSigned);
  /// Reads a number's bits as another type of the same width.
  Value bitcast(Value value, Type type);
  /// Extends an i32 that is known not to be negative to an i64.
  Value widen(Value value) { return createOrFold<WidenOp>(value); }

  Value combine(Combiner combiner, Value a, Value b);

  /// One of the i32 ids or sizes, such as `id<ThreadIdOp>(Axis::X)`.
  template <typename Op>
  Value id(Axis axis) {
    return Op::create(*this, getI32Type(), axis);
  }
  /// The thread's place in its block, counted x first.
  Value linearThreadId();
  /// The number of threads in the block.
  Value blockThreads();

  Value load(Value buffer, Value index);
  void store(Value value, Value buffer, Value index) {
    StoreOp::create(*this, value, buffer, index, Value());
  }

  void ifThen(Value condition, function_ref<void()> body);
  Values ifElse(Value condition, function_ref<Values()> whenTrue,
                function_ref<Values()> whenFalse);
  /// `before` returns the condition, followed by the values for `after` and for
  /// the results.
  Values whileLoop(ValueRange inits, function_ref<Values(ValueRange)> before,
                   function_ref<Values(ValueRange)> after);
  Values forLoop(Value begin, Value end, Value step, ValueRange inits,
                 function_ref<Values(Value, ValueRange)> body);

private:
  /// Builds a block's ops before their parent's result types are known.
  std::unique_ptr<Block> buildBlock(TypeRange arguments,
                                    function_ref<void(ValueRange)> body);
};

/// The value of an integer constant, sign-extended.
std::optional<int64_t> getConstant(Value value);

/// Erases `op`, whose users get `results` in place of its own.
inline void replaceOp(Operation *op, ValueRange results) {
  op->replaceAllUsesWith(results);
  op->erase();
}

/// Moves the ops of `block` but its terminator to the emitter's position, and
/// returns the operands of that terminator or of a final `sarek.return`.
Values inlineBlock(Emitter &b, Block &block, ValueRange arguments = {});

/// What an atomic of `kind` leaves in memory that held `old`.
Value applyAtomic(Emitter &b, AtomicKind kind, Value old, ValueRange values);

/// Rewrites `loop` as an `scf.while` whose counter cannot wrap.
scf::WhileOp convertToWhile(scf::ForOp loop);

} // namespace sarek

#endif // SAREK_DIALECT_EMITTER_H
