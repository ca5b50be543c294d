// Bundles: their format, the choice of their code, and the loader of objects.

#include "sarek-abi/Bundle.h"
#include "Fixture.h"
#include "backends/cpu/Relocations.h"
#include "sarek-runtime/Bundle.h"

#include <cstring>
#include <elf.h>

namespace sarek::test {

static std::string toBundle(const cxx::Module &module,
                            SarekTranslation translation) {
  SarekKernel *kernel = module.kernel().get();
  cxx::Handle<SarekOutput, sarekOutputFree> output(cxx::produce<SarekOutput *>(
      sarekKernelsToBundle, &kernel, 1, &translation));
  return {sarekOutputData(output.get()), sarekOutputSize(output.get())};
}

static abi::Bundle decode(std::string_view bytes) {
  std::string problem;
  return abi::readBundle(bytes, problem).value();
}

namespace {
class Bundles : public OnDevice {};
} // namespace

TEST_P(Bundles, TunedCodeRunsOnlyTheLaunchThatItWasMadeFor) {
  cxx::Module source =
      cxx::Module::parse("bump.mlir", kBump, {.tuning = SAREK_TUNING_OFF});
  constexpr int32_t kCount = 1 << 18;
  cxx::Vector<int32_t> in(iota(kCount)), out(kCount);
  for (int i = 0; i < 3; ++i)
    source.kernel().launch(device, kCount / 128, 128, out, in, 5, kCount);
  abi::Bundle contents = decode(toBundle(source, {.format = SAREK_FORMAT_BUNDLE,
                                                  .arch = GetParam().c_str(),
                                                  .launched = true}));
  std::vector<abi::BundleCode> &codes = contents.kernels.at(0).codes;
  ASSERT_TRUE(codes.front().signature.grid && !codes.front().plan.empty());
  ASSERT_TRUE(!codes.back().signature.block && codes.back().plan.empty());

  cxx::Module whole = cxx::Module::parse("all", abi::writeBundle(contents));
  for (auto [step, block] :
       {std::pair(5, 128), std::pair(6, 128), std::pair(7, 32)}) {
    whole.kernel().launch(device, kCount / block, block, out, in, step, kCount);
    EXPECT_EQ(out.read(), iota(kCount, step));
  }
  abi::Bundle spoiled = contents;
  spoiled.kernels[0].codes.front().bytes = "what no driver takes";
  cxx::Module::parse("spoiled", abi::writeBundle(spoiled))
      .kernel()
      .launch(device, kCount / 128, 128, out, in, 5, kCount);
  EXPECT_EQ(out.read(), iota(kCount, 5));

  out.fill(0);
  codes.resize(1);
  cxx::Module tuned = cxx::Module::parse("tuned", abi::writeBundle(contents));
  tuned.kernel().launch(device, kCount / 128, 128, out, in, 5, kCount);
  EXPECT_EQ(out.read(), iota(kCount, 5));
  EXPECT_HAS(failureOf([&] {
               tuned.kernel().launch(device, kCount / 128, 128, out, in, 6,
                                     kCount);
             }),
             "argument 2: the bundle's code expects the value 5, found 6");
  EXPECT_HAS(failureOf([&] {
               tuned.kernel().launch(device, kCount / 128, 128, in, in, 5,
                                     kCount);
             }),
             "expects an array that overlaps no other");

  codes.front().arch =
      GetParam() == "cuda" ? "sm_990" : codes.front().arch + "+future";
  EXPECT_HAS(failureOf([&] {
               cxx::Module::parse("new", abi::writeBundle(contents))
                   .kernel()
                   .launch(device, 1, 128, out, in, 5, 1);
             }),
             "the bundle has no code for " + GetParam());
}

TEST_P(Bundles, TheSignOfAnIntegerChoosesTheInstance) {
  cxx::Module source = cxx::Module::parse("least.mlir", R"(
sarek.kernel @least<T: number>(%x: memref<?x!sarek.var<T>>, %bound: !sarek.var<T>) block [1, 1, 1] {
  %i = sarek.global_id x
  %old = memref.load %x[%i] : memref<?x!sarek.var<T>>
  %new = sarek.binary min %old, %bound : !sarek.var<T>
  memref.store %new, %x[%i] : memref<?x!sarek.var<T>>
})");
  cxx::Vector<int32_t> signedOnes(1);
  cxx::Vector<uint32_t> unsignedOnes(1);
  auto run = [&](const cxx::Module &module) {
    signedOnes.fill(-1);
    unsignedOnes.fill(~0U);
    module.kernel().launch(device, 1, 1, signedOnes, 3);
    module.kernel().launch(device, 1, 1, unsignedOnes, 3U);
    EXPECT_EQ(signedOnes.at(0), -1);
    EXPECT_EQ(unsignedOnes.at(0), 3);
  };
  run(source);
  const char *arch =
      GetParam() == "opencl" ? device.info().arch : GetParam().c_str();
  run(cxx::Module::parse("both",
                         toBundle(source, {.format = SAREK_FORMAT_BUNDLE,
                                           .arch = arch,
                                           .launched = true})));
  const SarekType *i32 = cxx::typeOf<int32_t>();
  cxx::Module one =
      cxx::Module::parse("one", toBundle(source, {.format = SAREK_FORMAT_BUNDLE,
                                                  .arch = arch,
                                                  .types = &i32,
                                                  .type_count = 1}));
  EXPECT_HAS(
      failureOf([&] { one.kernel().launch(device, 1, 1, unsignedOnes, 3U); }),
      "expects (1-d array of i32, i32), found (1-d array of u32, u32)");
}

INSTANTIATE_TEST_SUITE_P(, Bundles,
                         testing::Values("cpu", "cuda", "opencl", "vulkan"),
                         getName);

TEST(BundleFormat, RefusesEveryDamagedOrMissingByte) {
  abi::Signature signature{.name = "k", .entry = "k"};
  const std::string whole = abi::writeBundle(
      {"me",
       {{signature, {}, {{"cpu", "x86-64", 0, "", signature, "code"}}}},
       {{"note", "name", std::string("a\0b", 3)}}});
  auto load = [](const std::string &bytes) {
    return cxx::Handle<SarekBundle, sarekBundleFree>(
        cxx::produce<SarekBundle *>(sarekBundleLoad, "b.sarek", bytes.data(),
                                    bytes.size()));
  };
  auto bundle = load(whole);
  EXPECT_EQ(sarekBundleSectionAt(bundle.get(), 0).size, 3);
  for (size_t i = 0; i < whole.size(); ++i) {
    std::string damaged = whole;
    damaged[i] ^= 2;
    for (const std::string &bytes : {damaged, whole.substr(0, i)})
      EXPECT_HAS(failureOf([&] { load(bytes); }),
                 "'b.sarek' is not a usable bundle");
  }
  std::string later = whole;
  later[8] = 3;
  EXPECT_HAS(failureOf([&] { load(later); }),
             "has version 3, and this runtime reads");
  EXPECT_HAS(failureOf([&] { load(std::string(whole).erase(6, 1)); }),
             "line ends");
}

TEST(NativeObjects, AreRefusedIfCutShortOrForAnotherProcessor) {
  cxx::Module module = cxx::Module::parse("bump.mlir", kBump);
  abi::BundleCode code = decode(toBundle(module, {.format = SAREK_FORMAT_BUNDLE,
                                                  .arch = "aarch64,x86-64"}))
                             .kernels.at(0)
                             .codes.at(0);
  auto load = [&](std::string_view bytes) {
    return failureOf([&] {
      cxx::Program(cxx::Device("cpu"), abi::toJson(code.signature).c_str(),
                   bytes);
    });
  };
  for (size_t size = 16; size < code.bytes.size(); size += 61)
    EXPECT_HAS(load(std::string_view(code.bytes).substr(0, size)),
               "cannot load the native");
  code.bytes[offsetof(Elf64_Ehdr, e_machine)] = EM_MIPS;
  EXPECT_HAS(load(code.bytes), "not an object file for this processor");
}

/// The expected words are those that ld.lld makes.
TEST(NativeObjects, AreRelocatedForAArch64) {
  auto patch = [](uint32_t word, uint32_t type, uint64_t symbol) {
    EXPECT_TRUE(
        runtime::relocate(EM_AARCH64, {type, 0x10000, symbol, 0, 0x20010},
                          {reinterpret_cast<char *>(&word), sizeof word}));
    return word;
  };
  EXPECT_EQ(patch(0x90000008, R_AARCH64_ADR_PREL_PG_HI21, 0x37650), 0xF0000128);
  EXPECT_EQ(patch(0x91000108, R_AARCH64_ADD_ABS_LO12_NC, 0x37650), 0x91194108);
  EXPECT_EQ(patch(0x3DC00100, R_AARCH64_LDST128_ABS_LO12_NC, 0x37650),
            0x3DC19500);
  EXPECT_EQ(patch(0x94000000, R_AARCH64_CALL26, 0x8000), 0x97FFE000);
  // Too far for a branch, so to the stub's code.
  EXPECT_EQ(patch(0x94000000, R_AARCH64_CALL26, uint64_t{1} << 40), 0x94004006);
}

} // namespace sarek::test
