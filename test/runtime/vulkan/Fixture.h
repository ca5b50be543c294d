// The Vulkan device, and launches of Step.comp with their expected results.

#ifndef SAREK_TEST_RUNTIME_VULKAN_FIXTURE_H
#define SAREK_TEST_RUNTIME_VULKAN_FIXTURE_H

#include "Support.h"

#include <span>

namespace sarek::test {

using Words = std::vector<uint32_t>;

/// With the array and the grid's base, they fill the push constants.
constexpr uint32_t kPushedTerms = 14;

inline std::string_view asCode(std::span<const uint32_t> words) {
  return {reinterpret_cast<const char *>(words.data()), words.size_bytes()};
}

inline abi::Signature makeStepSignature(uint32_t terms = kPushedTerms) {
  abi::Signature signature{
      .name = "step",
      .entry = "main",
      .parameters = {{getAbiType("u32"), true, {abi::kDynamic}}},
      .slots = {{abi::SlotKind::Data}, {abi::SlotKind::GridBase}},
      .splittable = true};
  for (uint32_t term = 1; term <= terms; ++term) {
    signature.parameters.push_back({getAbiType("u32")});
    signature.slots.push_back({abi::SlotKind::Scalar, term, 0, 4});
  }
  return signature;
}

/// An array on the device, and what it should hold.
struct Array {
  explicit Array(size_t length, uint32_t seed = 0)
      : buffer(makeBuffer(getDevice("vulkan"), length * 4)), expected(length) {
    for (uint32_t &word : expected)
      word = ++seed * 2654435761U;
    must(sarekBufferWrite(buffer.get(), 0, expected.data(), length * 4));
  }

  /// The blocks must cover the array exactly. The terms count up from `first`.
  SarekError *step(const Program &program, uint32_t first,
                   uint32_t count = kPushedTerms,
                   std::array<int64_t, 3> block = {32, 1, 1}) {
    int64_t length = std::ssize(expected);
    std::vector<SarekArgument> arguments{{.type = getType("u32"),
                                          .buffer = buffer.get(),
                                          .rank = 1,
                                          .shape = &length}};
    Words terms(count);
    uint32_t sum = 0;
    for (uint32_t &term : terms) {
      sum += term = first++;
      arguments.push_back({.type = getType("u32"), .value = &term});
    }
    for (uint32_t i = 0; i < length; ++i)
      expected[i] = expected[i] * 3 + i + sum;
    int64_t blocks = length / (block[0] * block[1] * block[2]);
    return launch(program, {{blocks, 1, 1}, {block[0], block[1], block[2]}},
                  arguments);
  }

  bool isRight() const {
    Words actual(expected.size());
    must(sarekBufferRead(buffer.get(), 0, actual.data(), actual.size() * 4));
    return actual == expected;
  }

  Buffer buffer;
  Words expected;
};

class Vulkan : public testing::Test {
protected:
  void SetUp() override {
    device = findOrSkip("vulkan");
    if (device)
      info = sarekDeviceInfo(device);
  }

  SarekDevice *device = nullptr;
  const SarekDeviceInfo *info = nullptr;
};

} // namespace sarek::test

#endif // SAREK_TEST_RUNTIME_VULKAN_FIXTURE_H
