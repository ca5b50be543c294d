// Measures how deeply the regions of MLIR bytecode nest, without building ops:
// MLIR's reader has no limit, and walks what it has read by recursion.

#include "mlir/Bytecode/Encoding.h"
#include "sarek-abi/Limits.h"
#include "sarek/Compiler/Source.h"

namespace sarek {

namespace encoding = mlir::bytecode;
using llvm::StringRef;

namespace {
/// Past the end, all numbers read as zero, and so all loops end.
class Skimmer {
public:
  explicit Skimmer(StringRef bytecode) : rest(bytecode) {}

  bool isTooDeep() {
    constexpr size_t kMagicBytes = 4;
    rest = rest.substr(kMagicBytes);
    version = takeNumber();
    rest = rest.split('\0').second; // The producer.
    while (!rest.empty() && version <= encoding::kVersion) {
      auto [id, size] = takeSectionHeader();
      if (id == encoding::Section::kIR) {
        skipBlock(0);
        break;
      }
      rest = rest.substr(size);
    }
    return tooDeep;
  }

private:
  uint8_t takeByte() {
    uint8_t byte = rest.empty() ? 0 : rest.front();
    rest = rest.substr(1);
    return byte;
  }

  /// The low zeros of the first byte count the bytes that follow.
  uint64_t takeNumber() {
    uint8_t first = takeByte();
    int further = llvm::countr_zero(first);
    uint64_t high = 0;
    for (int i = 0; i < further; ++i)
      high |= uint64_t{takeByte()} << 8 * i;
    return further == 8 ? high : (high << 8 | first) >> (further + 1);
  }

  void repeat(uint64_t count, llvm::function_ref<void()> body) {
    for (; count != 0 && !rest.empty() && !tooDeep; --count)
      body();
  }

  uint64_t skipNumbers(uint64_t count) {
    repeat(count, [&] { takeNumber(); });
    return count;
  }

  std::pair<uint8_t, uint64_t> takeSectionHeader() {
    constexpr uint8_t kIsAligned = 0x80;
    uint8_t id = takeByte();
    uint64_t size = takeNumber();
    if (id & kIsAligned) {
      uint64_t mask = takeNumber() - 1;
      while (!rest.empty() && (rest.data() - start & mask) != 0)
        takeByte();
    }
    return {id & ~kIsAligned, size};
  }

  void skipUseListOrders(uint64_t values) {
    repeat(values > 1 ? takeNumber() : 1, [&] {
      skipNumbers(values > 1 ? 1 : 0);
      skipNumbers(takeNumber() >> 1);
    });
  }

  void skipArguments() {
    uint64_t count = takeNumber();
    repeat(count, [&] {
      if ((takeNumber() & 1) != 0 ||
          version < encoding::kElideUnknownBlockArgLocation)
        takeNumber();
    });
    if (version >= encoding::kUseListOrdering && takeByte() != 0)
      skipUseListOrders(count);
  }

  void skipBlock(int depth) {
    uint64_t header = takeNumber();
    if (header & 1)
      skipArguments();
    repeat(header >> 1, [&] { skipOp(depth); });
  }

  void skipRegion(int depth) {
    // Text need not spell the module around its ops.
    tooDeep |= depth > abi::kMaxNesting + 1;
    uint64_t blocks = takeNumber();
    if (blocks != 0)
      takeNumber(); // The count of values.
    repeat(blocks, [&] { skipBlock(depth); });
  }

  void skipOp(int depth) {
    using namespace encoding::OpEncodingMask;
    takeNumber(); // The name.
    uint8_t mask = takeByte();
    takeNumber(); // The location.
    for (uint8_t single : {kHasAttrs, kHasProperties})
      if (mask & single)
        takeNumber();
    uint64_t results = mask & kHasResults ? skipNumbers(takeNumber()) : 0;
    for (uint8_t list : {kHasOperands, kHasSuccessors})
      if (mask & list)
        skipNumbers(takeNumber());
    if (version >= encoding::kUseListOrdering && (mask & kHasUseListOrders))
      skipUseListOrders(results);
    if (!(mask & kHasInlineRegions))
      return;
    uint64_t header = takeNumber();
    bool isIsolated = header & 1;
    if (isIsolated && header > 1 && version >= encoding::kLazyLoading)
      takeSectionHeader();
    repeat(header >> 1, [&] { skipRegion(depth + 1); });
  }

  StringRef rest;
  const char *start = rest.data();
  uint64_t version = 0;
  bool tooDeep = false;
};
} // namespace

bool hasDeepRegions(StringRef bytecode) {
  return Skimmer(bytecode).isTooDeep();
}

} // namespace sarek
