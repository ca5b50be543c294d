// Sorts launches by their layout (see `Assumptions::getLayout`), and within a
// layout by their shape. A launch runs the variant for its shape if there is
// one, else the one that the layout's other shapes share, else the baseline.

#include "Dispatcher.h"

namespace sarek::engine {

static constexpr size_t kMaxLayouts = 256;

Dispatcher::Dispatcher(Instance &instance, SarekDevice *device)
    : variants(instance, device), roles(instance.roles),
      tuning(instance.module.tuning),
      isForced(instance.module.forcedPlan.has_value()),
      usesBackground(!isForced && tuning != SAREK_TUNING_EAGER &&
                     !variants.isInterpreter),
      fingerprint(instance.signature, roles),
      prover(instance.proof, /*looksAhead=*/true),
      proved(listProved(instance.proof, prover)), timer(device) {}

// The last timings may decide a winner, which the next process can reuse.
Dispatcher::~Dispatcher() { timer.poll(); }

Dispatcher::Layout &Dispatcher::findLayout(const Assumptions &observed) {
  Assumptions assumed = variants.isInterpreter ? observed.getGeneral(roles)
                                               : observed.getLayout(roles);
  assumed.proved = observed.proved;
  if (layout && layout->assumed == assumed)
    return *layout;
  auto find = [&] {
    return llvm::find_if(
        layouts, [&](const Layout &each) { return each.assumed == assumed; });
  };
  auto found = find();
  if (found == layouts.end() && layouts.size() >= kMaxLayouts) {
    assumed = observed.getGeneral(roles);
    found = find();
  }
  return found != layouts.end() ? *found
                                : layouts.emplace_back(Layout{assumed});
}

/// Returns null if the shape is new, and each known one has its own variants.
Dispatcher::HistoryRef Dispatcher::findShape(Layout &owner,
                                             const Assumptions &observed) {
  for (const HistoryRef &history : owner.shapes)
    if (history->common.hasShapeOf(observed, roles))
      return history;
  owner.hasSeveralShapes = !owner.shapes.empty();
  if (owner.shapes.size() < kMaxShapes)
    return owner.shapes.emplace_back(std::make_shared<LaunchHistory>(observed));
  owner.hasManyShapes = true;
  HistoryRef &leastUsed = *llvm::min_element(
      owner.shapes, [](const HistoryRef &a, const HistoryRef &b) {
        return std::pair(a->isSpecialized(), a->launches) <
               std::pair(b->isSpecialized(), b->launches);
      });
  return leastUsed->isSpecialized()
             ? nullptr
             : leastUsed = std::make_shared<LaunchHistory>(observed);
}

void Dispatcher::classify(const Assumptions &observed) {
  if (layout && observed == latest)
    return;
  latest = observed;
  layout = &findLayout(observed);
  shape = nullptr;
  if (!observed.grid || variants.isInterpreter)
    return;
  shape = findShape(*layout, observed);
  if (shape)
    shape->generalizeFor(observed, roles);
  if (!layout->otherShapes)
    layout->otherShapes = std::make_shared<LaunchHistory>(observed);
  // Every shape shows what may change, so all of them generalize the shared
  // assumptions until a variant has been ordered for those.
  if (!layout->otherShapes->isSpecialized())
    layout->otherShapes->generalizeFor(observed, roles);
}

Assumptions Dispatcher::observe(const SarekLaunchSize &size,
                                std::span<const abi::Operand> operands) {
  const Instance &instance = variants.instance;
  Assumptions observed = Assumptions::observe(instance.signature, roles, size,
                                              operands, variants.info.is_cpu);
  prove(size, operands);
  observed.proved = proved;
  return observed;
}

bool Dispatcher::prove(const SarekLaunchSize &size,
                       std::span<const abi::Operand> operands) {
  const Instance &instance = variants.instance;
  if (!prover.update(instance.signature, size.grid, size.block, operands))
    return false;
  proved = listProved(instance.proof, prover);
  return true;
}

Error Dispatcher::choose(Choice &choice, const abi::Operand *operands) {
  Request &request = choice.request;
  bool tries = request.intent == Intent::TryLaunch;
  std::unique_lock lock = tries ? std::unique_lock(mutex, std::try_to_lock)
                                : std::unique_lock(mutex);
  // The interpreter runs in the compiler's context, so it may have to wait.
  if (!lock || (tries && variants.isInterpreter)) {
    request.declined = true;
    return nullptr;
  }
  timer.poll();
  variants.collect();
  std::span arguments(operands, request.arguments.size());
  Fingerprint::Change change = fingerprint.update(
      request.size, operands,
      settledVariant ? &settledVariant->assumptions : nullptr);
  // An integer may make a short launch long, so only tuned code ignores it.
  if (request.launches() && change != Fingerprint::Any &&
      (change == Fingerprint::None ||
       (shape && shape->session && !prove(request.size, arguments)))) {
    ++launches;
    choice.variant = settledVariant;
    return nullptr;
  }
  settledVariant = nullptr;
  Error error = decide(choice, observe(request.size, arguments));
  if (!error && !request.declined && request.launches() && !choice.timing &&
      isSettled())
    settledVariant = choice.variant;
  return error;
}

Error Dispatcher::decide(Choice &choice, const Assumptions &observed) {
  Request &request = choice.request;
  classify(observed);

  const HistoryRef *history = nullptr;
  if (shape) {
    if (Error error = specializeIfDue(choice, *shape, observed))
      return error;
    // A shape whose variant is on its way does not ask for a shared one too.
    if (shape->session || (shape->order && !layout->otherShapes->session))
      history = &shape;
  }
  if (!history && !request.declined && observed.grid &&
      !variants.isInterpreter) {
    history = &layout->otherShapes;
    layout->otherShapes->generalizeFor(observed, roles);
    if (Error error = specializeIfDue(choice, **history, observed))
      return error;
  }
  auto blocks = static_cast<double>(observed.countBlocks());
  if (history && (*history)->session) {
    runTuning(choice, *history, blocks);
  } else if (!request.declined) {
    if (Error error = chooseBaseline(choice))
      return error;
  }
  if (!request.launches() && isSettled())
    request.program = choice.variant->program;
  if (request.declined || !request.launches())
    return nullptr;
  ++launches;
  latestVariant = choice.variant;
  if (history)
    record(choice, *history, blocks);
  return nullptr;
}

Error Dispatcher::dispatch(Request &request) {
  struct Context {
    Dispatcher &self;
    Choice choice;
  } context{*this, {request}};
  auto chooser = [](void *user, const SarekLaunchSize *size,
                    const SarekOperand *operands,
                    SarekChoice *result) -> Error {
    auto &[self, choice] = *static_cast<Context *>(user);
    Request &asked = choice.request;
    asked.size = *size;
    if (Error error = self.choose(choice, operands))
      return error;
    if (asked.declined || !asked.launches())
      return nullptr;
    result->program = choice.variant->program;
    if (choice.timing) {
      result->start = choice.timing->start;
      result->end = choice.timing->end;
    }
    return nullptr;
  };
  SarekLaunchSize size = request.size;
  Error error = sarekLaunchChosen(variants.instance.checks, variants.device,
                                  &size, request.arguments.data(),
                                  request.arguments.size(), chooser, &context);
  request.variant = context.choice.variant;
  if (LaunchTimer::Timing *timing = context.choice.timing) {
    std::scoped_lock lock(mutex);
    timing->state =
        error ? LaunchTimer::Timing::Failed : LaunchTimer::Timing::Launched;
    timer.poll();
  }
  return error;
}

void Dispatcher::addStatistics(SarekKernelStatistics &total,
                               const Variant *last) {
  std::scoped_lock lock(mutex);
  timer.poll();
  variants.collect();
  total.launches += launches;
  total.variants += variants.size();
  total.compiles += variants.compiles;
  total.cache_loads += variants.cacheLoads;
  total.trials += trials;
  if (!last || last != latestVariant)
    return;
  total.plan = last->planText.c_str();
  total.settled = isSettled();
}

std::vector<Winner> Dispatcher::listProven() {
  std::scoped_lock lock(mutex);
  timer.poll();
  std::vector<Winner> proven = variants.getWinners().vec();
  // Which code a bundle gets should not depend on how fast the background is.
  auto await = [&](const OrderRef &order) {
    variants.await(*order);
    return order->isDelivered ? order->variant : nullptr;
  };
  auto add = [&](const Variant *variant) {
    if (variant && llvm::none_of(proven, [&](const Winner &other) {
          return other.assumptions == variant->assumptions;
        }))
      proven.push_back({variant->assumptions, variant->plan});
  };
  for (const Layout &each : layouts)
    for (const HistoryRef &history : llvm::concat<const HistoryRef>(
             each.shapes, ArrayRef(each.otherShapes)))
      if (history && history->session)
        add(history->session->getVariant(history->session->tuner.getBest()));
      else if (history && history->order)
        add(await(history->order));
  auto countValues = [](const Winner &each) {
    return each.assumptions.grid.has_value() +
           llvm::count_if(each.assumptions.facts,
                          [](const abi::SlotFact &fact) { return fact.value; });
  };
  std::ranges::sort(proven, std::greater(), countValues);
  for (const Layout &each : layouts)
    add(each.order ? await(each.order) : each.baseline);
  return proven;
}

} // namespace sarek::engine
