// Shorthands over the runtime's C API for its tests.

#include "Support.h"

#include <cstdlib>
#include <cstring>

namespace sarek::test {

using Error = std::unique_ptr<SarekError, decltype(&sarekErrorFree)>;

testing::AssertionResult succeeds(SarekError *error) {
  Error owner(error, sarekErrorFree);
  if (error)
    return testing::AssertionFailure() << sarekErrorMessage(error);
  return testing::AssertionSuccess();
}

testing::AssertionResult fails(SarekError *error, SarekErrorCode code,
                               std::string_view part) {
  Error owner(error, sarekErrorFree);
  if (!error)
    return testing::AssertionFailure() << "there was no error";
  std::string message = sarekErrorMessage(error);
  if (sarekErrorCode(error) != code || message.find(part) == std::string::npos)
    return testing::AssertionFailure()
           << "error " << sarekErrorCode(error) << ": " << message;
  return testing::AssertionSuccess();
}

void must(SarekError *error) {
  if (testing::AssertionResult result = succeeds(error); !result)
    throw std::runtime_error(result.message());
}

SarekDevice *findOrSkip(const char *backend) {
  SarekDevice *device = nullptr;
  [&] {
    testing::AssertionResult found =
        succeeds(sarekDeviceFind(backend, &device));
    if (found)
      return;
    const char *required = std::getenv("SAREK_TEST_REQUIRE");
    ASSERT_FALSE(required && std::strstr(required, backend)) << found.message();
    GTEST_SKIP() << "absent: " << found.message();
  }();
  return device;
}

const SarekType *getType(const char *text) {
  const SarekType *type = nullptr;
  must(sarekTypeParse(text, &type));
  return type;
}

const abi::Type *getAbiType(const char *text) {
  return reinterpret_cast<const abi::Type *>(getType(text));
}

SarekDevice *getDevice(const char *id) {
  SarekDevice *device = nullptr;
  must(sarekDeviceFind(id, &device));
  return device;
}

Buffer makeBuffer(SarekDevice *device, size_t size) {
  SarekBuffer *buffer = nullptr;
  must(sarekBufferCreate(device, size, &buffer));
  return {buffer, sarekBufferFree};
}

Program load(SarekDevice *device, const abi::Signature &signature,
             std::string_view code) {
  SarekProgram *program = nullptr;
  must(sarekProgramLoad(device, abi::toJson(signature).c_str(), code.data(),
                        code.size(), &program));
  return {program, sarekProgramFree};
}

Program loadOnCpu(const abi::Signature &signature, abi::CpuKernel function) {
  return load(getDevice("cpu"), signature,
              {reinterpret_cast<const char *>(&function), sizeof(function)});
}

SarekError *launch(const Program &program, SarekLaunchSize size,
                   const std::vector<SarekArgument> &arguments) {
  return sarekProgramLaunch(program.get(), &size, arguments.data(),
                            arguments.size());
}

int failEachCall(DriverFault &fault, std::string_view part,
                 const std::function<void()> &work) {
  int failures = 0;
  // What is made once falls out of the sequence, so that takes a second round.
  for (int round = 0; round < 2; ++round) {
    for (int call = 0; fault.after < 0; ++call) {
      fault = {.after = call};
      try {
        work();
      } catch (const std::runtime_error &error) {
        EXPECT_NE(std::string_view(error.what()).find(part), std::string::npos)
            << error.what();
        ++failures;
      }
    }
    fault = {};
    work();
  }
  return failures;
}

void exitWithFailures() {
  const testing::TestResult &result =
      *testing::UnitTest::GetInstance()->current_test_info()->result();
  for (int i = 0; i < result.total_part_count(); ++i)
    std::cerr << result.GetTestPartResult(i);
  std::_Exit(result.Failed() ? 1 : 0);
}

} // namespace sarek::test
