// Devices, buffers and vectors, on every back end.

#include "Fixture.h"

#include <cstring>
#include <map>

struct Particle {
  int8_t tag;
  float x, v;
};
template <>
inline constexpr const char *sarek::cxx::kTypeText<Particle> =
    "Particle{tag:i8,x:f32,v:f32}";

namespace sarek::test {

TEST_P(Runtime, DescribesItself) {
  const std::map<std::string, int> priorities{
      {"cuda", 100}, {"opencl", 80},      {"vulkan", 70},
      {"cpu", 50},   {"interpreter", 30}, {"acme", 10}};
  auto backend = produce<SarekBackendInfo>(sarekBackendFind, GetParam());
  EXPECT_EQ(backend.priority, priorities.at(backend.name));
  EXPECT_STRNE(backend.version, "");
  EXPECT_EQ(backend.execution_model == SAREK_EXECUTION_JIT,
            backend.priority > 50);
  const SarekDeviceInfo &info = device.info();
  EXPECT_EQ(info.id, GetParam() + (":" + std::to_string(info.index)));
  EXPECT_STRNE(info.driver, "");
  EXPECT_GE(info.max_threads_per_block, 128);
  EXPECT_GE(info.shared_mem_per_block, 16 << 10);
  EXPECT_GE(info.total_global_mem, 64 << 20);
  EXPECT_TRUE(info.supports_atomics);
  if (isNamed("cuda")) {
    EXPECT_EQ(info.arch,
              "sm_" + std::to_string(10 * info.compute_capability[0] +
                                     info.compute_capability[1]));
    EXPECT_GE(info.max_registers_per_block, 32 << 10);
    EXPECT_GT(info.clock_rate_khz, 0);
  }
}

TEST_P(Runtime, FillsAndCopiesBytesAtAnyOffset) {
  std::vector<uint8_t> model(300'000);
  Buffer<uint8_t> buffer(device, model.size());
  buffer.fill(0);
  const uint8_t pattern[] = {1, 2, 1, 2, 1, 2, 7, 8, 9, 10, 11, 12};
  for (size_t offset : {0, 4, 7}) {
    for (size_t size : {1, 2, 3, 4, 6, 8, 12}) {
      size_t count = 250'000 / size - offset;
      check(sarekBufferFill(buffer.get(), offset, pattern, size, count));
      for (size_t i = 0; i < size * count; ++i)
        model[offset + i] = pattern[i % size];
      ASSERT_EQ(buffer.read(), model) << size << " bytes at " << offset;
    }
  }
  for (auto [to, from] : {std::pair(1, 200'001), {5, 2}, {2, 9}, {3, 3}}) {
    check(sarekBufferCopy(buffer.get(), to, buffer.get(), from, 90'001));
    std::memmove(&model[to], &model[from], 90'001);
    ASSERT_EQ(buffer.read(), model) << from << " to " << to;
  }
  EXPECT_TRUE(refuses(
      [&] {
        check(sarekBufferFill(buffer.get(), 1, pattern, 1, model.size()));
      },
      SAREK_ERROR_ARGUMENT, "cannot fill 300000 bytes at offset 1"));
}

TEST_P(Runtime, CopiesToEveryOtherDevice) {
  // Larger than any staging memory.
  Ints values = makeInts((size_t{17} << 18) + 3);
  Buffer<int32_t> here(device, values.size());
  here.write(values);
  for (Device other : getDevices()) {
    Buffer<int32_t> there(other, values.size());
    there.copyFrom(here);
    here.fill(0);
    here.copyFrom(there);
  }
  EXPECT_TRUE(here.read() == values);
}

TEST_P(Runtime, KeepsRecords) {
  Vector<Particle> particles(5);
  particles.moveTo(device, SAREK_ACCESS_DISCARD);
  particles.fill({7, 1, 2});
  particles.set(3, {-1, 10, 0.5});
  getModule().kernel("advance").launch(device, 1, 5, particles);
  EXPECT_EQ(particles.at(4).x, 3);
  EXPECT_EQ(particles.at(4).tag, 7);
  EXPECT_EQ(particles.at(3).x, 10.5);
}

TEST_P(Runtime, CopiesPinnedMemoryInStreamOrder) {
  Ints values = makeInts(1000);
  Pinned<int32_t> pinned(device, 2 * values.size());
  EXPECT_EQ(reinterpret_cast<uintptr_t>(pinned.data()) % 256, 0);
  std::span in = pinned.first(1000), out = pinned.last(1000);
  std::ranges::copy(values, in.begin());
  Buffer<int32_t> buffer(device, values.size());
  Stream stream(device);
  auto current = stream.use();
  delay();
  buffer.write(in, 0, false);
  launchStep(device, buffer, buffer, 1);
  buffer.read(out, 0, false);
  stream.synchronize();
  EXPECT_EQ(Ints(out.begin(), out.end()), stepAll(values, 1));
}

TEST_P(Runtime, WorksInTheCallersMemoryOrRefuses) {
  Ints values = makeInts(100);
  Buffer<int32_t> owner(device, values.size());
  owner.write(values);
  uint64_t address = isNamed("cuda")
                         ? sarekBufferAddress(owner.get())
                         : reinterpret_cast<uintptr_t>(values.data());
  int releases = 0;
  auto wrap = [&](uint64_t offset, size_t count) {
    return Buffer<int32_t>(produce<SarekBuffer *>(
        sarekBufferWrap, device.get(), address + offset, 4 * count,
        [](void *user) { ++*static_cast<int *>(user); }, &releases));
  };
  if (!isNamed("cuda") && !device.info().shares_host_memory) {
    EXPECT_TRUE(refuses([&] { wrap(0, 1); }, SAREK_ERROR_UNSUPPORTED,
                        "wrap it in a vector"));
    EXPECT_EQ(releases, 0);
    return;
  }
  EXPECT_TRUE(refuses([&] { launchStep(device, wrap(2, 9), owner, 0); },
                      SAREK_ERROR_ARGUMENT, "off by 2 bytes"));
  Ints expected = values;
  for (size_t i = 0; i < 49; ++i)
    expected[1 + i] = step(values[50 + i], 5);
  Stream stream(device);
  auto current = stream.use();
  delay();
  // Freeing them waits for the launch.
  launchStep(device, wrap(4, 49), View(wrap(0, 100), {49}, {}, 50), 5);
  EXPECT_EQ(releases, 3);
  EXPECT_EQ(isNamed("cuda") ? owner.read() : values, expected);
}

TEST_P(Runtime, PoolsMemoryInStreamOrder) {
  constexpr size_t kCount = 777;
  sarekDeviceTrimPool(device.get());
  SarekMemoryStats before = getStats(device);
  Buffer<int32_t> result(device, kCount);
  Stream first(device), second(device);
  std::optional<Buffer<int32_t>> reused;
  {
    auto current = first.use();
    reused.emplace(device, kCount);
    uint64_t address = sarekBufferAddress(reused->get());
    reused->fill(1);
    launchStep(device, result, *reused, 0);
    delay();
    launchStep(device, result, *reused, 1);
    reused.emplace(device, kCount);
    EXPECT_EQ(sarekBufferAddress(reused->get()), address);
  }
  // Its former use is still queued on the other stream.
  auto current = second.use();
  reused->fill(100);
  device.synchronize();
  EXPECT_EQ(result.read(), Ints(kCount, 4));
  EXPECT_EQ(getStats(device).pool_hits, before.pool_hits + 1);

  reused.reset();
  EXPECT_EQ(getStats(device).bytes_pooled, 4 * kCount);
  uint64_t limit = sarekDeviceSetPoolLimit(device.get(), 0);
  EXPECT_EQ(getStats(device).bytes_pooled, 0);
  sarekDeviceSetPoolLimit(device.get(), limit);
  EXPECT_TRUE(refuses([&] { Buffer<char>(device, size_t{1} << 55); },
                      SAREK_ERROR_OUT_OF_MEMORY, "allocate"));
}

TEST_P(Runtime, MovesAVectorOnlyWhenNeeded) {
  Ints values = makeInts(1000);
  Vector<int32_t> x(values), y(values.size());
  SarekMemoryStats last = getStats(device);
  // Since the last call, in elements.
  auto expectMoved = [&](uint64_t up, uint64_t down) {
    SarekMemoryStats now = getStats(device);
    uint64_t bytes = device.info().shares_host_memory ? 0 : 4;
    EXPECT_EQ(now.bytes_to_device - last.bytes_to_device, up * bytes);
    EXPECT_EQ(now.bytes_from_device - last.bytes_from_device, down * bytes);
    last = now;
  };
  launchStep(device, y, x, 1);
  launchStep(device, y, x, 2);
  EXPECT_TRUE(sarekVectorIsCurrent(x.get(), nullptr));
  EXPECT_EQ(x.read(), values);
  expectMoved(1000, 0);
  EXPECT_EQ(sarekVectorIsCurrent(y.get(), nullptr),
            device.info().shares_host_memory);

  // A write to stale data fetches nothing, and loses nothing.
  Ints expected = stepAll(values, 2);
  y.set(7, expected[7] = -1);
  expectMoved(0, 0);
  launchStep(device, x, y, 0);
  expectMoved(1, 0);
  EXPECT_EQ(y.read(), expected);
  EXPECT_EQ(y.at(999), expected[999]);
  expectMoved(0, 999);

  x.evict(device);
  EXPECT_EQ(x.read(), stepAll(expected, 0));
  expectMoved(0, 1000);
  y.fill(5);
  y.slice(0, 500).copyFrom(y.slice(500, 500));
  launchStep(device, y, y, 0);
  expectMoved(0, 0);
  EXPECT_EQ(y.read(), Ints(1000, 15));
  expectMoved(0, 1000);

  Buffer<int32_t> buffer(device, 2);
  check(sarekBufferCopy(buffer.get(), 0, y.argument().buffer, 40, 8));
  launchStep(device, buffer, buffer, 0);
  check(sarekBufferCopy(y.argument().buffer, 4, buffer.get(), 4, 4));
  expectMoved(0, 0);
  EXPECT_EQ(y.slice(0, 3).read(), (Ints{15, 45, 15}));
  check(sarekBufferCopy(buffer.get(), 0, x.argument().buffer, 0, 8));
  EXPECT_EQ(buffer.read(), x.slice(0, 2).read());
}

TEST_P(Runtime, PartitionsAndGathersAVector) {
  Ints values = makeInts(4096);
  Ints expected = stepAll(values, 9);
  std::vector devices{Device("cpu"), device, device, Device("interpreter")};
  auto whole = Vector<int32_t>::wrap(values);
  sarekDeviceTrimPool(device.get());
  uint64_t before = getStats(device).bytes_in_use;
  auto parts = whole.partition(devices, std::array{6.0, 1.0, 0.0, 1.0});
  EXPECT_EQ(parts[1].size(), 512);
  EXPECT_EQ(parts[2].size(), 0);
  EXPECT_LT(getStats(device).bytes_in_use - before, 4 * 512 + 256);
  for (size_t i = 0; i < parts.size(); ++i)
    launchStep(devices[i], parts[i], parts[i], 9);
  whole.gather();
  EXPECT_EQ(values, expected);

  // The part's memory grows to the whole, and the last handle brings it back.
  launchStep(device, parts[1], parts[1], 1);
  launchStep(device, whole, whole, 2);
  parts.clear();
  whole = Vector<int32_t>(size_t{0});
  for (size_t i = 3072; i < 3584; ++i)
    expected[i] = step(expected[i], 1);
  EXPECT_EQ(values, stepAll(expected, 2));
}

TEST_P(Runtime, MapsAVectorForOtherLibraries) {
  Vector<int32_t> vector(makeInts(64));
  auto address = produce<uint64_t>(sarekVectorMap, vector.slice(8, 8).get(),
                                   nullptr, SAREK_ACCESS_WRITE);
  reinterpret_cast<int32_t *>(address)[1] = 100;
  launchStep(device, vector, vector, 0);
  EXPECT_EQ(vector.at(9), 300);
  if (!isNamed("cuda") && !device.info().shares_host_memory)
    return;
  address = produce<uint64_t>(sarekVectorMap, vector.get(), device.get(),
                              SAREK_ACCESS_READ);
  Buffer<int32_t> alias(produce<SarekBuffer *>(sarekBufferWrap, device.get(),
                                               address, 256, nullptr, nullptr));
  launchStep(device, vector, alias, 1);
  EXPECT_EQ(vector.at(9), 901);
}

TEST_P(Runtime, VisitsTheHostsCopyOfAVector) {
  std::vector<int32_t> expected = stepAll(makeInts(64), 0);
  Vector<int32_t> vector(makeInts(64));
  launchStep(device, vector, vector, 0);
  auto addFirstToThird = [](void *, void *data) {
    static_cast<int32_t *>(data)[2] += static_cast<int32_t *>(data)[0];
  };
  check(sarekVectorVisit(vector.slice(8, 8).get(), SAREK_ACCESS_WRITE,
                         addFirstToThird, nullptr));
  expected[10] += expected[8];
  launchStep(device, vector, vector, 1);
  for (size_t i = 0; i < expected.size(); ++i)
    EXPECT_EQ(vector.at(i), step(expected[i], 1));
}

TEST(Vectors, RefuseWhatDoesNotFit) {
  Vector<int32_t> vector(4);
  auto expect = [](const std::function<void()> &body, std::string_view part) {
    EXPECT_TRUE(refuses(body, SAREK_ERROR_ARGUMENT, part));
  };
  expect([&] { vector.at(4); }, "read 1 element at index 4 of a vector of 4");
  expect([&] { vector.slice(1, SIZE_MAX); }, "cannot slice");
  expect([&] { vector.copyFrom(Vector<int32_t>(5)); }, "with 5 of i32 to one");
  expect([&] { check(sarekVectorCopy(vector.get(), Vector<float>(4).get())); },
         "4 of f32");
  std::array devices{Device("cpu")};
  expect([&] { vector.partition(devices, std::array{0.0}); }, "above 0");
  expect([&] { vector.partition(devices, std::array{-1.0}); }, "weight 0");
  expect([&] { launchStep(devices[0], View(vector, {5}), vector, 0); },
         "inside its buffer of 16 bytes");
  EXPECT_TRUE(refuses([] { Vector<int32_t>(SIZE_MAX / 2); }, SAREK_ERROR_LIMIT,
                      "too large"));
}

} // namespace sarek::test
