// Translates SPIR-V to GLSL and MSL, through SPIRV-Cross.

#include "sarek/Target/SpirV.h"

#include <spirv_msl.hpp>

namespace sarek {

/// SPIRV-Cross throws where a language cannot express the module.
static llvm::Expected<std::string>
catchErrors(llvm::StringRef language,
            llvm::function_ref<std::string()> translate) {
  try {
    return translate();
  } catch (const std::exception &error) {
    return llvm::createStringError("the kernel cannot be written in " +
                                   language + ": " + error.what());
  }
}

llvm::Expected<std::string> translateToGlsl(llvm::ArrayRef<uint32_t> words) {
  return catchErrors("GLSL", [&] {
    spirv_cross::CompilerGLSL compiler(words.data(), words.size());
    spirv_cross::CompilerGLSL::Options options;
    options.version = 460;
    options.vulkan_semantics = true;
    compiler.set_common_options(options);
    return compiler.compile();
  });
}

llvm::Expected<std::string> translateToMsl(llvm::ArrayRef<uint32_t> words,
                                           std::string &entry) {
  return catchErrors("MSL", [&] {
    spirv_cross::CompilerMSL compiler(words.data(), words.size());
    spirv_cross::CompilerMSL::Options options;
    options.set_msl_version(3, 0);
    compiler.set_msl_options(options);
    std::string source = compiler.compile();
    entry = compiler.get_cleansed_entry_point_name(
        entry, spv::ExecutionModelGLCompute);
    return source;
  });
}

} // namespace sarek
