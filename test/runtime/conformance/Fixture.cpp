// The kernels and the devices of the runtime's conformance tests.

#include "Fixture.h"
#include "sarek-runtime/Backend.h"

#include <numeric>

namespace sarek::test {

static constexpr std::string_view kSource = R"(
!ints = memref<?xi32, strided<[?]>>
!particle = !sarek.record<Particle, tag: i8, x: f32, v: f32>

sarek.kernel @step(%y: !ints, %x: !ints, %k: i32) {
  %c0 = arith.constant 0 : index
  %three = arith.constant 3 : i32
  %i = sarek.global_id x
  %n = memref.dim %y, %c0 : !ints
  %inside = arith.cmpi ult, %i, %n : index
  scf.if %inside {
    %old = memref.load %x[%i] : !ints
    %triple = arith.muli %old, %three : i32
    %new = arith.addi %triple, %k : i32
    memref.store %new, %y[%i] : !ints
  }
}

sarek.kernel @spin(%x: memref<?xi32>, %rounds: i32) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %last = scf.for %i = %zero to %rounds step %one iter_args(%v = %rounds) -> i32 : i32 {
    %square = arith.muli %v, %v : i32
    %next = arith.xori %square, %i : i32
    scf.yield %next : i32
  }
  memref.store %last, %x[%c0] : memref<?xi32>
}

sarek.kernel @guard(%x: memref<?xi32>) {
  %zero = arith.constant 0 : i32
  %i = sarek.global_id x
  %value = memref.load %x[%i] : memref<?xi32>
  sarek.printf "saw %d\n", %value : i32
  %fine = arith.cmpi sge, %value, %zero : i32
  sarek.assert %fine, "negative"
}

sarek.kernel @advance(%all: memref<?x!particle>) {
  %i = sarek.global_id x
  %old = memref.load %all[%i] : memref<?x!particle>
  %x = sarek.get %old["x"] : !particle
  %v = sarek.get %old["v"] : !particle
  %sum = arith.addf %x, %v : f32
  %new = sarek.set %sum, %old["x"] : !particle
  memref.store %new, %all[%i] : memref<?x!particle>
}
)";

const Module &getModule() {
  static const auto *module =
      new Module(Module::parse("kernels.mlir", kSource));
  return *module;
}

Ints stepAll(Ints values, int32_t k) {
  for (int32_t &value : values)
    value = step(value, k);
  return values;
}

Ints makeInts(size_t count, int32_t first) {
  Ints values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

Program loadStep(Device device) {
  std::string_view target = device.info().target;
  SarekTranslation translation{.format =
                                   target == "cuda"     ? SAREK_FORMAT_PTX
                                   : target == "opencl" ? SAREK_FORMAT_OPENCL
                                   : target == "vulkan" ? SAREK_FORMAT_SPIRV
                                                        : SAREK_FORMAT_OBJECT,
                               .arch = device.info().arch,
                               .kernel = "step",
                               .block = {64, 1, 1}};
  Handle<SarekOutput, sarekOutputFree> output(produce<SarekOutput *>(
      sarekModuleTranslate, getModule().get(), &translation));
  return {device,
          sarekOutputSignature(output.get(), 0),
          {sarekOutputData(output.get()), sarekOutputSize(output.get())}};
}

testing::AssertionResult refuses(const std::function<void()> &body,
                                 SarekErrorCode code, std::string_view part) {
  try {
    body();
  } catch (const Error &error) {
    if (error.code() == code &&
        std::string_view(error.what()).find(part) != std::string::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure()
           << "error " << error.code() << ": " << error.what();
  }
  return testing::AssertionFailure() << "there was no error";
}

SarekMemoryStats getStats(Device device) {
  SarekMemoryStats stats{};
  sarekDeviceMemoryStats(device.get(), &stats);
  return stats;
}

/// The plugin is linked in, as a second kind of device with its own memory.
std::vector<Device> getDevices() {
  check(sarekBackendRegister(sarekPluginBackend()));
  return Device::list();
}

void Runtime::SetUp() {
  check(sarekBackendRegister(sarekPluginBackend()));
  auto backend = produce<SarekBackendInfo>(sarekBackendFind, GetParam());
  if (!backend.unavailable_reason) {
    device = Device(GetParam());
    return;
  }
  const char *required = std::getenv("SAREK_TEST_REQUIRE");
  if (required &&
      std::string_view(required).find(GetParam()) != std::string::npos)
    FAIL() << backend.unavailable_reason;
  GTEST_SKIP() << backend.unavailable_reason;
}

void Runtime::TearDown() {
  if (device.get())
    device.synchronize();
}

void Runtime::delay() {
  bool hasShortLoops = std::string_view(sarekDeviceInfo(device.get())->arch)
                           .find("+short_loops") != std::string_view::npos;
  int32_t rounds = isNamed("interpreter") ? 10'000
                   : hasShortLoops        ? 60'000
                                          : 3'000'000;
  getModule().kernel("spin").launch(device, 1, 1, spun.emplace_back(device, 1),
                                    rounds);
}

INSTANTIATE_TEST_SUITE_P(On, Runtime,
                         testing::Values("cuda", "opencl", "vulkan", "cpu",
                                         "interpreter", "acme"),
                         [](const auto &info) { return info.param; });

} // namespace sarek::test
