// Compiles a GLSL compute shader with glslang.

#include "backends/vulkan/shaders/Tools.h"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <mutex>

namespace sarek::runtime::external {

bool compileGlslToSpirv(const std::string &name, const std::string &preamble,
                        const std::string &text, std::string &spirv,
                        std::string &problem) {
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  [[maybe_unused]] static const bool isReady = glslang::InitializeProcess();
  constexpr int kDefaultVersion = 450, kVulkanRules = 100;
  constexpr auto kRules = EShMessages(EShMsgSpvRules | EShMsgVulkanRules);

  const char *data = text.c_str(), *label = name.c_str();
  glslang::TShader shader(EShLangCompute);
  shader.setStringsWithLengthsAndNames(&data, nullptr, &label, 1);
  shader.setPreamble(preamble.c_str());
  shader.setEnvInput(glslang::EShSourceGlsl, EShLangCompute,
                     glslang::EShClientVulkan, kVulkanRules);
  shader.setEnvClient(glslang::EShClientVulkan, glslang::EShTargetVulkan_1_2);
  shader.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_5);
  // The device's own limits are checked at the launch.
  TBuiltInResource limits = *GetDefaultResources();
  limits.maxComputeWorkGroupSizeZ = limits.maxComputeWorkGroupSizeX;
  if (!shader.parse(&limits, kDefaultVersion, false, kRules)) {
    problem = shader.getInfoLog();
    return false;
  }
  glslang::TProgram program;
  program.addShader(&shader);
  if (!program.link(kRules)) {
    problem = program.getInfoLog();
    return false;
  }
  std::vector<uint32_t> words;
  glslang::GlslangToSpv(*program.getIntermediate(EShLangCompute), words);
  spirv.assign(reinterpret_cast<const char *>(words.data()),
               words.size() * sizeof(uint32_t));
  return true;
}

} // namespace sarek::runtime::external

const sarek::runtime::external::ShaderTools *sarekShaderTools() {
  using namespace sarek::runtime::external;
  static const ShaderTools tools{SAREK_VERSION, glslang::GetGlslVersionString(),
                                 compileGlslToSpirv, reflectSpirv};
  return &tools;
}
