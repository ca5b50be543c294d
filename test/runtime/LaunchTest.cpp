// What a back end receives: the slots of a launch, and the parts of its grid.

#include "Allocations.h"
#include "MockBackend.h"

#include <cfenv>
#include <span>
#include <thread>

namespace sarek::test {

using abi::kDynamic;
using enum abi::SlotKind;
using Words = std::vector<uint64_t>;

static Words getSlots(const abi::Signature &signature,
                      const std::vector<SarekArgument> &arguments) {
  Words slots;
  Program program = loadOnMock(signature, [&](const SarekDispatch &dispatch) {
    slots.assign(dispatch.slots, dispatch.slots + dispatch.slot_count);
  });
  EXPECT_TRUE(succeeds(launch(program, kOneThread, arguments)));
  return slots;
}

TEST(Slots, TakePartsOfAValue) {
  struct {
    int8_t small = -2;
    int32_t large = 0x01020304;
  } value;
  EXPECT_EQ(getSlots({.parameters = {{getAbiType("(i8,i32)")}},
                      .slots = {{Scalar, 0, 4, 4}, {Scalar, 0, 0, 1}}},
                     {{getType("(i8,i32)"), &value}}),
            Words({0x01020304, 0xFE}));
}

TEST(Slots, DescribeAnArray) {
  Buffer buffer = makeBuffer(getMockDevice(), 256);
  uint64_t first = sarekBufferAddress(buffer.get()) + 64;
  abi::Signature signature{
      .parameters = {{getAbiType("i16"),
                      true,
                      {kDynamic, kDynamic},
                      {{kDynamic, kDynamic}}}},
      .slots = {{Data}, {Size, 0, 1}, {Stride, 0, 0}, {Stride, 0, 1}}};
  std::array<int64_t, 2> shape{3, 5}, strides{-10, 2};
  SarekArgument array{getType("u16"), nullptr, buffer.get(), 64, 2,
                      shape.data()};
  EXPECT_EQ(getSlots(signature, {array}), Words({first, 5, 5, 1}));
  array.strides = strides.data();
  EXPECT_EQ(getSlots(signature, {array}),
            Words({first, 5, static_cast<uint64_t>(-10), 2}));
}

TEST(Slots, AreComputedToNearestWhateverTheCallersMode) {
  using enum abi::Operator;
  abi::Signature signature{
      .parameters = {{getAbiType("f64")}},
      .slots = {{Computed, 0, 3, 4}},
      .prologue = {.inputs = {{Scalar}, {BlockSize, 0, 0, 4}},
                   .registers = Words(4),
                   .steps = {{{IntToFloat, 32, 64}, 2, {1}},
                             {{AddF}, 2, {0, 2}},
                             {{ResizeF, 64, 32}, 3, {2}}}}};
  double tiny = 1e-12;
  std::fesetround(FE_UPWARD);
  Words slots = getSlots(signature, {{getType("f64"), &tiny}});
  int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(slots, Words({std::bit_cast<uint32_t>(1.0F)}));
  EXPECT_EQ(mode, FE_UPWARD);
}

TEST(Slots, AreComputedFromEachThreadsOwnArguments) {
  std::atomic<int> wrong = 0;
  Program program =
      loadOnCpu({.parameters = {{getAbiType("u64")}, {getAbiType("u64")}},
                 .slots = {{Scalar}, {Computed, 0, 2}, {Scalar, 1}},
                 .prologue = {.inputs = {{Scalar}},
                              .registers = {0, 7, 0},
                              .steps = {{{abi::Operator::Add}, 2, {0, 1}}}}},
                [](const uint64_t *slots, const abi::CpuRange *, void *) {
                  if (slots[1] != slots[0] + 7)
                    ++*std::bit_cast<std::atomic<int> *>(slots[2]);
                });
  auto work = [&, u64 = getType("u64")](uint64_t first) {
    auto counter = std::bit_cast<uint64_t>(&wrong);
    for (uint64_t i = 0; i < 20000; ++i) {
      uint64_t value = first + i / 3;
      EXPECT_TRUE(succeeds(
          launch(program, kOneThread, {{u64, &value}, {u64, &counter}})));
    }
  };
  std::thread other(work, 1000000);
  work(0);
  other.join();
  EXPECT_EQ(wrong, 0);
}

TEST(Slots, AreFilledEvenIfThePrologueWouldNeverEnd) {
  EXPECT_EQ(getSlots({.slots = {{Computed}},
                      .prologue = {.registers = {1},
                                   .steps = {{{abi::Operator::Jump}}}}},
                     {}),
            Words({1}));
}

TEST(Slots, MayBeThousands) {
  abi::Signature signature{.parameters = {{getAbiType("[3000]u64")}}};
  Words value;
  for (uint32_t i = 0; i < 3000; ++i) {
    signature.slots.push_back({Scalar, 0, 8 * i});
    value.push_back(i * i);
  }
  EXPECT_EQ(getSlots(signature, {{getType("[3000]u64"), value.data()}}), value);
}

TEST(Grids, AreSplitSoThatEachBlockRunsOnce) {
  abi::Signature signature{.splittable = true};
  for (abi::SlotKind kind : {GridBase, GridSize})
    for (uint32_t axis = 0; axis < 3; ++axis)
      signature.slots.push_back({kind, 0, axis, 4});
  constexpr SarekLaunchSize kSize{{100, 9, 6}, {2, 3, 1}};
  std::vector<int> visits(100 * 9 * 6);
  int dispatches = 0;
  Program program = loadOnMock(signature, [&](const SarekDispatch &part) {
    ++dispatches;
    EXPECT_EQ(Words(part.slots + 3, part.slots + 6), Words({100, 9, 6}));
    EXPECT_TRUE(std::ranges::equal(part.block, kSize.block));
    EXPECT_LE(part.grid[1], 4);
    EXPECT_LE(part.grid[2], 3);
    for (int z = 0; z < part.grid[2]; ++z)
      for (int y = 0; y < part.grid[1]; ++y)
        for (int x = 0; x < part.grid[0]; ++x)
          ++visits.at(((part.slots[2] + z) * 9 + part.slots[1] + y) * 100 +
                      part.slots[0] + x);
  });
  ASSERT_TRUE(succeeds(launch(program, kSize)));
  EXPECT_EQ(dispatches, 1 * 3 * 2);
  EXPECT_EQ(visits, std::vector<int>(visits.size(), 1));
}

TEST(Grids, GoInGroupsToABackEndThatTakesSeveralParts) {
  expectInNewProcess([] {
    static SarekBackend table = makeMockTable("groups", 1);
    static int groups = 0;
    static uint64_t next = 0;
    table.load = [](void *, const SarekCode *code,
                    void **kernel) -> SarekError * {
      EXPECT_EQ(code->slot_count, 2);
      EXPECT_TRUE(code->slots[0].bytes == 4 && !code->slots[0].is_address);
      EXPECT_TRUE(code->slots[1].bytes == 8 && code->slots[1].is_address);
      *kernel = nullptr;
      return nullptr;
    };
    table.launch_parts = [](void *, void *, void *, const SarekDispatch *parts,
                            size_t count) -> SarekError * {
      ++groups;
      for (const SarekDispatch &part : std::span(parts, count)) {
        EXPECT_EQ(part.slots[0], next);
        next += part.grid[0];
      }
      return nullptr;
    };
    ASSERT_TRUE(succeeds(sarekBackendRegister(&table)));
    Program program =
        load(getDevice("groups"),
             {.slots = {{GridBase}, {Log}}, .splittable = true}, "");
    ASSERT_TRUE(succeeds(launch(program, {{6501, 1, 1}, {1, 1, 1}})));
    EXPECT_EQ(next, 6501);
    EXPECT_EQ(groups, 3);
  });
}

TEST(Grids, FollowTheCodesOwnBlocks) {
  std::vector<std::array<uint64_t, 4>> seen;
  Program program = loadOnMock({.slots = {{GridSize}, {GridBase}},
                                .block = {{64, 1, 1}},
                                .dispatchBlock = {{16, 1, 1}},
                                .mergedBlocks = {4, 1, 1},
                                .splittable = true},
                               [&](const SarekDispatch &part) {
                                 seen.push_back({part.slots[0], part.slots[1],
                                                 uint64_t(part.grid[0]),
                                                 uint64_t(part.block[0])});
                               });
  ASSERT_TRUE(succeeds(launch(program, {{405, 1, 1}, {64, 1, 1}})));
  EXPECT_EQ(seen, (decltype(seen){{405, 0, 100, 16}, {405, 100, 2, 16}}));
}

TEST(Grids, AreReplacedByTheCodesOwn) {
  std::vector<std::array<int64_t, 3>> seen;
  Program program =
      loadOnMock({.block = {{64, 1, 1}},
                  .dispatchBlock = {{16, 1, 1}},
                  .grid = {{10, 1, 1}},
                  .dispatchGrid = {{2, 3, 1}}},
                 [&](const SarekDispatch &part) {
                   seen.push_back({part.grid[0], part.grid[1], part.block[0]});
                 });
  ASSERT_TRUE(succeeds(launch(program, {{10, 1, 1}, {64, 1, 1}})));
  EXPECT_TRUE(fails(launch(program, {{2, 3, 1}, {64, 1, 1}}),
                    SAREK_ERROR_ARGUMENT, "the grid (10, 1, 1)"));
  EXPECT_EQ(seen, (decltype(seen){{2, 3, 16}}));
}

TEST(Facts, AreHeldAgainstEveryLaunch) {
  int dispatches = 0;
  abi::Parameter array{getAbiType("i32"), true, {4}, {}, true, true};
  Program program =
      loadOnMock({.name = "k",
                  .parameters = {array, array},
                  .slots = {{Data, 0}, {Data, 1}},
                  .grid = {{2, 1, 1}},
                  .facts = {{.noAlias = true, .alignment = 16}, {}}},
                 [&](const SarekDispatch &) { ++dispatches; });
  Buffer buffer = makeBuffer(getMockDevice(), 64);
  int64_t length = 4;
  auto run = [&](int64_t blocks, size_t first, size_t second) {
    return launch(
        program, {{blocks, 1, 1}, {1, 1, 1}},
        {{getType("i32"), nullptr, buffer.get(), first, 1, &length},
         {getType("i32"), nullptr, buffer.get(), second, 1, &length}});
  };
  EXPECT_TRUE(succeeds(run(2, 16, 32)));
  EXPECT_TRUE(
      fails(run(3, 16, 32), SAREK_ERROR_ARGUMENT, "the grid (2, 1, 1)"));
  EXPECT_TRUE(fails(run(2, 4, 32), SAREK_ERROR_ARGUMENT,
                    "argument 0: expected an array aligned to 16 bytes"));
  EXPECT_TRUE(
      fails(run(2, 16, 28), SAREK_ERROR_ARGUMENT, "overlaps argument 1"));
  EXPECT_EQ(dispatches, 1);
}

TEST(Grids, RunNothingIfEmptyOrRefused) {
  int dispatches = 0;
  Program program =
      loadOnMock({.name = "k"}, [&](const SarekDispatch &) { ++dispatches; });
  EXPECT_TRUE(succeeds(launch(program, {{INT64_MAX, 0, 7}, {1, 1, 1}})));
  EXPECT_TRUE(fails(launch(program, {{101, 1, 1}, {1, 1, 1}}),
                    SAREK_ERROR_LIMIT, "not compiled to run on parts"));
  EXPECT_EQ(dispatches, 0);
}

TEST(Launches, DoNotAllocateOnceWarm) {
  SarekDevice *cpu = getDevice("cpu");
  Buffer buffer = makeBuffer(cpu, 64);
  int64_t length = 16;
  std::vector<SarekArgument> arguments{
      {getType("f32"), nullptr, buffer.get(), 0, 1, &length}};
  Program program =
      loadOnCpu({.parameters = {{getAbiType("f32"), true, {kDynamic}}},
                 .slots = {{Data}, {Size}, {Log}, {KernelId}},
                 .scratchBytes = 4096},
                [](const uint64_t *, const abi::CpuRange *, void *) {});
  auto countAllocations = [&] {
    int before = getAllocations().count;
    EXPECT_EQ(launch(program, {{50, 1, 1}, {1, 1, 1}}, arguments), nullptr);
    EXPECT_EQ(sarekDeviceSynchronize(cpu), nullptr);
    return getAllocations().count - before;
  };
  countAllocations();
  EXPECT_EQ(countAllocations(), 0);
}

} // namespace sarek::test
