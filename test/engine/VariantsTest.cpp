// When the engine compiles, and that each launch is right whatever it chooses.

#include "Bumper.h"
#include "sarek-runtime/Cache.h"

#include <latch>
#include <random>
#include <thread>

namespace sarek::test {
namespace {

class Variants : public OnDevice {};
class CpuVariants : public OnDevice {};

} // namespace

TEST_P(Variants, EagerSettlesInSixLaunchesAndTheNextProcessStartsThere) {
  Bumper first(device, {.tuning = SAREK_TUNING_EAGER});
  for (int i = 0; i < 6; ++i)
    first.launch(3, kLarge);
  SarekKernelStatistics tuned = first.count();
  EXPECT_TRUE(tuned.settled);
  EXPECT_LE(tuned.compiles, 5);
  first.launch(3, kLarge);
  EXPECT_EQ(first.count().trials, tuned.trials);
  EXPECT_TRUE(first.isRight());

  sarekCacheClear(false);
  sarekCacheResetStatistics();
  Bumper second(device, {.tuning = SAREK_TUNING_AUTO});
  second.launch(3, kLarge);
  EXPECT_STREQ(second.count().plan, first.count().plan);
  EXPECT_TRUE(second.count().settled);
  EXPECT_EQ(second.count().variants, 1);
  EXPECT_EQ(second.count().cache_loads, 1);
  EXPECT_EQ(sarekCacheStatistics().misses, 0);
  EXPECT_EQ(sarekCacheStatistics().memory_hits, 0);
  // The winner assumed this step.
  second.launch(4, kLarge);
  EXPECT_TRUE(second.isRight());
}

TEST_P(Variants, ValuesAreAssumedOnceStableAndGivenUpWhenTheyChange) {
  Bumper bumper(device, {.tuning = SAREK_TUNING_OFF});
  bumper.launch(7, kLarge);
  EXPECT_EQ(bumper.show(SAREK_FORMAT_REMARKS, 7).find("#2 ="),
            std::string::npos);
  for (int i = 0; i < 3; ++i)
    bumper.launch(7, kLarge);
  EXPECT_HAS(bumper.show(SAREK_FORMAT_REMARKS, 7), "#2 = 7, #3 = 262144");
  EXPECT_HAS(bumper.show(SAREK_FORMAT_CORE, 7), "arith.constant 7 : i32");
  EXPECT_HAS(bumper.show(SAREK_FORMAT_PTX, 7), ".entry bump");
  EXPECT_EQ(bumper.count().compiles, 2);
  for (int step = -20; step < 0; ++step)
    bumper.launch(step, kLarge);
  std::string remarks = bumper.show(SAREK_FORMAT_REMARKS, 7);
  EXPECT_HAS(remarks, "#3 = 262144");
  EXPECT_EQ(remarks.find("#2 ="), std::string::npos);
  EXPECT_EQ(bumper.count().compiles, 3);
  EXPECT_EQ(bumper.count().trials, 0);
  EXPECT_TRUE(bumper.isRight());
}

INSTANTIATE_TEST_SUITE_P(, Variants, testing::Values("cpu", "cuda", "vulkan"),
                         getName);

/// The bounds leave room for a busy machine, where more launches look large.
TEST_P(CpuVariants, EverChangingLaunchesCauseNoStorm) {
  for (auto [tuning, most] :
       {std::pair(SAREK_TUNING_OFF, 8U), std::pair(SAREK_TUNING_AUTO, 8U),
        std::pair(SAREK_TUNING_EAGER, 32U)}) {
    Bumper bumper(device, {.tuning = tuning}, 1 << 14);
    for (int32_t i = 1; i < 250; ++i)
      bumper.launch(i, 64 * i + i % 7);
    EXPECT_LE(bumper.count().variants, most) << tuning;
    EXPECT_TRUE(bumper.isRight());
  }
  Bumper bumper(device, {}, 1000);
  for (int32_t block = 1; block <= 100; ++block)
    bumper.launch(1, 1000, block);
  EXPECT_EQ(bumper.count().variants, 25);
  EXPECT_TRUE(bumper.isRight());
}

TEST_P(CpuVariants, EveryOverlapAndAlignmentIsRight) {
  for (const char *plan : {"", "vectors=2"}) {
    cxx::Module module = cxx::Module::parse("bump.mlir", kBump, {.plan = plan});
    Ints expected = iota(400);
    cxx::Vector<int32_t> data(expected);
    std::mt19937 random(1);
    for (int i = 0; i < 300; ++i) {
      int32_t n = 64 + random() % 2, step = random() % 2;
      size_t to = random() % 20, from = random() % 2 ? to : 200 + random() % 20;
      module.kernel().launch(device, 2, 64, cxx::View(data, {n}, {}, to),
                             cxx::View(data, {n}, {}, from), step, n);
      for (int32_t k = 0; k < n; ++k)
        expected[to + k] = expected[from + k] + step;
      ASSERT_EQ(data.read(), expected) << i;
    }
    EXPECT_LE(sarekKernelStatistics(module.kernel().get()).variants, 24);
  }
}

TEST_P(CpuVariants, AutoLeavesAShortRunAloneAndTunesALongOne) {
  Bumper bumper(device, {.tuning = SAREK_TUNING_AUTO}, 4 * kLarge);
  for (int i = 0; i < 4; ++i)
    bumper.launch(1, kLarge);
  sarekWaitForCompiles(INFINITY);
  EXPECT_EQ(bumper.count().trials, 0);
  EXPECT_EQ(bumper.count().compiles, 2);
  cxx::Kernel kernel = bumper.module.kernel();
  int32_t launches = 0;
  do
    kernel.launch(device, 4 * kLarge / kBlock, kBlock, bumper.data, bumper.data,
                  1, 4 * kLarge);
  while (++launches < 1000000 && !bumper.count().settled);
  EXPECT_TRUE(bumper.count().settled);
  EXPECT_GT(bumper.count().trials, 0);
  for (int32_t &each : bumper.expected)
    each += launches;
  EXPECT_TRUE(bumper.isRight());
}

TEST_P(CpuVariants, EightThreadsCompileOnceAndTuneTogether) {
  for (SarekTuning tuning : {SAREK_TUNING_OFF, SAREK_TUNING_EAGER}) {
    cxx::Module module =
        cxx::Module::parse("bump.mlir", kBump, {.tuning = tuning});
    int launches = tuning == SAREK_TUNING_OFF ? 1 : 20;
    std::latch ready(8);
    std::vector<std::jthread> threads;
    for (int i = 0; i < 8; ++i)
      threads.emplace_back([&] {
        cxx::Vector<int32_t> data(iota(64));
        ready.arrive_and_wait();
        for (int k = 0; k < launches; ++k)
          module.kernel().launch(device, 1, 64, data, data, 1, 64);
        EXPECT_EQ(data.read(), iota(64, launches));
      });
    threads.clear();
    SarekKernelStatistics total = sarekKernelStatistics(module.kernel().get());
    EXPECT_EQ(total.launches, 8 * launches);
    EXPECT_LE(total.compiles, tuning == SAREK_TUNING_OFF ? 1 : 5);
    EXPECT_LE(total.trials, 6);
  }
}

/// With a forced plan, a new step is compiled on the launching thread too.
TEST_P(CpuVariants, TryLaunchNeverCompiles) {
  for (auto [plan, expected] :
       {std::pair("", "-+++"), std::pair("plain", "-+-+")}) {
    Bumper bumper(device, {.tuning = SAREK_TUNING_OFF, .plan = plan});
    SarekLaunchSize size = cxx::toSize(kLarge / kBlock, kBlock);
    std::string outcomes;
    cxx::Stream stream(device);
    for (const int32_t step : {1, 1, 2, 2}) {
      std::array arguments{bumper.data.argument(), bumper.data.argument(),
                           cxx::toArgument(step), cxx::toArgument(kLarge)};
      sarekWaitForCompiles(INFINITY);
      uint64_t before = bumper.count().variants;
      Compiles compiles;
      bool launched =
          cxx::produce<bool>(sarekKernelTryLaunch, bumper.module.kernel().get(),
                             device.get(), &size, arguments.data(), 4);
      EXPECT_EQ(compiles.countHere(), 0);
      if (!launched || *plan)
        EXPECT_EQ(bumper.count().variants, before);
      outcomes += launched ? '+' : '-';
      if (!launched)
        cxx::check(sarekKernelLaunchOn(bumper.module.kernel().get(),
                                       stream.get(), &size, arguments.data(),
                                       4));
    }
    EXPECT_EQ(outcomes, expected);
    EXPECT_EQ(bumper.data.read(), iota(kLarge, 6));
  }
}

TEST_P(CpuVariants, TheCacheTellsApartAllThatChangesTheCode) {
  auto run = [&](std::string text, SarekModuleOptions options) {
    cxx::Module module = cxx::Module::parse("k.mlir", R"(
sarek.kernel @k<T>(%out: memref<?x!sarek.var<T>>, %value: !sarek.var<T>, %marks: memref<?xi32>) {
  %i = sarek.global_id x
  %mark = func.call @helper() : () -> i32
  memref.store %value, %out[%i] : memref<?x!sarek.var<T>>
  memref.store %mark, %marks[%i] : memref<?xi32>
}
func.func @helper() -> i32 {
  %c = arith.constant )" + text + " : i32\n  return %c : i32\n}",
                                            options);
    cxx::Vector<int32_t> marks(1), narrow(1);
    cxx::Vector<double> wide(1);
    module.kernel().launch(device, 1, 1, narrow, 5, marks);
    module.kernel().launch(device, 1, 1, wide, 0.1, marks);
    EXPECT_EQ(wide.at(0), 0.1);
    EXPECT_EQ(marks.at(0), std::stoi(text));
    return sarekKernelStatistics(module.kernel().get()).compiles;
  };
  EXPECT_EQ(run("1", {}), 2);
  EXPECT_EQ(run("1", {}), 0);
  EXPECT_GT(sarekCacheStatistics().memory_hits, 0);
  EXPECT_EQ(run("2", {}), 2);
  EXPECT_EQ(run("2", {.unchecked = true}), 2);
#ifdef __x86_64__
  EXPECT_EQ(run("2", {.cpu_arch = "x86-64"}), 2);
#endif
  sarekCacheClear(true);
  EXPECT_EQ(run("1", {}), 2);
}

