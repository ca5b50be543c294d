// Staging of host arrays on a device with memory of its own, the calls of the C
// API that use it, and the fallback to other devices.

#include "sarek-client/Staging.h"
#include "MockBackend.h"
#include "sarek-client/Fallback.h"
#include "sarek-runtime/Call.h"

#include <numeric>
#include <sys/mman.h>

namespace sarek::test {

using client::Staging;
using Ints = std::vector<int32_t>;

namespace {
/// An array of rank 1 in the host's memory.
struct HostArray {
  void addTo(Staging &staging, bool written) {
    argument = {getType(type), nullptr, nullptr, 0, 1, &size, &stride};
    staging.addHostArray(argument, static_cast<std::byte *>(origin), true,
                         written);
  }
  SarekCallArgument forCall() { return {type, origin, 1, &size, &stride}; }

  void *origin;
  int64_t size, stride;
  const char *type = "i32";
  SarekArgument argument{};
};

/// Makes the mock device the default one.
class Calls : public testing::Test {
  void SetUp() override {
    getMockDevice();
    if (const char *value = std::getenv("SAREK_DEVICE"))
      former = value;
    setenv("SAREK_DEVICE", "mock", 1);
  }
  void TearDown() override {
    if (former)
      setenv("SAREK_DEVICE", former->c_str(), 1);
    else
      unsetenv("SAREK_DEVICE");
  }

