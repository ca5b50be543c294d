// Reads and writes the words of SPIR-V instructions.

#ifndef SAREK_RUNTIME_BACKENDS_VULKAN_INSTRUCTIONS_H
#define SAREK_RUNTIME_BACKENDS_VULKAN_INSTRUCTIONS_H

#include <spirv_cross/spirv.hpp>

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

namespace sarek::runtime::vulkan {

using Words = std::vector<uint32_t>;

constexpr uint32_t kVersion15 = 0x00010500;
constexpr size_t kHeaderWords = 5;
/// The word of the header that is greater than every id.
constexpr size_t kBoundWord = 3;

struct Instruction {
  /// Whether it has the opcode, and at least so many operands.
  bool is(spv::Op wanted, size_t count) const {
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
