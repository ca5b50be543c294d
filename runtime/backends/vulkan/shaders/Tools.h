// What libsarek-shaders.so offers. glslang, SPIRV-Cross and the validator are
// several times the size of the runtime, which opens them only for a shader.

#ifndef SAREK_RUNTIME_BACKENDS_VULKAN_SHADERS_TOOLS_H
#define SAREK_RUNTIME_BACKENDS_VULKAN_SHADERS_TOOLS_H

#include "external/Entry.h"

namespace sarek::runtime::external {

/// Each function returns false, and says why, if its input is at fault.
struct ShaderTools {
  /// Sarek's, which must be that of the runtime.
  const char *version;
  const char *compilerVersion;

  /// `preamble` follows the `#version` line.
  bool (*compileGlsl)(const std::string &name, const std::string &preamble,
                      const std::string &text, std::string &spirv,
                      std::string &problem);

  /// Validates a module, and finds its compute kernels. In the code of each,
  /// the buffers are bindings 0, 1, ... of set 0, and the specialization
  /// constants 0 to 2 are the block's size or nothing.
  bool (*reflect)(const std::string &spirv, std::vector<Entry> &entries,
                  std::string &problem);
};

bool compileGlslToSpirv(const std::string &name, const std::string &preamble,
                        const std::string &text, std::string &spirv,
                        std::string &problem);
bool reflectSpirv(const std::string &spirv, std::vector<Entry> &entries,
                  std::string &problem);

} // namespace sarek::runtime::external

extern "C"
    [[gnu::visibility("default")]] const sarek::runtime::external::ShaderTools *
    sarekShaderTools();

#endif // SAREK_RUNTIME_BACKENDS_VULKAN_SHADERS_TOOLS_H
