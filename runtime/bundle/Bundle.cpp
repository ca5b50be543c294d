// Opens bundles, and launches the code in them that suits a device and the
// arguments.

#include "sarek-runtime/Bundle.h"
#include "backends/BuiltIn.h"
#include "bundle/Loading.h"
#include "core/Checks.h"
#include "core/Debug.h"
#include "core/Types.h"
#include "sarek-abi/Facts.h"
#include "sarek-abi/Prover.h"
#include "sarek-runtime/Cxx.h"

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>

using namespace sarek;
using namespace sarek::runtime;

namespace {
/// Code that a device can run. It is loaded when a launch first wants it.
struct Candidate {
  const abi::BundleCode *code;
  abi::Prover prover{code->signature.premise};
  cxx::Owned<SarekProgram, sarekProgramFree> program;
  /// Why it could not be loaded.
  cxx::Owned<SarekError, sarekErrorFree> failure;
};

/// A kernel for one set of type arguments.
class Instance {
public:
  explicit Instance(const abi::BundleKernel &kernel)
      : kernel(kernel), json(abi::toJson(kernel.signature)),
        checks{kernel.signature} {}

  /// An `i` integer takes a `u` one, except where the kernel is generic: there
  /// the sign chose the code.
  bool takes(std::span<const SarekArgument> arguments) const {
    const std::vector<abi::Parameter> &parameters = kernel.signature.parameters;
    if (arguments.size() != parameters.size())
      return false;
    for (size_t i = 0; i < parameters.size(); ++i) {
      const abi::Type *given = unwrap(arguments[i].type);
      const abi::Parameter &wanted = parameters[i];
      bool isGeneric =
          !kernel.variables.empty() && kernel.variables[i] != abi::kNotGeneric;
      if (!abi::accepts(wanted.type, given) ||
          (isGeneric && !abi::accepts(given, wanted.type)) ||
          wanted.isBuffer != (arguments[i].buffer != nullptr) ||
          (wanted.isBuffer && std::ssize(wanted.shape) != arguments[i].rank))
        return false;
    }
    return true;
  }

  SarekProgram *choose(SarekDevice &device, const SarekLaunchSize &size,
                       const SarekOperand *given) {
    std::span operands(given, kernel.signature.parameters.size());
    std::scoped_lock lock(mutex);
    std::vector<Candidate> &candidates = getCandidates(device);
    const SarekError *failure = nullptr;
    for (Candidate &candidate : candidates) {
      if (!abi::holds(candidate.code->signature, size.grid, size.block,
                      operands))
        continue;
      candidate.prover.update(candidate.code->signature, size.grid, size.block,
                              operands);
      if (!candidate.prover.holdsAll())
        continue;
      if (!candidate.program && !candidate.failure)
        load(device, candidate);
      if (candidate.program)
        return candidate.program.get();
      // An older driver may still take the plainer code that follows.
      failure = failure ? failure : candidate.failure.get();
    }
    if (failure)
      throw SarekError(*failure);
    refuse(*candidates.back().code, size, operands);
  }

  const abi::BundleKernel &kernel;
  const std::string json;
  const SarekSignature checks;

private:
  std::vector<Candidate> &getCandidates(SarekDevice &device) {
    if (auto found = byDevice.find(&device); found != byDevice.end())
      return found->second;
    const SarekDeviceInfo &info = *sarekDeviceInfo(&device);
    const BuiltInBackend *target = findTarget(info);
    std::vector<Candidate> candidates;
    for (const abi::BundleCode &code : kernel.codes)
      if (target && code.target == info.target && target->canRun(info, code))
        candidates.push_back({&code});
    if (candidates.empty())
      refuse(info);
    return byDevice[&device] = std::move(candidates);
  }

  void load(SarekDevice &device, Candidate &candidate) {
    const abi::BundleCode &code = *candidate.code;
    debug(SAREK_DEBUG_KERNEL, kernel.signature.name, ": loading the bundle's ",
          code.plan.empty() ? "general" : "specialized", " code for ",
          code.arch, code.plan.empty() ? "" : ", plan ", code.plan);
    SarekProgram *program = nullptr;
    SarekError *error =
        sarekProgramLoad(&device, abi::toJson(code.signature).c_str(),
                         code.bytes.data(), code.bytes.size(), &program);
    if (error && error->code == SAREK_ERROR_OUT_OF_MEMORY)
      rethrow(error);
    candidate.program.reset(program);
    candidate.failure.reset(error);
  }

