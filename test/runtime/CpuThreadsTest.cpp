// How the CPU back end shares a grid among its threads.

#include "Support.h"

#include <atomic>
#include <fstream>
#include <map>
#include <mutex>
#include <random>
#include <set>
#include <sys/wait.h>
#include <thread>

namespace sarek::test {

using abi::CpuRange;
using namespace std::chrono_literals;

namespace {
/// Its launches share what the scheduler learns of their times.
class ClosureKernel {
public:
  using Body = std::function<void(const CpuRange &)>;

  void run(int64_t x, int64_t y, const Body &body) const {
    auto address = reinterpret_cast<uint64_t>(&body);
    must(launch(program, {{x, y, 1}, {1, 1, 1}}, {{getType("u64"), &address}}));
  }

private:
  Program program = loadOnCpu(
      {.parameters = {{getAbiType("u64")}}, .slots = {{abi::SlotKind::Scalar}}},
      [](const uint64_t *slots, const CpuRange *range, void *) {
        (*reinterpret_cast<const Body *>(slots[0]))(*range);
      });
};

/// Notes the first block that each thread comes with.
class Arrivals {
public:
  size_t add(const CpuRange &range) {
    std::scoped_lock lock(mutex);
    firstBlocks.emplace(gettid(), range.beginX);
    return firstBlocks.size();
  }

  void waitFor(size_t threads, const CpuRange &range) {
    while (add(range) < threads)
      std::this_thread::sleep_for(100us);
  }

  std::map<pid_t, int32_t> firstBlocks;

private:
  std::mutex mutex;
};
} // namespace

template <typename Body>
static void expectWithThreads(const char *threads, Body body) {
  expectInNewProcess([&] {
    constexpr unsigned kSecondsToHang = 120;
    setenv("SAREK_THREADS", threads, 1);
    alarm(kSecondsToHang);
    body();
  });
}

static std::map<pid_t, int32_t> gatherFour(const ClosureKernel &kernel) {
  Arrivals arrivals;
  kernel.run(400, 1,
             [&](const CpuRange &range) { arrivals.waitFor(4, range); });
  return arrivals.firstBlocks;
}

TEST(CpuThreads, StartOnTheSameShareAtEachLaunch) {
  expectWithThreads("4", [] {
    ClosureKernel kernel;
    std::map<pid_t, int32_t> first = gatherFour(kernel);
    std::set<int32_t> starts;
    for (auto [thread, block] : first)
      starts.insert(block);
    EXPECT_EQ(starts, (std::set{0, 100, 200, 300}));
    for (int i = 0; i < 5; ++i)
      EXPECT_EQ(gatherFour(kernel), first);
  });
}

TEST(CpuThreads, StealFromOneThatLags) {
  expectWithThreads("4", [] {
    for (int32_t slow : {0, 200}) {
      std::atomic<int> done = 0;
      ClosureKernel().run(400, 1, [&](const CpuRange &range) {
        done += range.endX - range.beginX;
        while (range.beginX <= slow && slow < range.endX && done < 400)
          std::this_thread::sleep_for(100us);
      });
    }
  });
}

TEST(CpuThreads, AreCalledInWhenALaunchIsLongerThanTheLast) {
  expectWithThreads("4", [] {
    ClosureKernel kernel;
    for (int i = 0; i < 1000; ++i)
      kernel.run(400, 1, [](const CpuRange &) {});
    Arrivals arrivals;
    std::atomic<bool> isFirst = true;
    kernel.run(400, 1, [&](const CpuRange &range) {
      if (isFirst.exchange(false))
        std::this_thread::sleep_for(200ms);
      else
        arrivals.waitFor(2, range);
    });
    EXPECT_GE(arrivals.firstBlocks.size(), 2);
  });
}

TEST(CpuThreads, AreNotWaitedForWhileAnotherLaunchHoldsThem) {
  expectWithThreads("3", [] {
    Arrivals arrivals;
    std::atomic<bool> areHeld = false, isDone = false;
    std::jthread holder([&] {
      ClosureKernel().run(3, 1, [&](const CpuRange &range) {
        arrivals.waitFor(3, range);
        areHeld = true;
        isDone.wait(false);
      });
    });
    while (!areHeld)
      std::this_thread::yield();
    int blocks = 0;
    ClosureKernel().run(999, 1, [&](const CpuRange &range) {
      blocks += range.endX - range.beginX;
    });
    EXPECT_EQ(blocks, 999);
    isDone = true;
    isDone.notify_all();
  });
}

/// The counts are plain, so TSan also sees whether launches are in order.
static void launchAtRandom(unsigned seed) {
  std::mt19937 random(seed);
  ClosureKernel kernel;
  for (int round = 0; round < 150; ++round) {
    int x = 1 + static_cast<int>(random() % 70);
    int y = 1 + static_cast<int>(random() % (round % 2 ? 3 : 150));
    unsigned slow = random() % (4 * x * y);
    std::vector<int> visits(size_t{1} * x * y);
    constexpr int kLaunches = 12;
    for (int i = 0; i < kLaunches; ++i)
      kernel.run(x, y, [&](const CpuRange &range) {
        for (unsigned at = range.y * x + range.beginX,
                      end = range.y * x + range.endX;
             at < end; ++at)
          if (++visits[at] == kLaunches && at == slow)
            std::this_thread::sleep_for(500us);
      });
    ASSERT_EQ(std::ranges::count(visits, kLaunches), x * y);
  }
}

TEST(CpuThreads, RunEachBlockOnceInSeriesOfLaunchesFromSeveralCallers) {
  for (const char *threads : {"2", "5", "16"})
    expectWithThreads(threads, [] {
      launchAtRandom(0);
      std::jthread one(launchAtRandom, 1), other(launchAtRandom, 2);
      launchAtRandom(3);
    });
}

TEST(CpuThreads, RunEachRowOfAVeryTallGridOnce) {
  constexpr int64_t kRows = (1 << 24) + 3;
  std::vector<char> visits(kRows);
  ClosureKernel().run(1, kRows,
                      [&](const CpuRange &range) { ++visits.at(range.y); });
  EXPECT_EQ(std::ranges::count(visits, 1), kRows);
}

static bool isAsleep(pid_t thread) {
  std::ifstream file("/proc/self/task/" + std::to_string(thread) + "/stat");
  std::string line;
  std::getline(file, line);
  return line.find(") S ") != line.npos;
}

TEST(CpuThreads, SleepWhenIdleAndWakeAgain) {
  expectWithThreads("4", [] {
    ClosureKernel kernel;
    for (int i = 0; i < 3; ++i)
      for (auto [thread, block] : gatherFour(kernel))
        while (thread != gettid() && !isAsleep(thread))
          std::this_thread::sleep_for(1ms);
  });
}

TEST(CpuThreads, StartAnewInTheChildOfAFork) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "TSan takes a child's new threads for its parent's";
#endif
  expectWithThreads("4", [] {
    ClosureKernel kernel;
    gatherFour(kernel);
    if (fork() == 0) {
      alarm(60);
      _exit(gatherFour(kernel).size() == 4 ? 0 : 1);
    }
    int status = -1;
    wait(&status);
    EXPECT_EQ(status, 0);
    gatherFour(kernel);
  });
}

} // namespace sarek::test
