// Runs a proof on the values of a launch, and cuts it down to a premise.

#include "Steps.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Proof/Proof.h"

namespace sarek {

abi::Slot describeSlot(BlockArgument argument) {
  SlotAttr slot = getSlot(cast<KernelOp>(argument.getOwner()->getParentOp()),
                          argument.getArgNumber());
  bool isBuffer = isa<MemRefType>(argument.getType());
  return {
      static_cast<abi::SlotKind>(slot.getKind()), slot.getParameter(),
      slot.getDetail(),
      static_cast<uint32_t>(isBuffer ? 8 : getByteSize(argument.getType()))};
}

std::optional<abi::Slot> findLaunchInput(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    if (!isa<KernelOp>(argument.getOwner()->getParentOp()))
      return std::nullopt;
    abi::Slot slot = describeSlot(argument);
    if (slot.kind == abi::SlotKind::Scalar ||
        slot.kind == abi::SlotKind::Size || slot.kind == abi::SlotKind::Stride)
      return slot;
    return std::nullopt;
  }
  auto onAxis = [](abi::SlotKind kind, Axis axis) {
    return abi::Slot{kind, 0, static_cast<uint32_t>(axis), sizeof(int32_t)};
  };
  if (auto size = value.getDefiningOp<GridDimOp>())
    return onAxis(abi::SlotKind::GridSize, size.getAxis());
  if (auto size = value.getDefiningOp<BlockDimOp>())
    return onAxis(abi::SlotKind::BlockSize, size.getAxis());
  return std::nullopt;
}

llvm::BitVector listProved(const abi::Proof &proof, const abi::Prover &prover) {
  llvm::BitVector proved;
  for (size_t claim = 0; claim < proof.claims.size(); ++claim)
    proved.push_back(prover.holds(claim));
  return proved;
}

llvm::BitVector guessProved(const abi::Proof &proof) {
  SmallVector<int64_t> inputs;
  for (const abi::Slot &slot : proof.inputs)
    inputs.push_back(slot.kind == abi::SlotKind::Size       ? 1 << 15
                     : slot.kind == abi::SlotKind::GridSize ? 2
                                                            : 8);
  abi::Prover prover(proof);
  prover.update(inputs);
  return listProved(proof, prover);
}

abi::Proof getPremise(const abi::Proof &proof, llvm::BitVector proved) {
  abi::Proof premise{proof.inputs, proof.steps};
  llvm::SetVector<uint32_t> claims;
  for (unsigned position : proved.reset(findProved(proof)).set_bits())
    claims.insert(proof.claims[position]);
  premise.claims.assign(claims.begin(), claims.end());
  return proof::keepNeededSteps(premise);
}

} // namespace sarek
