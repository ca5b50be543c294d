// The CPU back end, with kernels that are closures.

#include "Support.h"
#include "sarek-runtime/Stream.h"

#include <atomic>
#include <cfenv>
#include <cstring>
#include <mutex>
#include <set>
#include <thread>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace sarek::test {

using abi::CpuRange;
using Body = std::function<void(const CpuRange &, void *scratch)>;

static SarekError *run(SarekLaunchSize size, const Body &body,
                       int64_t scratchBytes = 0) {
  Program program = loadOnCpu(
      {.parameters = {{getAbiType("u64")}},
       .slots = {{abi::SlotKind::Scalar}},
       .scratchBytes = scratchBytes},
      [](const uint64_t *slots, const CpuRange *range, void *scratch) {
        (*reinterpret_cast<const Body *>(slots[0]))(*range, scratch);
      });
  auto address = reinterpret_cast<uint64_t>(&body);
  return launch(program, size, {{getType("u64"), &address}});
}

TEST(Cpu, RunsEachBlockOnce) {
  for (auto [x, y, z] :
       {std::array{1, 1, 1}, std::array{3, 1, 1}, std::array{10007, 1, 1},
        std::array{37, 5, 3}, std::array{1, 301, 1}, std::array{5, 64, 67}}) {
    SarekLaunchSize size{{x, y, z}, {7, 2, 3}};
    std::vector<std::atomic<int>> visits(size_t{1} * x * y * z);
    ASSERT_TRUE(succeeds(run(size, [&](const CpuRange &range, void *) {
      EXPECT_TRUE(std::ranges::equal(range.grid, size.grid));
      EXPECT_TRUE(std::ranges::equal(range.block, size.block));
      EXPECT_LT(range.beginX, range.endX);
      for (int32_t i = range.beginX; i < range.endX; ++i)
        ++visits.at((range.z * size.grid[1] + range.y) * size.grid[0] + i);
    })));
    EXPECT_EQ(std::count(visits.begin(), visits.end(), 1), visits.size());
  }
}

TEST(Cpu, TakesTheWidestGrid) {
  std::atomic<int64_t> blocks = 0;
  ASSERT_TRUE(succeeds(
      run({{INT32_MAX, 3, 1}, {1, 1, 1}}, [&](const CpuRange &range, void *) {
        blocks += range.endX - range.beginX;
      })));
  EXPECT_EQ(blocks, int64_t{3} * INT32_MAX);
}

TEST(Cpu, KeepsRowsWholeWhereThereAreMany) {
  std::atomic<int> calls = 0;
  ASSERT_TRUE(succeeds(run({{100, 20000, 1}, {1, 1, 1}},
                           [&](const CpuRange &, void *) { ++calls; })));
  EXPECT_EQ(calls, 20000);
}

TEST(Cpu, RunsOneBlockOnTheCaller) {
  std::thread::id runner;
  ASSERT_TRUE(succeeds(run(kOneThread, [&](const CpuRange &, void *) {
    runner = std::this_thread::get_id();
  })));
  EXPECT_EQ(runner, std::this_thread::get_id());
}

TEST(Cpu, UsesTheThreadsThatItIsGiven) {
  expectInNewProcess([] {
    setenv("SAREK_THREADS", "3", 1);
    EXPECT_EQ(sarekDeviceInfo(getDevice("cpu"))->multiprocessor_count, 3);
    std::mutex mutex;
    std::set<std::thread::id> threads;
    auto enter = [&] {
      std::scoped_lock lock(mutex);
      threads.insert(std::this_thread::get_id());
      return threads.size();
    };
    auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
    EXPECT_TRUE(
        succeeds(run({{64, 1, 1}, {1, 1, 1}}, [&](const CpuRange &, void *) {
          while (enter() < 3 && std::chrono::steady_clock::now() < deadline)
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        })));
    EXPECT_EQ(threads.size(), 3);
  });
}

