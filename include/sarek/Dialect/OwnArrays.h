// The rule that a function's arrays put on its tail calls.

#ifndef SAREK_DIALECT_OWNARRAYS_H
#define SAREK_DIALECT_OWNARRAYS_H

#include "sarek/Dialect/Ops.h"

namespace sarek {

/// The op that makes an array of the calling function, if `call` passes that
/// array on so that it may come back as an argument. The next call would make
/// another while this one lives, so `call` needs a frame: it is no tail call.
Operation *findArrayThatComesBack(Operation *call, SymbolTable &symbols);

} // namespace sarek

#endif // SAREK_DIALECT_OWNARRAYS_H
