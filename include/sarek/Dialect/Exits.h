// Questions about `sarek.return`, `sarek.break` and `sarek.continue`.

#ifndef SAREK_DIALECT_EXITS_H
#define SAREK_DIALECT_EXITS_H

#include "sarek/Dialect/Ops.h"

namespace sarek {

inline bool isExit(Operation *op) {
  return isa<ReturnOp, BreakOp, ContinueOp>(op);
}

/// Whether no thread that starts `op` goes on to the op after it.
bool neverFallsThrough(Operation *op);

/// Whether no thread that enters `block` reaches its end.
bool neverFallsThrough(Block &block);

} // namespace sarek

#endif // SAREK_DIALECT_EXITS_H
