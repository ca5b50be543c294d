// Back ends, devices, buffers and events.

#include "MockBackend.h"

#include <fstream>
#include <numeric>
#include <thread>

namespace sarek::test {

static SarekError *find(const char *id) {
  SarekDevice *device = nullptr;
  return sarekDeviceFind(id, &device);
}

static void expectNoLlvm() {
  ASSERT_NE(getDevice("cpu"), nullptr);
  std::ifstream maps("/proc/self/maps");
  std::string library;
  for (std::string line; std::getline(maps, line);) {
    EXPECT_EQ(line.find("libLLVM"), std::string::npos) << line;
    EXPECT_EQ(line.find("libMLIR"), std::string::npos) << line;
    if (line.find("libsarek-runtime") != std::string::npos)
      library = line.substr(line.find('/'));
  }
  // Static archives would leave their namespaces among the symbols.
  std::ifstream file(library, std::ios::binary);
  std::string bytes(std::istreambuf_iterator<char>(file), {});
  ASSERT_NE(bytes.find("sarekProgramLaunch"), std::string::npos);
  EXPECT_EQ(bytes.find("_ZN4llvm"), std::string::npos);
  EXPECT_EQ(bytes.find("_ZN4mlir"), std::string::npos);
}

// In a new process, since drivers bring an LLVM of their own.
TEST(Library, LinksNoLlvm) { expectInNewProcess(expectNoLlvm); }

TEST(Devices, AreFoundByNameAndIndex) {
  EXPECT_EQ(getMockDevice("mock"), getMockDevice("mock:0"));
  EXPECT_STREQ(sarekDeviceInfo(getMockDevice("mock:1"))->id, "mock:1");
  EXPECT_STREQ(sarekDeviceInfo(getMockDevice("mock:1"))->backend, "mock");
  EXPECT_TRUE(fails(
      find("gpu"), SAREK_ERROR_NOT_FOUND,
      "unknown device 'gpu'; use one of cuda, opencl, vulkan, cpu, mock"));
  EXPECT_TRUE(fails(find("mock:2"), SAREK_ERROR_NOT_FOUND, "mock:0, mock:1"));
  EXPECT_TRUE(fails(find("cpu:"), SAREK_ERROR_NOT_FOUND, "has cpu:0"));
}

TEST(Devices, AreListedBestFirst) {
  SarekDevice *worst = getMockDevice("mock:1");
  size_t count = sarekDeviceCount();
  EXPECT_EQ(sarekDeviceAt(count - 1), worst);
  EXPECT_EQ(sarekDeviceAt(count - 2), getMockDevice("mock:0"));
  EXPECT_EQ(sarekDeviceAt(count), nullptr);
  EXPECT_EQ(sarekBackendName(sarekBackendCount()), nullptr);
}

/// Its device 0 is the CPU, and so is device 1 unless it has a GPU.
template <bool HasGpu>
static void registerHybrid() {
  static SarekBackend table = makeMockTable("hybrid", 1000);
  table.cpu_priority = 2;
  table.open = [](int32_t index, SarekDeviceInfo *info, void **handle) {
    SarekError *error = makeMockTable("", 0).open(index, info, handle);
    info->is_cpu = index == 0 || !HasGpu;
    return error;
  };
  ASSERT_TRUE(succeeds(sarekBackendRegister(&table)));
  unsetenv("SAREK_DEVICE");
}

TEST(Devices, ThatAreReallyTheCpuRankBelowIt) {
  expectInNewProcess([] {
    registerHybrid<false>();
    SarekDevice *worse = getMockDevice("mock:0");
    EXPECT_STRNE(sarekDeviceInfo(getDevice(nullptr))->backend, "hybrid");
    EXPECT_EQ(getDevice(nullptr), sarekDeviceAt(0));
    size_t count = sarekDeviceCount();
    EXPECT_EQ(sarekDeviceAt(count - 4), getDevice("hybrid"));
    EXPECT_EQ(sarekDeviceAt(count - 2), worse);
  });
}

TEST(Devices, ThatCannotWinAreNotLookedFor) {
  expectInNewProcess([] {
    registerHybrid<true>();
    static SarekBackend table = makeMockTable("second", 999);
    table.discover = [](int32_t *) -> SarekError * { std::abort(); };
    ASSERT_TRUE(succeeds(sarekBackendRegister(&table)));
    EXPECT_EQ(getDevice(nullptr), getDevice("hybrid:1"));
    EXPECT_EQ(getDevice("hybrid"), getDevice("hybrid:1"));
  });
}

TEST(Devices, FollowTheEnvironment) {
  expectInNewProcess([] {
    unsetenv("SAREK_DEVICE");
    EXPECT_EQ(getDevice(nullptr), sarekDeviceAt(0));
    setenv("SAREK_DEVICE", "mock:1", 1);
    SarekDevice *named = getMockDevice("mock:1");
    EXPECT_EQ(getDevice(nullptr), named);
    setenv("SAREK_DEVICE", "tpu", 1);
    EXPECT_TRUE(
        fails(find(nullptr), SAREK_ERROR_NOT_FOUND, "'tpu' in SAREK_DEVICE"));
  });
}

TEST(Backends, AreDiscoveredOnceAndOnlyWhenWanted) {
  expectInNewProcess([] {
    static int discoveries = 0;
    static SarekBackend table = makeMockTable("absent", 1000);
    table.discover = [](int32_t *) {
      ++discoveries;
      return sarekErrorCreate(SAREK_ERROR_UNAVAILABLE, "no driver");
    };
    ASSERT_TRUE(succeeds(sarekBackendRegister(&table)));
    EXPECT_TRUE(succeeds(find("cpu")));
    EXPECT_STREQ(sarekBackendName(0), "absent");
    EXPECT_EQ(discoveries, 0);

    EXPECT_TRUE(fails(find("absent"), SAREK_ERROR_UNAVAILABLE, "no driver"));
    EXPECT_STREQ(sarekBackendUnavailableReason(0), "no driver");
    unsetenv("SAREK_DEVICE");
    EXPECT_TRUE(succeeds(find(nullptr)));
    EXPECT_EQ(discoveries, 1);
  });
}

TEST(Backends, AreNotPassedOverForAWrongSetting) {
  expectInNewProcess([] {
    static SarekBackend table = makeMockTable("best", 1000);
    table.discover = [](int32_t *) {
      return sarekErrorCreate(SAREK_ERROR_ARGUMENT, "a wrong setting");
    };
    ASSERT_TRUE(succeeds(sarekBackendRegister(&table)));
    unsetenv("SAREK_DEVICE");
    EXPECT_TRUE(fails(find(nullptr), SAREK_ERROR_UNAVAILABLE, "wrong setting"));
  });
}

TEST(Backends, NeedAWholeTableAndANewName) {
  auto refuses = [](const SarekBackend &table, std::string_view part) {
    return fails(sarekBackendRegister(&table), SAREK_ERROR_ARGUMENT, part);
  };
  EXPECT_TRUE(refuses(makeMockTable("cpu", 0), "already a back end"));
  EXPECT_TRUE(refuses(makeMockTable("a:b", 0), "a name without ':'"));
  SarekBackend table = makeMockTable("partial", 0);
  table.launch = nullptr;
  EXPECT_TRUE(refuses(table, "every function"));
  table.abi_version = 99;
  EXPECT_TRUE(refuses(table, "ABI version 99"));
}

TEST(Buffers, AreAlignedAndKeepTheirBytes) {
  for (size_t size : {size_t{1}, size_t{1000}, (size_t{2} << 20) + 5}) {
    Buffer buffer = makeBuffer(getDevice("cpu"), size);
    EXPECT_EQ(sarekBufferSize(buffer.get()), size);
    EXPECT_EQ(sarekBufferAddress(buffer.get()) % 256, 0);
    std::vector<uint8_t> written(size), read(size - size / 2);
    std::iota(written.begin(), written.end(), 1);
    ASSERT_TRUE(
        succeeds(sarekBufferWrite(buffer.get(), 0, written.data(), size)));
    ASSERT_TRUE(succeeds(
        sarekBufferRead(buffer.get(), size / 2, read.data(), read.size())));
    EXPECT_TRUE(std::equal(read.begin(), read.end(), &written[size / 2]));
  }
}

TEST(Buffers, RefuseCopiesPastTheirEnd) {
  Buffer buffer = makeBuffer(getDevice("cpu"), 8);
  std::array<char, 8> bytes{};
  EXPECT_TRUE(fails(sarekBufferWrite(buffer.get(), 1, bytes.data(), 8),
                    SAREK_ERROR_ARGUMENT,
                    "cannot write 8 bytes at offset 1 of a buffer of 8 bytes"));
  EXPECT_TRUE(fails(sarekBufferRead(buffer.get(), SIZE_MAX, bytes.data(), 2),
                    SAREK_ERROR_ARGUMENT, "cannot read"));
  Buffer empty = makeBuffer(getDevice("cpu"), 0);
  EXPECT_TRUE(succeeds(sarekBufferRead(empty.get(), 0, nullptr, 0)));
}

TEST(Buffers, ReportALackOfMemory) {
  SarekBuffer *buffer = nullptr;
  for (size_t size : {size_t{1} << 60, SIZE_MAX})
    EXPECT_TRUE(fails(sarekBufferCreate(getDevice("cpu"), size, &buffer),
                      SAREK_ERROR_OUT_OF_MEMORY, "cannot allocate"));
  EXPECT_TRUE(fails(sarekBufferCreate(nullptr, 1, &buffer),
                    SAREK_ERROR_ARGUMENT, "'device' must not be NULL"));
}

TEST(Events, MeasureTheTimeBetweenThem) {
  SarekEvent *start = nullptr, *end = nullptr, *elsewhere = nullptr;
  ASSERT_TRUE(succeeds(sarekEventCreate(getDevice("cpu"), &start)));
  ASSERT_TRUE(succeeds(sarekEventCreate(getDevice("cpu"), &end)));
  ASSERT_TRUE(succeeds(sarekEventCreate(getMockDevice(), &elsewhere)));
  double time = 0;
  EXPECT_TRUE(succeeds(sarekEventRecord(start)));
  EXPECT_TRUE(fails(sarekEventElapsed(start, end, &time), SAREK_ERROR_ARGUMENT,
                    "the end event has not been recorded"));
  EXPECT_TRUE(fails(sarekEventElapsed(start, elsewhere, &time),
                    SAREK_ERROR_ARGUMENT, "not on cpu:0 and mock:0"));
  std::this_thread::sleep_for(std::chrono::milliseconds(3));
  EXPECT_TRUE(succeeds(sarekEventRecord(end)));
  EXPECT_TRUE(succeeds(sarekEventElapsed(start, end, &time)));
  EXPECT_GE(time, 3);
  for (SarekEvent *event : {start, end, elsewhere})
    sarekEventFree(event);
}

} // namespace sarek::test
