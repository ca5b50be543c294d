// Sarek itself, running the ports in the folder `kernels`.

#ifndef SAREK_BENCH_SAREK_H
#define SAREK_BENCH_SAREK_H

#include "Contender.h"
#include "sarek-c/Engine.h"

namespace sarek::bench {

bool hasPort(const std::string &kernel, const std::string &variant);

class Sarek final : public RuntimeContender {
public:
  Sarek(SarekDevice *device, SarekTuning tuning);

  /// Also launches the kernel until its code has settled, and then restores the
  /// data.
  void load(const Workload &workload) override;

  /// The milliseconds of the loaded kernel under each plan. They are compiled
  /// side by side.
  std::vector<double> sweep(const Workload &workload,
                            std::span<const std::string> plans);

  /// Of the last `load`, from the text to code that is ready on the device,
  /// for each variant that was compiled.
  double getCompileMilliseconds() const { return compileMilliseconds; }

  /// `load` takes KERNEL.VARIANT.mlir where there is one, and else KERNEL.mlir.
  std::string variant;
  /// Or, if this is not empty, the file of this stem.
  std::string file;
  /// Opts out of the checks of indices.
  bool unchecked = false;

private:
  struct Port {
    Owned<SarekModule> module{nullptr, sarekModuleFree};
    SarekKernel *kernel = nullptr;
  };

  Port compile(const Workload &workload, const char *plan) const;
  void launch() override;

  SarekTuning tuning;
  Port port;
  double compileMilliseconds = 0;
};

} // namespace sarek::bench

#endif // SAREK_BENCH_SAREK_H
