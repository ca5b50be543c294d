// What the Vulkan back end does once in a process, or from one to the next.

#include "Fixture.h"
#include "TemporaryCache.h"

#include "LongLoop.h"
#include "PushedStep.h"

namespace sarek::test {

static Program loadStep() {
  return load(getDevice("vulkan"), makeStepSignature(), asCode(kPushedStep));
}

TEST(VulkanLoader, SaysThatThereIsNoDriver) {
  expectInNewProcess([] {
    unsetenv("VK_DRIVER_FILES");
    setenv("VK_ICD_FILENAMES", "/nonexistent.json", 1);
    SarekDevice *device = nullptr;
    EXPECT_TRUE(fails(sarekDeviceFind("vulkan", &device),
                      SAREK_ERROR_UNAVAILABLE, "Vulkan"));
    EXPECT_TRUE(succeeds(sarekDeviceFind("cpu", &device)));
  });
}

TEST_F(Vulkan, CachesAPipelineOnDisk) {
  TemporaryCache cache;
  auto run = [] {
    Array array(64);
    EXPECT_TRUE(succeeds(array.step(loadStep(), 1)));
    EXPECT_TRUE(array.isRight());
  };
  run();
  // An entry is written by a rename, which parts it from its other name.
  std::filesystem::path entry = cache.getOnlyEntry();
  std::filesystem::path first = cache.root / "first";
  create_hard_link(entry, first);
  run();
  EXPECT_TRUE(equivalent(cache.getOnlyEntry(), first));
  resize_file(entry, file_size(entry) - 1);
  run();
  EXPECT_FALSE(equivalent(cache.getOnlyEntry(), first));
}

TEST_F(Vulkan, FinishesALongLoopOrFaults) {
  Program program = load(device, makeStepSignature(0), asCode(kLongLoop));
  bool hasShortLoops = std::string_view(info->arch).find("+short_loops") !=
                       std::string_view::npos;
  for (uint32_t steps : {70'000, 65'000}) {
    Array array(1);
    must(sarekBufferWrite(array.buffer.get(), 0, &steps, 4));
    must(array.step(program, 0, 0, {1, 1, 1}));
    if (hasShortLoops && steps > 65'535) {
      EXPECT_TRUE(fails(sarekDeviceSynchronize(device), SAREK_ERROR_FAULT,
                        "were cut short"));
      continue;
    }
    EXPECT_TRUE(succeeds(sarekDeviceSynchronize(device)));
    array.expected = {1};
    for (uint32_t i = 0; i < steps; ++i)
      array.expected[0] = array.expected[0] * 69069 + 1;
    EXPECT_TRUE(array.isRight());
  }
}

TEST_F(Vulkan, LetsAProcessExitWithWorkUnderWay) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto exitEarly = [] {
    Program program = loadStep();
    Array array(1 << 18);
    for (uint32_t i = 0; i < 8; ++i)
      EXPECT_TRUE(succeeds(array.step(program, i)));
    std::exit(HasFailure() ? 1 : 0);
  };
  EXPECT_EXIT(exitEarly(), testing::ExitedWithCode(0), "");
}

} // namespace sarek::test
