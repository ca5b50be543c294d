// The CUDA back end on the fake driver. Kernels' results are the conformance
// suite's business.

#include "../Support.h"
#include "FakeDriver.h"
#include "sarek-runtime/Cxx.h"
#include "sarek-runtime/Graph.h"
#include "sarek-runtime/Memory.h"
#include "sarek-runtime/Stream.h"

#include <map>

namespace sarek::test {

/// Not followed by a zero byte, which the back end must add.
static constexpr std::string_view kPtx =
    std::string_view(".version 7.0 .entry k() {} and more").substr(0, 26);

static abi::Signature getSignature(const char *entry = "k") {
  return {.name = entry,
          .entry = entry,
          .parameters = {{getAbiType("i32"), true, {}}, {getAbiType("i32")}},
          .slots = {{abi::SlotKind::Data}, {abi::SlotKind::Scalar, 1, 0, 4}}};
}

static SarekError *launchOn(const Program &program, const Buffer &buffer,
                            SarekLaunchSize size) {
  int32_t value = 42;
  return launch(
      program, size,
      {{getType("i32"), nullptr, buffer.get()}, {getType("i32"), &value}});
}

TEST(Cuda, StartsOnlyWhenItIsWanted) {
  expectInNewProcess([] {
    makeBuffer(getDevice("cpu"), 4);
    EXPECT_EQ(getFakeDriver().initializations, 0);
    SarekDevice *device = getDevice("cuda");
    EXPECT_EQ(getFakeDriver().contexts, 0);
    makeBuffer(device, 4);
    makeBuffer(device, 4);
    EXPECT_EQ(getFakeDriver().initializations, 1);
    EXPECT_EQ(getFakeDriver().contexts, 1);
  });
}

TEST(Cuda, PassesWhatThePrologueComputes) {
  abi::Signature signature = getSignature();
  signature.slots[1] = {abi::SlotKind::Computed, 0, 2, 4};
  signature.prologue = {
      .inputs = {{abi::SlotKind::Scalar, 1, 0, 4}, {abi::SlotKind::GridSize}},
      .registers = {0, 0, 0},
      .steps = {{{abi::Operator::Mul, 32, 32}, 2, {0, 1}}}};
  Program program = load(getDevice("cuda"), signature, kPtx);
  Buffer buffer = makeBuffer(getDevice("cuda"), 4);
  for (int64_t blocks : {3, 3, 5}) {
    EXPECT_TRUE(
        succeeds(launchOn(program, buffer, {{blocks, 1, 1}, {1, 1, 1}})));
    EXPECT_EQ(getFakeDriver().second, 42 * blocks);
  }
}

TEST(Cuda, DescribesItsDevice) {
  const SarekDeviceInfo *info = sarekDeviceInfo(getDevice("cuda"));
  EXPECT_STREQ(info->name, "Fake GPU");
  EXPECT_STREQ(info->arch, "sm_120");
  EXPECT_EQ(info->shared_mem_per_block, 99 << 10);
  EXPECT_EQ(info->max_grid_dims[1], 65535);
  EXPECT_EQ(info->total_global_mem, int64_t{80} << 30);
}

TEST(Cuda, LeavesTheCallersContextCurrent) {
  int token = 0;
  auto *callers = reinterpret_cast<CUcontext>(&token);
  cuCtxPushCurrent(callers);
  Buffer buffer = makeBuffer(getDevice("cuda"), 8);
  int32_t written = 7, read = 0;
  EXPECT_TRUE(succeeds(sarekBufferWrite(buffer.get(), 4, &written, 4)));
  EXPECT_TRUE(succeeds(sarekBufferRead(buffer.get(), 4, &read, 4)));
  EXPECT_EQ(read, written);
  SarekBuffer *huge = nullptr;
  EXPECT_TRUE(
      fails(sarekBufferCreate(getDevice("cuda"), size_t{1} << 60, &huge),
            SAREK_ERROR_OUT_OF_MEMORY, "it failed (CUDA_ERROR_FAKE)"));
  CUcontext current = nullptr;
  cuCtxPopCurrent(&current);
  EXPECT_EQ(current, callers);
}

TEST(Cuda, LeavesAThreadWithoutAContext) {
  cuCtxSetCurrent(nullptr);
  Buffer buffer = makeBuffer(getDevice("cuda"), 8);
  EXPECT_TRUE(succeeds(sarekDeviceSynchronize(getDevice("cuda"))));
  CUcontext current = nullptr;
  cuCtxGetCurrent(&current);
  EXPECT_EQ(current, nullptr);
}

TEST(Cuda, IsNotTheDefaultBelowSm70) {
  expectInNewProcess([] {
    unsetenv("SAREK_DEVICE");
    getFakeDriver().major = 6;
    EXPECT_STRNE(sarekDeviceInfo(cxx::Device().get())->backend, "cuda");
    EXPECT_STREQ(sarekDeviceInfo(getDevice("cuda"))->arch, "sm_60");
  });
}

TEST(Cuda, ReusesMappedMemoryOnlyAfterAllWorkOnIt) {
  SarekDevice *device = getDevice("cuda");
  sarekDeviceTrimPool(device);
  const int &waits = getFakeDriver().contextSynchronizations;
  int before = waits;
  // For each address, the count of waits when it was freed.
  std::map<uint64_t, int> freed;
  for (int i = 0; i < 100; ++i) {
    cxx::Vector<float> vector(1024);
    uint64_t address = 0;
    ASSERT_TRUE(succeeds(
        sarekVectorMap(vector.get(), device, SAREK_ACCESS_WRITE, &address)));
    EXPECT_TRUE(!freed.contains(address) || freed[address] < waits);
    freed[address] = waits;
    EXPECT_TRUE(succeeds(sarekDeviceSynchronize(device)));
  }
  EXPECT_LT(freed.size(), 20);
  EXPECT_LT(waits - before, 10);
  before = waits;
  sarekDeviceTrimPool(device);
  EXPECT_EQ(waits, before + 1);
}

TEST(Cuda, LaunchesAndFreesOnlyWhenIdle) {
  FakeDriver &driver = getFakeDriver();
  Program program = load(getDevice("cuda"), getSignature(), kPtx);
  Buffer buffer = makeBuffer(getDevice("cuda"), 4);
  ASSERT_TRUE(succeeds(launchOn(program, buffer, {{1, 2, 3}, {4, 5, 6}})));
  EXPECT_EQ(driver.size, (std::array<unsigned, 6>{1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(driver.first, sarekBufferAddress(buffer.get()));
  EXPECT_EQ(driver.second, 42);
  EXPECT_TRUE(fails(launchOn(program, buffer, {{1, 1, 1}, {32, 17, 1}}),
                    SAREK_ERROR_LIMIT, "its registers leave room for 512"));
  buffer.reset();
  sarekDeviceTrimPool(getDevice("cuda"));
  driver.isBusy = true;
  program.reset();
  EXPECT_FALSE(driver.freedWhileBusy);
  EXPECT_EQ(driver.modules, 0);
}

TEST(Cuda, LaunchesOnceWhenTheCallerHasChangedContext) {
  Program program = load(getDevice("cuda"), getSignature(), kPtx);
  Buffer buffer = makeBuffer(getDevice("cuda"), 4);
  int token = 0, before = getFakeDriver().launches;
  auto *callers = reinterpret_cast<CUcontext>(&token);
  for (CUcontext context : {CUcontext(), callers, callers, CUcontext()}) {
    cuCtxSetCurrent(context);
    EXPECT_TRUE(succeeds(launchOn(program, buffer, kOneThread)));
    CUcontext current = nullptr;
    cuCtxGetCurrent(&current);
    EXPECT_EQ(current, context);
  }
  EXPECT_EQ(getFakeDriver().launches, before + 4);
}

TEST(Cuda, SaysWhyCodeDoesNotLoad) {
  auto tryLoad = [](const char *entry, std::string_view code) {
    SarekProgram *program = nullptr;
    return sarekProgramLoad(getDevice("cuda"),
                            abi::toJson(getSignature(entry)).c_str(),
                            code.data(), code.size(), &program);
  };
  EXPECT_TRUE(fails(tryLoad("k", "nonsense"), SAREK_ERROR_DRIVER,
                    "\nline 1: syntax error"));
  EXPECT_TRUE(fails(tryLoad("other", kPtx), SAREK_ERROR_NOT_FOUND,
                    "no entry named 'other'"));
  EXPECT_EQ(getFakeDriver().modules, 0);
}

TEST(Cuda, ReportsACrashAsAFault) {
  getFakeDriver().outcome = CUDA_ERROR_ILLEGAL_ADDRESS;
  EXPECT_TRUE(fails(sarekDeviceSynchronize(getDevice("cuda")),
                    SAREK_ERROR_FAULT, "SAREK_CHECK=1"));
  getFakeDriver().outcome = CUDA_SUCCESS;
}

TEST(Cuda, SaysWhenItIsLostAndKeepsTheHostsData) {
  expectInNewProcess([] {
    cxx::Device device("cuda");
    abi::Signature signature = getSignature();
    signature.parameters[0].written = true;
    Program program = load(device.get(), signature, kPtx);
    cxx::Vector<int32_t> vector(std::vector<int32_t>{7});
    vector.moveTo(device);
    SarekArgument array = vector.argument();
    array.rank = 0;
    int32_t value = 1;
    auto tryWith = [&](CUresult result) {
      getFakeDriver().stickyError = result;
      return launch(program, kOneThread, {array, {getType("i32"), &value}});
    };
    EXPECT_TRUE(fails(tryWith(CUDA_ERROR_ECC_UNCORRECTABLE), SAREK_ERROR_DRIVER,
                      "CUDA could not launch 'k'"));
    for (CUresult result :
         {CUDA_ERROR_ILLEGAL_ADDRESS, CUDA_ERROR_LAUNCH_TIMEOUT,
          CUDA_ERROR_ASSERT, CUDA_ERROR_HARDWARE_STACK_ERROR,
          CUDA_ERROR_ILLEGAL_INSTRUCTION, CUDA_ERROR_MISALIGNED_ADDRESS,
          CUDA_ERROR_INVALID_ADDRESS_SPACE, CUDA_ERROR_INVALID_PC,
          CUDA_ERROR_LAUNCH_FAILED})
      EXPECT_TRUE(fails(tryWith(result), SAREK_ERROR_FAULT, "CUDA is lost"));
    SarekBuffer *wrapped = nullptr;
    EXPECT_TRUE(fails(
        sarekBufferWrap(device.get(), 8192, 4, nullptr, nullptr, &wrapped),
        SAREK_ERROR_FAULT, "CUDA is lost"));
    EXPECT_EQ(vector.at(0), 7);
    vector.moveTo(cxx::Device("cpu"), SAREK_ACCESS_WRITE);
    EXPECT_EQ(vector.at(0), 7);
  });
}

TEST(Cuda, EmptiesThePoolToLoadCode) {
  SarekDevice *device = getDevice("cuda");
  makeBuffer(device, 64);
  getFakeDriver().isFull = true;
  load(device, getSignature(), kPtx);
  getFakeDriver().isFull = true;
  SarekProgram *program = nullptr;
  EXPECT_TRUE(
      fails(sarekProgramLoad(device, abi::toJson(getSignature()).c_str(),
                             kPtx.data(), kPtx.size(), &program),
            SAREK_ERROR_OUT_OF_MEMORY, "CUDA could not load 'k'"));
  getFakeDriver().isFull = false;
}

TEST(Cuda, LetsAnyThreadWaitForWorkOnThePerThreadStream) {
  SarekDevice *device = getDevice("cuda");
  Program program = load(device, getSignature(), kPtx);
  Buffer buffer = makeBuffer(device, 4);
  SarekStream *stream = nullptr;
  ASSERT_TRUE(succeeds(sarekStreamWrap(device, CU_STREAM_PER_THREAD, &stream)));
  EXPECT_EQ(sarekStreamNative(stream), CU_STREAM_PER_THREAD);
  sarekStreamSetCurrent(stream);
  EXPECT_TRUE(succeeds(launchOn(program, buffer, kOneThread)));
  EXPECT_EQ(getFakeDriver().stream, nullptr);
  getFakeDriver().synchronized.clear();
  EXPECT_TRUE(succeeds(sarekStreamSynchronize(stream)));
  EXPECT_EQ(getFakeDriver().synchronized,
            (std::set<CUstream>{nullptr, CU_STREAM_PER_THREAD}));
  sarekStreamFree(stream);
}

TEST(Cuda, WorksOnTheCallersStreamAndMemory) {
  SarekDevice *device = getDevice("cuda");
  Program program = load(device, getSignature(), kPtx);
  CUstream native = nullptr;
  CUcontext primary = nullptr;
  cuDevicePrimaryCtxRetain(&primary, 0);
  cuCtxSetCurrent(primary);
  ASSERT_EQ(cuStreamCreate(&native, 0), CUDA_SUCCESS);
  SarekStream *stream = nullptr;
  ASSERT_TRUE(succeeds(sarekStreamWrap(device, native, &stream)));
  SarekBuffer *wrapped = nullptr;
  EXPECT_TRUE(fails(sarekBufferWrap(device, 16, 4, nullptr, nullptr, &wrapped),
                    SAREK_ERROR_ARGUMENT, "not of memory that CUDA knows"));
  ASSERT_TRUE(
      succeeds(sarekBufferWrap(device, 8196, 4, nullptr, nullptr, &wrapped)));
  Buffer buffer(wrapped, sarekBufferFree);
  SarekStream *former = sarekStreamSetCurrent(stream);
  ASSERT_TRUE(succeeds(launchOn(program, buffer, kOneThread)));
  EXPECT_EQ(getFakeDriver().stream, native);
  EXPECT_EQ(getFakeDriver().first, 8196);
  int waits = getFakeDriver().waits;
  EXPECT_TRUE(succeeds(sarekStreamWaitStream(former, stream)));
  EXPECT_EQ(getFakeDriver().waits, waits + 1);
  EXPECT_TRUE(succeeds(sarekStreamWaitNative(stream, native)));
  EXPECT_EQ(getFakeDriver().waits, waits + 1);
  EXPECT_TRUE(succeeds(sarekStreamWaitNative(former, native)));
  EXPECT_TRUE(succeeds(sarekNativeWaitStream(native, former)));
  EXPECT_EQ(getFakeDriver().waits, waits + 3);
  sarekStreamFree(stream);
  EXPECT_EQ(sarekStreamCurrent(device), former);
  cuStreamDestroy(native);
}

TEST(Cuda, ReplaysLaunchesAsAGraph) {
  Program program = load(getDevice("cuda"), getSignature(), kPtx);
  Buffer buffer = makeBuffer(getDevice("cuda"), 4);
  int32_t value = 1;
  SarekArgument arguments[] = {{getType("i32"), nullptr, buffer.get()},
                               {getType("i32"), &value}};
  std::vector<SarekGraphLaunch> launches(
      3, {program.get(), kOneThread, arguments, 2});
  SarekGraph *graph = nullptr;
  ASSERT_TRUE(succeeds(
      sarekGraphCreate(getDevice("cuda"), launches.data(), 3, &graph)));
  getFakeDriver().graphLaunches = 0;
  EXPECT_TRUE(succeeds(sarekGraphReplay(graph)));
  EXPECT_TRUE(succeeds(sarekGraphReplay(graph)));
  EXPECT_EQ(getFakeDriver().graphLaunches, 6);
  sarekGraphFree(graph);
}

TEST(Cuda, TimesEvents) {
  SarekEvent *event = nullptr;
  ASSERT_TRUE(succeeds(sarekEventCreate(getDevice("cuda"), &event)));
  EXPECT_TRUE(succeeds(sarekEventRecord(event)));
  double milliseconds = 0;
  EXPECT_TRUE(succeeds(sarekEventElapsed(event, event, &milliseconds)));
  EXPECT_EQ(milliseconds, 1.5);
  sarekEventFree(event);
}

} // namespace sarek::test
