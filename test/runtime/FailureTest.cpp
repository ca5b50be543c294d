// Fails each call to a driver in turn, and each allocation on the host.

#include "Allocations.h"
#include "MockBackend.h"
#include "sarek-runtime/Cxx.h"
#include "sarek-runtime/Graph.h"

#include <cstring>

namespace sarek::test {

using enum abi::SlotKind;
using Ints = std::vector<int32_t>;

namespace {
struct Driver {
  Attempts calls;
  SarekErrorCode code = SAREK_ERROR_DRIVER;
  bool isLost = false;
  /// Allocations that have not been released.
  int blocks = 0;
};
} // namespace

static Driver driver;
static const SarekBackend sound = makeMockTable("flaky", 1);

template <auto Function, typename... Arguments>
static SarekError *callFlakily(Arguments... arguments) {
  if (driver.calls.fails() || driver.isLost)
    return sarekErrorCreate(driver.code, "injected");
  return (sound.*Function)(arguments...);
}

static cxx::Device getFlakyDevice() {
  static const SarekBackend table = [] {
    SarekBackend flaky = sound;
    flaky.allocate = [](void *device, size_t size, uint64_t *address) {
      SarekError *error =
          callFlakily<&SarekBackend::allocate>(device, size, address);
      driver.blocks += error ? 0 : 1;
      return error;
    };
    flaky.release = [](void *device, uint64_t address) {
      --driver.blocks;
      sound.release(device, address);
    };
    flaky.write = callFlakily<&SarekBackend::write>;
    flaky.read = callFlakily<&SarekBackend::read>;
    flaky.copy = callFlakily<&SarekBackend::copy>;
    flaky.fill = callFlakily<&SarekBackend::fill>;
    flaky.launch = callFlakily<&SarekBackend::launch>;
    return flaky;
  }();
  cxx::check(sarekBackendRegister(&table));
  return cxx::Device("flaky");
}

/// The mock takes 100 blocks at once, so a launch has three parts.
static constexpr int64_t kCount = 300;
static constexpr int32_t kOld = 7, kNew = 8;

namespace {
/// Fills the middle of a vector, so that its copies are cut into stretches.
struct Work {
  Work() {
    static const MockKernel kFill = [](const SarekDispatch &part) {
      std::fill_n(reinterpret_cast<int32_t *>(part.slots[0]) + part.slots[1],
                  part.grid[0], kNew);
    };
    const MockKernel *address = &kFill;
    program = load(device.get(),
                   {.parameters = {{.type = getAbiType("i32"),
                                    .isBuffer = true,
                                    .shape = {abi::kDynamic},
                                    .written = true}},
                    .slots = {{Data}, {GridBase, 0, 0, 4}, {Log}},
                    .splittable = true},
                   {reinterpret_cast<const char *>(&address), sizeof(void *)});
  }

  SarekError *launch(bool asGraph) const {
    SarekArgument argument = middle.argument();
    SarekGraphLaunch one{
        program.get(), {{kCount, 1, 1}, {1, 1, 1}}, &argument, 1};
    if (!asGraph)
      return sarekProgramLaunch(one.program, &one.size, &argument, 1);
    SarekGraph *graph = nullptr;
    SarekError *error = sarekGraphCreate(device.get(), &one, 1, &graph);
    error = error ? error : sarekGraphReplay(graph);
    sarekGraphFree(graph);
    return error;
  }

  SarekError *run(bool asGraph) const {
    SarekError *error = launch(asGraph);
    error = error ? error : sarekDeviceSynchronize(device.get());
    return error ? error : sarekVectorGather(whole.get());
  }

  /// What a kernel would see now.
  Ints readOnDevice() const {
    auto address = cxx::produce<uint64_t>(sarekVectorMap, whole.get(),
                                          device.get(), SAREK_ACCESS_READ);
    const auto *first = reinterpret_cast<const int32_t *>(address);
    return {first, first + whole.size()};
  }

