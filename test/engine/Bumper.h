// Launches `bump`, and keeps track of what its vector should hold.

#ifndef SAREK_TEST_ENGINE_BUMPER_H
#define SAREK_TEST_ENGINE_BUMPER_H

#include "Fixture.h"

#include <algorithm>
#include <unistd.h>

namespace sarek::test {

/// Enough threads to be specialized at its second launch.
constexpr int32_t kLarge = 1 << 18, kBlock = 256;

/// `bump` on one vector, and beside it what that should hold.
struct Bumper {
  Bumper(cxx::Device device, SarekModuleOptions options, int32_t count = kLarge)
      : device(device), module(cxx::Module::parse("bump.mlir", kBump, options)),
        expected(iota(count)), data(expected) {}

  void launch(int32_t step, int32_t n, int32_t block = kBlock) {
    module.kernel().launch(device, (n + block - 1) / block, block, data, data,
                           step, n);
    device.synchronize();
    for (int32_t &each : std::span(expected).first(n))
      each += step;
  }

  bool isRight() const { return data.read() == expected; }
  SarekKernelStatistics count() const {
    return sarekKernelStatistics(module.kernel().get());
  }

  std::string show(SarekFormat format, int32_t step) const {
    SarekLaunchSize size = cxx::toSize(kLarge / kBlock, kBlock);
    std::array arguments{data.argument(), data.argument(),
                         cxx::toArgument(step), cxx::toArgument(kLarge)};
    cxx::Handle<SarekOutput, sarekOutputFree> output(
        cxx::produce<SarekOutput *>(sarekKernelShow, module.kernel().get(),
                                    device.get(), &size, arguments.data(),
                                    arguments.size(), format));
    return sarekOutputData(output.get());
  }

  cxx::Device device;
  cxx::Module module;
  Ints expected;
  cxx::Vector<int32_t> data;
};

/// Records the compiles that this thread starts while it exists.
class Compiles {
public:
  Compiles() : former(sarekProfileSetCurrent(profile.get())) {}
  Compiles(const Compiles &) = delete;
  ~Compiles() { sarekProfileSetCurrent(former); }

  size_t countHere() const { return count(true); }
  size_t countElsewhere() const { return count(false); }

private:
  size_t count(bool isHere) const {
    return std::ranges::count_if(
        profile.records(), [&](const SarekProfileRecord &record) {
          return std::string_view(record.name).starts_with("compile ") &&
                 (record.stream == static_cast<uint32_t>(gettid())) == isHere;
        });
  }

  cxx::Profile profile;
  SarekProfile *former;
};

} // namespace sarek::test

#endif // SAREK_TEST_ENGINE_BUMPER_H
