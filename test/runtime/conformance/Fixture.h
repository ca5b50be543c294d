// The runtime's conformance tests run once for each back end, on its best
// device, with kernels that the engine compiles.

#ifndef SAREK_TEST_RUNTIME_CONFORMANCE_FIXTURE_H
#define SAREK_TEST_RUNTIME_CONFORMANCE_FIXTURE_H

#include "sarek-c/EngineCxx.h"
#include "sarek-runtime/Graph.h"

#include <gtest/gtest.h>

#include <functional>
#include <optional>

namespace sarek::test {

using namespace cxx;
using Ints = std::vector<int32_t>;

/// `step` sets y[i] = 3 * x[i] + k over the length of y, with any strides.
/// `spin` does that `rounds` times to one element. `guard` prints x[i], and
/// asserts that it is not negative. `advance` adds each particle's v to its x.
const Module &getModule();

inline int32_t step(int32_t x, int32_t k) {
  return static_cast<int32_t>(3 * static_cast<uint32_t>(x) + k);
}
Ints stepAll(Ints values, int32_t k);
Ints makeInts(size_t count, int32_t first = 0);

template <typename Out, typename In>
void launchStep(Device device, const Out &y, const In &x, int32_t k) {
  getModule().kernel("step").launch(device, (y.argument().shape[0] + 63) / 64,
                                    64, y, x, k);
}

/// `step` as a program. Its block is 64.
Program loadStep(Device device);

/// Whether `body` throws an error with the code, and with `part` in its text.
testing::AssertionResult refuses(const std::function<void()> &body,
                                 SarekErrorCode code, std::string_view part);

SarekMemoryStats getStats(Device device);

/// Every device, with those of the test plugin.
std::vector<Device> getDevices();

class Runtime : public testing::TestWithParam<const char *> {
protected:
  void SetUp() override;
  void TearDown() override;

  bool isNamed(std::string_view backend) const { return GetParam() == backend; }

  /// Keeps the current stream busy for some milliseconds, so that work which
  /// fails to wait for it goes first.
  void delay();

  Device device{static_cast<SarekDevice *>(nullptr)};

private:
  std::vector<Buffer<int32_t>> spun;
};

} // namespace sarek::test

#endif // SAREK_TEST_RUNTIME_CONFORMANCE_FIXTURE_H
