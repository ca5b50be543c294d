// The OpenCL back end on a real driver, with handwritten code. Generated code
// is the conformance suite's business.

#include "Fixture.h"

#include "sarek-abi/Text.h"

#include <chrono>
#include <thread>

namespace sarek::test {
namespace {

TEST_F(OpenCl, PassesAnAddressAsABufferAndAnOffset) {
  Program program = load(device, getSignature(), kAdd);
  Buffer first = makeZeros(1024), second = makeZeros(1024);
  EXPECT_TRUE(succeeds(add(program, first, 1023, 5)));
  EXPECT_TRUE(succeeds(add(program, second, 0, 7)));
  EXPECT_TRUE(succeeds(add(program, makeZeros(0), 0, 1)));
  EXPECT_EQ(read(first, 1023), 5);
  EXPECT_EQ(read(first, 0), 0);
  EXPECT_EQ(read(second, 0), 7);
}

TEST_F(OpenCl, CpuDeviceWorksInTheHostsMemory) {
  if (!sarekDeviceInfo(device)->is_cpu)
    GTEST_SKIP() << "the device is no CPU";
  Buffer buffer = makeZeros(4);
  auto *values = reinterpret_cast<int32_t *>(sarekBufferAddress(buffer.get()));
  values[3] = 40;
  EXPECT_TRUE(succeeds(add(load(device, getSignature(), kAdd), buffer, 3, 2)));
  EXPECT_TRUE(succeeds(sarekDeviceSynchronize(device)));
  EXPECT_EQ(values[3], 42);
}

TEST_F(OpenCl, CpuDeviceRanksBelowTheNativeOne) {
  auto getRank = [](const SarekDevice *wanted) {
    size_t rank = 0;
    while (sarekDeviceAt(rank) != wanted)
      ++rank;
    return rank;
  };
  EXPECT_EQ(getRank(device) > getRank(getDevice("cpu")),
            sarekDeviceInfo(device)->is_cpu);
}

TEST_F(OpenCl, ThreadsShareAProgramAndFreeBuffersInUse) {
  constexpr int kLaunches = 200;
  Program program = load(device, getSignature(), kAdd);
  std::vector<std::jthread> threads;
  for (int32_t step = 1; step <= 4; ++step)
    threads.emplace_back([&, step] {
      Buffer buffer = makeZeros(1);
      for (int i = 0; i < kLaunches; ++i) {
        EXPECT_TRUE(succeeds(add(program, buffer, 0, step)));
        EXPECT_TRUE(succeeds(add(program, makeZeros(1), 0, 100)));
      }
      EXPECT_EQ(read(buffer, 0), kLaunches * step);
    });
}

TEST_F(OpenCl, EventsTimeTheWorkBetweenThem) {
  Program program = load(device, getSignature(), kAdd);
  Buffer buffer = makeZeros(1);
  SarekEvent *start = nullptr, *end = nullptr;
  ASSERT_TRUE(succeeds(sarekEventCreate(device, &start)));
  ASSERT_TRUE(succeeds(sarekEventCreate(device, &end)));
  // The second round records the events anew, and has nothing to compile.
  for (int round = 0; round < 2; ++round) {
    auto begin = std::chrono::steady_clock::now();
    EXPECT_TRUE(succeeds(sarekEventRecord(start)));
    EXPECT_TRUE(
        succeeds(add(program, buffer, 0, 1, {{1 << 14, 1, 1}, {64, 1, 1}})));
    EXPECT_TRUE(succeeds(sarekEventRecord(end)));
    double milliseconds = 0;
    EXPECT_TRUE(succeeds(sarekEventElapsed(start, end, &milliseconds)));
    std::chrono::duration<double, std::milli> wall =
        std::chrono::steady_clock::now() - begin;
    EXPECT_GT(milliseconds, 0.002);
    EXPECT_LT(milliseconds, wall.count());
  }
  sarekEventFree(start);
  sarekEventFree(end);
}

TEST_F(OpenCl, BuildFailureComesWithTheLog) {
  EXPECT_TRUE(fails(tryLoad(getSignature(), "__kernel void add() { oddity; }"),
                    SAREK_ERROR_DRIVER, "oddity"));
}

TEST_F(OpenCl, RefusesCodeThatDoesNotFitItsSignature) {
  EXPECT_TRUE(fails(tryLoad(getSignature("other"), kAdd), SAREK_ERROR_NOT_FOUND,
                    "no entry named 'other'"));
  EXPECT_TRUE(fails(tryLoad(getSignature(), "__kernel void add(int x) {}"),
                    SAREK_ERROR_ARGUMENT,
                    "has 1 parameter, but its signature needs 3"));
}

TEST_F(OpenCl, RefusesMoreSharedMemoryThanTheDeviceHas) {
  if (!sarekDeviceInfo(device)->is_cpu)
    GTEST_SKIP() << "a GPU's driver refuses it in its own words";
  constexpr std::string_view kGreedy = R"(
__kernel void add(__global int *base, ulong offset, int step) {
  volatile __local int cells[1 << 24];
  *base = cells[step];
})";
  EXPECT_TRUE(fails(tryLoad(getSignature(), kGreedy), SAREK_ERROR_LIMIT,
                    "needs 67108864 bytes of shared memory"));
}

TEST_F(OpenCl, SurvivesAnAllocationThatIsTooLarge) {
  SarekBuffer *huge = nullptr;
  EXPECT_TRUE(fails(sarekBufferCreate(device, size_t{1} << 42, &huge),
                    SAREK_ERROR_OUT_OF_MEMORY, "4398046511104 bytes"));
  EXPECT_EQ(read(makeZeros(1), 0), 0);
}

TEST_F(OpenCl, LetsAProcessExitWithWorkUnderWay) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto exitEarly = [&] {
    // New code, so that no cache saves the driver from compiling it.
    std::string code =
        abi::concat("__constant int process = ", getpid(), ";\n", kAdd);
    Program program = load(device, getSignature(), code);
    Buffer buffer = makeZeros(1);
    for (int64_t block = 1; block <= 4; ++block)
      EXPECT_TRUE(
          succeeds(add(program, buffer, 0, 1, {{64, 1, 1}, {block, 1, 1}})));
    std::exit(HasFailure() ? 1 : 0);
  };
  EXPECT_EXIT(exitEarly(), testing::ExitedWithCode(0), "");
}

} // namespace
} // namespace sarek::test
