// Finds a SPIR-V module's kernels with SPIRV-Cross, and renumbers its bindings
// and specialization constants as the Vulkan back end wants them.

#include "backends/vulkan/shaders/Tools.h"

#include <spirv-tools/libspirv.hpp>
#include <spirv_cross.hpp>

#include <cstring>
#include <map>

namespace sarek::runtime::external {

using spirv_cross::Resource;
using spirv_cross::SPIRType;
using Words = std::vector<uint32_t>;

namespace {
class Reflector {
public:
  Reflector(const Words &module, const std::string &name, bool isAlone)
      : words(module), compiler(module), entry{name, name} {
    compiler.set_entry_point(name, spv::ExecutionModelGLCompute);
    // A lone kernel takes all that its source declares, used or not.
    resources = isAlone ? compiler.get_shader_resources()
                        : compiler.get_shader_resources(
                              compiler.get_active_interface_variables());
  }

  Entry run() {
    for (const auto *others :
         {&resources.storage_images, &resources.sampled_images,
          &resources.separate_images, &resources.separate_samplers,
          &resources.acceleration_structures, &resources.atomic_counters})
      if (!others->empty())
        throw std::invalid_argument("'" + others->front().name +
                                    "' is not a buffer; only buffers and push "
                                    "constants can be passed");
    addBuffers();
    for (const Resource &block : resources.push_constant_buffers)
      addPushConstants(compiler.get_type(block.base_type_id));
    readBlock();
    entry.code = std::make_shared<std::string>(
        reinterpret_cast<const char *>(words.data()),
        words.size() * sizeof(uint32_t));
    return entry;
  }

private:
  /// The one kind of number that a type consists of, if there is one.
  std::string findScalar(const SPIRType &type) const {
    if (type.pointer && type.storage == spv::StorageClassPhysicalStorageBuffer)
      return "u64";
    switch (type.basetype) {
    case SPIRType::SByte:
    case SPIRType::Short:
    case SPIRType::Int:
    case SPIRType::Int64:
      return "i" + std::to_string(type.width);
    case SPIRType::UByte:
    case SPIRType::UShort:
    case SPIRType::UInt:
    case SPIRType::UInt64:
      return "u" + std::to_string(type.width);
    case SPIRType::Half:
    case SPIRType::Float:
    case SPIRType::Double:
      return "f" + std::to_string(type.width);
    default:
      // Fields may be padded, or hold the bits of other types.
      return "";
    }
  }

  void patch(uint32_t id, spv::Decoration decoration, uint32_t value) {
    uint32_t offset = 0;
    if (compiler.get_binary_offset_for_decoration(id, decoration, offset))
      words[offset] = value;
  }

  Parameter describeBuffer(const Resource &buffer, Passing passing) const {
    const SPIRType &block = compiler.get_type(buffer.base_type_id);
    if (!compiler.get_type(buffer.type_id).array.empty())
      throw std::invalid_argument(
          "'" + buffer.name +
          "' is an array of buffers, which cannot be passed");
    Parameter parameter{buffer.name, passing};
    if (block.member_types.size() == 1)
      parameter.scalar = findScalar(compiler.get_type(block.member_types[0]));
    parameter.bytes = compiler.get_declared_struct_size(block);
    parameter.written = passing == Passing::Array &&
                        !compiler.get_buffer_block_flags(buffer.id).get(
                            spv::DecorationNonWritable);
    return parameter;
  }