  cxx::Device device = getFlakyDevice();
  Program program{nullptr, sarekProgramFree};
  Ints memory = Ints(3 * kCount, kOld);
  cxx::Vector<int32_t> whole = cxx::Vector<int32_t>::wrap(memory);
  cxx::Vector<int32_t> middle = whole.slice(kCount, kCount);
};
} // namespace

/// Returns how many attempts it failed.
static int failEach(Attempts &attempts, SarekErrorCode code, bool asGraph) {
  const Ints before(3 * kCount, kOld);
  Ints after = before;
  std::fill_n(after.begin() + kCount, kCount, kNew);
  for (int position = 0;; ++position) {
    SCOPED_TRACE(position);
    sarekDeviceTrimPool(getFlakyDevice().get());
    Work work;
    attempts = {.failing = position};
    SarekError *error = work.run(asGraph);
    if (std::exchange(attempts, {}).count <= position) {
      EXPECT_TRUE(succeeds(error));
      return position;
    }
    EXPECT_TRUE(fails(error, code, ""));
    Ints onDevice = work.readOnDevice(), onHost = work.whole.read();
    EXPECT_TRUE(onHost == before || onHost == after);
    EXPECT_EQ(onDevice, onHost);
    EXPECT_TRUE(succeeds(work.run(asGraph)));
    EXPECT_EQ(work.memory, after);
  }
}

TEST(Failures, OfAnyDriverCallKeepTheDataAndTheDevice) {
  expectInNewProcess([] {
    for (SarekErrorCode code : {SAREK_ERROR_DRIVER, SAREK_ERROR_OUT_OF_MEMORY})
      for (bool asGraph : {false, true})
        EXPECT_GE(failEach(driver.calls, driver.code = code, asGraph), 7);
    sarekDeviceTrimPool(getFlakyDevice().get());
    EXPECT_EQ(driver.blocks, 1) << "only the log stays";
  });
}

TEST(Failures, OfAnyHostAllocationKeepTheDataAndTheDevice) {
  expectInNewProcess([] {
    for (bool asGraph : {false, true})
      EXPECT_GE(failEach(getAllocations(), SAREK_ERROR_OUT_OF_MEMORY, asGraph),
                7);
  });
}

TEST(Failures, InTheMiddleOfAFillLeaveTheCopiesAlike) {
  expectInNewProcess([] {
    // Its pattern is no word, so it takes a write and then copies.
    using Pairs = std::vector<int64_t>;
    const Pairs before(1 << 15, kOld);
    cxx::Vector<int64_t> vector(before);
    vector.moveTo(getFlakyDevice());
    driver.calls = {.failing = 1};
    EXPECT_THROW(vector.fill(kNew), cxx::Error);
    const auto *there = reinterpret_cast<const int64_t *>(
        cxx::produce<uint64_t>(sarekVectorMap, vector.get(),
                               getFlakyDevice().get(), SAREK_ACCESS_READ));
    EXPECT_TRUE(Pairs(there, there + before.size()) == before);
    EXPECT_TRUE(vector.read() == before);
  });
}

TEST(Failures, EmptyThePoolBeforeMemoryRunsOut) {
  expectInNewProcess([] {
    SarekDevice *device = getFlakyDevice().get();
    sarekDeviceSetPoolLimit(device, 1 << 20);
    makeBuffer(device, 64);
    driver = {.calls = {.failing = 0},
              .code = SAREK_ERROR_OUT_OF_MEMORY,
              .blocks = driver.blocks};
    Buffer larger = makeBuffer(device, 4096);
    EXPECT_EQ(driver.blocks, 1);
  });
}

TEST(Failures, OfAWholeDeviceLeaveTheHostItsCopy) {
  expectInNewProcess([] {
    Work kept, moved;
    kept.whole.moveTo(kept.device);
    ASSERT_TRUE(succeeds(moved.launch(false)));
    driver.isLost = true;
    EXPECT_TRUE(fails(kept.launch(false), SAREK_ERROR_DRIVER, "injected"));
    EXPECT_EQ(kept.whole.read(), Ints(3 * kCount, kOld));
    // A result that only the device had is an error, and not the stale values.
    EXPECT_THROW(moved.whole.read(), cxx::Error);
    EXPECT_EQ(moved.memory, Ints(3 * kCount, kOld));
    moved.middle.write(Ints(kCount, kOld));
    EXPECT_EQ(moved.whole.read(), Ints(3 * kCount, kOld));
  });
}

} // namespace sarek::test