TEST(Cpu, RefusesAWrongThreadCount) {
  for (const char *text : {"0", "-2", "four", "2x", "99999999999"})
    expectInNewProcess([&] {
      setenv("SAREK_THREADS", text, 1);
      SarekDevice *device = nullptr;
      EXPECT_TRUE(fails(sarekDeviceFind("cpu", &device),
                        SAREK_ERROR_UNAVAILABLE,
                        "SAREK_THREADS must be a number from 1 to 1024"));
    });
}

TEST(Cpu, GivesConcurrentLaunchesTheirOwnScratch) {
  std::atomic<int> damaged = 0;
  auto launchOften = [&](int64_t bytes) {
    auto body = [&](const CpuRange &range, void *scratch) {
      EXPECT_EQ(reinterpret_cast<uintptr_t>(scratch) % 64, 0);
      std::vector<char> mine(bytes, static_cast<char>(range.beginX + bytes));
      std::memcpy(scratch, mine.data(), bytes);
      std::this_thread::yield();
      damaged += std::memcmp(scratch, mine.data(), bytes) != 0 ? 1 : 0;
    };
    for (int i = 0; i < 5; ++i)
      EXPECT_TRUE(succeeds(run({{8, 1, 1}, {1, 1, 1}}, body, bytes)));
  };
  {
    std::jthread small(launchOften, 100), medium(launchOften, 5001);
    launchOften(70002);
  }
  EXPECT_EQ(damaged, 0);
}

TEST(Cpu, ReportsScratchThatCannotBeHad) {
  std::atomic<int> calls = 0;
  auto body = [&](const CpuRange &, void *) { ++calls; };
  EXPECT_TRUE(fails(run({{64, 1, 1}, {1, 1, 1}}, body, int64_t{1} << 60),
                    SAREK_ERROR_OUT_OF_MEMORY, "shared and local arrays"));
  EXPECT_EQ(calls, 0);
  EXPECT_TRUE(succeeds(run(kOneThread, body, 64)));
  EXPECT_EQ(calls, 1);
}

static std::atomic<bool> wantsToCancel = false;

namespace {
struct Cancelling {
  Cancelling() {
    wantsToCancel = false;
    sarekSetCancelHandler([] { return wantsToCancel.load(); });
  }
  ~Cancelling() { sarekSetCancelHandler(nullptr); }
};
} // namespace

TEST(Cpu, RunsEachBlockOnceWhileItMayBeCancelled) {
  Cancelling cancelling;
  for (auto [x, y] :
       {std::array{2, 1}, std::array{300007, 1}, std::array{5003, 70}}) {
    std::vector<std::atomic<int>> visits(size_t{1} * x * y);
    ASSERT_TRUE(succeeds(
        run({{x, y, 1}, {1, 1, 1}}, [&](const CpuRange &range, void *) {
          for (int32_t i = range.beginX; i < range.endX; ++i)
            ++visits.at(range.y * range.grid[0] + i);
        })));
    EXPECT_EQ(std::count(visits.begin(), visits.end(), 1), visits.size());
  }
}

/// With the grids below, it would take days.
static void crawl(const CpuRange &range, void *) {
  wantsToCancel = true;
  std::this_thread::sleep_for(
      std::chrono::milliseconds(range.endX - range.beginX));
}

TEST(Cpu, StopsBetweenBlocksWhenCancelled) {
  for (const char *threads : {"1", "3"})
    expectInNewProcess([&] {
      setenv("SAREK_THREADS", threads, 1);
      Cancelling cancelling;
      for (auto [x, y] : {std::array{INT32_MAX, 1}, std::array{50000, 50000}})
        EXPECT_TRUE(fails(run({{x, y, 1}, {1, 1, 1}}, crawl),
                          SAREK_ERROR_CANCELLED, "partly written"));
      wantsToCancel = false;
      std::atomic<int> blocks = 0;
      EXPECT_TRUE(succeeds(
          run({{99, 1, 1}, {1, 1, 1}}, [&](const CpuRange &range, void *) {
            blocks += range.endX - range.beginX;
          })));
      EXPECT_EQ(blocks, 99);
    });
}

