// The Vulkan back end on a driver that fails, or that has the lowest limits.

#include "FaultyLoader.h"
#include "Fixture.h"
#include "TemporaryCache.h"
#include "sarek-abi/Text.h"
#include "sarek-runtime/External.h"
#include "sarek-runtime/Memory.h"

#include "BufferedStep.h"
#include "LongLoop.h"

#include <fstream>
#include <thread>

namespace sarek::test {

/// Runs `body` on a device that has not been used, with or without staging.
template <typename Body>
static void expectOnNewDevice(bool stages, Body body) {
  expectInNewProcess([&] {
    setenv("SAREK_VULKAN_STAGING", stages ? "1" : "0", 1);
    body(getDevice("vulkan"));
  });
}

/// Not `Vulkan`, whose set-up would open the device in the new process too.
struct VulkanFaults : testing::Test {
  void SetUp() override {
    if (!isInNewProcess())
      findOrSkip("vulkan");
  }
};

/// Loads, allocates, copies and launches. Throws at the first error.
static void useEverything(SarekDevice *device) {
  constexpr uint32_t kTerms = kPushedTerms + 1;
  Program program =
      load(device, makeStepSignature(kTerms), asCode(kBufferedStep));
  void *pinned = nullptr;
  must(sarekPinnedAllocate(device, 64, &pinned));
  sarekPinnedFree(device, pinned);
  Array array(64);
  must(array.step(program, 1, kTerms));
  EXPECT_TRUE(array.isRight());
}

static void survivesEachFailure(SarekDevice *device) {
  EXPECT_GT(failEachCall(vulkanFault, "the host is out of memory",
                         [&] { useEverything(device); }),
            30);
}

TEST_F(VulkanFaults, AnyCallMayRunOutOfMemory) {
  expectOnNewDevice(/*stages=*/false, survivesEachFailure);
}

TEST_F(VulkanFaults, AnyCallMayRunOutOfMemoryWithStaging) {
  expectOnNewDevice(/*stages=*/true, survivesEachFailure);
}

TEST_F(VulkanFaults, AFailedReadDoesNotSpoilTheNextWrite) {
  expectOnNewDevice(/*stages=*/true, [](SarekDevice *device) {
    Program spin = load(device, makeStepSignature(0), asCode(kLongLoop));
    Array large(2 << 20), busy(1);
    constexpr uint32_t kSteps = 20'000'000;
    must(sarekBufferWrite(busy.buffer.get(), 0, &kSteps, 4));
    // The read's first piece waits behind the kernel, and its second fails.
    must(busy.step(spin, 0, 0, {1, 1, 1}));
    vulkanFault = {"vkQueueSubmit", 1};
    EXPECT_TRUE(fails(
        sarekBufferRead(large.buffer.get(), 0, large.expected.data(), 8 << 20),
        SAREK_ERROR_OUT_OF_MEMORY, "submit commands"));
    EXPECT_TRUE(Array(64, 7).isRight());
  });
}

TEST_F(VulkanFaults, ASeriesOfLaunchesEndsWithoutAnotherCall) {
  expectOnNewDevice(/*stages=*/false, [](SarekDevice *device) {
    alarm(60);
    Program program = load(device, makeStepSignature(kPushedTerms + 1),
                           asCode(kBufferedStep));
    Array array(64);
    int expected = vulkanDispatches;
    for (int count = 1; count < 40; ++count) {
      for (int i = 0; i < count; ++i, ++expected)
        must(array.step(program, i, kPushedTerms + 1));
      while (vulkanDispatches < expected)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    EXPECT_TRUE(array.isRight());
  });
}

TEST_F(VulkanFaults, ASeriesOfLaunchesLosesNoneInSilence) {
  expectOnNewDevice(/*stages=*/false, [](SarekDevice *device) {
    Program program = load(device, makeStepSignature(kPushedTerms + 1),
                           asCode(kBufferedStep));
    Array array(64);
    auto launchSeries = [&] {
      for (int i = 0; i < 50; ++i) {
        Words before = array.expected;
        if (!succeeds(array.step(program, i, kPushedTerms + 1)))
          array.expected = before;
      }
      return sarekDeviceSynchronize(device);
    };
    must(launchSeries());
    for (int after = 0; after < 4; ++after) {
      vulkanFault = {"vkQueueSubmit", after};
      must(launchSeries());
      EXPECT_TRUE(array.isRight());
    }
    vulkanFault = {"vkQueueSubmit", 2, VK_ERROR_DEVICE_LOST};
    EXPECT_TRUE(fails(launchSeries(), SAREK_ERROR_FAULT, "device is lost"));
  });
}

TEST_F(VulkanFaults, AWaitOutlastsALackOfMemory) {
  expectOnNewDevice(/*stages=*/false, [](SarekDevice *device) {
    Array array(64);
    must(sarekBufferCopy(array.buffer.get(), 0, array.buffer.get(), 4, 4));
    array.expected[0] = array.expected[1];
    vulkanFault = {"vkWaitSemaphores", 0, VK_ERROR_OUT_OF_DEVICE_MEMORY};
    EXPECT_TRUE(succeeds(sarekDeviceSynchronize(device)));
    EXPECT_LT(vulkanFault.after, 0);
    EXPECT_TRUE(array.isRight());
  });
}

TEST_F(VulkanFaults, ACompileThatFailsCanBeRepeated) {
  expectOnNewDevice(/*stages=*/false, [](SarekDevice *device) {
    constexpr uint32_t kTerms = kPushedTerms + 1;
    Program program =
        load(device, makeStepSignature(kTerms), asCode(kBufferedStep));
    Array array(64);
    Words before = array.expected;
    vulkanFault = {"vkCreateComputePipelines", 0, VK_ERROR_UNKNOWN};
    EXPECT_TRUE(fails(array.step(program, 1, kTerms), SAREK_ERROR_DRIVER,
                      "could not compile 'main'"));
    array.expected = before;
    EXPECT_TRUE(succeeds(array.step(program, 1, kTerms)));
    EXPECT_TRUE(array.isRight());
  });
}

TEST_F(VulkanFaults, ALostDeviceStaysLost) {
  expectOnNewDevice(/*stages=*/false, [](SarekDevice *device) {
    Array array(64);
    uint32_t word = 5;
    auto isLost = [](SarekError *error) {
      return fails(error, SAREK_ERROR_FAULT, "device is lost");
    };
    vulkanFault = {"vkQueueSubmit", 0, VK_ERROR_DEVICE_LOST};
    EXPECT_TRUE(isLost(sarekBufferFill(array.buffer.get(), 0, &word, 4, 64)));
    EXPECT_TRUE(isLost(sarekBufferRead(array.buffer.get(), 0, &word, 4)));
    EXPECT_EQ(word, 5);
    EXPECT_TRUE(isLost(sarekDeviceSynchronize(device)));
  });
}

/// NVIDIA's driver and lavapipe 26 fuse, and lavapipe 22 does not.
TEST_F(VulkanFaults, ProbesTheFmaOfAnUnknownDriver) {
  hidesVulkanDriver = true;
  expectInNewProcess([] {
    TemporaryCache cache;
    const SarekDeviceInfo &info = *sarekDeviceInfo(getDevice("vulkan"));
    bool isFused = std::string_view(info.arch).find("+fused_fma") !=
                   std::string_view::npos;
    std::string_view driver = info.driver;
    if (driver.starts_with("llvmpipe Mesa 22."))
      EXPECT_FALSE(isFused);
    if (driver.starts_with("llvmpipe Mesa 26.") || driver.starts_with("NVIDIA"))
      EXPECT_TRUE(isFused);
    // Only a probe that has run to its end leaves an answer.
    int answers = 0;
    for (const auto &entry :
         std::filesystem::recursive_directory_iterator(cache.root)) {
      if (!entry.is_regular_file())
        continue;
      std::string text(
          std::istreambuf_iterator<char>(std::ifstream(entry.path()).rdbuf()),
          {});
      answers += text.find(isFused ? "fused" : "split") != std::string::npos;
    }
    EXPECT_GE(answers, 1);
  });
  hidesVulkanDriver = false;
}

TEST_F(VulkanFaults, KeepsToTheNumberOfAllocations) {
  editVulkanLimits = [](auto &limits) { limits.maxMemoryAllocationCount = 3; };
  expectOnNewDevice(/*stages=*/false, [](SarekDevice *device) {
    std::array<void *, 4> pinned{};
    for (void *&each : std::span(pinned).first(3))
      must(sarekPinnedAllocate(device, 1, &each));
    EXPECT_TRUE(fails(sarekPinnedAllocate(device, 1, &pinned[3]),
                      SAREK_ERROR_OUT_OF_MEMORY, "no more allocations"));
    sarekPinnedFree(device, pinned[0]);
    EXPECT_TRUE(succeeds(sarekPinnedAllocate(device, 1, &pinned[3])));
  });
  editVulkanLimits = nullptr;
}

TEST_F(VulkanFaults, KeepsToTheNumberOfEachKindOfBinding) {
  editVulkanLimits = [](auto &limits) {
    limits.maxPerStageDescriptorStorageBuffers = 2;
    limits.maxPerStageDescriptorUniformBuffers = 1;
  };
  expectOnNewDevice(/*stages=*/false, [](SarekDevice *device) {
    Array array(4);
    auto prepare = [&](const std::vector<std::string> &kinds) {
      std::string text = "#version 450\nvoid main() {}\n";
      for (size_t i = 0; i < kinds.size(); ++i)
        text += abi::concat("layout(binding = ", i, ") ", kinds[i], " B", i,
                            " { uint x", i, "; };\n");
      SarekExternalSource source{"bindings.comp", text.data(), text.size()};
      SarekExternalModule *module = nullptr;
      SarekExternalKernel *kernel = nullptr;
      must(sarekExternalLoad(device, &source, &module));
      must(sarekExternalFindKernel(module, nullptr, &kernel));
      int64_t length = 4;
      std::vector<SarekArgument> arguments(
          kinds.size(),
          {getType("u32"), nullptr, array.buffer.get(), 0, 1, &length});
      SarekError *error = sarekExternalPrepare(kernel, &kOneThread,
                                               arguments.data(), kinds.size());
      sarekExternalFree(module);
      return error;
    };
    EXPECT_TRUE(succeeds(prepare({"buffer", "buffer", "uniform"})));
    EXPECT_TRUE(fails(prepare({"uniform", "uniform"}), SAREK_ERROR_LIMIT,
                      "has 2 uniform buffers, and may have 1"));
    EXPECT_TRUE(fails(prepare({"buffer", "buffer", "buffer"}),
                      SAREK_ERROR_LIMIT,
                      "has 3 storage buffers, and may have 2"));
  });
  editVulkanLimits = nullptr;
}

} // namespace sarek::test
