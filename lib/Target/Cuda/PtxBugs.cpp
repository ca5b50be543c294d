// Rewrites the PTX instructions that ptxas assembles wrongly.

#include "PtxBugs.h"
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

/// A store that is narrower than its register takes the low bits. But where a
/// float instruction wrote the register, ptxas converts the float to an integer
/// instead. So such a store gets a masked copy of the register.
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

/// ptxas negates a 16-bit number in 32 bits, and leaves -32768 as 32768 for the
/// instructions that read it. It does wrap a result that is narrowed by `cvt`.
/// A subtraction becomes a negation if ptxas finds its first operand to be 0.
static std::string widenNegation(StringRef line) {
  llvm::SmallVector<StringRef> words = splitWords(line);
  bool isSubtraction = words.size() == 4 && words[0] == "sub.s16";
  bool isUnary =
      words.size() == 3 && (words[0] == "neg.s16" || words[0] == "abs.s16");
  if ((!isSubtraction && !isUnary) || getWidth(words[1]) != 16)
    return line.str();
  std::string code = "\t{ .reg .b32 wide<2>; ";
  llvm::SmallVector<std::string> operands;
  for (StringRef operand : llvm::drop_begin(words, 2)) {
    operands.push_back(llvm::formatv("wide{0}", operands.size()));
    code += llvm::formatv("cvt.s32.s16 {0}, {1}; ", operands.back(), operand);
  }
  code += llvm::formatv("{0}32 wide0, {1}; cvt.u16.u32 {2}, wide0; ",
                        words[0].drop_back(2), llvm::join(operands, ", "),
                        words[1]);
  return code + "}";
}

/// ptxas takes the result of `abs` to have no sign, though that of the lowest
/// number has one.
static std::string expandMagnitude(StringRef line) {
  llvm::SmallVector<StringRef> words = splitWords(line);
  if (words.size() != 3 || (words[0] != "abs.s32" && words[0] != "abs.s64") ||
      getWidth(words[1]) == 0)
    return line.str();
  return llvm::formatv("\t{{ .reg .b{0} negated; neg.s{0} negated, {2}; "
                       "max.s{0} {1}, {2}, negated; }",
                       getWidth(words[1]), words[1], words[2]);
}

/// Where ptxas moves a 64-bit shift by 31 out of a branch, it multiplies by
/// -2^31 instead. A count in a register may become 31 as it unrolls a loop. So
/// the halves are shifted by themselves. The second shift of the high half is
/// for counts past 32, and ptxas drops it for a constant.
static std::string splitShift(StringRef line) {
  llvm::SmallVector<StringRef> words = splitWords(line);
  if (words.size() != 4 || words[0] != "shl.b64" || getWidth(words[2]) != 64 ||
      (words[3] != "31" && getWidth(words[3]) != 32))
    return line.str();
  return llvm::formatv(
      "\t{{ .reg .b32 low, high, rest; mov.b64 {{low, high}, {1}; "
      "shf.l.clamp.b32 high, low, high, {2}; shl.b32 low, low, {2}; "
      "max.u32 rest, {2}, 32; sub.u32 rest, rest, 32; "
      "shl.b32 high, high, rest; mov.b64 {0}, {{low, high}; }",
      words[1], words[2], words[3]);
}

std::string avoidPtxasBugs(StringRef ptx) {
  llvm::DenseSet<StringRef> floats = findFloatRegisters(ptx);
  std::string result;
  result.reserve(ptx.size());
  for (StringRef line : llvm::split(ptx.rtrim('\n'), '\n'))
    result +=
        splitShift(expandMagnitude(widenNegation(maskStore(line, floats)))) +
        '\n';
  return result;
}

} // namespace sarek
