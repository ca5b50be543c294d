// Runs a test on a target, and decides between pass, failure and skip.

#include "Harness.h"
#include "Exemptions.h"
#include "Tools.h"

#include <algorithm>
#include <gtest/gtest-spi.h>

namespace sarek::test {

Size cover(Dim items, Dim block) {
  auto blocks = [](int64_t n, int64_t size) { return (n + size - 1) / size; };
  return {{blocks(items.x, block.x), blocks(items.y, block.y),
           blocks(items.z, block.z)},
          block};
}

static std::string toString(Dim dim) {
  return std::to_string(dim.x) + "x" + std::to_string(dim.y) + "x" +
         std::to_string(dim.z);
}

bool DeviceTest::registerTest(const char *suite, const char *name,
                              const char *file, int line,
                              DeviceTest *(*create)()) {
  for (const Target &target : getTargets())
    testing::RegisterTest(suite, (name + ("/" + target.name)).c_str(), nullptr,
                          nullptr, file, line, [=, &target] {
                            DeviceTest *test = create();
                            test->target = &target;
                            test->name = suite + ("." + std::string(name));
                            return test;
                          });
  return true;
}

void DeviceTest::TestBody() {
  std::string reason = runOn(*target, name);
  if (!reason.empty() && !HasFailure())
    GTEST_SKIP() << reason;
}

std::string DeviceTest::runOn(const Target &chosen,
                              const std::string &testName) {
  target = &chosen;
  std::string absence;
  device = findDevice(chosen, absence);
  // Mesa's driver for AMD makes up such a device under RADV_FORCE_FAMILY.
  runsKernels = device && !std::string_view(sarekDeviceInfo(device)->name)
                               .starts_with("Null hardware");
  std::vector<Exemption> exemptions = getExemptions(chosen, device);
  for (const Exemption &entry : exemptions)
    if (entry.test == testName)
      exemption = &entry;

  if (!device && isRequired(chosen)) {
    ADD_FAILURE() << "SAREK_TEST_REQUIRE names " << chosen.name
                  << ", which is absent: " << absence;
    return "";
  }
  if (!device) {
    if (chosen.device != "cuda" || exemption)
      return "absent: " + absence;
    run();
    return (hasPtxas() ? "absent, but its PTX assembles: "
                       : "absent, but translates to PTX: ") +
           absence;
  }
  if (exemption && exemption->kind == Exemption::KnownToFail)
    return runKnownFailure();
  run();
  if (exemption && refusal.empty())
    ADD_FAILURE() << "listed as unsupported, but no kernel was refused";
  if (!refusal.empty())
    return "unsupported: " + refusal;
  return runsKernels ? "" : "no card, but its driver compiles the kernels";
}

std::string DeviceTest::runKnownFailure() {
  testing::TestPartResultArray results;
  {
    testing::ScopedFakeTestPartResultReporter interceptor(&results);
    run();
  }
  for (int i = 0; i < results.size(); ++i)
    if (results.GetTestPartResult(i).failed())
      return "known to fail: " + exemption->reason;
  ADD_FAILURE() << "listed as known to fail, but it passes";
  return "";
}

SarekError *DeviceTest::load(const Kernel &kernel, SarekModule *&module) {
  std::pair key(kernel.modules, kernel.isChecked);
  if (auto known = modules.find(key); known != modules.end()) {
    module = known->second.get();
    return nullptr;
  }
  size_t count = kernel.modules.size();
  std::vector<std::string> names(count), texts(count);
  std::vector<SarekSource> sources(count);
  for (size_t i = 0; i < count; ++i) {
    names[i] = "test" + std::to_string(i) + ".mlir";
    texts[i] = expandShorthands(kernel.modules[i]);
    sources[i] = {names[i].c_str(), texts[i].data(), texts[i].size()};
  }
  SarekModuleOptions options = {.cpu_arch = target->cpuArch,
                                .unchecked = !kernel.isChecked};
  if (SarekError *error =
          sarekModuleLoad(sources.data(), count, &options, &module))
    return error;
  modules.emplace(key, Module(module, sarekModuleFree));
  return nullptr;
}

SarekError *DeviceTest::start(const Kernel &kernel, Size size,
                              const Arguments &arguments) {
  SarekModule *module = nullptr;
  SarekKernel *entry = nullptr;
  if (SarekError *error = load(kernel, module))
    return error;
  if (SarekError *error = sarekModuleFindKernel(
          module, kernel.name.empty() ? nullptr : kernel.name.c_str(), &entry))
    return error;
  lastLaunch = sarekKernelName(entry) + (" on grid " + toString(size.grid)) +
               ", block " + toString(size.block);

  SarekLaunchSize sizes = {{size.grid.x, size.grid.y, size.grid.z},
                           {size.block.x, size.block.y, size.block.z}};
  if (!device) {
    std::string ptx;
    SarekError *error = translateToPtx(module, entry, sizes, arguments, ptx);
    if (!error)
      assemblePtx(ptx);
    return error;
  }
  std::vector<SarekArgument> converted;
  for (const Argument &argument : arguments)
    converted.push_back(argument.get());
  if (target->device == "vulkan")
    validateShader(entry, device, sizes, converted);
  return sarekKernelLaunch(entry, device, &sizes, converted.data(),
                           converted.size());
}

DeviceTest::Error DeviceTest::execute(const Kernel &kernel, Size size,
                                      const Arguments &arguments) {
  resultsAreValid = false;
  lastLaunch = "loading";
  printed.clear();
  sarekSetPrintHandler(
      [](void *text, const char *data, size_t count) {
        static_cast<std::string *>(text)->append(data, count);
      },
      &printed);
  Error error(start(kernel, size, arguments), sarekErrorFree);
  if (error)
    EXPECT_NE(sarekErrorCode(error.get()), SAREK_ERROR_FAULT)
        << "a fault must wait for the synchronization";
  else if (device)
    error.reset(sarekDeviceSynchronize(device));
  sarekSetPrintHandler(nullptr, nullptr);

  for (size_t i = 0; runsKernels && i < arguments.size(); ++i)
    if (arguments[i].view.buffer &&
        !arguments[i].view.buffer->guardsAreIntact())
      ADD_FAILURE() << lastLaunch << ": wrote outside argument " << i;
  return error;
}

bool DeviceTest::acceptRefusal(const SarekError *error) {
  std::string message = sarekErrorMessage(error);
  SarekErrorCode code = sarekErrorCode(error);
  if (!exemption || exemption->kind != Exemption::Unsupported ||
      (code != SAREK_ERROR_UNSUPPORTED && code != SAREK_ERROR_LIMIT &&
       code != SAREK_ERROR_OUT_OF_MEMORY) ||
      message.find(exemption->reason) == std::string::npos)
    return false;
  refusal = message;
  return true;
}

bool DeviceTest::refusesToAllocate(size_t bytes) {
  if (!device || !exemption)
    return false;
  SarekBuffer *buffer = nullptr;
  Error error(sarekBufferCreate(device, bytes, &buffer), sarekErrorFree);
  sarekBufferFree(buffer);
  return error && acceptRefusal(error.get());
}

void DeviceTest::launch(const Kernel &kernel, Size size,
                        const Arguments &arguments) {
  Error error = execute(kernel, size, arguments);
  resultsAreValid = runsKernels && !error;
  if (error && !acceptRefusal(error.get()))
    ADD_FAILURE() << lastLaunch << ": " << sarekErrorMessage(error.get());
}

void DeviceTest::expectError(const Kernel &kernel, Size size,
                             const Arguments &arguments,
                             const std::vector<SarekErrorCode> &codes,
                             const Fragments &fragments) {
  auto allows = [&](SarekErrorCode code) {
    return std::ranges::count(codes, code) != 0;
  };
  // Translation alone shows only what the compiler refuses.
  if (!runsKernels && !allows(SAREK_ERROR_COMPILE)) {
    if (allows(SAREK_ERROR_FAULT))
      launch(kernel, size, arguments);
    return;
  }
  Error error = execute(kernel, size, arguments);
  if (!error) {
    ADD_FAILURE() << lastLaunch << ": no error, but expected one with "
                  << testing::PrintToString(fragments);
    return;
  }
  if (acceptRefusal(error.get()))
    return;
  std::string message = sarekErrorMessage(error.get());
  size_t at = 0;
  for (const std::string &fragment : fragments) {
    at = message.find(fragment, at);
    if (at != std::string::npos)
      at += fragment.size();
  }
  if (at == std::string::npos || !allows(sarekErrorCode(error.get())))
    ADD_FAILURE() << lastLaunch << ": expected a code of "
                  << testing::PrintToString(codes) << " and "
                  << testing::PrintToString(fragments) << ", but got code "
                  << sarekErrorCode(error.get()) << " and:\n"
                  << message;
  else
    resultsAreValid = runsKernels;
}

void DeviceTest::compare(
    size_t actualCount, size_t expectedCount,
    const std::function<std::string(size_t)> &explain,
    const std::function<std::string(size_t)> &difference) const {
  if (!resultsAreValid)
    return;
  ASSERT_EQ(actualCount, expectedCount) << lastLaunch;
  constexpr size_t kMostShown = 6;
  size_t wrong = 0;
  std::string details;
  for (size_t i = 0; i < actualCount; ++i) {
    std::string text = difference(i);
    if (!text.empty() && ++wrong <= kMostShown)
      details += "\n  " +
                 (explain ? explain(i) : "element " + std::to_string(i)) +
                 " is " + text;
  }
  if (wrong != 0)
    ADD_FAILURE() << lastLaunch << ": " << wrong << " of " << actualCount
                  << " elements are wrong" << details;
}

} // namespace sarek::test
