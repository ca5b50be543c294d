// Walks a SPIR-V module's instructions.

#include "backends/vulkan/Spirv.h"
#include "core/Error.h"

#include <algorithm>
#include <cstring>
#include <map>

namespace sarek::runtime::vulkan {

static constexpr uint32_t kSpecIdDecoration = 1;
static constexpr uint32_t kDescriptorSetDecoration = 34;
static constexpr uint32_t kWorkgroupStorage = 4;
/// These need no feature to be enabled.
static constexpr Capability kUnconditional[] = {kMatrix,
                                                kShader,
                                                kSubgroupIds,
                                                kDeviceGroup,
                                                kNonUniform,
                                                kDeviceAddresses,
                                                kDenormPreserve,
                                                kDenormFlushToZero,
                                                kSignedZeroInfNanPreserve,
                                                kRoundingModeRte,
                                                kRoundingModeRtz};

[[noreturn]] static void reject(const SarekCode &code, const char *problem) {
  fail(SAREK_ERROR_ARGUMENT, "the code of '", code.entry, "' ", problem);
}

static std::vector<uint32_t> readWords(const SarekCode &code) {
  std::vector<uint32_t> words(code.size / sizeof(uint32_t));
  if (words.size() < kHeaderWords || code.size % sizeof(uint32_t) != 0)
    reject(code, "is not a SPIR-V module");
  std::memcpy(words.data(), code.data, code.size);
  if (words[0] != kMagic)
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
    if (each.is(kOpEntryPoint, 3) && each.operands[0] == kComputeModel &&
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
    if (each.is(kOpEntryPoint, 0))
      ++entries;
    else if (each.is(kOpConstant, 3))
      numbers[operands[1]] = operands[2];
    else if (each.is(kOpTypeInt, 2) || each.is(kOpTypeFloat, 2))
      numbers[operands[0]] = operands[1] / 8;
    else if (each.is(kOpTypeVector, 3) || each.is(kOpTypeMatrix, 3))
      numbers[operands[0]] = get(operands[1]) * operands[2];
    else if (each.is(kOpTypeArray, 3))
      numbers[operands[0]] = get(operands[1]) * get(operands[2]);
    else if (each.is(kOpTypePointer, 3) && operands[1] == kWorkgroupStorage)
      numbers[operands[0]] = get(operands[2]);
    else if (each.is(kOpVariable, 1))
      bytes += get(operands[0]);
    else if (each.is(kOpTypeStruct, 1))
      for (uint32_t member : operands.subspan(1))
        numbers[operands[0]] += get(member);
  }
  return entries == 1 ? bytes : 0;
}

Spirv readSpirv(const SarekCode &code, std::span<const Feature> features) {
  Spirv module{readWords(code)};
  std::vector<Instruction> instructions = splitModule(module.words);
  if (instructions.empty() || !instructions.back().is(kOpFunctionEnd, 0))
    reject(code, "is a damaged or incomplete SPIR-V module");
  module.entry = findEntry(code, instructions);
  module.sharedBytes = countSharedBytes(instructions);
  // Execution modes come before decorations.
  for (const Instruction &each : instructions) {
    std::span<const uint32_t> operands = each.operands;
    if (each.is(kOpCapability, 1)) {
      checkCapability(code, operands[0], features);
      module.usesSubgroups |=
          operands[0] >= kSubgroupIds && operands[0] <= kQuad;
    }
    if (each.is(kOpExecutionMode, 5) && operands[0] == module.entry &&
        operands[1] == kLocalSizeMode)
      std::ranges::copy(operands.subspan(2, 3), module.block.begin());
    module.hasLoop |= each.is(kOpLoopMerge, 0);
    if (!each.is(kOpDecorate, 3))
      continue;
    if (operands[1] == kSpecIdDecoration && operands[2] < module.block.size())
      module.block[operands[2]] = 0;
    if (operands[1] == kDescriptorSetDecoration && !code.foreign)
      reject(code, "uses descriptors, but arrays are passed by address");
  }
  return module;
}

} // namespace sarek::runtime::vulkan
