// Compiles and loads a variant, and keeps its code and its plans in the cache.

#include "Order.h"
#include "CodeCache.h"
#include "InterpreterDevice.h"
#include "Targets.h"
#include "sarek-abi/Text.h"
#include "sarek/Transforms/RunPasses.h"
#include "llvm/Support/xxhash.h"

namespace sarek::engine {

Variant::~Variant() {
  if (!program)
    return;
  DriverCall call;
  sarekProgramFree(program);
}

Order::Order(SarekDevice *device, std::string key, Assumptions assumptions,
             std::optional<Plan> plan)
    : assumptions(std::move(assumptions)), device(device),
      info(*sarekDeviceInfo(device)), key(std::move(key)) {
  if (plan)
    plans.push_back(*plan);
}

Order::~Order() {
  sarekErrorFree(error);
  sarekProfileFree(profile);
}

Error Order::listPlans(Instance &instance) {
  if (!plans.empty())
    return nullptr;
  std::string entryKey = key + "plans" + assumptions.str();
  if (std::optional<abi::Bundle> entry = readCache(entryKey)) {
    for (const abi::BundleSection &section : entry->sections)
      plans.push_back(cantFail(Plan::parse(section.name)));
    return nullptr;
  }
  if (Error failure =
          withTarget(info, instance.module.cpuArch, [&](Target &target) {
            return instance.proposePlans(assumptions, target.device, plans);
          }))
    return failure;
  abi::Bundle entry;
  for (const Plan &plan : plans)
    entry.sections.push_back({"plan", plan.str()});
  writeCache(entryKey, entry);
  return nullptr;
}

/// Gets an entry of the cache. Its first section is the code, and is named by
/// the milliseconds that the compile took. The others are the remarks.
Error Order::findCode(Instance &instance, abi::Bundle &entry) {
  double start = sarekProfileNow();
  std::string entryKey = key + assumptions.str() + plans.front().str();
  if (auto cached = shouldPrintIr() ? std::nullopt : readCache(entryKey)) {
    entry = std::move(*cached);
    isCached = true;
    return nullptr;
  }
  Binary binary;
  Remarks lines;
  if (Error failure =
          withTarget(info, instance.module.cpuArch, [&](Target &target) {
            return instance.compile(assumptions, plans.front(), target, binary,
                                    &lines);
          }))
    return failure;
  entry.kernels = {{.signature = binary.signatures.front()}};
  entry.sections = {{"code",
                     abi::concat(std::lround(sarekProfileNow() - start)),
                     std::move(binary.code)}};
  for (std::string &line : lines)
    entry.sections.push_back({"remark", "", std::move(line)});
  writeCache(entryKey, entry);
  return nullptr;
}

Error Order::load(const abi::Bundle &entry, Variant &loaded) {
  const abi::BundleSection &code = entry.sections.at(0);
  std::string signature = abi::toJson(entry.kernels.at(0).signature);
  loaded.codeHash =
      llvm::hash_combine(llvm::xxh3_64bits(code.bytes), StringRef(signature));
  std::optional<DriverCall> call;
  if (hasDriver(info))
    call.emplace();
  return sarekProgramLoad(device, signature.c_str(), code.bytes.c_str(),
                          code.bytes.size(), &loaded.program);
}

Error Order::make(Instance &instance) {
  double start = sarekProfileNow();
  std::unique_ptr<Variant> loaded(
      new Variant{assumptions, plans.front(), plans.front().str()});
  if (info.backend == kInterpreterBackend) {
    Error failure = loadInterpreted(instance, device, loaded->program);
    made = failure ? nullptr : std::move(loaded);
    return failure;
  }
  abi::Bundle entry;
  if (Error failure = findCode(instance, entry); failure || isCancelled)
    return failure;
  double compiled = sarekProfileNow();
  if (Error failure = load(entry, *loaded))
    return failure;
  milliseconds = sarekProfileNow() - start;
  coldMilliseconds =
      std::stod(entry.sections.front().name) + sarekProfileNow() - compiled;
  for (abi::BundleSection &section : llvm::drop_begin(entry.sections))
    remarks.push_back(std::move(section.bytes));
  made = std::move(loaded);

  // The profile is current only here, so a `DriverCall` never holds its lock.
  std::string span =
      (isCached ? "load " : "compile ") + instance.signature.name;
  SarekProfile *former = profile ? sarekProfileSetCurrent(profile) : nullptr;
  sarekProfileAddSpan(span.c_str(), start);
  if (profile)
    sarekProfileSetCurrent(former);
  return nullptr;
}

void Order::detach(const Instance &instance) {
  ownModule = instance.module.copy(instance.snapshot);
  ownInstance = instance.copyInto(*ownModule);
  // A child keeps the profile alive, even if its owner frees it.
  if (SarekProfile *current = sarekProfileCurrent())
    sarekErrorFree(sarekProfileCreate(current, &profile));
}

void Order::run() noexcept {
  try {
    if (!isCancelled)
      error = listPlans(*ownInstance);
    if (!isCancelled && !error)
      error = make(*ownInstance);
  } catch (const std::exception &exception) {
    error = sarekErrorCreate(SAREK_ERROR_INTERNAL, exception.what());
  }
  ownInstance.reset();
  ownModule.reset();
  sarekProfileFree(std::exchange(profile, nullptr));
}

} // namespace sarek::engine
