// Translates SPIR-V to GLSL and MSL, through SPIRV-Cross.

#include "SpirV.h"
#include "llvm/ADT/STLExtras.h"

#include <spirv_msl.hpp>

namespace sarek {
namespace {

/// SPIRV-Cross orders accesses by their variables, and a device address has
/// none: left alone, it would move such a load past a store.
template <typename Base>
class OrderedLoads : public Base {
public:
  using Base::Base;

protected:
  bool isDeviceAddress(uint32_t id) const {
    return this->expression_type(id).storage ==
           spv::StorageClassPhysicalStorageBuffer;
  }

  void emit_instruction(const spirv_cross::Instruction &instruction) override {
    const uint32_t *words = this->stream(instruction);
    if (instruction.op == spv::OpLoad && isDeviceAddress(words[2]))
      this->forced_temporaries.insert(words[1]);
    Base::emit_instruction(instruction);
  }
};

/// Writes the atomics on device addresses, which SPIRV-Cross refuses for MSL.
class MslCompiler : public OrderedLoads<spirv_cross::CompilerMSL> {
public:
  using OrderedLoads::OrderedLoads;

protected:
  void emit_instruction(const spirv_cross::Instruction &instruction) override {
    auto op = static_cast<spv::Op>(instruction.op);
    const uint32_t *words = stream(instruction);
    if (op < spv::OpAtomicExchange || op > spv::OpAtomicXor ||
        !isDeviceAddress(words[2]))
      return OrderedLoads::emit_instruction(instruction);
    bool isSigned = op == spv::OpAtomicSMin || op == spv::OpAtomicSMax;
    std::string type = isSigned ? "int" : "uint";
    std::string pointer =
        "(device atomic_" + type + "*)&" + to_enclosed_expression(words[2]);
    emit_uninitialized_temporary_expression(words[0], words[1]);
    std::string old = to_name(words[1]);
    if (op != spv::OpAtomicCompareExchange)
      return statement(old, " = uint(atomic_", getAtomicName(op), "_explicit(",
                       pointer, ", ", type, "(", to_expression(words[5]),
                       "), memory_order_relaxed));");
    // Metal has only the exchange that may fail for no reason.
    std::string expected = to_enclosed_expression(words[7]);
    statement("do { ", old, " = ", expected,
              "; } while (!atomic_compare_exchange_weak_explicit(", pointer,
              ", &", old, ", ", to_expression(words[6]),
              ", memory_order_relaxed, memory_order_relaxed) && ", old,
              " == ", expected, ");");
  }

private:
  static const char *getAtomicName(spv::Op op) {
    switch (op) {
    case spv::OpAtomicIAdd:
      return "fetch_add";
    case spv::OpAtomicISub:
      return "fetch_sub";
    case spv::OpAtomicSMin:
    case spv::OpAtomicUMin:
      return "fetch_min";
    case spv::OpAtomicSMax:
    case spv::OpAtomicUMax:
      return "fetch_max";
    case spv::OpAtomicAnd:
      return "fetch_and";
    case spv::OpAtomicOr:
      return "fetch_or";
    case spv::OpAtomicXor:
      return "fetch_xor";
    default:
      return "exchange";
    }
  }
};

} // namespace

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
    OrderedLoads<spirv_cross::CompilerGLSL> compiler(words.data(),
                                                     words.size());
    spirv_cross::CompilerGLSL::Options options;
    options.version = 460;
    options.vulkan_semantics = true;
    compiler.set_common_options(options);
    // SPIRV-Cross forgets it.
    if (llvm::is_contained(compiler.get_declared_capabilities(),
                           spv::CapabilityInt64Atomics))
      compiler.require_extension("GL_EXT_shader_atomic_int64");
    return compiler.compile();
  });
}

llvm::Expected<std::string> translateToMsl(llvm::ArrayRef<uint32_t> words,
                                           std::string &entry) {
  return catchErrors("MSL", [&] {
    MslCompiler compiler(words.data(), words.size());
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
