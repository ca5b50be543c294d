// The engine's C API.

#include "Support.h"
#include "sarek/Pipeline/Compile.h"

using namespace sarek;
using namespace sarek::capi;
using engine::Error;

static engine::Kernel *unwrap(const SarekKernel *kernel) {
  return reinterpret_cast<engine::Kernel *>(const_cast<SarekKernel *>(kernel));
}

static SarekKernel *wrap(engine::Kernel *kernel) {
  return reinterpret_cast<SarekKernel *>(kernel);
}

const char *sarekVersion() { return SAREK_VERSION; }

Error sarekModuleLoad(const SarekSource *sources, size_t count,
                      const SarekModuleOptions *options, SarekModule **module) {
  return guard(__func__, (sources || count == 0) && module, [&]() -> Error {
    *module = nullptr;
    auto loaded = std::make_unique<engine::Module>(
        options ? *options : SarekModuleOptions{});
    if (Error error = loaded->load({sources, count}))
      return error;
    *module = reinterpret_cast<SarekModule *>(loaded.release());
    return nullptr;
  });
}

void sarekModuleFree(SarekModule *module) { delete unwrap(module); }

SarekDevice *sarekModuleDevice(const SarekModule *module) {
  return unwrap(module)->getExternalDevice();
}

size_t sarekModuleKernelCount(const SarekModule *module) {
  return unwrap(module)->getKernels().size();
}

SarekKernel *sarekModuleKernelAt(SarekModule *module, size_t index) {
  auto kernels = unwrap(module)->getKernels();
  return index < kernels.size() ? wrap(kernels[index].get()) : nullptr;
}

Error sarekModuleFindKernel(SarekModule *module, const char *name,
                            SarekKernel **kernel) {
  return guard(__func__, module && kernel, [&] {
    engine::Kernel *found = nullptr;
    Error error = unwrap(module)->findKernel(name, found);
    *kernel = wrap(found);
    return error;
  });
}

const char *sarekKernelName(const SarekKernel *kernel) {
  return unwrap(kernel)->getName().c_str();
}

size_t sarekKernelParameterCount(const SarekKernel *kernel) {
  return unwrap(kernel)->getParameters().size();
}

SarekParameter sarekKernelParameter(const SarekKernel *kernel, size_t index) {
  ArrayRef<SarekParameter> parameters = unwrap(kernel)->getParameters();
  return index < parameters.size() ? parameters[index] : SarekParameter{};
}

Error sarekKernelDescribe(SarekKernel *kernel, const SarekArgument *arguments,
                          size_t count,
                          const SarekKernelDescription **description) {
  return guard(
      __func__, kernel && (arguments || count == 0) && description, [&] {
        *description = nullptr;
        return unwrap(kernel)->describe({arguments, count}, *description);
      });
}

SarekKernelStatistics sarekKernelStatistics(SarekKernel *kernel) {
  return unwrap(kernel)->getStatistics();
}

bool sarekWaitForCompiles(double milliseconds) {
  return engine::waitForCompiles(milliseconds);
}

static Error dispatch(const char *function, engine::Intent intent,
                      SarekKernel *kernel, SarekDevice *device,
                      const SarekLaunchSize *size,
                      const SarekArgument *arguments, size_t count,
                      bool *launched = nullptr) {
  bool valid = kernel && device && size && (arguments || count == 0) &&
               (launched || intent != engine::Intent::TryLaunch);
  return guard(function, valid, [&] {
    engine::Request request{intent, device, *size, {arguments, count}};
    Error error = unwrap(kernel)->dispatch(request);
    if (launched)
      *launched = !error && !request.declined;
    return error;
  });
}

Error sarekKernelLaunch(SarekKernel *kernel, SarekDevice *device,
                        const SarekLaunchSize *size,
                        const SarekArgument *arguments, size_t count) {
  return dispatch(__func__, engine::Intent::Launch, kernel, device, size,
                  arguments, count);
}

Error sarekKernelLaunchOn(SarekKernel *kernel, SarekStream *stream,
                          const SarekLaunchSize *size,
                          const SarekArgument *arguments, size_t count) {
  return guard(__func__, stream != nullptr, [&] {
    SarekStream *before = sarekStreamSetCurrent(stream);
    Error error = sarekKernelLaunch(kernel, sarekStreamDevice(stream), size,
                                    arguments, count);
    sarekStreamSetCurrent(before);
    return error;
  });
}

