// Cancelling compiled code for the CPU in the middle of a block.

#include "Support.h"
#include "sarek-runtime/Graph.h"
#include "sarek-runtime/Stream.h"

#include <atomic>
#include <cfenv>
#include <csignal>
#include <fstream>
#include <sstream>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>

namespace sarek::test {

namespace {
/// Tells Inputs/Endless.c which threads stay in their block. They leave it when
/// `stuck` is negative.
struct Orders {
  void *caller = __builtin_thread_pointer();
  bool sticksOnCaller = true, sticksOnOthers = true;
  std::atomic<int> stuck = 0;
};

class Interrupt : public testing::Test {
  void SetUp() override {
#ifdef __SANITIZE_THREAD__
    GTEST_SKIP() << "TSan delivers no signal to code that it did not compile";
#endif
    timer_t timer{};
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, nullptr, &timer) != 0)
      GTEST_SKIP() << "this system has no timers on a thread's CPU clock";
    timer_delete(timer);
  }
};
} // namespace

constexpr SarekLaunchSize kManyBlocks{{64, 1, 1}, {1, 1, 1}};
constexpr unsigned kSecondsToHang = 60;

static thread_local int questionsLeft = 0;

/// The handler says yes from its third call on, on the thread that is to ask.
template <typename Body>
static void expectWithThreads(const char *threads, Body body) {
  expectInNewProcess([&] {
    setenv("SAREK_THREADS", threads, 1);
    alarm(kSecondsToHang);
    sarekSetCancelHandler([] {
      EXPECT_EQ(gettid(), getpid());
      return --questionsLeft <= 0;
    });
    body();
  });
}

static const Program &getEndless() {
  static const Program program = [] {
    std::ostringstream object;
    object << std::ifstream(ENDLESS_OBJECT).rdbuf();
    return load(getDevice("cpu"),
                {.entry = "endless",
                 .parameters = {{getAbiType("u64")}},
                 .slots = {{abi::SlotKind::Scalar}}},
                object.str());
  }();
  return program;
}

static SarekError *start(Orders &orders, SarekLaunchSize size,
                         int questions = 3) {
  questionsLeft = questions;
  auto address = reinterpret_cast<uint64_t>(&orders);
  return launch(getEndless(), size, {{getType("u64"), &address}});
}

static void expectCancelled(SarekError *error) {
  EXPECT_TRUE(fails(error, SAREK_ERROR_CANCELLED, "partly written"));
}

static void expectToStop(Orders orders, SarekLaunchSize size) {
  expectCancelled(start(orders, size));
  EXPECT_GT(orders.stuck, 0);
  orders.stuck = -1000;
  EXPECT_TRUE(succeeds(start(orders, size, INT32_MAX)));
}

static void expectEachThreadToStop() {
  expectToStop({}, kOneThread);
  expectToStop({}, kManyBlocks);
  expectToStop({.sticksOnOthers = false}, kManyBlocks);
  expectToStop({.sticksOnCaller = false}, kManyBlocks);
}

TEST_F(Interrupt, StopsABlockOnAnyThread) {
  expectWithThreads("1", [] { expectToStop({}, kManyBlocks); });
  for (const char *threads : {"2", "7"})
    expectWithThreads(threads, expectEachThreadToStop);
}

TEST_F(Interrupt, StopsAGraphAndASeriesOfShortLaunches) {
  for (int stuck : {0, 1})
    expectWithThreads("2", [&] {
      Orders orders{.sticksOnOthers = false, .stuck = stuck};
      auto address = reinterpret_cast<uint64_t>(&orders);
      SarekArgument argument{getType("u64"), &address};
      std::vector<SarekGraphLaunch> launches(
          2, {getEndless().get(), kOneThread, &argument, 1});
      SarekGraph *graph = nullptr;
      must(sarekGraphCreate(getDevice("cpu"), launches.data(), 2, &graph));
      questionsLeft = 3;
      SarekError *error = nullptr;
      while (!error)
        error = sarekGraphReplay(graph);
      expectCancelled(error);
      sarekGraphFree(graph);
    });
}

