// Walks a SPIR-V module's instructions.

#include "backends/vulkan/Spirv.h"
#include "backends/vulkan/Matrices.h"
#include "core/Error.h"

#include <algorithm>
#include <cstring>
#include <map>

namespace sarek::runtime::vulkan {

/// These need no feature to be enabled.
static constexpr uint32_t kUnconditional[] = {
    spv::CapabilityMatrix,
    spv::CapabilityShader,
    spv::CapabilityGroupNonUniform,
    spv::CapabilityDeviceGroup,
    spv::CapabilityShaderNonUniform,
    spv::CapabilityPhysicalStorageBufferAddresses,
    spv::CapabilityDenormPreserve,
    spv::CapabilityDenormFlushToZero,
    spv::CapabilitySignedZeroInfNanPreserve,
    spv::CapabilityRoundingModeRTE,
    spv::CapabilityRoundingModeRTZ};

[[noreturn]] static void reject(const SarekCode &code, const char *problem) {
  fail(SAREK_ERROR_ARGUMENT, "the code of '", code.entry, "' ", problem);
}

static std::vector<uint32_t> readWords(const SarekCode &code) {
  std::vector<uint32_t> words(code.size / sizeof(uint32_t));
  if (words.size() < kHeaderWords || code.size % sizeof(uint32_t) != 0)
    reject(code, "is not a SPIR-V module");
  std::memcpy(words.data(), code.data, code.size);
  if (words[0] != spv::MagicNumber)
    reject(code, "is not a SPIR-V module");
  if (words[1] > kVersion15)
    reject(code, "is newer than SPIR-V 1.5, the most that Vulkan 1.2 takes");
  return words;
}

static std::string_view readString(std::span<const uint32_t> words) {
  const char *text = reinterpret_cast<const char *>(words.data());
  return {text, strnlen(text, words.size_bytes())};
}

static uint32_t findEntry(const SarekCode &code,
                          std::span<const Instruction> instructions) {
  for (const Instruction &each : instructions)
    if (each.is(spv::OpEntryPoint, 3) &&
        each.operands[0] == spv::ExecutionModelGLCompute &&
        readString(each.operands.subspan(2)) == code.entry)
      return each.operands[1];
  fail(SAREK_ERROR_NOT_FOUND, "the code has no entry named '", code.entry, "'");
}

static void checkCapability(const SarekCode &code, uint32_t capability,
                            std::span<const Feature> features) {
  if (std::ranges::count(kUnconditional, capability) != 0)
    return;
  auto feature = std::ranges::find(features, capability, &Feature::capability);
  if (feature == features.end())
    fail(SAREK_ERROR_UNSUPPORTED, "'", code.entry,
         "' needs SPIR-V's capability ", capability,
         ", which Sarek does not enable");
  if (!feature->isPresent)
    fail(SAREK_ERROR_UNSUPPORTED, "'", code.entry, "' needs the feature ",
         feature->name, ", which the device lacks");
}

/// Without padding, and without arrays that a specialization constant sizes.
static uint64_t countSharedBytes(std::span<const Instruction> instructions) {
  // By id: a constant's value, or the bytes of a type or of what it points to.
  std::map<uint32_t, uint64_t> numbers;
  auto get = [&](uint32_t id) {
    return std::min<uint64_t>(numbers[id], UINT32_MAX);
  };
  uint64_t bytes = 0, entries = 0;
  for (const Instruction &each : instructions) {
    std::span<const uint32_t> operands = each.operands;
    if (each.is(spv::OpEntryPoint, 0))
      ++entries;
    else if (each.is(spv::OpConstant, 3))
      numbers[operands[1]] = operands[2];
    else if (each.is(spv::OpTypeInt, 2) || each.is(spv::OpTypeFloat, 2))
      numbers[operands[0]] = operands[1] / 8;
    else if (each.is(spv::OpTypeVector, 3) || each.is(spv::OpTypeMatrix, 3))
      numbers[operands[0]] = get(operands[1]) * operands[2];
    else if (each.is(spv::OpTypeArray, 3))
      numbers[operands[0]] = get(operands[1]) * get(operands[2]);
    else if (each.is(spv::OpTypePointer, 3) &&
             operands[1] == spv::StorageClassWorkgroup)
      numbers[operands[0]] = get(operands[2]);
    else if (each.is(spv::OpVariable, 1))
      bytes += get(operands[0]);
    else if (each.is(spv::OpTypeStruct, 1))
      for (uint32_t member : operands.subspan(1))
        numbers[operands[0]] += get(member);
  }
  return entries == 1 ? bytes : 0;
}

Spirv readSpirv(const SarekCode &code, std::span<const Feature> features) {
  Spirv module{readWords(code)};
  std::vector<Instruction> instructions = splitModule(module.words);
  if (instructions.empty() || !instructions.back().is(spv::OpFunctionEnd, 0))
    reject(code, "is a damaged or incomplete SPIR-V module");
  module.entry = findEntry(code, instructions);
  module.sharedBytes = countSharedBytes(instructions);
  // Execution modes come before decorations.
  for (const Instruction &each : instructions) {
    std::span<const uint32_t> operands = each.operands;
    if (each.is(spv::OpCapability, 1)) {
      checkCapability(code, operands[0], features);
      module.usesSubgroups |=
          operands[0] == kMatrixCapability ||
          (operands[0] >= spv::CapabilityGroupNonUniform &&
           operands[0] <= spv::CapabilityGroupNonUniformQuad);
    }
    if (each.is(spv::OpExecutionMode, 5) && operands[0] == module.entry &&
        operands[1] == spv::ExecutionModeLocalSize)
      std::ranges::copy(operands.subspan(2, 3), module.block.begin());
    module.hasLoop |= each.is(spv::OpLoopMerge, 0);
    if (!each.is(spv::OpDecorate, 3))
      continue;
    if (operands[1] == spv::DecorationSpecId &&
        operands[2] < module.block.size())
      module.block[operands[2]] = 0;
    if (operands[1] == spv::DecorationDescriptorSet && !code.foreign)
      reject(code, "uses descriptors, but arrays are passed by address");
  }
  return module;
}

} // namespace sarek::runtime::vulkan
