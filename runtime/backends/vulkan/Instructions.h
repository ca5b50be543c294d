// The words of SPIR-V instructions. The numbers are those of its specification.

#ifndef SAREK_RUNTIME_BACKENDS_VULKAN_INSTRUCTIONS_H
#define SAREK_RUNTIME_BACKENDS_VULKAN_INSTRUCTIONS_H

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

namespace sarek::runtime::vulkan {

using Words = std::vector<uint32_t>;

enum Opcode : uint16_t {
  kOpExtension = 10,
  kOpExtInstImport = 11,
  kOpExtInst = 12,
  kOpMemoryModel = 14,
  kOpEntryPoint = 15,
  kOpExecutionMode = 16,
  kOpCapability = 17,
  kOpTypeVoid = 19,
  kOpTypeBool = 20,
  kOpTypeInt = 21,
  kOpTypeFloat = 22,
  kOpTypeVector = 23,
  kOpTypeMatrix = 24,
  kOpTypeArray = 28,
  kOpTypeStruct = 30,
  kOpTypePointer = 32,
  kOpTypeFunction = 33,
  kOpConstant = 43,
  kOpFunction = 54,
  kOpFunctionEnd = 56,
  kOpFunctionCall = 57,
  kOpVariable = 59,
  kOpLoad = 61,
  kOpStore = 62,
  kOpDecorate = 71,
  kOpMemberDecorate = 72,
  kOpCompositeExtract = 81,
  kOpConvertUToPtr = 120,
  kOpIAdd = 128,
  kOpIMul = 132,
  kOpINotEqual = 171,
  kOpPhi = 245,
  kOpLoopMerge = 246,
  kOpSelectionMerge = 247,
  kOpLabel = 248,
  kOpBranch = 249,
  kOpBranchConditional = 250,
  kOpReturn = 253
};

constexpr uint32_t kMagic = 0x07230203;
constexpr uint32_t kVersion15 = 0x00010500;
constexpr size_t kHeaderWords = 5;
/// The word of the header that is greater than every id.
constexpr size_t kBoundWord = 3;
constexpr uint32_t kComputeModel = 5;
constexpr uint32_t kLocalSizeMode = 17;
constexpr uint32_t kPhysicalAddressing = 5348;
constexpr uint32_t kPhysicalStorage = 5349;
constexpr uint32_t kAlignedAccess = 2;

struct Instruction {
  /// Whether it has the opcode, and at least so many operands.
  bool is(Opcode wanted, size_t count) const {
    return opcode == wanted && operands.size() >= count;
  }

  uint32_t opcode;
  std::span<const uint32_t> operands;
};

/// The instructions after a module's header; none if one of them is damaged.
inline std::vector<Instruction> splitModule(const Words &module) {
  std::vector<Instruction> instructions;
  for (auto rest = std::span(module).subspan(kHeaderWords); !rest.empty();) {
    size_t length = rest[0] >> 16;
    if (length == 0 || length > rest.size())
      return {};
    instructions.push_back({rest[0] & 0xFFFF, rest.subspan(1, length - 1)});
    rest = rest.subspan(length);
  }
  return instructions;
}

/// Appends an instruction. A string that is not empty follows its operands.
inline void append(Words &module, uint32_t opcode, Words operands = {},
                   std::string_view text = "") {
  if (size_t count = operands.size(); !text.empty()) {
    operands.resize(count + text.size() / sizeof(uint32_t) + 1);
    std::memcpy(&operands[count], text.data(), text.size());
  }
  module.push_back(static_cast<uint32_t>(operands.size() + 1) << 16 | opcode);
  module.insert(module.end(), operands.begin(), operands.end());
}

} // namespace sarek::runtime::vulkan

#endif // SAREK_RUNTIME_BACKENDS_VULKAN_INSTRUCTIONS_H
