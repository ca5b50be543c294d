// A test that runs on one device, with a cache of its own.

#ifndef SAREK_TEST_ENGINE_FIXTURE_H
#define SAREK_TEST_ENGINE_FIXTURE_H

#include "../runtime/TemporaryCache.h"
#include "sarek-c/EngineCxx.h"

#include <cmath>
#include <numeric>
#include <optional>

namespace sarek::test {

using Ints = std::vector<int32_t>;

/// Adds `step` to the first `n` elements. A launch that ran twice, or not at
/// all, shows.
constexpr std::string_view kBump = R"(
sarek.kernel @bump(%out: memref<?xi32>, %in: memref<?xi32>, %step: i32, %n: i32) {
  %g = sarek.global_id x : i32
  %inside = arith.cmpi slt, %g, %n : i32
  scf.if %inside {
    %i = arith.index_cast %g : i32 to index
    %old = memref.load %in[%i] : memref<?xi32>
    %new = arith.addi %old, %step : i32
    memref.store %new, %out[%i] : memref<?xi32>
  }
}
)";

inline Ints iota(size_t count, int32_t first = 0) {
  Ints numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

/// The message of the error that `action` throws.
template <typename Action>
std::string failureOf(Action action) {
  try {
    action();
  } catch (const cxx::Error &error) {
    return error.what();
  }
  return "no error";
}

#define EXPECT_HAS(text, part)                                                 \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

/// The parameter starts with the name of a back end.
class OnDevice : public testing::TestWithParam<std::string> {
protected:
  void SetUp() override {
    std::string backend = GetParam().substr(0, GetParam().find('_'));
    std::string reason =
        failureOf([&] { device = cxx::Device(backend.c_str()); });
    if (device.get())
      return;
    const char *required = std::getenv("SAREK_TEST_REQUIRE");
    ASSERT_FALSE(required &&
                 std::string_view(required).find(backend) != backend.npos)
        << reason;
    GTEST_SKIP() << reason;
  }

  /// A compile would write into the cache while that is removed.
  void TearDown() override { sarekWaitForCompiles(INFINITY); }

  cxx::Device device{static_cast<SarekDevice *>(nullptr)};
  TemporaryCache cache;
};

inline std::string getName(const testing::TestParamInfo<std::string> &info) {
  return info.param;
}

} // namespace sarek::test

#endif // SAREK_TEST_ENGINE_FIXTURE_H
