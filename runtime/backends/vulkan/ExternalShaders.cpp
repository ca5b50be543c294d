// Kernels in GLSL and SPIR-V, through the library that lies beside this one.

#include "backends/vulkan/Shader.h"
#include "backends/vulkan/shaders/Tools.h"
#include "core/Error.h"
#include "core/FileCache.h"

#include <dlfcn.h>

namespace sarek::runtime::vulkan {

using namespace external;

static const char kAnchor = 0;

/// Found while the runtime is loaded, as its path may be a relative one.
static const std::filesystem::path &kFolder = *new auto([] {
  Dl_info self{};
  std::error_code ignored;
  dladdr(&kAnchor, &self);
  return std::filesystem::absolute(self.dli_fname ? self.dli_fname : "",
                                   ignored)
      .parent_path();
}());

static const ShaderTools &openTools() {
  void *library = dlopen((kFolder / "libsarek-shaders.so").c_str(), RTLD_NOW);
  void *symbol = library ? dlsym(library, "sarekShaderTools") : nullptr;
  if (!symbol)
    fail(SAREK_ERROR_UNAVAILABLE,
         "GLSL and SPIR-V need libsarek-shaders.so beside the runtime: ",
         dlerror());
  const ShaderTools &tools =
      *reinterpret_cast<decltype(&sarekShaderTools)>(symbol)();
  if (std::string_view(tools.version) != SAREK_VERSION)
    fail(SAREK_ERROR_UNAVAILABLE, "libsarek-shaders.so has version ",
         tools.version, ", and the runtime " SAREK_VERSION);
  return tools;
}

static const ShaderTools &getTools() {
  static const ShaderTools &tools = openTools();
  return tools;
}

static std::vector<Entry> reflect(const Source &source,
                                  const std::string &spirv, size_t &alignment) {
  // This is the most that Vulkan lets a device ask of a binding's offset.
  alignment = 256;
  std::vector<Entry> entries;
  std::string problem;
  if (!getTools().reflect(spirv, entries, problem))
    fail(SAREK_ERROR_COMPILE, "cannot load '", source.name, "': ", problem);
  return entries;
}

static std::vector<Entry> readSpirv(const Source &source, SarekDevice &,
                                    size_t &alignment) {
  return reflect(source, source.bytes, alignment);
}

static std::vector<Entry> compileGlsl(const Source &source, SarekDevice &,
                                      size_t &alignment) {
  std::string preamble =
      "#extension GL_GOOGLE_cpp_style_line_directive : enable\n" +
      source.getDefinitions();
  std::string text = source.expandIncludes();
  std::string key =
      abi::concat("glsl " SAREK_VERSION " ", getTools().compilerVersion, '\n',
                  preamble, '\n', text);
  std::optional<std::string> spirv = readCache(key);
  if (!spirv) {
    std::string problem;
    if (!getTools().compileGlsl(source.name, preamble, text, spirv.emplace(),
                                problem))
      source.reject(problem);
    writeCache(key, *spirv);
  }
  return reflect(source, *spirv, alignment);
}

constexpr std::array<Language, 2> kLanguages = {
    Language{.kind = SAREK_EXTERNAL_GLSL,
             .endings = {".comp", ".glsl"},
             .compile = compileGlsl,
             .isShader = true},
    Language{.kind = SAREK_EXTERNAL_SPIRV,
             .endings = {".spv"},
             .compile = readSpirv,
             .isCompiled = true,
             .isShader = true}};

} // namespace sarek::runtime::vulkan