  std::optional<std::string> former;
};

class Stages : public testing::TestWithParam<Staging::Mode> {
protected:
  Staging staging{getMockDevice(), GetParam()};
};
} // namespace

static Ints count(size_t size) {
  Ints values(size);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

/// Adds `amount` to each element, in a launch on the mock device.
static void add(const SarekArgument &array, int32_t amount) {
  using enum abi::SlotKind;
  abi::Signature signature{.parameters = {{.type = getAbiType("i32"),
                                           .isBuffer = true,
                                           .shape = {abi::kDynamic},
                                           .strides = {{abi::kDynamic}},
                                           .read = true,
                                           .written = amount != 0}},
                           .slots = {{Data}, {Size}, {Stride}}};
  Program program = loadOnMock(signature, [&](const SarekDispatch &dispatch) {
    auto *data = reinterpret_cast<int32_t *>(dispatch.slots[0]);
    auto stride = static_cast<int64_t>(dispatch.slots[2]);
    for (int64_t i = 0; std::cmp_less(i, dispatch.slots[1]); ++i)
      data[i * stride] += amount;
  });
  must(launch(program, kOneThread, {array}));
}

TEST_P(Stages, ArraysThatOverlapOnTheHostDoOnTheDevice) {
  Ints host = count(8);
  // The first and the third are joined only by the second.
  HostArray arrays[] = {
      {&host[0], 3, 1}, {&host[4], 3, -1}, {&host[4], 2, 1}, {&host[6], 2, 1}};
  for (HostArray &array : arrays)
    array.addTo(staging, true);
  staging.bringIn();
  EXPECT_EQ(arrays[0].argument.buffer, arrays[2].argument.buffer);
  EXPECT_NE(arrays[2].argument.buffer, arrays[3].argument.buffer);
  for (HostArray &array : arrays)
    add(array.argument, 100);
  EXPECT_EQ(host, count(8));
  staging.bringOut();
  EXPECT_EQ(host, Ints({100, 101, 202, 103, 204, 105, 106, 107}));
}

TEST_P(Stages, AGroupKeepsItsAlignment) {
  Ints host = count(4);
  HostArray bytes{reinterpret_cast<char *>(host.data()) + 1, 8, 1, "u8"};
  HostArray words{&host[1], 2, 1};
  bytes.addTo(staging, false);
  words.addTo(staging, true);
  staging.bringIn();
  add(words.argument, 100);
  staging.bringOut();
  EXPECT_EQ(host, Ints({0, 101, 102, 3}));
}

TEST_P(Stages, GapsAreNotWrittenBack) {
  Ints host = count(12);
  HostArray pairs{&host[0], 2, 2}, column{&host[11], 2, -7};
  pairs.addTo(staging, true);
  column.addTo(staging, true);
  staging.bringIn();
  add(pairs.argument, 100);
  add(column.argument, 100);
  host[1] = host[5] = -1;
  staging.bringOut();
  EXPECT_EQ(host, Ints({100, -1, 102, 3, 104, -1, 6, 7, 8, 9, 10, 111}));
}

TEST_P(Stages, EmptyAndRepeatingArrays) {
  Ints host = count(2);
  HostArray empty{nullptr, 0, INT64_MIN}, repeating{&host[1], 3, 0};
  empty.addTo(staging, true);
  repeating.addTo(staging, true);
  staging.bringIn();
  EXPECT_EQ(sarekBufferSize(empty.argument.buffer), 0U);
  EXPECT_EQ(sarekBufferSize(repeating.argument.buffer), 4U);
  add(empty.argument, 100);
  add(repeating.argument, 100);
  staging.bringOut();
  EXPECT_EQ(host, Ints({0, 301}));
}

INSTANTIATE_TEST_SUITE_P(Staging, Stages,
                         testing::Values(Staging::Mode::Buffers,
                                         Staging::Mode::Vectors));

TEST(Staging, PacksAColumn) {
  Ints host = count(3000);
  HostArray column{host.data(), 3, 1000};
  Staging staging(getMockDevice(), Staging::Mode::Buffers);
  column.addTo(staging, false);
  // A batch that one device has refused is staged again for the next.
  column.argument.offset = 8;
  staging.bringIn();
  EXPECT_EQ(column.argument.offset, 0U);
  Ints packed(3);
  ASSERT_EQ(sarekBufferSize(column.argument.buffer), 12U);
  must(sarekBufferRead(column.argument.buffer, 0, packed.data(), 12));
  EXPECT_EQ(packed, Ints({0, 1000, 2000}));
  EXPECT_EQ(*column.argument.strides, 1);
}

TEST(Staging, CopiesNothingForTheCpu) {
  Ints host = count(8);
  for (auto mode : {Staging::Mode::Buffers, Staging::Mode::Vectors}) {
    HostArray array{&host[6], 3, -3};
    Staging staging(getDevice("cpu"), mode);
    array.addTo(staging, true);
    staging.bringIn();
    EXPECT_EQ(sarekBufferAddress(array.argument.buffer) + array.argument.offset,
              reinterpret_cast<uintptr_t>(&host[6]));
  }
}

using Body = std::function<SarekError *(const SarekArgument &)>;

static SarekError *call(SarekCallArgument array, Body body) {
  return sarekCall(
      [](void *user, SarekDevice *, const SarekArgument *arguments, size_t) {
        return (*static_cast<Body *>(user))(*arguments);
      },
      &body, &array, 1);
}

TEST_F(Calls, KeepWhatOthersWriteToTheGaps) {
  Ints host = count(3);
  must(call(HostArray{host.data(), 2, 2}.forCall(), [&](const auto &array) {
    add(array, 100);
    host[1] = -1;
    return nullptr;
  }));
  EXPECT_EQ(host, Ints({100, -1, 102}));
}

TEST_F(Calls, LeaveAnInputUnwritten) {
  void *page =
      mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int64_t stride : {0, 1, 2})
    EXPECT_TRUE(succeeds(
        call(HostArray{page, 4, stride}.forCall(), [](const auto &array) {
          add(array, 0);
          return nullptr;
        })));
  munmap(page, 4096);
}

TEST_F(Calls, ShowWhatRanBeforeAFault) {
  Ints host = count(3);
  auto body = [](const SarekArgument &array) {
    add(array, 100);
    return sarekErrorCreate(SAREK_ERROR_FAULT, "a fault");
  };
  EXPECT_TRUE(fails(call(HostArray{host.data(), 2, 2}.forCall(), body),
                    SAREK_ERROR_FAULT, "a fault"));
  EXPECT_EQ(host, Ints({100, 1, 102}));
}

TEST_F(Calls, RefuseArraysThatWrap) {
  int32_t value = 0;
  constexpr int64_t kHuge = int64_t{1} << 62;
  for (HostArray array :
       {HostArray{&value, 2, kHuge}, HostArray{&value, kHuge, 1},
        HostArray{&value, 2, INT64_MIN}, HostArray{&value, 2, -kHuge / 16}})
    EXPECT_TRUE(fails(call(array.forCall(), nullptr), SAREK_ERROR_ARGUMENT,
                      "argument 0 covers more bytes than 64 bits can count"));
}

TEST(Fallback, StopsAtTheFirstDeviceThatDoesNotRefuse) {
  struct Failure {
    SarekErrorCode code;
    SarekDevice *device;
  };
  SarekDevice *first = getMockDevice("mock:0"), *last = getMockDevice("mock:1");
  auto getNext = [&](SarekDevice *one) {
    return one == first ? last : nullptr;
  };
  // Gives the device that ran, or that whose failure came out.
  auto attempt = [&](SarekErrorCode code, bool lastFails) {
    auto run = [&](SarekDevice *device) {
      if (device == first || lastFails)
        throw Failure{code, device};
    };
    try {
      return client::runWithFallback<Failure>(first, run, getNext);
    } catch (const Failure &failure) {
      return failure.device;
    }
  };
  EXPECT_EQ(attempt(SAREK_ERROR_UNSUPPORTED, false), last);
  EXPECT_EQ(attempt(SAREK_ERROR_UNSUPPORTED, true), first);
  EXPECT_EQ(attempt(SAREK_ERROR_COMPILE, false), first);
}

} // namespace sarek::test
