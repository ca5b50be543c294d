// The Vulkan back end on a real driver, with shaders that glslang compiled.

#include "Fixture.h"
#include "backends/vulkan/Spirv.h"
#include "core/Error.h"

#include "BufferedStep.h"
#include "FixedStep.h"
#include "PushedStep.h"
#include "Subgroups.h"

#include <cstring>
#include <map>
#include <random>
#include <thread>

namespace sarek::test {

static Program loadStep(uint32_t terms = kPushedTerms) {
  return load(getDevice("vulkan"), makeStepSignature(terms),
              terms > kPushedTerms ? asCode(kBufferedStep)
                                   : asCode(kPushedStep));
}

static SarekError *tryLoad(const abi::Signature &signature,
                           std::string_view code) {
  SarekProgram *program = nullptr;
  SarekError *error =
      sarekProgramLoad(getDevice("vulkan"), abi::toJson(signature).c_str(),
                       code.data(), code.size(), &program);
  sarekProgramFree(program);
  return error;
}

TEST_F(Vulkan, DescribesItsDevice) {
  std::string_view arch = info->arch;
  EXPECT_TRUE(arch.starts_with("vulkan1.2+")) << arch;
  EXPECT_NE(arch.find("+subgroup="), std::string_view::npos) << arch;
  EXPECT_EQ(info->warp_size, 32);
  EXPECT_GE(std::ranges::min(info->max_grid_dims), 65535);
  EXPECT_GE(info->max_threads_per_block, 128);
  EXPECT_GE(info->shared_mem_per_block, 16384);
}

TEST_F(Vulkan, RunsLaunchesInOrderWithTheirOwnSlots) {
  for (uint32_t terms : {kPushedTerms, kPushedTerms + 1}) {
    Program program = loadStep(terms);
    Array array(4096);
    // More than the queue has command buffers.
    for (uint32_t i = 0; i < 200; ++i)
      ASSERT_TRUE(succeeds(array.step(program, i, terms)));
    EXPECT_TRUE(array.isRight()) << terms;
  }
}

TEST_F(Vulkan, RunsASeriesOfKernelsWithFewAndManySlots) {
  Program few = loadStep(), many = loadStep(kPushedTerms + 1),
          other = loadStep(kPushedTerms + 1);
  Array array(64);
  std::minstd_rand random;
  for (uint32_t i = 0; i < 2000; ++i) {
    uint32_t choice = random() % 3;
    must(choice == 0
             ? array.step(few, i)
             : array.step(choice == 1 ? many : other, i, kPushedTerms + 1));
  }
  // Its last launches may not have been submitted yet.
  many.reset();
  EXPECT_TRUE(array.isRight());
}

TEST_F(Vulkan, OrdersCopiesWithLaunches) {
  Program program = loadStep();
  Array array(1 << 16);
  for (uint32_t i = 0; i < 5; ++i) {
    ASSERT_TRUE(succeeds(array.step(program, i)));
    array.expected.back() = i;
    ASSERT_TRUE(succeeds(sarekBufferWrite(
        array.buffer.get(), (array.expected.size() - 1) * 4, &i, 4)));
    ASSERT_TRUE(succeeds(array.step(program, i)));
    EXPECT_TRUE(array.isRight());
  }
}

TEST_F(Vulkan, SpecializesTheBlock) {
  Program program = loadStep();
  Array array(3 * 5 * 128);
  for (std::array<int64_t, 3> block :
       {std::array<int64_t, 3>{128, 1, 1}, {3, 5, 2}, {1, 1, 1}})
    ASSERT_TRUE(succeeds(array.step(program, 7, kPushedTerms, block)));
  EXPECT_TRUE(array.isRight());
}

TEST_F(Vulkan, RefusesABlockThatTheCodeDoesNotHave) {
  Program program = load(device, makeStepSignature(), asCode(kFixedStep));
  Array array(64);
  ASSERT_TRUE(succeeds(array.step(program, 1)));
  EXPECT_TRUE(array.isRight());
  EXPECT_TRUE(fails(array.step(program, 1, kPushedTerms, {64, 1, 1}),
                    SAREK_ERROR_ARGUMENT,
                    "has 32 threads on axis x of a block, not 64"));
  abi::Signature huge = makeStepSignature();
  huge.block = {1024, 1024, 1};
  EXPECT_TRUE(fails(tryLoad(huge, asCode(kPushedStep)), SAREK_ERROR_LIMIT,
                    "is too large"));
}

TEST_F(Vulkan, SplitsALargeGrid) {
  for (uint32_t terms : {kPushedTerms, kPushedTerms + 1}) {
    Array array(2 * 65535 + 9);
    ASSERT_TRUE(succeeds(array.step(loadStep(terms), 1, terms, {1, 1, 1})));
    EXPECT_TRUE(array.isRight());
  }
}

TEST_F(Vulkan, FillsSubgroupsOfTheSizeInItsArch) {
  if (std::string_view(info->arch).find("+subgroup_ballot") ==
      std::string_view::npos)
    GTEST_SKIP() << "the device has no ballots";
  Program program = load(device, makeStepSignature(0), asCode(kSubgroups));
  Array array(256);
  ASSERT_TRUE(succeeds(array.step(program, 0, 0, {128, 1, 1})));
  std::ranges::fill(array.expected,
                    std::stoi(std::strrchr(info->arch, '=') + 1));
  EXPECT_TRUE(array.isRight());
}

TEST_F(Vulkan, CopiesAnyRangeOfALargeBuffer) {
  std::vector<uint8_t> written((size_t{13} << 20) + 5),
      read(written.size() - 3);
  std::ranges::generate(written, std::minstd_rand());
  Buffer buffer = makeBuffer(device, (size_t{40} << 20) + 1);
  size_t offset = sarekBufferSize(buffer.get()) - written.size();
  ASSERT_TRUE(succeeds(
      sarekBufferWrite(buffer.get(), offset, written.data(), written.size())));
  ASSERT_TRUE(succeeds(
      sarekBufferRead(buffer.get(), offset + 3, read.data(), read.size())));
  EXPECT_TRUE(std::equal(read.begin(), read.end(), &written[3]));
}

TEST_F(Vulkan, KeepsMoreBuffersApartThanADriverHasAllocations) {
  std::minstd_rand random;
  std::map<uint64_t, Buffer> buffers;
  for (int i = 0; i < 9000; ++i) {
    Buffer buffer = makeBuffer(device, 1 + random() % 30000);
    uint64_t address = sarekBufferAddress(buffer.get());
    ASSERT_EQ(address % 256, 0);
    auto [place, isNew] = buffers.emplace(address, std::move(buffer));
    ASSERT_TRUE(isNew);
    if (i % 3 == 2)
      buffers.erase(std::next(
          buffers.begin(), random() % std::min<size_t>(buffers.size(), 200)));
  }
  uint64_t end = 0;
  for (const auto &[address, buffer] : buffers) {
    ASSERT_GE(address, end);
    end = address + sarekBufferSize(buffer.get());
  }
}

TEST_F(Vulkan, ReportsALackOfMemory) {
  SarekBuffer *buffer = nullptr;
  for (size_t size : {size_t(info->total_global_mem) + 1, SIZE_MAX})
    EXPECT_TRUE(fails(sarekBufferCreate(device, size, &buffer),
                      SAREK_ERROR_OUT_OF_MEMORY, "cannot allocate"));
  EXPECT_TRUE(Array(8).isRight());
}

TEST_F(Vulkan, FreesBuffersAndProgramsThatAreInUse) {
  Array kept(1 << 14);
  // The last is large enough to have an allocation of its own.
  for (size_t length : {1 << 14, 1 << 18, 9 << 20}) {
    uint32_t terms = kPushedTerms + 1;
    ASSERT_TRUE(succeeds(kept.step(loadStep(terms), 1, terms)));
    ASSERT_TRUE(
        succeeds(Array(length).step(loadStep(), 2, kPushedTerms, {128, 1, 1})));
    EXPECT_TRUE(Array(1 << 14, 5).isRight());
  }
  EXPECT_TRUE(kept.isRight());
}

TEST_F(Vulkan, ServesSeveralThreads) {
  uint32_t terms = kPushedTerms + 1;
  Program shared = loadStep(terms);
  std::vector<std::jthread> threads;
  for (uint32_t id = 0; id < 4; ++id)
    threads.emplace_back([&, id] {
      for (uint32_t round = 0; round < 5; ++round) {
        Array array(1024, id);
        EXPECT_TRUE(succeeds(array.step(loadStep(), round)));
        for (uint32_t i = 0; i < 20; ++i)
          EXPECT_TRUE(succeeds(array.step(shared, id + i, terms)));
        EXPECT_TRUE(succeeds(sarekDeviceSynchronize(device)));
        EXPECT_TRUE(array.isRight());
      }
    });
}

TEST_F(Vulkan, TimesWhatLiesBetweenEvents) {
  using Event = std::unique_ptr<SarekEvent, decltype(&sarekEventFree)>;
  auto record = [&] {
    SarekEvent *event = nullptr;
    EXPECT_TRUE(succeeds(sarekEventCreate(device, &event)));
    EXPECT_TRUE(succeeds(sarekEventRecord(event)));
    return Event(event, sarekEventFree);
  };
  auto measure = [](const Event &start, const Event &end) {
    double milliseconds = 0;
    EXPECT_TRUE(
        succeeds(sarekEventElapsed(start.get(), end.get(), &milliseconds)));
    return milliseconds;
  };
  Program program = loadStep();
  Array array(4096);
  auto begin = std::chrono::steady_clock::now();
  Event start = record();
  // The first event must outlive the reuse of its command buffer.
  for (uint32_t i = 0; i < 100; ++i)
    ASSERT_TRUE(succeeds(array.step(program, i)));
  Event launched = record();
  EXPECT_GT(measure(start, launched), 0);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  Event slept = record();
  EXPECT_GE(measure(launched, slept), 19);
  EXPECT_EQ(measure(slept, start), -measure(start, slept));
  std::chrono::duration<double, std::milli> wall =
      std::chrono::steady_clock::now() - begin;
  EXPECT_LE(measure(start, slept), wall.count() * 1.01);
}

TEST_F(Vulkan, RefusesCodeThatADriverWouldCrashOn) {
  abi::Signature signature = makeStepSignature();
  std::string_view code = asCode(kPushedStep);
  auto refuses = [&](std::string_view bad, std::string_view part) {
    return fails(tryLoad(signature, bad), SAREK_ERROR_ARGUMENT, part);
  };
  EXPECT_TRUE(refuses("", "is not a SPIR-V module"));
  EXPECT_TRUE(refuses(".version 7.0 .target sm_90 .entry f(",
                      "is not a SPIR-V module"));
  for (size_t size = 20; size < code.size(); size += 4)
    ASSERT_TRUE(refuses(code.substr(0, size), "damaged or incomplete")) << size;
  Words newer(std::begin(kPushedStep), std::end(kPushedStep));
  newer[1] = 0x00010600;
  EXPECT_TRUE(refuses(asCode(newer), "newer than SPIR-V 1.5"));
  signature.entry = "other";
  EXPECT_TRUE(fails(tryLoad(signature, code), SAREK_ERROR_NOT_FOUND,
                    "no entry named 'other'"));
}

TEST(VulkanCode, NamesAFeatureThatIsMissing) {
  using namespace runtime::vulkan;
  auto read = [](bool hasBallot) -> std::string {
    std::array<Feature, 2> features{
        {{"float64", false, spv::CapabilityFloat64},
         {"subgroup_ballot", hasBallot, spv::CapabilityGroupNonUniformBallot}}};
    try {
      readSpirv(
          {.entry = "main", .data = kSubgroups, .size = sizeof(kSubgroups)},
          features);
      return "accepted";
    } catch (const SarekError &error) {
      return error.message;
    }
  };
  EXPECT_EQ(read(true), "accepted");
  EXPECT_EQ(read(false),
            "'main' needs the feature subgroup_ballot, which the device lacks");
}

} // namespace sarek::test