TEST(Cpu, StopsWhenOnlyOtherThreadsHaveWork) {
  expectInNewProcess([] {
    setenv("SAREK_THREADS", "2", 1);
    Cancelling cancelling;
    std::thread::id caller = std::this_thread::get_id();
    // The caller rushes through its blocks once the other thread has begun.
    std::atomic<int64_t> first = -1;
    std::atomic<int> crawled = 0;
    constexpr int32_t kBlocks = 1 << 24, kPart = kBlocks / 128;
    auto kernel = [&](const CpuRange &range, void *) {
      if (int64_t none = -1; std::this_thread::get_id() != caller)
        first.compare_exchange_strong(none, range.beginX);
      while (first < 0)
        std::this_thread::yield();
      if (range.beginX / kPart != first / kPart)
        return;
      std::this_thread::sleep_for(
          std::chrono::milliseconds(range.endX - range.beginX));
      if ((crawled += range.endX - range.beginX) > 100)
        wantsToCancel = true;
    };
    EXPECT_TRUE(fails(run({{kBlocks, 1, 1}, {1, 1, 1}}, kernel),
                      SAREK_ERROR_CANCELLED, "cancelled"));
  });
}

TEST(Cpu, CancelsWhatAStreamHasQueued) {
  static std::atomic<int> later;
  later = 0;
  Cancelling cancelling;
  Program endless =
      loadOnCpu({}, [](const uint64_t *, const CpuRange *range, void *scratch) {
        crawl(*range, scratch);
      });
  Program count = loadOnCpu(
      {}, [](const uint64_t *, const CpuRange *, void *) { ++later; });
  SarekStream *stream = nullptr;
  ASSERT_TRUE(succeeds(sarekStreamCreate(getDevice("cpu"), &stream)));
  sarekStreamSetCurrent(stream);
  EXPECT_TRUE(succeeds(launch(endless, {{INT32_MAX, 1, 1}, {1, 1, 1}})));
  EXPECT_TRUE(succeeds(launch(count, kOneThread)));
  EXPECT_TRUE(fails(sarekStreamSynchronize(stream), SAREK_ERROR_CANCELLED,
                    "cancelled"));
  EXPECT_EQ(later, 0);
  wantsToCancel = false;
  EXPECT_TRUE(succeeds(launch(count, kOneThread)));
  EXPECT_TRUE(succeeds(sarekStreamSynchronize(stream)));
  EXPECT_EQ(later, 1);
  sarekStreamFree(stream);
}

static bool isIeee() {
  volatile float one = 1, tiny = 1e-20F;
  volatile float denormal = tiny * tiny;
  return one + tiny == 1 && denormal * 1e20F > 0 && denormal < 1e-39F;
}

TEST(Cpu, ComputesInIeeeModeWhateverTheCallerHas) {
  std::fenv_t saved;
  std::fegetenv(&saved);
  std::fesetround(FE_UPWARD);
#ifdef __x86_64__
  constexpr unsigned kFlushDenormals = 0x8040;
  _mm_setcsr(_mm_getcsr() | kFlushDenormals);
#endif
  std::atomic<bool> allIeee = true;
  for (int64_t blocks : {1, 500})
    EXPECT_TRUE(succeeds(
        run({{blocks, 1, 1}, {1, 1, 1}}, [&](const CpuRange &, void *) {
          if (!isIeee())
            allIeee = false;
        })));
  EXPECT_FALSE(isIeee());
  std::fesetenv(&saved);
  EXPECT_TRUE(allIeee);
}

TEST(Cpu, RefusesCodeThatIsNoPointer) {
  std::string signature = abi::toJson({.entry = "k"});
  SarekProgram *program = nullptr;
  EXPECT_TRUE(fails(
      sarekProgramLoad(getDevice("cpu"), signature.c_str(), "ptx", 3, &program),
      SAREK_ERROR_ARGUMENT, "function pointer, but 'k' has 3 bytes"));
}

} // namespace sarek::test
