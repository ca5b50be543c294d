// That only a kernel's first launch compiles, and that compiles in the
// background survive what the process does meanwhile.

#include "Bumper.h"

#include <sys/wait.h>
#include <thread>

namespace sarek::test {
namespace {

class Background : public OnDevice {};
class CpuBackground : public OnDevice {};

struct RemarkLog {
  SarekModuleOptions listen(SarekTuning tuning) {
    auto handler = [](void *user, const char *remark) {
      auto &log = *static_cast<RemarkLog *>(user);
      EXPECT_EQ(std::this_thread::get_id(), log.thread);
      log.text += std::string(remark) + "\n";
    };
    return {.tuning = tuning, .remark_handler = handler, .remark_user = this};
  }

  std::thread::id thread = std::this_thread::get_id();
  std::string text;
};

/// Leaves a specialization that has just been started.
void launchTwice(Bumper &bumper, int32_t step) {
  bumper.launch(step, kLarge);
  bumper.launch(step, kLarge);
}

} // namespace

TEST_P(Background, OnlyTheFirstLaunchCompiles) {
  RemarkLog log;
  Compiles compiles;
  Bumper bumper(device, log.listen(SAREK_TUNING_AUTO));
  for (int32_t step : {3, 4}) {
    int launches = 0;
    do
      bumper.launch(step, kLarge);
    while (++launches < 1000000 && !bumper.count().settled);
    EXPECT_TRUE(bumper.count().settled);
  }
  sarekWaitForCompiles(INFINITY);
  EXPECT_EQ(compiles.countHere(), 1);
  EXPECT_GE(compiles.countElsewhere(), 2);
  EXPECT_EQ(bumper.count().compiles, 1 + compiles.countElsewhere());
  EXPECT_HAS(log.text, "#2 = 3, #3 = 262144");
  EXPECT_TRUE(bumper.isRight());
}

/// Each round frees the module at another point of the compile.
TEST_P(Background, AModuleMayBeFreedDuringACompile) {
  for (int32_t round = 0; round < 12; ++round) {
    Compiles compiles;
    Bumper bumper(device, {});
    launchTwice(bumper, round);
    EXPECT_TRUE(bumper.isRight());
    std::this_thread::sleep_for(std::chrono::milliseconds(round * round / 3));
  }
  EXPECT_TRUE(sarekWaitForCompiles(INFINITY));
}

INSTANTIATE_TEST_SUITE_P(, Background,
                         testing::Values("cpu", "cuda", "opencl", "vulkan"),
                         getName);

TEST_P(CpuBackground, EagerAndForcedPlansCompileOnTheLaunchingThread) {
  for (SarekModuleOptions options :
       {SarekModuleOptions{.tuning = SAREK_TUNING_EAGER}, {.plan = "scalar"}}) {
    Compiles compiles;
    Bumper bumper(device, options);
    for (int32_t i = 0; i < 16; ++i)
      bumper.launch(i / 8, kLarge);
    EXPECT_TRUE(sarekWaitForCompiles(0));
    EXPECT_EQ(compiles.countElsewhere(), 0);
  }
}

TEST_P(CpuBackground, ShortLaunchesThatKeepChangingAreSpecialized) {
  RemarkLog log;
  Compiles compiles;
  constexpr int32_t kCount = 1 << 17;
  Bumper bumper(device, log.listen(SAREK_TUNING_OFF), kCount);
  const std::string sizes = "#0.shape[0] = 131072";
  for (int32_t i = 0; i < 200000 && log.text.find(sizes) == std::string::npos;
       ++i)
    bumper.launch(i % 5, kCount - kBlock * (i % 64));
  EXPECT_HAS(log.text, sizes);
  EXPECT_EQ(log.text.find("grid ("), std::string::npos);
  EXPECT_EQ(compiles.countHere(), 1);
  EXPECT_TRUE(bumper.isRight());
}

TEST_P(CpuBackground, MoreGeneralCodeStandsInForANewLayout) {
  cxx::Module module = cxx::Module::parse("bump.mlir", kBump);
  Ints expected = iota(400);
  cxx::Vector<int32_t> data(expected);
  Compiles compiles;
  auto launch = [&](size_t to, size_t from, int32_t block = 64) {
    module.kernel().launch(device, 64 / block, block,
                           cxx::View(data, {64}, {}, to),
                           cxx::View(data, {64}, {}, from), 1, 64);
    for (size_t k = 0; k < 64; ++k)
      expected[to + k] = expected[from + k] + 1;
    EXPECT_EQ(data.read(), expected);
  };
  launch(1, 200);
  // The first launch's code assumes less than this one's would.
  launch(0, 200);
  sarekWaitForCompiles(INFINITY);
  EXPECT_EQ(compiles.countElsewhere(), 2);
  // Only the code that assumes nothing is right for these.
  launch(3, 3);
  launch(0, 201);
  EXPECT_EQ(compiles.countHere(), 1);
  launch(0, 200, 32);
  EXPECT_EQ(compiles.countHere(), 2);
}

/// Its copy for the background is made from the IR, and not from the source.
TEST_P(CpuBackground, AGenericKernelIsSpecialized) {
  RemarkLog log;
  cxx::Module module = cxx::Module::parse("fill.mlir", R"(
sarek.kernel @fill<T>(%out: memref<?x!sarek.var<T>>, %value: !sarek.var<T>) {
  %i = sarek.global_id x
  memref.store %value, %out[%i] : memref<?x!sarek.var<T>>
})",
                                          log.listen(SAREK_TUNING_OFF));
  cxx::Vector<int32_t> data(kLarge);
  for (int i = 0; i < 3; ++i) {
    data.fill(0);
    module.kernel().launch(device, kLarge / kBlock, kBlock, data, 9);
    sarekWaitForCompiles(INFINITY);
    EXPECT_EQ(data.read(), Ints(kLarge, 9));
  }
  EXPECT_HAS(log.text, "#1 = 9");
  EXPECT_TRUE(sarekKernelStatistics(module.kernel().get()).settled);
}

