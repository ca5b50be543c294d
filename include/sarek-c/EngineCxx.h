// The engine for C++20, in the manner of sarek-runtime/Cxx.h.

#ifndef SAREK_C_ENGINECXX_H
#define SAREK_C_ENGINECXX_H

#include "sarek-c/Engine.h"
#include "sarek-runtime/Cxx.h"

namespace sarek::cxx {

/// It belongs to its module.
class Kernel {
public:
  explicit Kernel(SarekKernel *kernel) : kernel(kernel) {}

  /// On the device's current stream. It compiles what it needs.
  template <typename... Arguments>
  void launch(Device device, Dim3 grid, Dim3 block,
              const Arguments &...given) const {
    SarekLaunchSize size = toSize(grid, block);
    std::array<SarekArgument, sizeof...(given)> all{toArgument(given)...};
    check(
        sarekKernelLaunch(kernel, device.get(), &size, all.data(), all.size()));
  }

  SarekKernel *get() const { return kernel; }

private:
  SarekKernel *kernel;
};

class Module : public Handle<SarekModule, sarekModuleFree> {
public:
  static Module load(const char *path, const SarekModuleOptions &options = {}) {
    return {{path, nullptr, 0}, options};
  }
  /// `name` is what messages call the text.
  static Module parse(const char *name, std::string_view text,
                      const SarekModuleOptions &options = {}) {
    return {{name, text.empty() ? "" : text.data(), text.size()}, options};
  }

  /// No name finds the only one.
  Kernel kernel(const char *name = nullptr) const {
    return Kernel(produce<SarekKernel *>(sarekModuleFindKernel, get(), name));
  }

private:
  Module(const SarekSource &source, const SarekModuleOptions &options)
      : Handle(produce<SarekModule *>(sarekModuleLoad, &source, 1, &options)) {}
};

} // namespace sarek::cxx

#endif // SAREK_C_ENGINECXX_H