TEST_F(Interrupt, StopsInTheChildOfAFork) {
  expectWithThreads("3", [] {
    expectToStop({}, kManyBlocks);
    if (fork() == 0) {
      alarm(kSecondsToHang);
      expectEachThreadToStop();
      _exit(HasFailure() ? 1 : 0);
    }
    int status = -1;
    wait(&status);
    EXPECT_EQ(status, 0);
  });
}

TEST_F(Interrupt, StopsOneLaunchWhileOthersHoldEveryWorker) {
  expectWithThreads("2", [] {
    std::array<SarekStream *, 2> streams{};
    std::array<Orders, 2> orders;
    for (size_t i = 0; i < streams.size(); ++i) {
      must(sarekStreamCreate(getDevice("cpu"), &streams[i]));
      SarekStream *former = sarekStreamSetCurrent(streams[i]);
      must(start(orders[i], kManyBlocks));
      sarekStreamSetCurrent(former);
      while (orders[i].stuck == 0)
        std::this_thread::yield();
    }
    expectToStop({}, kManyBlocks);
    questionsLeft = 0;
    for (SarekStream *stream : {streams[1], streams[0]}) {
      expectCancelled(sarekStreamSynchronize(stream));
      sarekStreamFree(stream);
    }
  });
}

TEST_F(Interrupt, RestoresTheThreadsModeAndMask) {
  expectWithThreads("1", [] {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigaddset(&signals, SIGURG);
    pthread_sigmask(SIG_SETMASK, &signals, nullptr);
    std::fesetround(FE_UPWARD);
    expectToStop({}, kOneThread);
    volatile float one = 1, tiny = 1e-20F;
    EXPECT_GT(one + tiny, 1);
    EXPECT_EQ(std::fegetround(), FE_UPWARD);
    pthread_sigmask(SIG_SETMASK, nullptr, &signals);
    EXPECT_TRUE(sigismember(&signals, SIGUSR1));
    EXPECT_FALSE(sigismember(&signals, SIGINT));
  });
}

TEST_F(Interrupt, PassesOnSignalsThatAreNotItsOwn) {
  expectWithThreads("1", [] {
    static std::atomic<int> calls = 0;
    std::signal(SIGURG, [](int) { ++calls; });
    expectToStop({}, kOneThread);
    EXPECT_EQ(calls, 0);
    std::raise(SIGURG);
    EXPECT_EQ(calls, 1);
  });
}

static int countTimers() {
  std::ifstream file("/proc/self/timers");
  int count = 0;
  for (std::string line; std::getline(file, line);)
    count += line.starts_with("ID:") ? 1 : 0;
  return count;
}

TEST_F(Interrupt, KeepsNoTimerThatItDoesNotNeed) {
  expectWithThreads("1", [] {
    auto runToTheEnd = [] {
      Orders orders{.stuck = -1000};
      EXPECT_TRUE(succeeds(start(orders, kOneThread)));
    };
    sarekSetCancelHandler([] { return false; });
    std::thread(runToTheEnd).join();
    sarekSetCancelHandler(nullptr);
    runToTheEnd();
    EXPECT_EQ(countTimers(), 0);
  });
}

TEST_F(Interrupt, StopsBetweenBlocksWithoutATimer) {
  expectWithThreads("2", [] {
    rlimit noSignals{};
    ASSERT_EQ(setrlimit(RLIMIT_SIGPENDING, &noSignals), 0);
    Orders orders{.sticksOnCaller = false, .sticksOnOthers = false, .stuck = 1};
    expectCancelled(start(orders, {{INT32_MAX, 1 << 20, 1}, {1, 1, 1}}));
  });
}

} // namespace sarek::test
