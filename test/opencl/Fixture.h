// The OpenCL device, and a handwritten kernel that adds to one element.

#ifndef SAREK_TEST_OPENCL_FIXTURE_H
#define SAREK_TEST_OPENCL_FIXTURE_H

#include "../runtime/Support.h"

namespace sarek::test {

constexpr std::string_view kAdd = R"(
__kernel void add(__global char *base, ulong offset, int step) {
  if (base)
    atomic_add((__global int *)(base + offset), step);
})";

inline abi::Signature getSignature(const char *entry = "add") {
  return {.name = entry,
          .entry = entry,
          .parameters = {{getAbiType("i32"), true, {abi::kDynamic}},
                         {getAbiType("i32")}},
          .slots = {{abi::SlotKind::Data}, {abi::SlotKind::Scalar, 1, 0, 4}}};
}

struct OpenCl : testing::Test {
  void SetUp() override { device = findOrSkip("opencl"); }

  Buffer makeZeros(size_t count) const {
    std::vector<int32_t> zeros(count);
    Buffer buffer = makeBuffer(device, 4 * count);
    must(sarekBufferWrite(buffer.get(), 0, zeros.data(), 4 * count));
    return buffer;
  }

  /// Each thread adds `step` to the element `at`.
  static SarekError *add(const Program &program, const Buffer &buffer,
                         size_t at, int32_t step,
                         SarekLaunchSize size = kOneThread) {
    auto length = static_cast<int64_t>(sarekBufferSize(buffer.get()) / 4 - at);
    return launch(program, size,
                  {{getType("i32"), nullptr, buffer.get(), 4 * at, 1, &length},
                   {getType("i32"), &step}});
  }

  static int32_t read(const Buffer &buffer, size_t at) {
    int32_t value = 0;
    must(sarekBufferRead(buffer.get(), 4 * at, &value, 4));
    return value;
  }

  SarekError *tryLoad(const abi::Signature &signature,
                      std::string_view code) const {
    SarekProgram *program = nullptr;
    SarekError *error = sarekProgramLoad(device, abi::toJson(signature).c_str(),
                                         code.data(), code.size(), &program);
    sarekProgramFree(program);
    return error;
  }

  SarekDevice *device = nullptr;
};

} // namespace sarek::test

#endif // SAREK_TEST_OPENCL_FIXTURE_H
