// Compiles kernels for every back end, into a bundle.

#include "Dispatcher.h"
#include "SourceKernel.h"
#include "Targets.h"
#include "sarek/Dialect/CoreForm.h"

namespace sarek::engine {

namespace {
struct Profile : BundleProfile {
  const TargetBackend *backend;
};
} // namespace

static void addDefaultProfiles(const TargetBackend *backend,
                               std::vector<Profile> &profiles) {
  for (const BundleProfile &profile : backend->getProfiles())
    profiles.push_back({profile, backend});
}

/// Takes architectures, and the names of back ends for all of theirs.
static Error parseProfiles(StringRef list, std::vector<Profile> &profiles) {
  for (StringRef item : llvm::split(list, ',')) {
    item = item.trim();
    if (const TargetBackend *backend = findTargetBackend(item)) {
      addDefaultProfiles(backend, profiles);
      continue;
    }
    const TargetBackend &backend = chooseTargetBackend(item);
    if (llvm::Error hint = backend.rankProfile(item).takeError()) {
      auto names = llvm::map_to_vector(getTargetBackends(),
                                       std::mem_fn(&TargetBackend::name));
      llvm::sort(names);
      return makeError(SAREK_ERROR_ARGUMENT,
                       "a bundle cannot hold code for '" + item +
                           "'; name a back end (" + llvm::join(names, ", ") +
                           "), " + toString(std::move(hint)));
    }
    profiles.push_back({{item.str()}, &backend});
  }
  std::ranges::sort(profiles, std::greater(), [](const Profile &each) {
    return cantFail(each.backend->rankProfile(each.arch));
  });
  return nullptr;
}

/// The most demanding profile of a bundle that the device can run.
static Profile getProfile(const SarekDeviceInfo &device) {
  const TargetBackend *backend = findTargetBackend(device.target);
  // The host's exact architecture would suit no other machine.
  std::vector<BundleProfile> choices =
      backend->isHost ? backend->getProfiles()
                      : std::vector{BundleProfile{device.arch}};
  for (const BundleProfile &choice : choices)
    if (auto arch = expectedToOptional(backend->fitArch(choice.arch)))
      return {{*arch}, backend};
  return {choices.back(), backend};
}

static std::vector<int32_t> markVariables(const SourceKernel &kernel) {
  if (!kernel.isGeneric())
    return {};
  std::vector<int32_t> marks;
  SmallVector<StringRef> names;
  for (const SarekParameter &parameter : kernel.getParameters()) {
    if (!parameter.variable) {
      marks.push_back(parameter.type ? abi::kNotGeneric : abi::kHoldsVariable);
      continue;
    }
    if (!llvm::is_contained(names, parameter.variable))
      names.push_back(parameter.variable);
    marks.push_back(llvm::find(names, parameter.variable) - names.begin() + 1);
  }
  return marks;
}

namespace {
/// Fills the bundle's entry for one instance.
class Bundler {
public:
  Bundler(Instance &instance, abi::BundleKernel &entry)
      : instance(instance), entry(entry) {}

  Error addProven(ArrayRef<Profile> profiles) {
    for (size_t i = 0; i < sarekDeviceCount(); ++i) {
      const SarekDeviceInfo &info = *sarekDeviceInfo(sarekDeviceAt(i));
      if (llvm::none_of(profiles, [&](const Profile &each) {
            return each.backend->name == info.target;
          }))
        continue;
      for (const Winner &proven :
           instance.getDispatcher(sarekDeviceAt(i)).listProven())
        if (Error error =
                add(getProfile(info), proven.assumptions, &proven.plan, &info))
          return error;
    }
    return nullptr;
  }

