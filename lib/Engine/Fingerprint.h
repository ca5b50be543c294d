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
    for (auto [i, slot] : llvm::enumerate(signature.slots))
      if (slot.kind == abi::SlotKind::Scalar && roles[i] != SlotRole::Ignored)
        scalars.emplace_back(i, slot);
    words.resize(count + scalars.size());
  }

  enum Change : uint8_t {
    None,
    /// Only integers differ whose values are not assumed.
    FreeIntegers,
    Any
  };

  /// Takes a launch that has been checked, and compares it with the one before.
  Change update(const SarekLaunchSize &size, const abi::Operand *operands,
                const Assumptions *assumed) {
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
    bool matters = changes != 0 || !assumed;
    for (const auto &[position, slot] : scalars) {
      uint64_t bits = 0;
      std::memcpy(&bits,
                  static_cast<const char *>(operands[slot.parameter].value) +
                      slot.detail,
                  slot.bytes);
      matters = matters || (*next != bits && assumed->facts[position].value);
      put(bits);
    }
    return matters ? Any : changes == 0 ? None : FreeIntegers;
  }

private:
  /// The position and the rank of each array parameter.
  llvm::SmallVector<std::pair<uint32_t, uint32_t>> arrays;
  /// The integers' slots, and their positions.
  llvm::SmallVector<std::pair<size_t, abi::Slot>, 2> scalars;
  llvm::SmallVector<uint64_t, 24> words;
};

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_FINGERPRINT_H
