// A kernel of a bundle, which the runtime launches by itself.

#include "BundledKernel.h"
#include "Description.h"

#include <deque>

namespace sarek::engine {
namespace {

class BundledKernel : public Kernel {
public:
  BundledKernel(SarekBundleKernel *handle, const abi::Bundle &contents)
      : Kernel(sarekBundleKernelName(handle)), handle(handle) {
    std::vector<int32_t> variables;
    for (const abi::BundleKernel &instance : contents.kernels) {
      if (instance.signature.name != name)
        continue;
      if (descriptions.empty())
        variables = instance.variables;
      descriptions.emplace_back().add(instance.signature);
    }
    const SarekKernelDescription &first = descriptions.front().view;
    parameters.assign(first.parameters,
                      first.parameters + first.parameter_count);
    generic = descriptions.size() > 1;
    if (!generic)
      return;
    for (auto [parameter, variable] : llvm::zip(parameters, variables)) {
      if (variable != abi::kNotGeneric)
        parameter.type = nullptr;
      if (variable > 0)
        parameter.variable =
            variableNames.emplace_back("T" + std::to_string(variable)).c_str();
    }
  }

  Error dispatch(Request &request) override {
    if (!request.launches())
      return prepare(request);
    // A driver may take long to load the code.
    if (request.intent == Intent::TryLaunch && warmDevice != request.device) {
      request.declined = true;
      return nullptr;
    }
    warmDevice = request.device;
    return sarekBundleLaunch(handle, request.device, &request.size,
                             request.arguments.data(),
                             request.arguments.size());
  }

  Error describe(ArrayRef<SarekArgument> arguments,
                 const SarekKernelDescription *&description) override {
    size_t index = 0;
    Error error = generic ? sarekBundleFindInstance(handle, arguments.data(),
                                                    arguments.size(), &index)
                          : nullptr;
    description = &descriptions[index].view;
    return error;
  }

private:
  Error prepare(Request &request) {
    const SarekKernelDescription *description = nullptr;
    if (Error error = describe(request.arguments, description))
      return error;
    if (llvm::count(request.size.block, 0) == 3)
      llvm::copy(description->block, request.size.block);
    return sarekBundlePrepare(handle, request.device, &request.size,
                              request.arguments.data(),
                              request.arguments.size(), &request.program);
  }

  SarekBundleKernel *handle;
  /// There is one description for each instance.
  std::deque<Description> descriptions;
  std::deque<std::string> variableNames;
  std::atomic<SarekDevice *> warmDevice;
};

} // namespace

std::vector<std::unique_ptr<Kernel>> getBundledKernels(SarekBundle *bundle,
                                                       StringRef bytes) {
  std::string problem;
  abi::Bundle contents = *abi::readBundle(bytes, problem);
  std::vector<std::unique_ptr<Kernel>> kernels;
  for (size_t i = 0; i < sarekBundleKernelCount(bundle); ++i)
    kernels.push_back(std::make_unique<BundledKernel>(
        sarekBundleKernelAt(bundle, i), contents));
  return kernels;
}

} // namespace sarek::engine