  /// A kernel that cannot be compiled without its block, or the sizes of its
  /// shared arrays, is compiled for those that its launches have had.
  Error addFallbacks(ArrayRef<Profile> profiles, const Assumptions &general,
                     const SarekTranslation &translation) {
    bool strict = translation.arch != nullptr;
    Error error = addGeneral(profiles, general, strict);
    if (!error || !translation.launched)
      return error;
    std::vector<Assumptions> seen;
    instance.getDispatchers().forEach([&](Dispatcher &dispatcher) {
      for (const Winner &proven : dispatcher.listProven())
        if (Assumptions own = proven.assumptions.getGeneral(instance.roles);
            !llvm::is_contained(seen, own))
          seen.push_back(own);
    });
    for (const Assumptions &own : seen) {
      sarekErrorFree(error);
      error = addGeneral(profiles, own, strict);
      if (error)
        break;
    }
    return error;
  }

private:
  /// Each device gets code that relies on the usual claims, and then code for
  /// any launch. Unless `strict`, a device's refusal only leaves that device
  /// out.
  Error addGeneral(ArrayRef<Profile> profiles, const Assumptions &assumptions,
                   bool strict) {
    Assumptions hopeful = assumptions;
    hopeful.proved = guessProved(instance.proof);
    bool isHopeful = hopeful.proved != findProved(instance.proof);
    size_t before = entry.codes.size();
    std::unique_ptr<SarekError, void (*)(SarekError *)> first(nullptr,
                                                              sarekErrorFree);
    for (const Profile &profile : profiles) {
      size_t kept = entry.codes.size();
      Error error =
          isHopeful ? add(profile, hopeful, nullptr, nullptr) : nullptr;
      if (!error)
        error = add(profile, assumptions, nullptr, nullptr);
      if (!error)
        continue;
      entry.codes.resize(kept);
      // Even a compile error may be due to the device, as to a native body.
      if (llvm::is_contained({SAREK_ERROR_ARGUMENT, SAREK_ERROR_INTERNAL},
                             sarekErrorCode(error)))
        return error;
      StringRef name = profile.backend->name;
      if (strict &&
          !std::ranges::count(entry.codes, name, &abi::BundleCode::target) &&
          !std::ranges::count(&profile + 1, profiles.end(), profile.backend,
                              &Profile::backend))
        return error;
      if (!llvm::is_contained(llvm::make_first_range(entry.refusals), name))
        entry.refusals.emplace_back(name, sarekErrorMessage(error));
      first ? sarekErrorFree(error) : first.reset(error);
    }
    return entry.codes.size() == before ? first.release() : nullptr;
  }

  Error add(const Profile &profile, const Assumptions &assumptions,
            const Plan *plan, const SarekDeviceInfo *device) {
    bool isNeeded = false, usesWarps = false;
    if (Error error = instance.module.withContext([&](MLIRContext &) {
          const CoreKernel *core = instance.getCore();
          usesWarps = core && containsOp(core->module.get(), synchronizesWarp);
          isNeeded = core && (!profile.isFor ||
                              containsOp(core->module.get(), profile.isFor));
          return success(core != nullptr);
        }))
      return error;
    if (!isNeeded)
      return nullptr;
    TargetOrError target = profile.backend->createTarget(profile.arch);
    if (!target)
      return makeError(SAREK_ERROR_ARGUMENT, toString(target.takeError()));
    DeviceOptions &options = (*target)->device;
    if (device)
      fitToDevice(options, *device);
    SmallVector<Plan> plans;
    if (plan)
      plans.push_back(*plan);
    else if (Error error = instance.proposePlans(assumptions, options, plans))
      return error;
    Binary binary;
    if (Error error =
            instance.compile(assumptions, plans.front(), **target, binary))
      return error;
    entry.codes.push_back(
        {profile.backend->name.str(), profile.arch,
         usesWarps && !options.emulatesWarps ? options.warpSize : 0,
         plan ? plan->str() : "", std::move(binary.signatures.front()),
         std::move(binary.code)});
    return nullptr;
  }

