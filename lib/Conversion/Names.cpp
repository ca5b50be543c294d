// The symbols of kernels in generated code.

#include "sarek/Conversion/Passes.h"
#include "llvm/Support/xxhash.h"

namespace sarek {

/// Any other byte becomes `_x` and two hex digits, as does the underscore of an
/// `_x` in the name, so that different names stay different.
static std::string escape(StringRef name, bool escapeFirst) {
  std::string symbol;
  for (auto [i, byte] : llvm::enumerate(name)) {
    bool plain = llvm::isAlnum(byte) ||
                 (byte == '_' && !name.substr(i).starts_with("_x"));
    if (plain && (i != 0 || !escapeFirst))
      symbol += byte;
    else
      symbol += "_x" + llvm::toHex(name.substr(i, 1));
  }
  return symbol;
}

std::string shortenEntry(StringRef entry, StringRef kernel, size_t longest) {
  if (entry.size() <= longest)
    return entry.str();
  return entry.take_front(longest).str() + "_" +
         llvm::utohexstr(llvm::xxh3_64bits(kernel));
}

std::string getGpuEntry(StringRef kernel) {
  if (kernel.empty())
    return "_x";
  // PTX reserves these two.
  std::string entry = escape(kernel, llvm::isDigit(kernel.front()) ||
                                         kernel == "_" || kernel == "WARP_SZ");
  // Vulkan's validation layer allows 256 bytes.
  return shortenEntry(entry, kernel, 200);
}

std::string getPrefixedEntry(StringRef kernel) {
  return "sarek_" + escape(kernel, /*escapeFirst=*/false);
}

} // namespace sarek
