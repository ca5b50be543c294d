// The harness itself: it must notice what is wrong, and tell its skips apart.

#include "Support.h"

#include <gtest/gtest-spi.h>

namespace sarek::test {
namespace {

constexpr const char *kStore = R"(
sarek.kernel @store(%out: !ints, %at: index) $CLAUSE {
  memref.store %i1, %out[%at] : !ints
})";

/// Stores 1 at a position of an array of one element, and expects a value.
struct Probe : DeviceTest {
  Probe(int64_t at, int expected, const char *clause = "")
      : at(at), expected(expected), clause(clause) {}

  void run() override {
    Array<int> out = upload(Ints{0});
    launch(Kernel(substitute(kStore, {{"CLAUSE", clause}})).unchecked(), {1, 1},
           {out, at});
    expectEqual(out, {expected});
  }

  std::string runWith(const std::vector<Exemption> &exemptions = {}) {
    Target cpu = {"cpu", "cpu", nullptr, exemptions};
    return runOn(cpu, "Probe.Store");
  }

  int64_t at;
  int expected;
  const char *clause;
};

TEST(Harness, NoticesAWrongValue) {
  EXPECT_EQ(Probe(0, 1).runWith(), "");
  EXPECT_NONFATAL_FAILURE(Probe(0, 2).runWith(), "element 0 is 1, expected 2");
}

TEST(Harness, NoticesAStoreIntoAGuardZone) {
  if (std::getenv("SAREK_CHECK"))
    GTEST_SKIP() << "SAREK_CHECK may add a check that skips the store";
  for (int at : {-1, 1})
    EXPECT_NONFATAL_FAILURE(Probe(at, 0).runWith(), "wrote outside argument 0");
}

TEST(Harness, KnownFailureMustFail) {
  Exemption known = {"Probe.Store", Exemption::KnownToFail, "a reason"};
  EXPECT_EQ(Probe(0, 2).runWith({known}), "known to fail: a reason");
  EXPECT_NONFATAL_FAILURE(Probe(0, 1).runWith({known}), "but it passes");
}

TEST(Harness, RefusalMustBeListedAndMustHappen) {
  Exemption listed = {"Probe.Store", Exemption::Unsupported, "warp"};
  EXPECT_TRUE(Probe(0, 1, "warp_size 2")
                  .runWith({listed})
                  .starts_with("unsupported: "));
  EXPECT_NONFATAL_FAILURE(Probe(0, 1, "warp_size 2").runWith(), "warp");
  EXPECT_NONFATAL_FAILURE(Probe(0, 1).runWith({listed}),
                          "no kernel was refused");
}

TEST(Harness, AbsentDeviceIsSkippedWithItsReason) {
  Target missing = {"missing", "cpu:99"};
  EXPECT_TRUE(
      Probe(0, 1).runOn(missing, "Probe.Store").starts_with("absent: "));
}

TEST(Harness, FloatsCompareByBits) {
  EXPECT_FALSE(isSame(0.0F, -0.0F));
  EXPECT_TRUE(isSame(NAN, -NAN));
  EXPECT_FALSE(isSame(NAN, 1.0F));
}

TEST(Harness, SmallFloatsRoundToNearestEven) {
  EXPECT_EQ(Half(1).bits, 0x3c00);
  EXPECT_EQ(Half(1 + 0x1p-11).bits, 0x3c00);
  EXPECT_EQ(Half(1 + 0x3p-11).bits, 0x3c02);
  EXPECT_EQ(Half(-0x1p-24).bits, 0x8001);
  EXPECT_EQ(Half(65519).bits, 0x7bff);
  EXPECT_EQ(Half(65520).bits, 0x7c00);
  EXPECT_EQ(BFloat(-1.5).bits, 0xbfc0);
  EXPECT_EQ(BFloat(0x1p-133).bits, 1);
  for (int bits = 0; bits <= 0x7c00; ++bits)
    ASSERT_EQ(Half(widenSmallFloat(bits, 10)).bits, bits);
}

} // namespace
} // namespace sarek::test
