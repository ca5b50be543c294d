// The OpenCL back end on a driver that fails.

#include "FaultyLoader.h"
#include "Fixture.h"
#include "sarek-runtime/Memory.h"
#include "sarek-runtime/Stream.h"

#include <cstring>

namespace sarek::test {

TEST_F(OpenCl, ALackOfResourcesForABufferIsOneOfMemory) {
  sarekDeviceTrimPool(device);
  SarekBuffer *buffer = nullptr;
  openClFault = {"clCreateBuffer", 0, CL_OUT_OF_RESOURCES};
  EXPECT_TRUE(fails(sarekBufferCreate(device, 4, &buffer),
                    SAREK_ERROR_OUT_OF_MEMORY, "CL_OUT_OF_RESOURCES"));
  // So the pool gives its blocks back, and tries again.
  makeZeros(1024);
  openClFault = {"clCreateBuffer", 0, CL_OUT_OF_RESOURCES};
  EXPECT_EQ(read(makeZeros(1), 0), 0);
}

TEST_F(OpenCl, ACopyThatFailsIsDoneWithTheHostsMemory) {
  Program program = load(device, getSignature(), kAdd);
  Buffer buffer = makeZeros(1);
  must(add(program, buffer, 0, 1, {{1 << 14, 1, 1}, {64, 1, 1}}));
  int32_t value = 0;
  openClFault = {"clFlush", 0};
  EXPECT_TRUE(fails(sarekBufferRead(buffer.get(), 0, &value, 4),
                    SAREK_ERROR_OUT_OF_MEMORY, "copy from the device"));
  value = -1;
  EXPECT_EQ(read(buffer, 0), 1 << 20);
  EXPECT_EQ(value, -1);
}

TEST_F(OpenCl, AWaitOutlastsALackOfMemory) {
  Program program = load(device, getSignature(), kAdd);
  Buffer buffer = makeZeros(1);
  must(add(program, buffer, 0, 3));
  openClFault = {"clFinish", 0};
  EXPECT_EQ(read(buffer, 0), 3);
  EXPECT_LT(openClFault.after, 0);
}

TEST_F(OpenCl, ReportsAKernelThatFailsWhileItRuns) {
  if (std::strstr(sarekDeviceInfo(device)->arch, "+ptx"))
    GTEST_SKIP() << "NVIDIA's driver reports it by itself";
  expectInNewProcess([&] {
    Program program = load(device, getSignature(), kAdd);
    Buffer buffer = makeZeros(1);
    nextKernelOutcome = CL_OUT_OF_RESOURCES;
    // Enough that the first one's event has been dropped.
    for (int i = 0; i < 200; ++i)
      must(add(program, buffer, 0, 1));
    auto isLost = [](SarekError *error) {
      return fails(error, SAREK_ERROR_FAULT, "failed while it ran");
    };
    SarekEvent *event = nullptr;
    must(sarekEventCreate(device, &event));
    must(sarekEventRecord(event));
    EXPECT_TRUE(isLost(sarekEventSynchronize(event)));
    int32_t value = 0;
    EXPECT_TRUE(isLost(sarekBufferRead(buffer.get(), 0, &value, 4)));
    EXPECT_TRUE(isLost(sarekDeviceSynchronize(device)));
  });
}

TEST_F(OpenCl, NamesTooManyParametersAsTheCauseOfAFailedBuild) {
  abi::Signature signature = getSignature();
  signature.slots.resize(4096, {abi::SlotKind::Data});
  EXPECT_TRUE(fails(tryLoad(signature, "#error refused"), SAREK_ERROR_LIMIT,
                    "the parameters of 'add' take 65524 bytes, but"));
}

/// For a new process, where the test is the first to open the device.
struct OpenClFaults : OpenCl {
  void SetUp() override {
    if (!isInNewProcess())
      OpenCl::SetUp();
  }

  /// Loads, allocates, copies, launches and waits. Throws at the first error.
  void useEverything() const {
    void *pinned = nullptr;
    must(sarekPinnedAllocate(device, 64, &pinned));
    sarekPinnedFree(device, pinned);
    sarekDeviceTrimPool(device);
    Buffer buffer = makeZeros(2);
    int32_t word = 4;
    must(sarekBufferFill(buffer.get(), 0, &word, 4, 1));
    must(sarekBufferCopy(buffer.get(), 4, buffer.get(), 0, 4));
    Program program = load(device, getSignature(), kAdd);
    must(add(program, buffer, 1, 3));
    SarekEvent *made = nullptr;
    must(sarekEventCreate(device, &made));
    std::unique_ptr<SarekEvent, decltype(&sarekEventFree)> event(
        made, sarekEventFree);
    must(sarekEventRecord(made));
    must(sarekEventSynchronize(made));
    EXPECT_EQ(read(buffer, 1), 7);
  }

  void expectToSurviveEachFailure(bool asGpu) {
    expectInNewProcess([&] {
      pretendsToBeGpu = asGpu;
      device = getDevice("opencl");
      EXPECT_GT(failEachCall(openClFault, "CL_OUT_OF_HOST_MEMORY",
                             [&] { useEverything(); }),
                30);
    });
  }
};

TEST_F(OpenClFaults, AnyCallMayRunOutOfMemory) {
  expectToSurviveEachFailure(/*asGpu=*/false);
}

TEST_F(OpenClFaults, AnyCallMayRunOutOfMemoryOnAGpu) {
  expectToSurviveEachFailure(/*asGpu=*/true);
}

} // namespace sarek::test
