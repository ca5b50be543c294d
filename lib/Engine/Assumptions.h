// What a launch shows, and what a variant of a kernel takes for granted.

#ifndef SAREK_LIB_ENGINE_ASSUMPTIONS_H
#define SAREK_LIB_ENGINE_ASSUMPTIONS_H

#include "sarek-abi/Facts.h"
#include "sarek-runtime/Runtime.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SmallVector.h"

namespace sarek::engine {

/// What the compiler can gain from knowing a slot.
enum class SlotRole : char {
  Ignored,
  Array,
  Size,
  Stride,
  /// An integer argument.
  Scalar,
  /// An integer that sizes a shared array, so that it must be known.
  Sizing
};

struct Assumptions {
  using Triple = std::array<int32_t, 3>;
  using Roles = llvm::ArrayRef<SlotRole>;

  /// Returns every useful fact about a launch whose arguments have been
  /// checked.
  static Assumptions observe(const abi::Signature &signature, Roles roles,
                             const SarekLaunchSize &size,
                             std::span<const abi::Operand> operands,
                             bool isCpu);

  /// Returns the layout, which is what code assumes from the first launch on:
  /// the block, overlaps, alignment to 16, unit strides, 32-bit addresses,
  /// sizing values and the claims that are proved.
  Assumptions getLayout(Roles roles) const;
  /// Returns only the block and the sizing values.
  Assumptions getGeneral(Roles roles) const;

  /// Whether the grid, the sizes and the strides are the same.
  bool hasShapeOf(const Assumptions &other, Roles roles) const;
  /// Whether code that assumes this is right where `observed` is true.
  bool holdFor(const Assumptions &observed) const;
  /// Drops what is not true of `observed`, which has the same block.
  void weaken(const Assumptions &observed);

  int64_t countBlocks() const;
  /// Writes `proved` as text, and reads it again.
  std::string spellProved() const;
  void readProved(llvm::StringRef text);
  /// Returns a key for the cache.
  std::string str() const;
  /// Returns text for remarks, as in "block (256, 1, 1), #2 = 7".
  std::string describe(const abi::Signature &signature) const;

  bool operator==(const Assumptions &) const = default;

  std::optional<Triple> block, grid;
  /// There is one fact for each slot, that is, each argument of the core form.
  llvm::SmallVector<abi::SlotFact, 16> facts;
  /// The claims of the kernel's proof that hold. If it is empty, only those
  /// hold that need no launch.
  llvm::BitVector proved;
};

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_ASSUMPTIONS_H
