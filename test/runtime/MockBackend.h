// A back end with small limits, whose launches run a function of the test.

#ifndef SAREK_TEST_RUNTIME_MOCKBACKEND_H
#define SAREK_TEST_RUNTIME_MOCKBACKEND_H

#include "Support.h"
#include "sarek-runtime/Backend.h"

#include <functional>

namespace sarek::test {

/// Two devices. Each takes blocks of 64 threads and at most (64, 32, 2), grids
/// of (100, 4, 3), and 1024 bytes of shared memory.
SarekBackend makeMockTable(const char *name, int32_t priority);

/// Registers the table on the first call.
SarekDevice *getMockDevice(const char *id = "mock");

/// How often the runtime has called any mock device.
struct MockCalls {
  int allocations = 0;
  int reads = 0;
};
MockCalls &getMockCalls();

using MockKernel = std::function<void(const SarekDispatch &)>;
Program loadOnMock(const abi::Signature &signature, const MockKernel &kernel);

} // namespace sarek::test

#endif // SAREK_TEST_RUNTIME_MOCKBACKEND_H
