// Orders variants and keeps them, and keeps the tuner's winners in the cache.

#include "Variants.h"
#include "CodeCache.h"
#include "InterpreterDevice.h"
#include "Targets.h"
#include "sarek-abi/Text.h"
#include "llvm/Support/FormatVariadic.h"

namespace sarek::engine {

static constexpr size_t kMaxWinners = 32;

Variants::Variants(Instance &instance, SarekDevice *device)
    : instance(instance), device(device), info(*sarekDeviceInfo(device)),
      isInterpreter(info.backend == kInterpreterBackend),
      compilesAtLaunch(info.is_cpu && hasDriver(info)),
      key(instance.key + getDeviceKey(info, instance.module.cpuArch)) {}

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
  return withTarget(info, instance.module.cpuArch, [&](Target &target) {
    return instance.check(assumptions, target.device);
  });
}

const Variant *Variants::find(const Assumptions &assumptions,
                              const Plan &plan) const {
  for (const std::unique_ptr<Variant> &variant : loaded)
    if (variant->plan == plan && variant->assumptions == assumptions)
      return variant.get();
  return nullptr;
}

const Variant *Variants::findStandIn(const Assumptions &layout) const {
  const Variant *best = nullptr;
  // Code for any block is left out, as it may run only blocks that are checked.
  for (const std::unique_ptr<Variant> &variant : loaded)
    if (const Assumptions &own = variant->assumptions;
        variant->plan == Plan() && own.block && own.holdFor(layout) &&
        (!best || best->assumptions.holdFor(own)))
      best = variant.get();
  return best;
}

void Variants::deliver(Order &order) {
  order.isDelivered = true;
  if (!order.made) {
    if (!order.error)
      order.error = makeError(SAREK_ERROR_UNAVAILABLE,
                              "no thread was there to compile it");
    return;
  }
  order.variant = find(order.assumptions, order.made->plan);
  if (order.variant)
    return duplicates.push_back(std::move(order.made));
  order.variant = loaded.emplace_back(std::move(order.made)).get();
  if (isInterpreter)
    return;
  longestCompile = std::max(longestCompile, order.coldMilliseconds);
  ++(order.isCached ? cacheLoads : compiles);
  if (!instance.module.wantsRemarks())
    return;
  remark(llvm::formatv("{0} plan {1} in {2:F1} ms, for {3}",
                       order.isCached ? "loaded from the cache" : "compiled",
                       order.variant->planText, order.milliseconds,
                       order.assumptions.describe(instance.signature)));
  for (const std::string &line : order.remarks)
    instance.module.remark(line);
}

OrderRef Variants::order(const Assumptions &assumptions,
                         std::optional<Plan> plan, Urgency urgency) {
  auto order = std::make_shared<Order>(device, key, assumptions, plan);
  if (urgency == Urgency::Now)
    order->error = order->listPlans(instance);
  if (!order->error && !order->plans.empty())
    order->variant = find(assumptions, order->plans.front());
  order->isDelivered = order->error || order->variant;
  if (order->isDelivered)
    return order;

  if (urgency == Urgency::Now) {
    order->error = isInterpreter ? check(assumptions) : nullptr;
    if (!order->error)
      order->error = order->make(instance);
    deliver(*order);
    return order;
  }
  order->detach(instance);
  Job::start(order, urgency == Urgency::Soon ? Job::Priority::Needed
                                             : Job::Priority::Speculative);
  pending.push_back(order);
  return {order.get(), [order](Order *) { order->cancel(); }};
}

void Variants::collect() {
  for (size_t i = 0; i < pending.size();) {
    if (!pending[i]->isDone()) {
      ++i;
      continue;
    }
    std::shared_ptr<Order> order = std::move(pending[i]);
    pending.erase(pending.begin() + static_cast<ptrdiff_t>(i));
    deliver(*order);
  }
}

void Variants::await(Order &order) {
  if (order.isDelivered)
    return;
  order.finish();
  collect();
}

Error Variants::get(const Assumptions &assumptions, const Plan &plan,
                    const Variant *&variant) {
  OrderRef made = order(assumptions, plan, Urgency::Now);
  variant = made->variant;
  return std::exchange(made->error, nullptr);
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
                        cantFail(Plan::parse(plan.name))});
    winners->back().assumptions.readProved(plan.bytes);
  }
}

ArrayRef<Winner> Variants::getWinners() {
  if (!winners && keepsWinners())
    readWinners();
  return winners ? *winners : winners.emplace();
}

void Variants::addWinner(const Winner &winner) {
  winners = getWinners().vec();
  // An older winner that assumed more about the same launches is superseded.
  llvm::erase_if(*winners, [&](const Winner &old) {
    return winner.assumptions.hasShapeOf(old.assumptions, instance.roles) &&
           winner.assumptions.getLayout(instance.roles) ==
               old.assumptions.getLayout(instance.roles) &&
           winner.assumptions.holdFor(old.assumptions);
  });
  winners->insert(winners->begin(), winner);
  if (winners->size() > kMaxWinners)
    winners->pop_back();
  if (keepsWinners())
    writeWinners();
}

} // namespace sarek::engine
