// A kernel in another language, which the runtime compiles and launches.

#include "ExternalKernel.h"
#include "Description.h"

namespace sarek::engine {
namespace {

class ExternalKernel : public Kernel {
public:
  ExternalKernel(ExternalSource &source, StringRef name,
                 SarekExternalKernel *handle)
      : Kernel(name), source(source), homeHandle(handle) {
    for (size_t i = 0; i < sarekExternalParameterCount(handle); ++i) {
      const SarekExternalParameter &each = *sarekExternalParameter(handle, i);
      int32_t rank = !each.takes_array  ? SAREK_RANK_VALUE
                     : each.takes_value ? SAREK_RANK_UNKNOWN
                                        : SAREK_RANK_ANY;
      parameters.push_back({each.type, nullptr, rank});
      description.add(parameters.back(), each.takes_array, each.written);
    }
    sarekExternalBlock(handle, description.view.block);
  }

  Error dispatch(Request &request) override {
    bool isHome = request.device == source.getDevice();
    if (request.intent == Intent::TryLaunch && !(isHome && isWarm)) {
      request.declined = true;
      return nullptr;
    }
    SarekExternalKernel *handle = homeHandle;
    if (Error error =
            isHome ? nullptr
                   : source.getHandle(request.device, name.c_str(), handle))
      return error;
    if (!request.launches())
      return sarekExternalPrepare(handle, &request.size,
                                  request.arguments.data(),
                                  request.arguments.size());
    isWarm = true;
    return sarekExternalLaunch(handle, &request.size, request.arguments.data(),
                               request.arguments.size());
  }

  Error describe(ArrayRef<SarekArgument>,
                 const SarekKernelDescription *&result) override {
    result = &description.view;
    return nullptr;
  }

private:
  ExternalSource &source;
  SarekExternalKernel *homeHandle;
  Description description;
  std::atomic<bool> isWarm;
};

} // namespace

ExternalSource::ExternalSource(StringRef name, StringRef text,
                               const SarekModuleOptions &options)
    : name(name), text(text),
      defines(options.defines, options.defines + options.define_count),
      sharedBytes(options.shared_bytes), home(options.device) {}

ExternalSource::~ExternalSource() {
  for (SarekExternalModule *module : llvm::make_second_range(modules))
    sarekExternalFree(module);
}

Error ExternalSource::getModule(SarekDevice *device,
                                SarekExternalModule *&module) {
  module = modules.lookup(device);
  if (module)
    return nullptr;
  auto macros = llvm::map_to_vector(
      defines, [](const std::string &each) { return each.c_str(); });
  SarekExternalSource source{.name = name.c_str(),
                             .data = text.data(),
                             .size = text.size(),
                             .defines = macros.data(),
                             .define_count = macros.size(),
                             .shared_bytes = sharedBytes};
  if (Error error = sarekExternalLoad(device, &source, &module))
    return error;
  modules[sarekExternalDevice(module)] = module;
  return nullptr;
}

Error ExternalSource::load(std::vector<std::unique_ptr<Kernel>> &kernels) {
  SarekExternalModule *module = nullptr;
  if (Error error = getModule(home, module))
    return error;
  home = sarekExternalDevice(module);
  for (size_t i = 0; i < sarekExternalKernelCount(module); ++i) {
    const char *kernelName = sarekExternalKernelName(module, i);
    SarekExternalKernel *handle = nullptr;
    if (Error error = sarekExternalFindKernel(module, kernelName, &handle))
      return error;
    kernels.push_back(
        std::make_unique<ExternalKernel>(*this, kernelName, handle));
  }
  return nullptr;
}

Error ExternalSource::getHandle(SarekDevice *device, const char *kernelName,
                                SarekExternalKernel *&handle) {
  std::scoped_lock lock(mutex);
  SarekExternalModule *module = nullptr;
  if (Error error = getModule(device, module))
    return error;
  return sarekExternalFindKernel(module, kernelName, &handle);
}

Error ExternalSource::getKernel(const char *kernelName, Kernel *&kernel) {
  std::scoped_lock lock(mutex);
  SarekExternalKernel *handle = nullptr;
  if (Error error = getHandle(home, kernelName, handle))
    return error;
  StringRef key = kernelName ? kernelName : "";
  std::unique_ptr<Kernel> &made = instantiated[key];
  if (!made)
    made = std::make_unique<ExternalKernel>(*this, key, handle);
  kernel = made.get();
  return nullptr;
}

} // namespace sarek::engine
