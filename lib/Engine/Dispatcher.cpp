// Sorts launches by their layout (see `Assumptions::getLayout`), and within a
// layout by their shape. A launch runs the variant for its shape if there is
// one, else the one that the layout's other shapes share, else the baseline.

#include "Dispatcher.h"
#include "sarek-runtime/Profile.h"

namespace sarek::engine {

/// Past the first limit, new layouts share code that assumes only the block and
/// what they prove. Past the second, they share code that assumes nothing.
static constexpr size_t kMaxLayoutsOfBlock = 6, kMaxBaselines = 24;
static constexpr size_t kMaxLayouts = 256;

Dispatcher::Dispatcher(Instance &instance, SarekDevice *device)
    : variants(instance, device), roles(instance.roles),
      tuning(instance.module.tuning),
      isForced(instance.module.forcedPlan.has_value()),
      fingerprint(instance.signature, roles), prover(instance.proof),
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
  HistoryRef &leastUsed = *llvm::min_element(
      owner.shapes, [](const HistoryRef &a, const HistoryRef &b) {
        return std::pair(a->session != nullptr, a->launches) <
               std::pair(b->session != nullptr, b->launches);
      });
  return leastUsed->session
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
  // assumptions until a variant has been compiled for those.
  if (!layout->otherShapes->session)
    layout->otherShapes->generalizeFor(observed, roles);
}

Error Dispatcher::makeBaseline(Layout &owner) {
  // Layouts with other sizes of shared arrays can never share code, so they do
  // not count towards the limits.
  Assumptions general = owner.assumed.getGeneral(roles);
  size_t baselines = 0, baselinesOfBlock = 0;
  for (const Layout &other : layouts) {
    if (!other.baseline ||
        other.assumed.getGeneral(roles).facts != general.facts)
      continue;
    ++baselines;
    baselinesOfBlock += other.assumed.block == general.block;
  }
  if (baselines >= kMaxBaselines && !variants.isInterpreter) {
    if (Error error = variants.check(general))
      return error;
    // Some kernels cannot be compiled without their block.
    Error error =
        variants.getBaseline({.facts = general.facts}, owner.baseline);
    sarekErrorFree(error);
    if (!error)
      return nullptr;
  }
  if (baselines < kMaxBaselines || variants.isInterpreter)
    general.proved = owner.assumed.proved;
  return variants.getBaseline(
      baselinesOfBlock < kMaxLayoutsOfBlock ? owner.assumed : general,
      owner.baseline);
}

void Dispatcher::runTuning(Choice &choice, const HistoryRef &history,
                           double blocks) {
  TuningSession &session = *history->session;
  Tuner::Step step{session.tuner.getBest(), false};
  while (!session.isFinished && choice.request.launches()) {
    step = session.tuner.peek({history->getCredit(),
                               kCompileMargin * variants.getLongestCompile(),
                               history->getMilliseconds(blocks)});
    if (session.getVariant(step.plan))
      break;
    if (choice.request.intent == Intent::TryLaunch) {
      choice.request.declined = true;
      return;
    }
    double start = sarekProfileNow();
    if (tuning == SAREK_TUNING_EAGER)
      session.prepareAll();
    else
      session.prepare(step.plan);
    history->spent += sarekProfileNow() - start;
    session.finishIfSettled();
    if (session.getVariant(step.plan))
      break;
    step = {session.tuner.getBest(), false};
  }
  choice.variant = session.getVariant(step.plan);
  if (!step.timed)
    return;
  ++trials;
  session.tuner.start(step.plan);
  choice.timing = timer.begin([history, owner = history->session,
                               plan = step.plan, blocks](double milliseconds) {
    if (milliseconds != Tuner::kNoTime && plan != owner->tuner.getBest())
      history->spent +=
          std::max(0.0, milliseconds - history->getMilliseconds(blocks));
    history->addSample(milliseconds / blocks);
    owner->addTrial(plan, milliseconds / blocks, blocks);
  });
}

/// Adds a launch to `history` and to its shape's. It times the launches whose
/// number is a power of two, to estimate how long all of them have run.
void Dispatcher::record(Choice &choice, const HistoryRef &history,
                        double blocks) {
  bool isShared = shape && shape != history;
  bool wantsSample = false;
  for (LaunchHistory *each :
       {history.get(), isShared ? shape.get() : nullptr}) {
    if (!each)
      continue;
    ++each->launches;
    ++each->stableLaunches;
    each->blocksRun += blocks;
    // A shape that is launched only once is not worth the cost of timing.
    wantsSample |= llvm::isPowerOf2_64(each->launches) &&
                   (each == history.get() || each->launches > 1) &&
                   !(each->session && each->session->isFinished);
  }
  if (!wantsSample || choice.timing || isForced)
    return;
  choice.timing = timer.begin([history, other = isShared ? shape : nullptr,
                               blocks](double milliseconds) {
    history->addSample(milliseconds / blocks);
    if (other)
      other->addSample(milliseconds / blocks);
  });
}

Assumptions Dispatcher::observe(const SarekLaunchSize &size,
                                std::span<const abi::Operand> operands) {
  const Instance &instance = variants.instance;
  Assumptions observed = Assumptions::observe(instance.signature, roles, size,
                                              operands, variants.info.is_cpu);
  if (prover.update(instance.signature, size.grid, size.block, operands))
    proved = listProved(instance.proof, prover);
  observed.proved = proved;
  return observed;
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
  if (fingerprint.update(request.size, operands) && settledVariant &&
      request.launches()) {
    ++launches;
    choice.variant = settledVariant;
    return nullptr;
  }
  settledVariant = nullptr;
  Error error = decide(
      choice, observe(request.size, {operands, request.arguments.size()}));
  if (!error && !request.declined && request.launches() && !choice.timing &&
      isSettled())
    settledVariant = choice.variant;
  return error;
}

Error Dispatcher::decide(Choice &choice, const Assumptions &observed) {
  Request &request = choice.request;
  bool tries = request.intent == Intent::TryLaunch;
  classify(observed);

  const HistoryRef *history = nullptr;
  if (shape) {
    if (Error error = specializeIfDue(choice, *shape, observed))
      return error;
    history = shape->session ? &shape : nullptr;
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
    request.declined = tries && !layout->baseline;
    if (Error error =
            layout->baseline || tries ? nullptr : makeBaseline(*layout))
      return error;
    choice.variant = layout->baseline;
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
  auto countValues = [](const Winner &each) {
    return each.assumptions.grid.has_value() +
           llvm::count_if(each.assumptions.facts,
                          [](const abi::SlotFact &fact) { return fact.value; });
  };
  std::ranges::sort(proven, std::greater(), countValues);
  for (const Layout &each : layouts)
    add(each.baseline);
  return proven;
}

} // namespace sarek::engine