  Instance &instance;
  abi::BundleKernel &entry;
};
} // namespace

static Error checkDistinct(const abi::Bundle &bundle) {
  const abi::Signature &added = bundle.kernels.back().signature;
  auto agree = [](const abi::Parameter &a, const abi::Parameter &b) {
    return a.type == b.type && a.isBuffer == b.isBuffer &&
           a.shape.size() == b.shape.size();
  };
  for (const abi::BundleKernel &other : llvm::drop_end(bundle.kernels))
    if (other.signature.name == added.name &&
        std::ranges::equal(other.signature.parameters, added.parameters, agree))
      return makeError(SAREK_ERROR_ARGUMENT,
                       "a bundle cannot hold two kernels named '" + added.name +
                           "' that take the same types");
  return nullptr;
}

/// The place of each instance in the bundle, and its general variants there.
using Added =
    llvm::DenseMap<Instance *, std::pair<size_t, std::vector<Assumptions>>>;

static Error addKernel(SourceKernel &kernel, SarekTranslation translation,
                       ArrayRef<Profile> profiles, bool several,
                       abi::Bundle &bundle, Added &added) {
  SmallVector<TypeArguments> typeLists;
  if (kernel.isGeneric() && translation.launched)
    kernel.getInstances().forEach(
        [&](const Instance &instance) { typeLists.push_back(instance.types); });
  TypeArguments given(
      ArrayRef(reinterpret_cast<const abi::Type *const *>(translation.types),
               translation.type_count));
  if (typeLists.empty() ||
      (!given.empty() && !llvm::is_contained(typeLists, given)))
    typeLists.push_back(given);

  for (const TypeArguments &types : typeLists) {
    translation.types =
        reinterpret_cast<const SarekType *const *>(types.data());
    translation.type_count = types.size();
    Instance *instance = nullptr;
    Assumptions general;
    if (Error error = kernel.resolve(translation, several, instance, general))
      return error;
    auto &[place, generals] = added[instance];
    if (llvm::is_contained(generals, general))
      continue;
    bool isNew = generals.empty();
    generals.push_back(general);
    if (isNew) {
      place = bundle.kernels.size();
      bundle.kernels.push_back({instance->signature, markVariables(kernel)});
      if (Error error = checkDistinct(bundle))
        return error;
    }
    abi::BundleKernel &entry = bundle.kernels[place];
    // Each code has a size of its own, which loading it checks.
    entry.signature.sharedBytes = 0;
    entry.signature.block =
        isNew && general.block ? general.block : instance->signature.block;
    Bundler bundler(*instance, entry);
    if (Error error = isNew && translation.launched
                          ? bundler.addProven(profiles)
                          : nullptr)
      return error;
    if (Error error = bundler.addFallbacks(profiles, general, translation))
      return error;
  }
  return nullptr;
}

/// Kernels that share a name are instances of one, so the sign of an integer
/// must choose between them.
static void markOverloads(abi::Bundle &bundle) {
  for (abi::BundleKernel &kernel : bundle.kernels) {
    const std::vector<abi::Parameter> &own = kernel.signature.parameters;
    for (const abi::BundleKernel &other : bundle.kernels) {
      if (other.signature.name != kernel.signature.name)
        continue;
      for (auto [i, pair] :
           llvm::enumerate(llvm::zip(own, other.signature.parameters))) {
        if (std::get<0>(pair).type == std::get<1>(pair).type)
          continue;
        kernel.variables.resize(own.size(), abi::kNotGeneric);
        if (kernel.variables[i] == abi::kNotGeneric)
          kernel.variables[i] = abi::kHoldsVariable;
      }
    }
  }
}

Error makeBundle(ArrayRef<BundleItem> items,
                 const SarekTranslation &translation, abi::Bundle bundle,
                 Binary &binary) {
  std::vector<Profile> profiles;
  if (!translation.arch)
    for (const TargetBackend *backend : getTargetBackends())
      addDefaultProfiles(backend, profiles);
  else if (Error error = parseProfiles(translation.arch, profiles))
    return error;
  bundle.producer = std::string("Sarek ") + sarekVersion();
  Added added;
  for (const auto &[kernel, types, block] : items) {
    SarekTranslation own = translation;
    if (types) {
      own.types = reinterpret_cast<const SarekType *const *>(types->data());
      own.type_count = types->size();
    }
    if (block)
      llvm::copy(*block, own.block);
    if (types || block)
      own.value_count = 0;
    SourceKernel *source = nullptr;
    if (Error error = kernel->getSource(source))
      return error;
    if (Error error =
            addKernel(*source, own, profiles, items.size() > 1, bundle, added))
      return error;
  }
  markOverloads(bundle);
  binary.code = abi::writeBundle(bundle);
  for (abi::BundleKernel &kernel : bundle.kernels)
    binary.signatures.push_back(std::move(kernel.signature));
  return nullptr;
}

} // namespace sarek::engine
