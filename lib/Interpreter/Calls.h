// Questions about a module's calls: cycles, tail calls, and where buffers go.

#ifndef SAREK_LIB_INTERPRETER_CALLS_H
#define SAREK_LIB_INTERPRETER_CALLS_H

#include "sarek/Dialect/OpQueries.h"

#include <deque>

namespace sarek::interpreter {

/// Functions that can all reach each other.
struct Cycle {
  /// The least `max_depth` that one of the functions declares.
  std::optional<int64_t> maxDepth;
};

class Calls {
public:
  explicit Calls(KernelOp kernel);

  /// Null unless `op` is a `sarek.call` or `func.call`.
  FunctionOpInterface getCallee(Operation *op) {
    return sarek::getCallee(op, symbols);
  }

  Operation *lookUp(StringRef name) { return symbols.lookup(name); }

  /// Null for a function that is not recursive.
  const Cycle *getCycle(Operation *function);

  /// False only if nothing is ever stored through `buffer`.
  bool mayBeWritten(Value buffer);

  /// Whether the function returns the results of `call`, and needs its frame no
  /// longer.
  bool isTailCall(Operation *call);

private:
  using Edges = DenseMap<Operation *, SmallVector<Operation *>>;

  SymbolTable symbols;
  Edges callees, callers;
  std::deque<Cycle> cycles;
  DenseMap<Operation *, const Cycle *> cycleOf;
};

} // namespace sarek::interpreter

#endif // SAREK_LIB_INTERPRETER_CALLS_H
