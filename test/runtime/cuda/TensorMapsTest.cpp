// The tensor maps that the CUDA back end makes at a launch, on the fake driver.

#include "../Support.h"
#include "FakeDriver.h"
#include "sarek-abi/Text.h"

namespace sarek::test {

/// The slots are an address, and the rows, columns and stride of a view.
static Program loadWith(std::string_view recipe) {
  abi::Signature signature{.name = "k", .entry = "k", .hasOwnParameters = true};
  for (uint32_t index = 0; index < 4; ++index) {
    signature.parameters.push_back({getAbiType("i64")});
    signature.slots.push_back({abi::SlotKind::Scalar, index});
  }
  return load(getDevice("cuda"), signature,
              abi::concat(".version 8.0\n.target sm_90a\n.visible .entry k()\n"
                          "{\n// sarek.tensor_map ",
                          recipe, "\n}"));
}

static std::vector<std::vector<uint64_t>>
listMaps(const Program &program, std::array<int64_t, 4> slots) {
  getFakeDriver().tensorMaps.clear();
  const SarekType *type = getType("i64");
  must(launch(program, kOneThread,
              {{type, &slots[0]},
               {type, &slots[1]},
               {type, &slots[2]},
               {type, &slots[3]}}));
  return getFakeDriver().tensorMaps;
}

TEST(CudaTensorMaps, FollowEachLaunch) {
  Program program = loadWith("%0 2 128 64 %1 %2 %3");
  for (uint64_t rows : {100, 7}) {
    auto maps = listMaps(program, {4096, static_cast<int64_t>(rows), 70, 72});
    ASSERT_EQ(maps.size(), 1U);
    EXPECT_EQ(maps[0], (std::vector<uint64_t>{4096, 70, rows, 1 << 30, 144, 16,
                                              64, 128, 1}));
  }
}

TEST(CudaTensorMaps, AreLeftOutForViewsThatTheEngineCannotCopy) {
  Program program = loadWith("%0 2 128 64 %1 %2 %3");
  for (std::array<int64_t, 4> view : {std::array<int64_t, 4>{4098, 100, 70, 72},
                                      {4096, 100, 70, 71},
                                      {4096, 100, 70, -72},
                                      {4096, 100, 70, 0},
                                      {4096, 0, 70, 72},
                                      {4096, int64_t{1} << 31, 70, 72}})
    EXPECT_TRUE(listMaps(program, view).empty()) << view[1] << " " << view[3];
}

} // namespace sarek::test
