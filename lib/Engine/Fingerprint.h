// The raw words of a launch that all of its facts follow from. Comparing them
// is cheaper than finding the facts again.

#ifndef SAREK_LIB_ENGINE_FINGERPRINT_H
#define SAREK_LIB_ENGINE_FINGERPRINT_H

#include "Assumptions.h"

#include <cstring>

namespace sarek::engine {

class Fingerprint {
public:
  Fingerprint(const abi::Signature &signature, Assumptions::Roles roles) {
    for (auto [i, parameter] : llvm::enumerate(signature.parameters))
      if (parameter.isBuffer)
        arrays.emplace_back(i, parameter.shape.size());
    size_t count = 6;
    for (auto [position, rank] : arrays)
      count += 2 + 2 * rank;
    for (auto [slot, role] : llvm::zip(signature.slots, roles))
      if (slot.kind == abi::SlotKind::Scalar && role != SlotRole::Ignored)
        scalars.push_back(slot);
    words.resize(count + scalars.size());
  }

  /// Takes a launch that has been checked, and says whether it is the same as
  /// the one before.
  bool update(const SarekLaunchSize &size, const abi::Operand *operands) {
    uint64_t *next = words.data(), changes = 0;
    auto put = [&](uint64_t word) {
      changes |= std::exchange(*next++, word) ^ word;
    };
    for (size_t axis = 0; axis < 3; ++axis) {
      put(size.grid[axis]);
      put(size.block[axis]);
    }
    for (auto [position, rank] : arrays) {
      const abi::Operand &array = operands[position];
      put(array.address);
      put(array.strides != nullptr);
      for (size_t axis = 0; axis < rank; ++axis) {
        put(array.shape[axis]);
        put(array.strides ? array.strides[axis] : 0);
      }
    }
    for (const abi::Slot &slot : scalars) {
      uint64_t bits = 0;
      std::memcpy(&bits,
                  static_cast<const char *>(operands[slot.parameter].value) +
                      slot.detail,
                  slot.bytes);
      put(bits);
    }
    return changes == 0;
  }

private:
  /// The position and the rank of each array parameter.
  llvm::SmallVector<std::pair<uint32_t, uint32_t>> arrays;
  llvm::SmallVector<abi::Slot, 2> scalars;
  llvm::SmallVector<uint64_t, 24> words;
};

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_FINGERPRINT_H
