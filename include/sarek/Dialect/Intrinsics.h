// The table of intrinsics, from which the analyses and the reference both read.

#ifndef SAREK_DIALECT_INTRINSICS_H
#define SAREK_DIALECT_INTRINSICS_H

#include "sarek/Dialect/Ops.h"

namespace sarek {

/// The threads that must reach an intrinsic together.
enum class Group : uint8_t { None, Warp, Block };

/// What a device may lack.
enum class Need : uint8_t { Nothing, Warps, Atomics, Printing };

struct Intrinsic {
  StringRef op;
  Convergence convergence;
  Group group;
  Need need;
  StringRef meaning;
};

ArrayRef<Intrinsic> getIntrinsics();

/// The entry of `op`, or of the user's intrinsic that it calls.
std::optional<Intrinsic> findIntrinsic(Operation *op);

} // namespace sarek

#endif // SAREK_DIALECT_INTRINSICS_H