  [[noreturn]] void refuse(const SarekDeviceInfo &device) const {
    std::string message = abi::concat("kernel '", kernel.signature.name,
                                      "': the bundle has no code for ",
                                      device.id, " (", device.arch, ")");
    for (const auto &[target, reason] : kernel.refusals)
      if (target == device.target)
        fail(SAREK_ERROR_UNSUPPORTED, message,
             ", as the compiler said: ", reason);
    std::vector<std::string> others;
    bool hasTarget = std::ranges::count(kernel.codes, device.target,
                                        &abi::BundleCode::target) != 0;
    for (const abi::BundleCode &code : kernel.codes) {
      const std::string &name = hasTarget ? code.arch : code.target;
      if ((!hasTarget || code.target == device.target) &&
          std::ranges::count(others, name) == 0)
        others.push_back(name);
    }
    fail(SAREK_ERROR_UNSUPPORTED, message, "; it has code for ",
         others.empty() ? "no device" : abi::join(others));
  }

  [[noreturn]] void refuse(const abi::BundleCode &code,
                           const SarekLaunchSize &size,
                           std::span<const abi::Operand> operands) const {
    abi::Breach breach =
        abi::findBreach(code.signature, size.grid, size.block, operands)
            .value_or(abi::describeUnproved());
    std::string message = abi::concat(
        "kernel '", kernel.signature.name, "'",
        breach.parameter < 0 ? ""
                             : abi::concat(", argument ", breach.parameter),
        ": the bundle's code expects ", breach.expected, ", found ",
        breach.found);
    throw SarekError{SAREK_ERROR_ARGUMENT,
                     message,
                     {{breach.expected, breach.found, breach.parameter}}};
  }

  std::mutex mutex;
  std::map<const SarekDevice *, std::vector<Candidate>> byDevice;
};
} // namespace

struct SarekBundleKernel {
  const std::string &getName() const {
    return instances.front().kernel.signature.name;
  }

  size_t findInstance(const SarekArgument *given, size_t count) const {
    // The launch's own checks give the better message.
    if (instances.size() == 1 && instances.front().kernel.variables.empty())
      return 0;
    std::span arguments(count == 0 ? given : &require(given, "arguments"),
                        count);
    for (size_t i = 0; i < instances.size(); ++i)
      if (instances[i].takes(arguments))
        return i;
    auto spell = [](const auto &items, auto spellOne) {
      return abi::concat('(', abi::join(items, spellOne), ')');
    };
    auto spellType = [](const std::string &type, bool isArray, size_t rank) {
      return isArray ? abi::concat(rank, "-d array of ", type) : type;
    };
    auto spellInstance = [&](const Instance &instance) {
      return spell(instance.kernel.signature.parameters,
                   [&](const abi::Parameter &each) {
                     return spellType(each.type->text, each.isBuffer,
                                      each.shape.size());
                   });
    };
    fail(SAREK_ERROR_ARGUMENT, "kernel '", getName(),
         "': the bundle's code expects ",
         abi::join(instances, spellInstance, " or "), ", found ",
         spell(arguments, [&](const SarekArgument &each) {
           return spellType(each.type ? sarekTypeText(each.type) : "no type",
                            each.buffer, each.rank);
         }));
  }

  std::deque<Instance> instances;
};

struct SarekBundle {
  abi::Bundle contents;
  std::deque<SarekBundleKernel> kernels;
};

static SarekBundle *makeBundle(const char *name, std::string_view bytes) {
  std::string problem;
  std::optional<abi::Bundle> contents = abi::readBundle(bytes, problem);
  if (!contents)
    fail(SAREK_ERROR_ARGUMENT, name ? abi::concat("'", name, "'") : "the data",
         " is not a usable bundle: ", problem);
  std::unique_ptr<SarekBundle> bundle(new SarekBundle{std::move(*contents)});
  for (const abi::BundleKernel &kernel : bundle->contents.kernels) {
    auto found = std::ranges::find(bundle->kernels, kernel.signature.name,
                                   &SarekBundleKernel::getName);
    (found == bundle->kernels.end() ? bundle->kernels.emplace_back() : *found)
        .instances.emplace_back(kernel);
  }
  return bundle.release();
}