Error sarekKernelTryLaunch(SarekKernel *kernel, SarekDevice *device,
                           const SarekLaunchSize *size,
                           const SarekArgument *arguments, size_t count,
                           bool *launched) {
  return dispatch(__func__, engine::Intent::TryLaunch, kernel, device, size,
                  arguments, count, launched);
}

Error sarekKernelPrepare(SarekKernel *kernel, SarekDevice *device,
                         const SarekLaunchSize *size,
                         const SarekArgument *arguments, size_t count) {
  return dispatch(__func__, engine::Intent::Prepare, kernel, device, size,
                  arguments, count);
}

Error capi::produce(const char *function, bool valid, SarekOutput **output,
                    function_ref<Error(Binary &)> work) {
  return guard(function, valid && output, [&]() -> Error {
    *output = nullptr;
    Binary binary;
    if (Error error = work(binary))
      return error;
    auto made =
        std::make_unique<SarekOutput>(SarekOutput{std::move(binary.code)});
    for (const sarek::abi::Signature &signature : binary.signatures)
      made->signatures.push_back(toJson(signature));
    *output = made.release();
    return nullptr;
  });
}

Error sarekModuleTranslate(SarekModule *module,
                           const SarekTranslation *translation,
                           SarekOutput **output) {
  return produce(__func__, module && translation, output, [&](Binary &binary) {
    if (translation->format == SAREK_FORMAT_BUNDLE)
      return engine::bundleModule(*unwrap(module), *translation, binary);
    return unwrap(module)->translate(*translation, binary);
  });
}

Error sarekKernelsToBundle(SarekKernel *const *kernels, size_t count,
                           const SarekTranslation *translation,
                           SarekOutput **output) {
  ArrayRef list(reinterpret_cast<engine::Kernel *const *>(kernels),
                kernels ? count : 0);
  bool valid =
      translation && list.size() == count && !llvm::is_contained(list, nullptr);
  return produce(__func__, valid, output, [&](Binary &binary) {
    auto items = llvm::map_to_vector(list, [](engine::Kernel *kernel) {
      return engine::BundleItem{kernel};
    });
    return engine::makeBundle(items, *translation, {}, binary);
  });
}

Error sarekOutputAddSection(SarekOutput *bundle, const char *kind,
                            const char *name, const void *data, size_t size) {
  bool valid = bundle && kind && name && (data || size == 0);
  return guard(__func__, valid, [&]() -> Error {
    std::string problem;
    std::optional<abi::Bundle> contents =
        abi::readBundle(bundle->code, problem);
    if (!contents)
      return engine::makeError(SAREK_ERROR_ARGUMENT,
                               "the output is not a bundle: " + problem);
    contents->sections.push_back(
        {kind, name, StringRef(static_cast<const char *>(data), size).str()});
    bundle->code = abi::writeBundle(*contents);
    return nullptr;
  });
}

Error sarekKernelShow(SarekKernel *kernel, SarekDevice *device,
                      const SarekLaunchSize *size,
                      const SarekArgument *arguments, size_t count,
                      SarekFormat format, SarekOutput **output) {
  bool valid = kernel && device && size && (arguments || count == 0);
  return produce(__func__, valid, output, [&](Binary &binary) {
    return engine::show(
        *unwrap(kernel),
        {engine::Intent::Prepare, device, *size, {arguments, count}}, format,
        binary);
  });
}

const SarekFormatInfo *sarekFormatAt(size_t index) {
  return index < engine::getFormats().size() ? &engine::getFormats()[index]
                                             : nullptr;
}

const char *sarekOutputData(const SarekOutput *output) {
  return output->code.c_str();
}

size_t sarekOutputSize(const SarekOutput *output) {
  return output->code.size();
}

size_t sarekOutputSignatureCount(const SarekOutput *output) {
  return output->signatures.size();
}

const char *sarekOutputSignature(const SarekOutput *output, size_t index) {
  return index < output->signatures.size() ? output->signatures[index].c_str()
                                           : nullptr;
}

void sarekOutputFree(SarekOutput *output) { delete output; }
