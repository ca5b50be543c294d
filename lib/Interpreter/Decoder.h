// Turns the ops of one function into instructions. An instruction is a closure
// over register numbers, so each op's meaning stands where it is decoded.

#ifndef SAREK_LIB_INTERPRETER_DECODER_H
#define SAREK_LIB_INTERPRETER_DECODER_H

#include "Machine.h"
#include "sarek/Dialect/Generics.h"

namespace sarek::interpreter {

/// A position in the function's code.
using Label = size_t *;

class Decoder {
public:
  Decoder(Program &program, Function &function);

  void decodeBody();
  /// Leaves a terminator that yields to the op around the block.
  void decodeBlock(Block &block);

  /// Records an error at the current op.
  void fail(const Twine &message);
  /// Fails unless values of `type` can be held.
  bool checkType(Type type);

  /// Replaces type variables by their types, which keep their signedness.
  Type resolve(Type type) const { return bindings.applyToDeclared(type); }
  Type typeOf(Value value) const { return resolve(value.getType()); }
  Number numberOf(Type type) const { return Number::of(resolve(type)); }
  Number numberOf(Value value) const { return numberOf(value.getType()); }

  /// The first register of `value`.
  Register operator[](Value value);
  /// Every register of the values.
  Registers flatten(ValueRange values);
  /// The first register of each value.
  Registers getFirsts(ValueRange values);
  /// The same for indices, with a new register for each constant.
  Registers materialize(ArrayRef<OpFoldResult> indices);
  Register allocate(size_t count = 1);

  Site makeSite();
  Place makePlace() { return {makeSite(), trips}; }

  void emit(Action action);
  void emitConstant(Register result, Bits value);
  /// Assigns all targets at once, so a target may also be a source.
  void emitMoves(ValueRange targets, ValueRange sources);
  /// Waits for the other threads, and then runs `exchange` once for them all.
  void
  emitMeeting(Meeting::Kind kind,
              std::function<void(MutableArrayRef<Thread>)> exchange = nullptr);
  /// Prints `op` with its operands, if the launch traces a thread.
  void emitTrace(Operation *op, bool withResults);

  /// For an op with one result that is a function of its operands' bits.
  template <typename Compute>
  void emitUnary(Operation *op, Compute compute) {
    emit([compute, result = (*this)[op->getResult(0)],
          a = (*this)[op->getOperand(0)]](Thread &thread) {
      thread[result] = compute(thread[a]);
    });
  }

  template <typename Compute>
  void emitBinary(Operation *op, Compute compute, unsigned position = 0) {
    emit([compute, result = (*this)[op->getResult(position)],
          a = (*this)[op->getOperand(0)],
          b = (*this)[op->getOperand(1)]](Thread &thread) {
      thread[result] = compute(thread[a], thread[b]);
    });
  }

  Label makeLabel() { return &function.labels.emplace_back(); }
  void bind(Label label) { *label = function.code.size(); }
  void emitJump(Label target);
  void emitJumpUnless(Value condition, Label target);

  struct Loop {
    Operation *op;
    Label head, exit;
  };

  /// The code up to `closeLoop` repeats, until it jumps to the exit.
  Loop openLoop(Operation *op);
  void closeLoop();
  Loop getInnermostLoop() const { return loops.back(); }

  Program &program;
  Function &function;

private:
  void decodeOp(Operation *op);
  bool checkTypes(Operation *op);

  TypeBindings bindings;
  Operation *current;
  DenseMap<Value, Register> registers;
  SmallVector<Loop> loops;
  /// The trip counter of each of `loops`.
  Registers trips;
};

/// The part of a path into an aggregate that is left for run time.
struct MemberPath {
  struct Step {
    Register position;
    int64_t size, stride;
  };

  MemberPath(Decoder &decoder, Type aggregate, ArrayAttr path,
             ValueRange positions);

  /// The member's offset in bytes, or nothing after a fault.
  std::optional<int64_t> locate(Thread &thread) const;

  Type member;
  int64_t offset = 0;
  SmallVector<Step, 1> steps;
};

/// Each returns false for an op outside its subject.
bool decodeArithmetic(Decoder &decoder, Operation *op);
bool decodeMath(Decoder &decoder, Operation *op);
bool decodeComplex(Decoder &decoder, Operation *op);
bool decodeAggregate(Decoder &decoder, Operation *op);
bool decodeControl(Decoder &decoder, Operation *op);
bool decodeArray(Decoder &decoder, Operation *op);
bool decodeView(Decoder &decoder, Operation *op);
bool decodeAccess(Decoder &decoder, Operation *op);
bool decodeThreadOp(Decoder &decoder, Operation *op);
bool decodeTile(Decoder &decoder, Operation *op);

} // namespace sarek::interpreter

#endif // SAREK_LIB_INTERPRETER_DECODER_H