TEST_P(CpuBackground, NoTrialRunsBesideACompile) {
  Bumper bumper(device, {.tuning = SAREK_TUNING_AUTO});
  for (int i = 0; i < 1000000 && !bumper.count().settled; ++i) {
    uint64_t before = bumper.count().trials;
    bumper.launch(1, kLarge);
    // Only this thread starts compiles, so one that runs now ran before too.
    if (!sarekWaitForCompiles(0))
      ASSERT_EQ(bumper.count().trials, before);
  }
  EXPECT_GT(bumper.count().trials, 0);
}

TEST_P(CpuBackground, AChildGoesOnWithItsParentsCompiles) {
  for (int32_t round = 0; round < 8; ++round) {
    Bumper running(device, {.tuning = SAREK_TUNING_OFF});
    Bumper queued(device, {.tuning = SAREK_TUNING_OFF});
    launchTwice(running, 2 * round);
    launchTwice(queued, 2 * round + 1);
    std::this_thread::sleep_for(std::chrono::milliseconds(round));
    auto isSpecialized = [&] {
      sarekWaitForCompiles(INFINITY);
      queued.launch(2 * round + 1, kLarge);
      bool isSettled = queued.count().settled;
      running.launch(1, kLarge, 8 + round);
      return isSettled && running.isRight() && queued.isRight();
    };
    pid_t child = fork();
    if (child == 0) {
      alarm(60);
      _exit(isSpecialized() ? 0 : 1);
    }
    EXPECT_TRUE(isSpecialized());
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
}

TEST_P(CpuBackground, AModuleThatHasDroppedItsIrCompilesAgain) {
  Bumper first(device, {}, 64);
  first.launch(1, 64);
  std::vector<cxx::Module> others;
  others.reserve(20);
  for (int i = 0; i < 20; ++i)
    others.push_back(
        cxx::Module::parse((std::to_string(i) + ".mlir").c_str(), kBump));
  first.launch(1, 64, 32);
  EXPECT_EQ(first.count().compiles, 2);
  EXPECT_TRUE(first.isRight());
  cxx::Vector<int32_t> data(iota(64));
  for (cxx::Module &other : others)
    other.kernel().launch(cxx::Device("interpreter"), 1, 64, data, data, 1, 64);
  EXPECT_EQ(data.read(), iota(64, 20));
}

INSTANTIATE_TEST_SUITE_P(, CpuBackground, testing::Values("cpu"), getName);

} // namespace sarek::test
