// Shorthands over the runtime's C API for its tests.

#ifndef SAREK_TEST_RUNTIME_SUPPORT_H
#define SAREK_TEST_RUNTIME_SUPPORT_H

#include "DriverFault.h"
#include "sarek-abi/Cpu.h"
#include "sarek-abi/Signature.h"
#include "sarek-runtime/Runtime.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <memory>

namespace sarek::test {

using Buffer = std::unique_ptr<SarekBuffer, decltype(&sarekBufferFree)>;
using Program = std::unique_ptr<SarekProgram, decltype(&sarekProgramFree)>;

/// Both free the error.
testing::AssertionResult succeeds(SarekError *error);
testing::AssertionResult fails(SarekError *error, SarekErrorCode code,
                               std::string_view part);

/// Null if there is no such device. The test is then skipped, or fails if
/// SAREK_TEST_REQUIRE names the back end.
SarekDevice *findOrSkip(const char *backend);

/// These throw on failure, which fails the test.
void must(SarekError *error);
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

/// Runs `work` once for each call that it makes to the driver, with that call
/// out of memory. It may throw an error with `part` in it, and must succeed
/// afterwards. Returns how often it threw.
int failEachCall(DriverFault &fault, std::string_view part,
                 const std::function<void()> &work);

inline bool isInNewProcess() {
  // GoogleTest's answer depends on the style.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  return testing::internal::InDeathTestChild();
}

/// Prints the failures so far, which GoogleTest would keep quiet in a child.
[[noreturn]] void exitWithFailures();

/// Runs `body` in a new process, where no device has been opened, and expects
/// it to succeed there.
template <typename Body>
void expectInNewProcess(Body body) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT((body(), exitWithFailures()), testing::ExitedWithCode(0), "");
}

} // namespace sarek::test

#endif // SAREK_TEST_RUNTIME_SUPPORT_H
