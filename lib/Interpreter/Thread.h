// One thread of a kernel, as an explicit stack of frames.

#ifndef SAREK_LIB_INTERPRETER_THREAD_H
#define SAREK_LIB_INTERPRETER_THREAD_H

#include "Program.h"
#include "sarek/Interpreter/Interpreter.h"

namespace sarek::interpreter {

class Machine;

/// An op, with the registers that count the trips of the loops around it.
struct Place {
  Site site;
  Registers trips;
};

/// An op at which the threads of a block or warp wait for each other.
struct Meeting {
  /// An exchange orders no memory.
  enum Kind : uint8_t { Barrier, BlockExchange, WarpBarrier, WarpExchange };

  bool isOfBlock() const { return kind == Barrier || kind == BlockExchange; }

  Kind kind;
  Place place;
  /// Gives every thread its result, or stops one. May be empty.
  std::function<void(MutableArrayRef<Thread>)> exchange;
};

struct Call {
  const Function *callee;
  Place place;
  Registers arguments;
  Registers results;
};

class Thread {
public:
  enum State : uint8_t { Running, Waiting, Finished, Stopped };

  Thread(Machine &machine, unsigned number, Dim3 id)
      : machine(machine), number(number), id(id) {}

  void start(const Function &kernel, ArrayRef<Bits> arguments);

  void runUntilBlocked() {
    while (state == Running)
      (next++)->action(*this);
  }

  /// Runs the code at `position` on behalf of a meeting, untraced. That code
  /// must end by setting the state to `Waiting`. A stopped thread runs nothing.
  void runWhileWaiting(size_t position);

  /// The registers of all frames.
  ArrayRef<Bits> getLiveRegisters() const {
    return {stack.data(), registers + frames.back().function->registerCount};
  }

  Bits &operator[](Register position) { return registers[position]; }
  Bits *at(Register position) { return registers + position; }
  MemRef getMemRef(Register position) { return MemRef(at(position)); }

  /// The op that the thread is running, or at which it waits or ended.
  Operation *getOp() const { return next[-1].op; }

  void jump(size_t position) { next = code + position; }
  void call(const Call &call);
  /// Reuses the current frame, whose function must be in the callee's cycle.
  void tailCall(const Call &call);
  void returnValues(ArrayRef<Register> values);
  void waitAt(const Meeting &target);

  /// Hashes the calls and loop trips that led to `place`. Threads in step get
  /// the same number.
  uint64_t identifyVisit(const Place &place) const;
  /// Hashes the calls alone.
  uint64_t identifyCallChain(Site site) const;

  /// The array of `site` in this frame, whose contents end with the frame.
  Array &getLocalArray(Site site);

  /// Notes that lead from the current function out to the kernel.
  std::string describeCalls() const;

  Machine &machine;
  /// The thread's place in its block, counted x first.
  const unsigned number;
  const Dim3 id;
  State state = Finished;
  bool traced = false;
  /// The op at which the thread waits, and which of its visits to that op this
  /// is.
  const Meeting *meeting = nullptr;
  uint64_t visit = 0;

private:
  struct Frame {
    const Function *function = nullptr;
    /// Null in the kernel's frame.
    const Call *origin = nullptr;
    const Instruction *resume = nullptr;
    size_t firstRegister = 0;
    size_t firstLocal = 0;
    /// The live frames of the function's cycle, up to this one.
    int64_t depth = 1;
    uint64_t callChain = 0;
    uint64_t visit = 0;
  };

  void gather(ArrayRef<Register> values);
  void enter(ArrayRef<Bits> arguments);
  void selectTopFrame();

  Bits *registers = nullptr;
  const Instruction *code = nullptr;
  const Instruction *next = nullptr;
  std::vector<Bits> stack;
  std::vector<Frame> frames;
  /// Values on their way between frames.
  SmallVector<Bits> transit;
  /// By site and height in the stack. They are kept when their frame ends, so
  /// that a memref that outlives it still points at memory.
  std::map<std::pair<Site, size_t>, Array> locals;
  std::vector<Array *> liveLocals;
};

} // namespace sarek::interpreter

#endif // SAREK_LIB_INTERPRETER_THREAD_H
