// Loads variants, and keeps their code and the tuner's winners in the cache.

#include "Variants.h"
#include "CodeCache.h"
#include "InterpreterDevice.h"
#include "sarek-abi/Text.h"
#include "sarek-runtime/Profile.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

namespace sarek::engine {

static constexpr size_t kMaxWinners = 32;

void fitToDevice(DeviceOptions &options, const SarekDeviceInfo &device) {
  options.isGpu = !device.is_cpu;
  options.sharedLimit = device.shared_mem_per_block;
  options.multiprocessors = device.is_cpu ? 0 : device.multiprocessor_count;
}

Error createTargetFor(const SarekDeviceInfo &device, StringRef cpuArch,
                      std::unique_ptr<Target> &target) {
  StringRef kind = device.target;
  TargetOrError made = createDeviceTarget(
      kind, kind == "cpu" ? cpuArch : StringRef(device.arch));
  if (!made)
    return makeError(SAREK_ERROR_UNSUPPORTED, toString(made.takeError()));
  target = std::move(*made);
  fitToDevice(target->device, device);
  return nullptr;
}

/// The cache holds only plans that `str` has written.
static Plan toPlan(StringRef text) { return cantFail(Plan::parse(text)); }

Variants::Variants(Instance &instance, SarekDevice *device)
    : instance(instance), device(device), info(*sarekDeviceInfo(device)),
      isInterpreter(info.backend == kInterpreterBackend),
      key(instance.key + getDeviceKey(info, instance.module.cpuArch)) {}

Error Variants::getTarget(Target *&result) {
  Error error =
      target ? nullptr : createTargetFor(info, instance.module.cpuArch, target);
  result = target.get();
  return error;
}

Error Variants::check(const Assumptions &assumptions) {
  if (isInterpreter) {
    DeviceOptions options;
    fitToDevice(options, info);
    return instance.check(assumptions, options);
  }
  Target *own = nullptr;
  if (Error error = getTarget(own))
    return error;
  return instance.check(assumptions, own->device);
}

Error Variants::interpret(Variant &variant) {
  if (Error error = check(variant.assumptions))
    return error;
  std::shared_ptr<InterpretedKernel> kernel;
  if (Error error = instance.module.withContext([&](MLIRContext &) {
        kernel = std::make_shared<InterpretedKernel>(
            instance.module, instance.getOp(), instance.boundTypes,
            instance.signature);
        return success();
      }))
    return error;
  variant.interpreted = kernel;
  void *pointer = kernel.get();
  return sarekProgramLoad(device, abi::toJson(kernel->signature).c_str(),
                          static_cast<void *>(&pointer), sizeof pointer,
                          &variant.program);
}

/// The sections are the time that it took, and then the remarks.
Error Variants::compile(const Variant &variant, abi::Bundle &entry) {
  double start = sarekProfileNow();
  Target *own = nullptr;
  Binary binary;
  Remarks remarks;
  if (Error error = getTarget(own))
    return error;
  if (Error error = instance.compile(variant.assumptions, variant.plan, *own,
                                     binary, &remarks))
    return error;
  abi::Signature &signature = binary.signatures.front();
  entry.kernels = {{.signature = signature}};
  entry.sections = {{"code",
                     abi::concat(std::lround(sarekProfileNow() - start)),
                     std::move(binary.code)}};
  for (std::string &remark : remarks)
    entry.sections.push_back({"remark", "", std::move(remark)});
  return nullptr;
}

Error Variants::load(Variant &variant) {
  double start = sarekProfileNow();
  std::string entryKey = key + variant.assumptions.str() + variant.planText;
  std::optional<abi::Bundle> entry = readCache(entryKey);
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
  variant.milliseconds = std::stod(code.name) + sarekProfileNow() - compiled;
  variant.codeHash =
      llvm::hash_combine(llvm::xxh3_64bits(code.bytes), StringRef(signature));
  mostMilliseconds = std::max(mostMilliseconds, variant.milliseconds);
  if (!isCached)
    writeCache(entryKey, *entry);
  ++(isCached ? cacheLoads : compiles);

  const std::string &name = instance.signature.name;
  sarekProfileAddSpan(((isCached ? "load " : "compile ") + name).c_str(),
                      start);
  if (!instance.module.wantsRemarks())
    return nullptr;
  instance.module.remark(
      llvm::formatv("{0} on {1}: {2} plan {3} in {4:F1} ms, for {5}", name,
                    info.id, isCached ? "loaded from the cache" : "compiled",
                    variant.planText, sarekProfileNow() - start,
                    variant.assumptions.describe(instance.signature)));
  for (const abi::BundleSection &remark : llvm::drop_begin(entry->sections))
    instance.module.remark(remark.bytes);
  return nullptr;
}

Error Variants::get(const Assumptions &assumptions, const Plan &plan,
                    const Variant *&result) {
  std::string name = assumptions.str() + plan.str();
  if (auto found = loaded.find(name);
      found != loaded.end() && found->second.program) {
    result = &found->second;
    return nullptr;
  }
  Variant &variant = loaded[name];
  variant.assumptions = assumptions;
  variant.plan = plan;
  variant.planText = plan.str();
  if (Error error = isInterpreter ? interpret(variant) : load(variant)) {
    loaded.erase(name);
    return error;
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
  Target *own = nullptr;
  if (Error error = getTarget(own))
    return error;
  if (Error error = instance.proposePlans(assumptions, own->device, plans))
    return error;
  abi::Bundle entry;
  for (const Plan &plan : plans)
    entry.sections.push_back({"plan", plan.str()});
  writeCache(entryKey, entry);
  return nullptr;
}

Error Variants::getBase(const Assumptions &assumptions,
                        const Variant *&variant) {
  // Merged blocks would leave most of a GPU idle on the small grids that never
  // get other code, and take longer to compile.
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
/// section that names the plan.
void Variants::writeWinners() const {
  abi::Bundle entry;
  for (const auto &[assumptions, plan] : *winners) {
    abi::Signature &signature = entry.kernels.emplace_back().signature =
        instance.signature;
    signature.sites.clear();
    signature.block = assumptions.block;
    signature.grid = assumptions.grid;
    signature.facts.assign(assumptions.facts.begin(), assumptions.facts.end());
    entry.sections.push_back({"plan", plan.str()});
  }
  writeCache(getWinnersKey(), entry);
}

void Variants::readWinners() {
  winners.emplace();
  std::optional<abi::Bundle> entry = readCache(getWinnersKey());
  // So that a process that compiles nothing also counts no miss.
  if (!entry)
    return writeWinners();
  for (auto [kernel, plan] : llvm::zip(entry->kernels, entry->sections)) {
    const abi::Signature &signature = kernel.signature;
    winners->push_back({{signature.block,
                         signature.grid,
                         {signature.facts.begin(), signature.facts.end()}},
                        toPlan(plan.name)});
  }
}

ArrayRef<Winner> Variants::getWinners() {
  if (!winners && keepsWinners())
    readWinners();
  return winners ? *winners : winners.emplace();
}

void Variants::addWinner(const Variant &variant) {
  winners = getWinners().vec();
  // One that assumed more of the same launches has proved too narrow.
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