  void addBuffers() {
    using SetAndBinding = std::pair<uint32_t, uint32_t>;
    std::map<SetAndBinding, std::vector<std::pair<const Resource *, Passing>>>
        bindings;
    auto collect = [&](const auto &buffers, Passing passing) {
      for (const Resource &buffer : buffers)
        bindings[{compiler.get_decoration(buffer.id,
                                          spv::DecorationDescriptorSet),
                  compiler.get_decoration(buffer.id, spv::DecorationBinding)}]
            .emplace_back(&buffer, passing);
    };
    collect(resources.storage_buffers, Passing::Array);
    collect(resources.uniform_buffers, Passing::Uniform);
    // Several declarations may share a binding, to see it as several types.
    for (const auto &[place, views] : bindings) {
      Parameter merged = describeBuffer(*views[0].first, views[0].second);
      for (auto [buffer, passing] : views) {
        Parameter view = describeBuffer(*buffer, passing);
        if (passing != merged.passing)
          throw std::invalid_argument("'" + view.name + "' and '" +
                                      merged.name +
                                      "' share a binding, but not their kind");
        merged.written |= view.written;
        merged.bytes = std::max(merged.bytes, view.bytes);
        if (view.scalar != merged.scalar)
          merged.scalar.clear();
        patch(buffer->id, spv::DecorationDescriptorSet, 0);
        patch(buffer->id, spv::DecorationBinding, entry.parameters.size());
      }
      entry.parameters.push_back(merged);
    }
  }

  void addPushConstants(const SPIRType &block) {
    for (uint32_t i = 0; i < block.member_types.size(); ++i) {
      const SPIRType &type = compiler.get_type(block.member_types[i]);
      if (type.pointer)
        throw std::invalid_argument(
            "the push constant '" + compiler.get_member_name(block.self, i) +
            "' is a buffer reference; declare a binding for the array");
      entry.parameters.push_back(
          {.name = compiler.get_member_name(block.self, i),
           .scalar = findScalar(type),
           .bytes = compiler.get_declared_struct_member_size(block, i),
           .offset = compiler.type_struct_member_offset(block, i)});
    }
  }

  void readBlock() {
    // The others keep their default values.
    uint32_t unused = 3;
    for (const auto &constant : compiler.get_specialization_constants())
      patch(constant.id, spv::DecorationSpecId, unused++);
    std::array<spirv_cross::SpecializationConstant, 3> axes{};
    compiler.get_work_group_size_specialization_constants(axes[0], axes[1],
                                                          axes[2]);
    bool isFixed = true;
    for (uint32_t axis = 0; axis < axes.size(); ++axis) {
      entry.block[axis] =
          static_cast<int32_t>(compiler.get_execution_mode_argument(
              spv::ExecutionModeLocalSize, axis));
      if (axes[axis].id == 0)
        continue;
      patch(axes[axis].id, spv::DecorationSpecId, axis);
      isFixed = false;
    }
    if (!isFixed)
      entry.block = {};
  }

  Words words;
  spirv_cross::Compiler compiler;
  spirv_cross::ShaderResources resources;
  Entry entry;
};
} // namespace

/// Drivers trust their input, and may crash on a bad module.
static Words validate(const std::string &bytes) {
  Words words(bytes.size() / sizeof(uint32_t));
  if (words.empty() || bytes.size() % sizeof(uint32_t) != 0)
    throw std::invalid_argument("it is not a SPIR-V module");
  std::memcpy(words.data(), bytes.data(), bytes.size());
  if (words[0] == __builtin_bswap32(spv::MagicNumber))
    for (uint32_t &word : words)
      word = __builtin_bswap32(word);
  std::string problem;
  spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_2);
  tools.SetMessageConsumer([&](spv_message_level_t, const char *,
                               const spv_position_t &,
                               const char *message) { problem += message; });
  spvtools::ValidatorOptions options;
  options.SetScalarBlockLayout(true);
  if (!tools.Validate(words.data(), words.size(), options))
    throw std::invalid_argument("it is not valid SPIR-V for Vulkan 1.2: " +
                                problem);
  return words;
}

bool reflectSpirv(const std::string &spirv, std::vector<Entry> &entries,
                  std::string &problem) {
  try {
    Words words = validate(spirv);
    auto all = spirv_cross::Compiler(words).get_entry_points_and_stages();
    for (const spirv_cross::EntryPoint &each : all)
      if (each.execution_model == spv::ExecutionModelGLCompute)
        entries.push_back(Reflector(words, each.name, all.size() == 1).run());
    return true;
  } catch (const std::exception &error) {
    problem = error.what();
    return false;
  }
}

} // namespace sarek::runtime::external
