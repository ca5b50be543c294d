// Proves a kernel's indices, and the ranges of its integers, for a launch.
//
// A kernel in core form has a list of *claims*, each of which would make its
// code faster: that a check passes, that an index is not negative, that an
// integer fits in 32 bits. `deriveProof` writes the interval arithmetic that
// decides them from a launch's values, and `applyClaims` uses those that hold.

#ifndef SAREK_PROOF_PROOF_H
#define SAREK_PROOF_PROOF_H

#include "mlir/Pass/Pass.h"
#include "sarek-abi/Prover.h"
#include "sarek/Dialect/Ops.h"
#include "llvm/ADT/BitVector.h"

namespace sarek {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "sarek/Proof/Passes.h.inc"

/// `warpSize` is zero if it is not known.
abi::Proof deriveProof(KernelOp kernel, int64_t warpSize);

/// The claims that hold for the prover's latest launch, or else for any.
llvm::BitVector listProved(const abi::Proof &proof, const abi::Prover &prover);
inline llvm::BitVector findProved(const abi::Proof &proof) {
  return listProved(proof, abi::Prover(proof));
}

/// The claims that hold for a small launch on large arrays. Most launches that
/// make no mistake prove just these.
llvm::BitVector guessProved(const abi::Proof &proof);

/// The part of `proof` that a launch must pass if the code relies on `proved`.
abi::Proof getPremise(const abi::Proof &proof, llvm::BitVector proved);

/// `kernel` must be equal to the one whose proof `proved` comes from. Returns
/// the number of checks that it has dropped.
int64_t applyClaims(KernelOp kernel, const llvm::BitVector &proved);

/// What the host passes in an argument of a kernel in core form.
abi::Slot describeSlot(BlockArgument argument);
/// Where the host finds `value`, if it is a number that the launch gives.
std::optional<abi::Slot> findLaunchInput(Value value);

} // namespace sarek

#endif // SAREK_PROOF_PROOF_H