TEST_P(CpuVariants, AListedModuleIsParsedWhenSomethingMustBeCompiled) {
  Bumper(device, {}, 64).launch(1, 64);
  Bumper listed(device, {}, 64);
  listed.launch(1, 64);
  EXPECT_EQ(listed.count().compiles, 0);
  EXPECT_EQ(sarekKernelParameter(listed.module.kernel().get(), 1).rank, 1);
  listed.launch(2, 64, 32);
  EXPECT_EQ(listed.count().compiles, 1);
  Bumper interpreted(cxx::Device("interpreter"), {}, 64);
  interpreted.launch(3, 64);
  EXPECT_TRUE(listed.isRight() && interpreted.isRight());

  std::string edited(kBump);
  edited.replace(edited.find("addi"), 4, "subi");
  cxx::Vector<int32_t> data(iota(64));
  cxx::Module::parse("bump.mlir", edited)
      .kernel()
      .launch(device, 1, kBlock, data, data, 1, 64);
  EXPECT_EQ(data.read(), iota(64, -1));
}

TEST_P(CpuVariants, DescribesAKernelAndLocatesAnError) {
  cxx::Module module = cxx::Module::parse("bump.mlir", kBump);
  const auto &description = *cxx::produce<const SarekKernelDescription *>(
      sarekKernelDescribe, module.kernel().get(), nullptr, 0);
  ASSERT_EQ(description.parameter_count, 4);
  EXPECT_TRUE(description.written[0] && !description.read[0]);
  EXPECT_TRUE(description.read[1] && !description.written[1]);
  EXPECT_EQ(description.parameters[2].type, cxx::typeOf<int32_t>());
  try {
    cxx::Module::parse("bad.mlir", R"(sarek.kernel @k(%c: memref<?xi1>) {
  %t = sarek.thread_id x
  %mine = memref.load %c[%t] : memref<?xi1>
  scf.if %mine {
    sarek.barrier
  }
})")
        .kernel()
        .launch(device, 1, 2, cxx::Vector<bool>(2));
    FAIL() << "no error";
  } catch (const cxx::Error &error) {
    ASSERT_GT(sarekErrorDiagnosticCount(error.get()), 1);
    const SarekDiagnostic &first = *sarekErrorDiagnosticAt(error.get(), 0);
    EXPECT_STREQ(first.file, "bad.mlir");
    EXPECT_EQ(std::pair(first.line, first.column), std::pair(5, 5));
    EXPECT_EQ(sarekErrorDiagnosticAt(error.get(), 1)->line, 4);
  }
}

INSTANTIATE_TEST_SUITE_P(, CpuVariants, testing::Values("cpu"), getName);

} // namespace sarek::test
