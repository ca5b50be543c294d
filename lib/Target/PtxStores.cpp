// Keeps the low bits of floats from being stored as converted integers.

#include "PtxStores.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace sarek {

using llvm::StringRef;

/// Of a register by LLVM's names for them, or zero.
static unsigned getWidth(StringRef name) {
  StringRef kind = name.rtrim("0123456789");
  if (kind == "%rs")
    return 16;
  if (kind == "%r")
    return 32;
  return kind == "%rd" ? 64 : 0;
}

static llvm::SmallVector<StringRef> splitWords(StringRef text) {
  llvm::SmallVector<StringRef> words;
  llvm::SplitString(text, words, " \t\r\n,;{}");
  return words;
}

/// The registers that follow an opcode with a float type. One that holds an
/// integer all the same, as after a conversion, costs nothing: ptxas drops the
/// mask.
static llvm::DenseSet<StringRef> findFloatRegisters(StringRef ptx) {
  llvm::DenseSet<StringRef> found;
  StringRef opcode;
  for (StringRef word : splitWords(ptx)) {
    if (getWidth(word) != 0 &&
        (opcode.contains(".f") || opcode.contains(".bf16")))
      found.insert(word);
    opcode = word;
  }
  return found;
}

static std::string maskStore(StringRef line,
                             const llvm::DenseSet<StringRef> &floats) {
  auto [head, values] = line.split("],");
  llvm::SmallVector<StringRef> words = splitWords(head);
  unsigned bits = 0;
  if (words.empty() || !words.front().starts_with("st.") ||
      words.front().rsplit('.').second.ltrim("bus").getAsInteger(10, bits))
    return line.str();
  std::string masks;
  llvm::SmallVector<std::string> stored;
  for (StringRef name : splitWords(values)) {
    stored.push_back(name.str());
    if (getWidth(name) <= bits || !floats.contains(name))
      continue;
    stored.back() = llvm::formatv("low{0}", stored.size());
    masks += llvm::formatv(".reg .b{0} {1}; and.b{0} {1}, {2}, {3}; ",
                           getWidth(name), stored.back(), name,
                           (uint64_t{1} << bits) - 1);
  }
  if (masks.empty())
    return line.str();
  std::string list = llvm::join(stored, ", ");
  return "\t{ " + masks + head.ltrim().str() + "], " +
         (stored.size() > 1 ? "{" + list + "}" : list) + "; }";
}

std::string maskNarrowStores(StringRef ptx) {
  llvm::DenseSet<StringRef> floats = findFloatRegisters(ptx);
  std::string result;
  result.reserve(ptx.size());
  for (StringRef line : llvm::split(ptx.rtrim('\n'), '\n'))
    result += maskStore(line, floats) + '\n';
  return result;
}

} // namespace sarek