SarekError *sarekBundleOpen(const char *path, SarekBundle **bundle) {
  return guard([&] {
    require(bundle, "bundle") = nullptr;
    *bundle = makeBundle(path, readFile(&require(path, "path")));
  });
}

SarekError *sarekBundleLoad(const char *name, const void *data, size_t size,
                            SarekBundle **bundle) {
  return guard([&] {
    require(bundle, "bundle") = nullptr;
    *bundle = makeBundle(
        name, {&require(static_cast<const char *>(data), "data"), size});
  });
}

void sarekBundleFree(SarekBundle *bundle) { delete bundle; }

size_t sarekBundleKernelCount(const SarekBundle *bundle) {
  return bundle->kernels.size();
}

SarekBundleKernel *sarekBundleKernelAt(SarekBundle *bundle, size_t index) {
  return index < bundle->kernels.size() ? &bundle->kernels[index] : nullptr;
}

SarekError *sarekBundleFindKernel(SarekBundle *bundle, const char *name,
                                  SarekBundleKernel **kernel) {
  return guard([&] {
    require(kernel, "kernel") = nullptr;
    std::vector<std::string> names;
    for (const SarekBundleKernel &each : require(bundle, "bundle").kernels)
      names.push_back(each.getName());
    *kernel = &bundle->kernels[findName(names, name, "kernel", "the bundle")];
  });
}

const char *sarekBundleKernelName(const SarekBundleKernel *kernel) {
  return kernel->getName().c_str();
}

SarekError *sarekBundleFindInstance(const SarekBundleKernel *kernel,
                                    const SarekArgument *arguments,
                                    size_t count, size_t *index) {
  return guard([&] {
    require(index, "index") =
        require(kernel, "kernel").findInstance(arguments, count);
  });
}

const char *sarekBundleSignature(const SarekBundleKernel *kernel,
                                 size_t index) {
  return index < kernel->instances.size()
             ? kernel->instances[index].json.c_str()
             : nullptr;
}

/// Starts the kernel, unless the program is asked for.
static void dispatch(SarekBundleKernel *kernel, SarekDevice *device,
                     const SarekLaunchSize *size,
                     const SarekArgument *arguments, size_t count,
                     SarekProgram **program) {
  size_t index = require(kernel, "kernel").findInstance(arguments, count);
  struct Request {
    Instance &instance;
    SarekDevice &device;
    SarekProgram **program;
  } request{kernel->instances[index], require(device, "device"), program};
  auto choose = [](void *user, const SarekLaunchSize *complete,
                   const SarekOperand *operands, SarekChoice *choice) {
    auto &[instance, device, program] = *static_cast<Request *>(user);
    if (!program && isEmptyGrid(*complete))
      return static_cast<SarekError *>(nullptr);
    SarekProgram *&result = program ? *program : choice->program;
    return guard(
        [&] { result = instance.choose(device, *complete, operands); });
  };
  check(sarekLaunchChosen(&request.instance.checks, device, size, arguments,
                          count, choose, &request));
}

SarekError *sarekBundleLaunch(SarekBundleKernel *kernel, SarekDevice *device,
                              const SarekLaunchSize *size,
                              const SarekArgument *arguments, size_t count) {
  return guard(
      [&] { dispatch(kernel, device, size, arguments, count, nullptr); });
}

SarekError *sarekBundlePrepare(SarekBundleKernel *kernel, SarekDevice *device,
                               const SarekLaunchSize *size,
                               const SarekArgument *arguments, size_t count,
                               SarekProgram **program) {
  return guard([&] {
    require(program, "program") = nullptr;
    dispatch(kernel, device, size, arguments, count, program);
  });
}

size_t sarekBundleSectionCount(const SarekBundle *bundle) {
  return bundle->contents.sections.size();
}

SarekBundleSection sarekBundleSectionAt(const SarekBundle *bundle,
                                        size_t index) {
  if (index >= bundle->contents.sections.size())
    return {};
  const abi::BundleSection &section = bundle->contents.sections[index];
  return {section.kind.c_str(), section.name.c_str(), section.bytes.c_str(),
          section.bytes.size()};
}
