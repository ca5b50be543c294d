// A launch belongs to a family, by its layout, and there to a group, by its
// shape. It runs the group's variant if there is one, else the variant for the
// rest of the family, else the family's base.

#include "Dispatcher.h"
#include "sarek-runtime/Profile.h"

namespace sarek::engine {

/// Past these, new layouts share code that assumes only the block, and then new
/// blocks share code that assumes nothing.
static constexpr size_t kMaxLayoutsOfBlock = 6, kMaxBases = 24;
static constexpr size_t kMaxFamilies = 256;

Dispatcher::Dispatcher(Instance &instance, SarekDevice *device)
    : variants(instance, device), roles(instance.roles),
      tuning(instance.module.tuning),
      isForced(instance.module.forcedPlan.has_value()),
      fingerprint(instance.signature, roles), stopwatch(device) {}

// The last times may settle a contest, whose winner the next process wants.
Dispatcher::~Dispatcher() { stopwatch.poll(); }

Dispatcher::Family &Dispatcher::findFamily(const Assumptions &observed) {
  Assumptions layout = variants.isInterpreter ? observed.getGeneral(roles)
                                              : observed.getLayout(roles);
  if (family && family->layout == layout)
    return *family;
  auto find = [&] {
    return llvm::find_if(
        families, [&](const Family &each) { return each.layout == layout; });
  };
  auto found = find();
  if (found == families.end() && families.size() >= kMaxFamilies) {
    layout = observed.getGeneral(roles);
    found = find();
  }
  return found != families.end() ? *found
                                 : families.emplace_back(Family{layout});
}

/// Null if every place is taken by a shape that has variants.
Dispatcher::GroupRef Dispatcher::findShape(Family &owner,
                                           const Assumptions &observed) {
  for (const GroupRef &group : owner.shapes)
    if (group->common.hasShapeOf(observed, roles))
      return group;
  owner.hasSeveralShapes = !owner.shapes.empty();
  if (owner.shapes.size() < kMaxShapes)
    return owner.shapes.emplace_back(std::make_shared<Group>(observed));
  GroupRef &coldest = *llvm::min_element(
      owner.shapes, [](const GroupRef &a, const GroupRef &b) {
        return std::pair(a->contest != nullptr, a->launches) <
               std::pair(b->contest != nullptr, b->launches);
      });
  return coldest->contest ? nullptr
                          : coldest = std::make_shared<Group>(observed);
}

void Dispatcher::classify(const Assumptions &observed) {
  if (family && observed == latest)
    return;
  latest = observed;
  family = &findFamily(observed);
  shape = nullptr;
  if (!observed.grid || variants.isInterpreter)
    return;
  shape = findShape(*family, observed);
  if (shape)
    shape->admit(observed, roles);
  if (!family->rest)
    family->rest = std::make_shared<Group>(observed);
  // Every shape is evidence of what may change, until code depends on it.
  if (!family->rest->contest)
    family->rest->admit(observed, roles);
}

Error Dispatcher::makeBase(Family &wanting) {
  // Other sizing values need other code in any case.
  Assumptions general = wanting.layout.getGeneral(roles);
  size_t bases = 0, basesOfBlock = 0;
  for (const Family &other : families) {
    if (!other.base || other.layout.getGeneral(roles).facts != general.facts)
      continue;
    ++bases;
    basesOfBlock += other.layout.block == general.block;
  }
  if (bases >= kMaxBases && !variants.isInterpreter) {
    if (Error error = variants.check(general))
      return error;
    // Some kernels cannot be compiled without their block.
    Error error = variants.getBase({.facts = general.facts}, wanting.base);
    sarekErrorFree(error);
    if (!error)
      return nullptr;
  }
  return variants.getBase(basesOfBlock < kMaxLayoutsOfBlock ? wanting.layout
                                                            : general,
                          wanting.base);
}

void Dispatcher::runContest(Choice &choice, const GroupRef &group,
                            double blocks) {
  Contest &contest = *group->contest;
  Tuner::Step step{contest.tuner.getBest(), false};
  while (!contest.concluded && choice.request.launches()) {
    step = contest.tuner.peek({group->getCredit(),
                               kCompileMargin * variants.getMostMilliseconds(),
                               group->getMilliseconds(blocks)});
    if (contest.getVariant(step.plan))
      break;
    if (choice.request.intent == Intent::TryLaunch) {
      choice.request.declined = true;
      return;
    }
    double start = sarekProfileNow();
    if (tuning == SAREK_TUNING_EAGER)
      contest.prepareAll();
    else
      contest.prepare(step.plan);
    group->spent += sarekProfileNow() - start;
    contest.conclude();
    if (contest.getVariant(step.plan))
      break;
    step = {contest.tuner.getBest(), false};
  }
  choice.variant = contest.getVariant(step.plan);
  if (!step.timed)
    return;
  ++trials;
  contest.tuner.start(step.plan);
  choice.lap = stopwatch.begin([group, owner = group->contest, plan = step.plan,
                                blocks](double milliseconds) {
    if (milliseconds != Tuner::kNever && plan != owner->tuner.getBest())
      group->spent +=
          std::max(0.0, milliseconds - group->getMilliseconds(blocks));
    group->addSample(milliseconds / blocks);
    owner->finish(plan, milliseconds / blocks, blocks);
  });
}

/// Books a launch that `group` serves, and times a few, to know the credit.
void Dispatcher::count(Choice &choice, const GroupRef &group, double blocks) {
  bool isShared = shape && shape != group;
  bool wantsSample = false;
  for (Group *each : {group.get(), isShared ? shape.get() : nullptr}) {
    if (!each)
      continue;
    ++each->launches;
    ++each->streak;
    each->blocksRun += blocks;
    // A shape that comes only once is not worth two events.
    wantsSample |= llvm::isPowerOf2_64(each->launches) &&
                   (each == group.get() || each->launches > 1) &&
                   !(each->contest && each->contest->concluded);
  }
  if (!wantsSample || choice.lap || isForced)
    return;
  choice.lap = stopwatch.begin(
      [group, other = isShared ? shape : nullptr, blocks](double milliseconds) {
        group->addSample(milliseconds / blocks);
        if (other)
          other->addSample(milliseconds / blocks);
      });
}

Error Dispatcher::choose(Choice &choice, const abi::Operand *operands) {
  Request &request = choice.request;
  bool tries = request.intent == Intent::TryLaunch;
  std::unique_lock lock = tries ? std::unique_lock(mutex, std::try_to_lock)
                                : std::unique_lock(mutex);
  // The interpreter shares the compiler's context.
  if (!lock || (tries && variants.isInterpreter)) {
    request.declined = true;
    return nullptr;
  }
  stopwatch.poll();
  if (fingerprint.update(request.size, operands) && steady &&
      request.launches()) {
    ++launches;
    choice.variant = steady;
    return nullptr;
  }
  steady = nullptr;
  Error error =
      decide(choice, Assumptions::observe(variants.instance.signature, roles,
                                          request.size,
                                          {operands, request.arguments.size()},
                                          variants.info.is_cpu));
  if (!error && !request.declined && request.launches() && !choice.lap &&
      isSettled())
    steady = choice.variant;
  return error;
}

Error Dispatcher::decide(Choice &choice, const Assumptions &observed) {
  Request &request = choice.request;
  bool tries = request.intent == Intent::TryLaunch;
  classify(observed);

  const GroupRef *group = nullptr;
  if (shape) {
    if (Error error = consider(choice, *shape, observed))
      return error;
    group = shape->contest ? &shape : nullptr;
  }
  if (!group && !request.declined && observed.grid && !variants.isInterpreter) {
    group = &family->rest;
    family->rest->admit(observed, roles);
    if (Error error = consider(choice, **group, observed))
      return error;
  }
  auto blocks = static_cast<double>(observed.countBlocks());
  if (group && (*group)->contest) {
    runContest(choice, *group, blocks);
  } else if (!request.declined) {
    request.declined = tries && !family->base;
    if (Error error = family->base || tries ? nullptr : makeBase(*family))
      return error;
    choice.variant = family->base;
  }
  if (!request.launches())
    request.settled = isSettled();
  if (request.declined || !request.launches())
    return nullptr;
  ++launches;
  latestVariant = choice.variant;
  if (group)
    count(choice, *group, blocks);
  return nullptr;
}

Error Dispatcher::dispatch(Request &request, const Variant *&variant) {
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
    if (Error error = self.choose(
            choice, reinterpret_cast<const abi::Operand *>(operands)))
      return error;
    if (asked.declined)
      return nullptr;
    (asked.launches() ? result->program : asked.program) =
        choice.variant->program;
    if (choice.lap) {
      result->start = choice.lap->start;
      result->end = choice.lap->end;
    }
    return nullptr;
  };
  SarekLaunchSize size = request.size;
  Error error = sarekLaunchChosen(variants.instance.checks, variants.device,
                                  &size, request.arguments.data(),
                                  request.arguments.size(), chooser, &context);
  variant = context.choice.variant;
  if (Stopwatch::Lap *lap = context.choice.lap) {
    std::scoped_lock lock(mutex);
    lap->state = error ? Stopwatch::Lap::Failed : Stopwatch::Lap::Launched;
    stopwatch.poll();
  }
  return error;
}

void Dispatcher::addStatistics(SarekKernelStatistics &total,
                               const Variant *last) {
  std::scoped_lock lock(mutex);
  stopwatch.poll();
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
  stopwatch.poll();
  std::vector<Winner> proven = variants.getWinners().vec();
  auto add = [&](const Variant *variant) {
    if (variant && llvm::none_of(proven, [&](const Winner &other) {
          return other.assumptions == variant->assumptions;
        }))
      proven.push_back({variant->assumptions, variant->plan});
  };
  for (const Family &each : families)
    for (const GroupRef &group :
         llvm::concat<const GroupRef>(each.shapes, ArrayRef(each.rest)))
      if (group && group->contest)
        add(group->contest->getVariant(group->contest->tuner.getBest()));
  auto countValues = [](const Winner &each) {
    return each.assumptions.grid.has_value() +
           llvm::count_if(each.assumptions.facts,
                          [](const abi::SlotFact &fact) { return fact.value; });
  };
  std::ranges::sort(proven, std::greater(), countValues);
  for (const Family &each : families)
    add(each.base);
  return proven;
}

} // namespace sarek::engine
