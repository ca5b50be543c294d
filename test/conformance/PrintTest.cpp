// sarek.printf.

#include "Support.h"

namespace sarek::test {
namespace {

struct PrintTest : DeviceTest {
  using Lines = std::vector<std::string>;

  Lines getLines() const {
    Lines lines;
    std::istringstream text(getPrinted());
    for (std::string line; std::getline(text, line);)
      lines.push_back(line);
    return lines;
  }

  void expectLines(const Lines &actual, const Lines &expected) const {
    if (hasResults())
      EXPECT_EQ(actual, expected);
  }
};

SAREK_TEST_F(PrintTest, Print, Conversions) {
  constexpr const char *kSource = R"(
sarek.kernel @print(%byte: i8, %long: i64, %real: f64, %half: f16) {
  %t = sarek.thread_id x
  sarek.printf "plain, 100%%\n"
  sarek.printf "%d %u %x %o\n", %byte, %byte, %byte, %byte : i8, i8, i8, i8
  sarek.printf "%i %X %u\n", %long, %long, %i-1 : i64, i64, i32
  sarek.printf "[%5d|%-4d|%+03d|%#x]\n", %i42, %t, %i7, %i255 : i32, index, i32, i32
  sarek.printf "%c%c %d %d\n", %i111, %i107, %true, %false : i32, i32, i1, i1
  sarek.printf "%f %.2e %g %a\n", %f1.5, %real, %half, %f0.5 : f32, f64, f16, f32
  sarek.printf "%.17g ", %real : f64
  sarek.printf "%8.3F\n", %f-2 : f32
})";
  launch(kSource, {1, 1}, {int8_t(-2), -(int64_t(1) << 40), 0.1, Half(-0.25)});
  expectLines(getLines(), {"plain, 100%", "-2 254 fe 376",
                           "-1099511627776 FFFFFF0000000000 4294967295",
                           "[   42|0   |+07|0xff]", "ok 1 0",
                           "1.500000 1.00e-01 -0.25 0x1p-1",
                           "0.10000000000000001   -2.000"});
}

SAREK_TEST_F(PrintTest, Print, OnceForEachActiveThread) {
  constexpr const char *kSource = R"(
sarek.kernel @print() {
  %id = sarek.global_id x : i32
  %trips = arith.remui %id, %i3 : i32
  scf.for %i = %i0 to %trips step %i1 : i32 {
    sarek.printf "%d.%d\n", %id, %i : i32, i32
  }
  sarek.barrier
  sarek.printf "same\n"
})";
  Lines expected(66, "same");
  for (int id = 0; id < 66; ++id)
    for (int i = 0; i < id % 3; ++i)
      expected.push_back(std::to_string(id) + "." + std::to_string(i));
  std::ranges::sort(expected);
  // The second launch must not repeat the text of the first.
  for (int round = 0; round < 2; ++round) {
    launch(kSource, {2, 33}, {});
    Lines lines = getLines();
    std::ranges::sort(lines);
    expectLines(lines, expected);
  }
}

SAREK_TEST_F(PrintTest, Print, TextBeforeAFaultAppears) {
  constexpr const char *kSource = R"(
sarek.kernel @print(%ok: i1) {
  sarek.printf "before\n"
  sarek.assert %ok, "stop"
  sarek.printf "after\n"
})";
  expectError(kSource, {1, 1}, {Bool(false)}, {SAREK_ERROR_FAULT}, {"stop"});
  expectLines(getLines(), {"before"});
}

SAREK_TEST_F(PrintTest, Print, MoreThanTheLogHolds) {
  constexpr const char *kSource = R"(
sarek.kernel @flood(%v: i32) {
  sarek.printf "%d%d%d%d%d%d%d%d\n", %v, %v, %v, %v, %v, %v, %v, %v
      : i32, i32, i32, i32, i32, i32, i32, i32
})";
  launch(kSource, {600, 100}, {7});
  if (hasResults()) {
    Lines others = getLines();
    EXPECT_GT(std::erase(others, "77777777"), 50000U);
    EXPECT_LE(others.size(), 1U) << "only a notice of the loss may follow";
  }
  launch(kSource, {1, 100}, {8});
  expectLines(getLines(), Lines(100, "88888888"));
}

} // namespace
} // namespace sarek::test
