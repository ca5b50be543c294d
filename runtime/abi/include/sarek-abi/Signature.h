// What the host must know to launch a compiled kernel.

#ifndef SAREK_ABI_SIGNATURE_H
#define SAREK_ABI_SIGNATURE_H

#include "sarek-abi/Arithmetic.h"
#include "sarek-abi/Intervals.h"
#include "sarek-abi/Type.h"

#include <array>
#include <limits>
#include <optional>

namespace sarek::abi {

/// A size or stride that the launch chooses.
constexpr int64_t kDynamic = std::numeric_limits<int64_t>::min();

/// A parameter of the kernel as it was written.
struct Parameter {
  const Type *type = nullptr;
  bool isBuffer = false;
  std::vector<int64_t> shape;
  /// In elements. Absent if the array must be row-major and dense.
  std::optional<std::vector<int64_t>> strides;
  bool read = false;
  bool written = false;
};

enum class SlotKind : uint8_t {
  /// `bytes` bytes of a value, from offset `detail`.
  Scalar,
  /// The address of the element whose indices are all zero.
  Data,
  /// The size, or the stride in elements, of axis `detail`, in 64 bits.
  Size,
  Stride,
  /// On axis `detail`, the blocks in the whole grid, and the first block of the
  /// part that is dispatched, in 32 bits. Without them a grid cannot be split.
  GridSize,
  GridBase,
  /// The address of the device's log, and the program's 32-bit number in it.
  /// With a `detail` of 1, the launch's number. Neither is ever zero.
  Log,
  KernelId,
  /// `bytes` bytes of register `detail`, once the prologue has run.
  Computed,
  /// The threads in one of the launch's blocks, on axis `detail`, in 32 bits.
  BlockSize
};

/// One argument of the compiled code.
struct Slot {
  SlotKind kind = SlotKind::Scalar;
  uint32_t parameter = 0;
  uint32_t detail = 0;
  uint32_t bytes = 8;

  bool operator==(const Slot &) const = default;
};

/// Arithmetic that is the same for all threads, and that the host therefore
/// does before each launch.
struct Prologue {
  /// What the first registers are filled with.
  std::vector<Slot> inputs;
  /// The values that the registers start with, which include the constants.
  std::vector<uint64_t> registers;
  std::vector<Step> steps;
};

/// Bounds a kernel's integers from the values of a launch, to show claims about
/// them, such as that an index lies inside its axis.
struct Proof {
  /// Integer arguments, sizes, strides, and the sizes of the grid and the
  /// block.
  std::vector<Slot> inputs;
  std::vector<IntervalStep> steps;
  /// For each claim, the step whose result is true if it holds.
  std::vector<uint32_t> claims;
};

/// What compiled code assumes of one slot at every launch.
struct SlotFact {
  /// The slot's bits, with zeros above a scalar's bytes.
  std::optional<int64_t> value;
  /// No other argument overlaps the array, unless neither is written.
  bool noAlias = false;
  /// Of a Data slot's address, in bytes; zero if unknown.
  int32_t alignment = 0;
  /// Data: every byte of the array lies within 2^31 - 1 bytes of its address.
  /// Size or Stride: the value is from 0 to 2^31 - 1.
  bool small = false;

  bool operator==(const SlotFact &) const = default;
};

enum class SiteKind : uint8_t { Assertion, Bounds, Division, Depth, Print };

/// A place in the kernel that writes to the log.
struct Site {
  SiteKind kind = SiteKind::Assertion;
  /// "file:line:column".
  std::string location;
  /// An assertion's message, a print's format, the axis of a bounds check
  /// ("axis 1"), or the function that went too deep.
  std::string text;
};

struct Signature {
  std::string name;
  /// The symbol in the code, which unlike `name` is a C identifier.
  std::string entry;
  std::vector<Parameter> parameters;
  std::vector<Slot> slots;
  /// The only block size that the code can run with.
  std::optional<std::array<int32_t, 3>> block;
  /// The block that is really dispatched, where one thread does the work of
  /// several.
  std::optional<std::array<int32_t, 3>> dispatchBlock;
  /// Each dispatched block does the work of this many, on each axis.
  std::array<int32_t, 3> mergedBlocks{1, 1, 1};
  /// The only grid that the code can run with, in the launch's own blocks.
  std::optional<std::array<int32_t, 3>> grid;
  /// The grid that is really dispatched for `grid`, where the code has
  /// regrouped the threads into other blocks.
  std::optional<std::array<int32_t, 3>> dispatchGrid;
  /// Empty, or one for each slot.
  std::vector<SlotFact> facts;
  /// Whether the code may run on parts of a grid.
  bool splittable = false;
  /// Whether the code has parameters after the slots, which its back end fills.
  bool hasOwnParameters = false;
  int64_t sharedBytes = 0;
  /// The memory that a CPU worker provides for a block's arrays.
  int64_t scratchBytes = 0;
  std::vector<Site> sites;
  Prologue prologue;
  /// The code is right only for launches at which all these claims hold.
  Proof premise;
};

/// The newest version of signatures and bundles that this runtime reads.
constexpr uint32_t kNewestVersion = 2;

/// The oldest version that can express `signature`, so that older runtimes run
/// all the code that they can.
uint32_t getVersion(const Signature &signature);

std::string toJson(const Signature &signature);

/// Returns nothing, and says why, if `json` is not a consistent signature.
std::optional<Signature> parseSignature(std::string_view json,
                                        std::string &problem);

} // namespace sarek::abi

#endif // SAREK_ABI_SIGNATURE_H
