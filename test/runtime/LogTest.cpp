// Faults and prints, written into the log as a kernel would write them.

#include "sarek-abi/Log.h"
#include "MockBackend.h"

namespace sarek::test {

namespace {

enum Site : uint8_t { kAssertion, kBounds, kDivision, kDepth, kPrint };

/// A kernel's side of the log.
struct Writer {
  void fault(uint32_t site, int64_t first = 0, int64_t second = 0) const {
    if (log[abi::kLogFaultKernel] != 0)
      return;
    log[abi::kLogFaultKernel] = id;
    log[abi::kLogFaultSite] = site;
    std::ranges::copy(std::array{1, 2, 3}, log + abi::kLogFaultBlock);
    std::ranges::copy(std::array{4, 5, 6}, log + abi::kLogFaultThread);
    store(abi::kLogFaultDetails, first);
    store(abi::kLogFaultDetails + 2, second);
  }

  void print(int64_t first, int64_t second) const {
    constexpr uint32_t kWords = 6;
    uint32_t at = abi::kLogPrints + log[abi::kLogCursor];
    log[abi::kLogCursor] += kWords;
    if (at + kWords > abi::kLogWords)
      return;
    log[at] = id;
    log[at + 1] = kPrint;
    store(at + 2, first);
    store(at + 4, second);
  }

  void store(uint32_t at, uint64_t value) const {
    log[at] = static_cast<uint32_t>(value);
    log[at + 1] = static_cast<uint32_t>(value >> 32);
  }

  uint32_t *log;
  uint32_t id;
};

class Log : public testing::Test {
protected:
  Log() {
    sarekSetPrintHandler(
        [](void *user, const char *text, size_t size) {
          static_cast<std::string *>(user)->append(text, size);
        },
        &printed);
  }
  ~Log() override { sarekSetPrintHandler(nullptr, nullptr); }

  /// Frees the program at once, so its sites must outlive it.
  static void run(const std::string &name,
                  const std::function<void(Writer)> &body) {
    using enum abi::SiteKind;
    Program program = loadOnMock(
        {.name = name,
         .slots = {{abi::SlotKind::Log}, {abi::SlotKind::KernelId, 0, 0, 4}},
         .sites = {{Assertion, "a.mlir:1:1", "too light"},
                   {Bounds, "a.mlir:3:5", "axis 1"},
                   {Division, "a.mlir:4:1"},
                   {Depth, "a.mlir:5:1", "walk"},
                   {Print, "a.mlir:6:1", name + " %d %d\n"}}},
        [&](const SarekDispatch &dispatch) {
          body({reinterpret_cast<uint32_t *>(dispatch.slots[0]),
                static_cast<uint32_t>(dispatch.slots[1])});
        });
    EXPECT_TRUE(succeeds(launch(program, kOneThread)));
  }

  static SarekError *synchronize() {
    return sarekDeviceSynchronize(getMockDevice());
  }

  static testing::AssertionResult faults(std::string_view part) {
    return fails(synchronize(), SAREK_ERROR_FAULT, part);
  }

  std::string printed;
};

} // namespace

TEST_F(Log, ReportsTheFirstFaultOnce) {
  run("first", [](Writer log) { log.fault(kBounds, -9, int64_t{1} << 40); });
  run("second", [](Writer log) { log.fault(kDivision); });
  EXPECT_TRUE(faults("a.mlir:3:5: error: index -9 is outside axis 1 of size "
                     "1099511627776, in kernel 'first', block (1, 2, 3), "
                     "thread (4, 5, 6)"));
  run("third", [](Writer) {});
  EXPECT_TRUE(succeeds(synchronize()));
}

TEST_F(Log, WordsEachKindOfFault) {
  run("k", [](Writer log) { log.fault(kAssertion); });
  EXPECT_TRUE(faults("assertion failed: too light, in kernel 'k'"));
  run("k", [](Writer log) { log.fault(kDivision); });
  EXPECT_TRUE(faults("integer division by zero"));
  run("k", [](Writer log) { log.fault(kDepth, 8); });
  EXPECT_TRUE(faults("recursion of 'walk' passed its max_depth of 8"));
  run("k", [](Writer log) { log.fault(1000); });
  EXPECT_TRUE(faults("overwrote the device's log"));
}

TEST_F(Log, PrintsInOrderAtSynchronization) {
  run("a", [](Writer log) { log.print(1, -2); });
  run("b", [](Writer log) {
    log.print(3, int64_t{1} << 32);
    log.fault(kDivision);
  });
  EXPECT_EQ(printed, "");
  EXPECT_TRUE(faults("in kernel 'b'"));
  EXPECT_EQ(printed, "a 1 -2\nb 3 4294967296\n");
}

TEST_F(Log, SaysWhenPrintsWereDropped) {
  constexpr int kFit = (abi::kLogWords - abi::kLogPrints) / 6;
  auto printLines = [&](int count) {
    printed.clear();
    run("k", [&](Writer log) {
      for (int i = 0; i < count; ++i)
        log.print(i, 0);
    });
    EXPECT_TRUE(succeeds(synchronize()));
  };
  printLines(kFit + 1);
  EXPECT_EQ(std::ranges::count(printed, '\n'), kFit + 1);
  EXPECT_NE(printed.find("further prints were dropped"), std::string::npos);
  printLines(kFit);
  EXPECT_TRUE(printed.ends_with(std::to_string(kFit - 1) + " 0\n"));
  printLines(1);
  EXPECT_EQ(printed, "k 0 0\n");
}

TEST_F(Log, CostsNothingUnlessAProgramUsesIt) {
  expectInNewProcess([] {
    Program silent = loadOnMock({}, [](const SarekDispatch &) {});
    auto runSilent = [&] {
      EXPECT_TRUE(succeeds(launch(silent, kOneThread)));
      EXPECT_TRUE(succeeds(synchronize()));
    };
    runSilent();
    EXPECT_EQ(getMockCalls().allocations, 0);
    run("a", [](Writer) {});
    run("b", [](Writer) {});
    runSilent();
    runSilent();
    EXPECT_EQ(getMockCalls().allocations, 1);
    EXPECT_EQ(getMockCalls().reads, 1);
  });
}

} // namespace sarek::test
