// What the CUDA back end changes in PTX as it loads it, on the fake driver.

#include "../Support.h"
#include "FakeDriver.h"
#include "sarek-abi/Text.h"
#include "sarek-runtime/External.h"
#include "sarek-runtime/Graph.h"

namespace sarek::test {

static std::string makePtx(std::string_view target, std::string_view body) {
  return abi::concat(".version 7.8\n.target ", target,
                     "\n.visible .entry k2() { ret; }\n// .entry k() {\n"
                     ".visible .entry k(.param .u64 a, .param .u64 b)\n"
                     ".reqntid 1\n{",
                     body, "}");
}

static Program loadPtx(const std::string &ptx) {
  return load(
      getDevice("cuda"),
      {.name = "k",
       .entry = "k",
       .slots = {{abi::SlotKind::GridSize}, {abi::SlotKind::BlockSize}}},
      ptx);
}

/// Returns the code that the driver was given.
static std::string run(const std::string &ptx) {
  must(launch(loadPtx(ptx), kOneThread));
  return getFakeDriver().code;
}

static bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != text.npos;
}

TEST(CudaAdapt, StartsEarlyWhatWaitsBeforeItsFirstAccess) {
  std::string code = run(makePtx("sm_90", "ld.global.nc.v2.b32 {a, b}, [p];"));
  EXPECT_TRUE(contains(code, "k2() { ret; }"));
  EXPECT_TRUE(contains(code, ".reqntid 1\n{ griddepcontrol.wait;"));
  EXPECT_TRUE(contains(code, "ld.global.v2.b32 {a, b}, [p];}"));
  EXPECT_TRUE(getFakeDriver().mayStartEarly);
}

TEST(CudaAdapt, StartsEarlyWhatLosesNothingByOrdinaryLoads) {
  for (const char *body :
       {"ld.global.nc.b32 a, [p]; $L: ld.global.b32 b, [p]; bra.uni $L;",
        "st.shared.b32 [s], a; ld.global.nc.b32 a, [p];",
        "@q bra $L; st.global.b32 [o], a; ret; $L: ld.global.nc.b32 a, [p];"}) {
    run(makePtx("sm_90", body));
    EXPECT_TRUE(getFakeDriver().mayStartEarly) << body;
  }
}

TEST(CudaAdapt, StartsInTurnWhatCannotWait) {
  for (const std::string &ptx :
       {makePtx("sm_89", "ld.global.nc.b32 a, [p];"),
        makePtx("sm_90", "ldu.global.b32 a, [p];"),
        makePtx("sm_90", "$L: ld.global.nc.b32 a, [p]; @q bra $L;"),
        makePtx("sm_90",
                "st.global.b32 [o], a; @q ret; ld.global.nc.b32 a, [p];"),
        makePtx(
            "sm_90",
            "st.global.b32 [o], a; bra $L; $L: ld.global.nc.b32 a, [p];")}) {
    EXPECT_EQ(run(ptx), ptx);
    EXPECT_FALSE(getFakeDriver().mayStartEarly);
  }
}

TEST(CudaAdapt, StartsInTurnOnAnOldDriver) {
  expectInNewProcess([] {
    getFakeDriver().version = 12020;
    EXPECT_EQ(run(makePtx("sm_90", "")), makePtx("sm_90", ""));
    EXPECT_FALSE(getFakeDriver().mayStartEarly);
  });
}

TEST(CudaAdapt, RecordsAGraphWithWholeDependencies) {
  Program program = loadPtx(makePtx("sm_90", ""));
  std::vector<SarekGraphLaunch> launches(2, {program.get(), kOneThread});
  SarekGraph *graph = nullptr;
  getFakeDriver().mayStartEarly = true;
  must(sarekGraphCreate(getDevice("cuda"), launches.data(), 2, &graph));
  must(sarekGraphReplay(graph));
  EXPECT_FALSE(getFakeDriver().mayStartEarly);
  sarekGraphFree(graph);
}

static std::string makeSharedPtx(int bytes) {
  return makePtx("sm_70", abi::concat("\n.reg .b32 %r<2>;\n"
                                      ".shared .align 4 .u32 k_xs1;\n"
                                      ".shared .align 16 .b8 k_xs10[",
                                      bytes,
                                      "];\n"
                                      "mov.b32 %r1, k_xs10;\n"
                                      "st.shared.b32 [k_xs10+8], %r1;\n"
                                      "{ .shared .align 4 .b8 own[4]; }\n"
                                      "ld.shared.b32 %r1, [k_xs1];\n"));
}

TEST(CudaAdapt, KeepsSharedArraysStaticUpTo48KiB) {
  std::string ptx = makeSharedPtx((48 << 10) - 16);
  EXPECT_EQ(run(ptx), ptx);
  EXPECT_EQ(getFakeDriver().sharedBytes, 0);
}

TEST(CudaAdapt, MakesLargerSharedArraysDynamic) {
  std::string code = run(makeSharedPtx(48 << 10));
  EXPECT_EQ(getFakeDriver().sharedBytes, (48 << 10) + 16);
  EXPECT_FALSE(contains(code, "k_xs"));
  for (const char *part :
       {".extern .shared .align 16 .b8 $sarek_shared[]; .visible .entry k(",
        "mov.b32 %r1, $sarek_shared+16;", "[$sarek_shared+16+8]",
        "{ .shared .align 4 .b8 own[4]; }", "[$sarek_shared+0]"})
    EXPECT_TRUE(contains(code, part)) << part;
}

TEST(CudaAdapt, RefusesMoreSharedMemoryThanTheCardHas) {
  std::string ptx = makeSharedPtx((99 << 10) - 16);
  SarekProgram *program = nullptr;
  EXPECT_TRUE(fails(sarekProgramLoad(getDevice("cuda"),
                                     abi::toJson({.entry = "k"}).c_str(),
                                     ptx.data(), ptx.size(), &program),
                    SAREK_ERROR_LIMIT, "needs 101392 bytes of shared memory"));
  EXPECT_EQ(getFakeDriver().modules, 0);
}

TEST(CudaAdapt, LeavesExternalCodeAsItIsAndGivesItItsSharedMemory) {
  std::string ptx = makePtx("sm_90", "ld.global.nc.b32 a, [p];");
  SarekExternalSource source{.name = "k.ptx",
                             .data = ptx.data(),
                             .size = ptx.size(),
                             .shared_bytes = 90 << 10};
  SarekExternalModule *module = nullptr;
  SarekExternalKernel *kernel = nullptr;
  must(sarekExternalLoad(getDevice("cuda"), &source, &module));
  must(sarekExternalFindKernel(module, "k", &kernel));
  uint64_t value = 0;
  std::vector<SarekArgument> arguments(2, {getType("u64"), &value});
  EXPECT_TRUE(
      succeeds(sarekExternalLaunch(kernel, &kOneThread, arguments.data(), 2)));
  EXPECT_EQ(getFakeDriver().code, ptx);
  EXPECT_EQ(getFakeDriver().sharedBytes, 90 << 10);
  EXPECT_FALSE(getFakeDriver().mayStartEarly);
  sarekExternalFree(module);
}

} // namespace sarek::test
