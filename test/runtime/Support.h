// Shorthands over the runtime's C API for its tests.

#ifndef SAREK_TEST_RUNTIME_SUPPORT_H
#define SAREK_TEST_RUNTIME_SUPPORT_H

#include "sarek-abi/Cpu.h"
#include "sarek-abi/Signature.h"
#include "sarek-runtime/Runtime.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <memory>

namespace sarek::test {

using Buffer = std::unique_ptr<SarekBuffer, decltype(&sarekBufferFree)>;
using Program = std::unique_ptr<SarekProgram, decltype(&sarekProgramFree)>;

/// Both free the error.
testing::AssertionResult succeeds(SarekError *error);
testing::AssertionResult fails(SarekError *error, SarekErrorCode code,
                               std::string_view part);

/// These throw on failure, which fails the test.
const SarekType *getType(const char *text);
const abi::Type *getAbiType(const char *text);
SarekDevice *getDevice(const char *id);
Buffer makeBuffer(SarekDevice *device, size_t size);
Program load(SarekDevice *device, const abi::Signature &signature,
             std::string_view code);
Program loadOnCpu(const abi::Signature &signature, abi::CpuKernel function);

SarekError *launch(const Program &program, SarekLaunchSize size,
                   const std::vector<SarekArgument> &arguments = {});

constexpr SarekLaunchSize kOneThread{{1, 1, 1}, {1, 1, 1}};

/// Runs `body` in a new process, where no device has been opened, and expects
/// it to succeed there.
template <typename Body>
void expectInNewProcess(Body body) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT((body(), std::_Exit(testing::Test::HasFailure() ? 1 : 0)),
              testing::ExitedWithCode(0), "");
}

} // namespace sarek::test

#endif // SAREK_TEST_RUNTIME_SUPPORT_H
