// Runs an `Fma` whose result is zero unless its product is exact.

#include "backends/vulkan/FmaProbe.h"
#include "backends/vulkan/Device.h"
#include "backends/vulkan/Shader.h"
#include "core/Error.h"
#include "core/FileCache.h"

#include <limits>

namespace sarek::runtime::vulkan {

/// Its slots are the result's address, and the three operands.
static Words buildShader(uint32_t bytes) {
  // This is its number in the library GLSL.std.450.
  constexpr uint32_t kFma = 50;
  enum Id : uint8_t {
    kMain = 1,
    kLibrary,
    kVoid,
    kMainType,
    kReal,
    kRealPointer,
    kSlots,
    kSlotsPointer,
    kPushed,
    kStart,
    kLoaded,
    kTarget,
    kX,
    kY,
    kZ,
    kResult,
    kBound
  };
  Words code{spv::MagicNumber, kVersion15, 0, kBound, 0};
  append(code, spv::OpCapability, {spv::CapabilityShader});
  append(code, spv::OpCapability,
         {spv::CapabilityPhysicalStorageBufferAddresses});
  if (bytes == sizeof(double))
    append(code, spv::OpCapability, {spv::CapabilityFloat64});
  append(code, spv::OpExtInstImport, {kLibrary}, "GLSL.std.450");
  append(
      code, spv::OpMemoryModel,
      {spv::AddressingModelPhysicalStorageBuffer64, spv::MemoryModelGLSL450});
  // The name's one word, whose last byte ends it, stands before the interface.
  append(code, spv::OpEntryPoint,
         {spv::ExecutionModelGLCompute, kMain, 'f' | 'm' << 8 | 'a' << 16,
          kPushed});
  append(code, spv::OpExecutionMode,
         {kMain, spv::ExecutionModeLocalSize, 1, 1, 1});
  append(code, spv::OpDecorate, {kSlots, spv::DecorationBlock});
  for (uint32_t slot = 0; slot < 4; ++slot)
    append(code, spv::OpMemberDecorate,
           {kSlots, slot, spv::DecorationOffset, slot * 8});
  append(code, spv::OpDecorate, {kResult, spv::DecorationNoContraction});
  append(code, spv::OpTypeVoid, {kVoid});
  append(code, spv::OpTypeFunction, {kMainType, kVoid});
  append(code, spv::OpTypeFloat, {kReal, bytes * 8});
  append(code, spv::OpTypePointer,
         {kRealPointer, spv::StorageClassPhysicalStorageBuffer, kReal});
  append(code, spv::OpTypeStruct, {kSlots, kRealPointer, kReal, kReal, kReal});
  append(code, spv::OpTypePointer,
         {kSlotsPointer, spv::StorageClassPushConstant, kSlots});
  append(code, spv::OpVariable,
         {kSlotsPointer, kPushed, spv::StorageClassPushConstant});
  append(code, spv::OpFunction, {kVoid, kMain, 0, kMainType});
  append(code, spv::OpLabel, {kStart});
  append(code, spv::OpLoad, {kSlots, kLoaded, kPushed});
  append(code, spv::OpCompositeExtract, {kRealPointer, kTarget, kLoaded, 0});
  for (uint32_t i = 0; i < 3; ++i)
    append(code, spv::OpCompositeExtract, {kReal, kX + i, kLoaded, i + 1});
  append(code, spv::OpExtInst, {kReal, kResult, kLibrary, kFma, kX, kY, kZ});
  append(code, spv::OpStore,
         {kTarget, kResult, spv::MemoryAccessAlignedMask, bytes});
  append(code, spv::OpReturn);
  append(code, spv::OpFunctionEnd);
  return code;
}

/// Nothing if the device gave neither of the results that it may.
template <typename Real>
static std::optional<bool> fuses(const Adapter &adapter, Context &context) {
  constexpr Real kUnit = std::numeric_limits<Real>::epsilon();
  constexpr std::array<Real, 3> kOperands{1 + kUnit, 1 - kUnit, -1};
  std::array<uint64_t, 4> slots{context.memory.allocate(sizeof(Real))};
  for (size_t i = 0; i < kOperands.size(); ++i)
    std::memcpy(&slots[i + 1], &kOperands[i], sizeof(Real));
  Real result = 1;
  context.memory.write(slots[0], &result, sizeof result);

  Words words = buildShader(sizeof(Real));
  SarekCode code{.entry = "fma",
                 .data = words.data(),
                 .size = std::span(words).size_bytes()};
  Shader shader(adapter, context.handle.get(), code,
                readSpirv(code, adapter.getAllFeatures()));
  SarekDispatch dispatch{.grid = {1, 1, 1},
                         .block = {1, 1, 1},
                         .slots = slots.data(),
                         .slot_count = slots.size()};
  VkPipeline pipeline = shader.getPipeline(dispatch.block);
  context.queue.submit(
      context.memory.getReader(), [&](VkCommandBuffer commands) {
        shader.record(commands, context.memory, pipeline, {&dispatch, 1});
      });
  context.memory.read(&result, slots[0], sizeof result);
  if (result != 0 && result != -kUnit * kUnit)
    return std::nullopt;
  return result != 0;
}

bool probeFusedFma(const Adapter &adapter) {
  std::string key = adapter.getIdentity() + " fma";
  if (std::optional<std::string> known = readCache(key))
    return *known == "fused";
  std::optional<bool> isFused;
  // Without an answer `Fma` is emulated, which is right for every driver.
  ignoreFailure([&] {
    Context context(adapter);
    std::optional<bool> found = fuses<float>(adapter, context);
    isFused = found == true && adapter.describe().supports_fp64
                  ? fuses<double>(adapter, context)
                  : found;
  });
  if (isFused)
    writeCache(key, *isFused ? "fused" : "split");
  return isFused.value_or(false);
}

} // namespace sarek::runtime::vulkan
