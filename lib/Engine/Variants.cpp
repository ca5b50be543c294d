// Loads variants, and keeps their code and the tuner's winners in the cache.

#include "Variants.h"
#include "CodeCache.h"
#include "InterpreterDevice.h"
#include "sarek-abi/Text.h"
#include "sarek-runtime/Profile.h"
#include "sarek/Transforms/RunPasses.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

namespace sarek::engine {

static constexpr size_t kMaxWinners = 32;

void fitToDevice(DeviceOptions &options, const SarekDeviceInfo &device) {
  options.isGpu = !device.is_cpu;
  options.sharedLimit = device.shared_mem_per_block;
  options.multiprocessors = device.is_cpu ? 0 : device.multiprocessor_count;
}

llvm::Expected<std::string> getArchFor(const SarekDeviceInfo &device,
                                       StringRef cpuArch) {
  const TargetBackend *backend = findTargetBackend(device.target);
  if (!backend)
    return llvm::createStringError("the compiler makes no code for the '" +
                                   Twine(device.target) + "' back end");
  return backend->fitArch(backend->isHost ? cpuArch : device.arch);
}

/// The cache holds only plans that `str` has written.
static Plan toPlan(StringRef text) { return cantFail(Plan::parse(text)); }

Variants::Variants(Instance &instance, SarekDevice *device)
    : instance(instance), device(device), info(*sarekDeviceInfo(device)),
      isInterpreter(info.backend == kInterpreterBackend),
      key(instance.key + getDeviceKey(info, instance.module.cpuArch)) {}

Error Variants::ensureTarget() {
  if (target)
    return nullptr;
  llvm::Expected<std::string> arch = getArchFor(info, instance.module.cpuArch);
  TargetOrError made = arch
                           ? findTargetBackend(info.target)->createTarget(*arch)
                           : arch.takeError();
  if (!made)
    return makeError(SAREK_ERROR_UNSUPPORTED, toString(made.takeError()));
  target = std::move(*made);
  fitToDevice(target->device, info);
  return nullptr;
}

void Variants::remark(const Twine &text) const {
  instance.module.remark(instance.signature.name + " on " + Twine(info.id) +
                         ": " + text);
}

Error Variants::check(const Assumptions &assumptions) {
  if (isInterpreter) {
    DeviceOptions options;
    fitToDevice(options, info);
    return instance.check(assumptions, options);
  }
  if (Error error = ensureTarget())
    return error;
  return instance.check(assumptions, target->device);
}

/// Makes an entry for the cache. Its first section is the code, and is named by
/// the milliseconds that the compile took. The others are the remarks.
Error Variants::compile(const Variant &variant, abi::Bundle &entry) {
  double start = sarekProfileNow();
  Binary binary;
  Remarks remarks;
  if (Error error = ensureTarget())
    return error;
  if (Error error = instance.compile(variant.assumptions, variant.plan, *target,
                                     binary, &remarks))
    return error;
  entry.kernels = {{.signature = binary.signatures.front()}};
  entry.sections = {{"code",
                     abi::concat(std::lround(sarekProfileNow() - start)),
                     std::move(binary.code)}};
  for (std::string &remark : remarks)
    entry.sections.push_back({"remark", "", std::move(remark)});
  return nullptr;
}

Error Variants::load(Variant &variant) {
  if (isInterpreter) {
    Error error = check(variant.assumptions);
    return error ? error : loadInterpreted(instance, device, variant.program);
  }
  double start = sarekProfileNow();
  std::string entryKey = key + variant.assumptions.str() + variant.planText;
  std::optional<abi::Bundle> entry =
      shouldPrintIr() ? std::nullopt : readCache(entryKey);
  bool isCached = entry.has_value();
  if (Error error = isCached ? nullptr : compile(variant, entry.emplace()))
    return error;
  const abi::BundleSection &code = entry->sections.at(0);
  std::string signature = abi::toJson(entry->kernels.at(0).signature);
  double compiled = sarekProfileNow();
  if (Error error =
          sarekProgramLoad(device, signature.c_str(), code.bytes.c_str(),
                           code.bytes.size(), &variant.program))
    return error;
  variant.codeHash =
      llvm::hash_combine(llvm::xxh3_64bits(code.bytes), StringRef(signature));
  longestCompile = std::max(longestCompile, std::stod(code.name) +
                                                sarekProfileNow() - compiled);
  if (!isCached)
    writeCache(entryKey, *entry);
  ++(isCached ? cacheLoads : compiles);

  const std::string &name = instance.signature.name;
  sarekProfileAddSpan(((isCached ? "load " : "compile ") + name).c_str(),
                      start);
  if (!instance.module.wantsRemarks())
    return nullptr;
  remark(llvm::formatv("{0} plan {1} in {2:F1} ms, for {3}",
                       isCached ? "loaded from the cache" : "compiled",
                       variant.planText, sarekProfileNow() - start,
                       variant.assumptions.describe(instance.signature)));
  for (const abi::BundleSection &each : llvm::drop_begin(entry->sections))
    instance.module.remark(each.bytes);
  return nullptr;
}

Error Variants::get(const Assumptions &assumptions, const Plan &plan,
                    const Variant *&result) {
  std::string name = assumptions.str() + plan.str();
  Variant &variant = loaded[name];
  if (!variant.program) {
    variant.assumptions = assumptions;
    variant.plan = plan;
    variant.planText = plan.str();
    if (Error error = load(variant)) {
      loaded.erase(name);
      return error;
    }
  }
  result = &variant;
  return nullptr;
}

Error Variants::getPlans(const Assumptions &assumptions,
                         SmallVector<Plan> &plans) {
  if (isInterpreter || instance.module.forcedPlan) {
    plans = {isInterpreter ? Plan() : *instance.module.forcedPlan};
    return nullptr;
  }
  std::string entryKey = key + "plans" + assumptions.str();
  if (std::optional<abi::Bundle> entry = readCache(entryKey)) {
    for (const abi::BundleSection &section : entry->sections)
      plans.push_back(toPlan(section.name));
    return nullptr;
  }
  if (Error error = ensureTarget())
    return error;
  if (Error error = instance.proposePlans(assumptions, target->device, plans))
    return error;
  abi::Bundle entry;
  for (const Plan &plan : plans)
    entry.sections.push_back({"plan", plan.str()});
  writeCache(entryKey, entry);
  return nullptr;
}

Error Variants::getBaseline(const Assumptions &assumptions,
                            const Variant *&variant) {
  // The baseline has the plain plan. Merging blocks takes longer to compile,
  // and would leave most of a GPU idle on the small grids that are never
  // specialized.
  Plan plan =
      isInterpreter ? Plan() : instance.module.forcedPlan.value_or(Plan());
  return get(assumptions, plan, variant);
}

bool Variants::keepsWinners() const {
  return !isInterpreter && !instance.module.forcedPlan &&
         instance.module.tuning != SAREK_TUNING_OFF;
}

/// The best plan for a CPU depends on its number of threads; its code does not.
std::string Variants::getWinnersKey() const {
  return abi::concat(key, "winners ", info.multiprocessor_count);
}

/// Each winner is a kernel, whose signature holds the assumptions, and a
/// section that names the plan and holds the claims that are proved.
void Variants::writeWinners() const {
  abi::Bundle entry;
  for (const auto &[assumptions, plan] : *winners) {
    abi::Signature &signature = entry.kernels.emplace_back().signature =
        instance.signature;
    signature.sites.clear();
    signature.block = assumptions.block;
    signature.grid = assumptions.grid;
    signature.facts.assign(assumptions.facts.begin(), assumptions.facts.end());
    entry.sections.push_back({"plan", plan.str(), assumptions.spellProved()});
  }
  writeCache(getWinnersKey(), entry);
}

void Variants::readWinners() {
  winners.emplace();
  std::optional<abi::Bundle> entry = readCache(getWinnersKey());
  // An empty entry is written, so that the next process counts no miss.
  if (!entry)
    return writeWinners();
  for (auto [kernel, plan] : llvm::zip(entry->kernels, entry->sections)) {
    const abi::Signature &signature = kernel.signature;
    winners->push_back({{signature.block,
                         signature.grid,
                         {signature.facts.begin(), signature.facts.end()}},
                        toPlan(plan.name)});
    winners->back().assumptions.readProved(plan.bytes);
  }
}

ArrayRef<Winner> Variants::getWinners() {
  if (!winners && keepsWinners())
    readWinners();
  return winners ? *winners : winners.emplace();
}

void Variants::addWinner(const Variant &variant) {
  winners = getWinners().vec();
  // An older winner that assumed more about the same launches is superseded.
  llvm::erase_if(*winners, [&](const Winner &old) {
    return variant.assumptions.hasShapeOf(old.assumptions, instance.roles) &&
           variant.assumptions.getLayout(instance.roles) ==
               old.assumptions.getLayout(instance.roles) &&
           variant.assumptions.holdFor(old.assumptions);
  });
  winners->insert(winners->begin(), {variant.assumptions, variant.plan});
  if (winners->size() > kMaxWinners)
    winners->pop_back();
  if (keepsWinners())
    writeWinners();
}

} // namespace sarek::engine
