// Turns checks into values that a thread carries along, and into writes to the
// log. A thread that faults keeps to the path of the others, so a check adds no
// barrier, and changes no loop's counter.

#include "Faults.h"
#include "sarek/Analysis/Buffers.h"
#include "sarek/Analysis/Trips.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Launch.h"
#include "sarek/Dialect/OpBudget.h"
#include "sarek/Dialect/Predication.h"
#include "sarek/Dialect/Rewriting.h"
#include "sarek/Dialect/Tiles.h"
#include "sarek/Transforms/Passes.h"

namespace sarek {
#define GEN_PASS_DEF_LOWERFAULTSPASS
#include "sarek/Transforms/Passes.h.inc"

/// Whether the world outside the block can see what `op` does.
static bool isVisible(Operation *op) {
  return isa<PrintfOp>(op) ||
         (writesBuffer(op) && isa<BlockArgument>(getBuffer(op)));
}

/// Whether a thread that has faulted can skip `op`, if it needs no result of
/// it.
static bool canSkip(Operation *op) {
  return !containsOp(op, [](Operation *inner) {
    return isa<CheckOp, ArrayOpInterface>(inner) || synchronizes(inner) ||
           (writesBuffer(inner) && !isVisible(inner));
  });
}

/// The ops at the end of `block`, from the first visible one on, that such a
/// thread can skip together.
static SmallVector<Operation *> findSkippableEnd(Block &block) {
  SmallVector<Operation *> ops;
  size_t count = 0;
  for (Operation &op : llvm::reverse(block)) {
    if (op.hasTrait<OpTrait::IsTerminator>())
      continue;
    if (!canSkip(&op) || llvm::any_of(op.getUsers(), [&](Operation *user) {
          return user->getBlock() == &block &&
                 user->hasTrait<OpTrait::IsTerminator>();
        }))
      break;
    ops.push_back(&op);
    count = containsOp(&op, isVisible) ? ops.size() : count;
  }
  return llvm::to_vector(llvm::reverse(ArrayRef(ops).take_front(count)));
}

namespace {

/// What a thread knows of its faults at some point.
struct State {
  /// The first three parts go with the three agreements. Each is true until a
  /// check fails on which at least those threads agree. So an op that follows
  /// the part of its own agreement keeps that agreement. The other parts
  /// describe the first fault.
  enum Part : uint8_t { kAlive = 2, kSite, kDetails, kParts = kDetails + 2 };

  Value getAlive(Agreement agreement = Agreement::Thread) const {
    return parts[static_cast<size_t>(agreement)];
  }

  std::array<Value, kParts> parts;
  /// Whether there may be a fault that is not yet in the log.
  bool isPending = false;
};

class FaultLowering {
public:
  FaultLowering(KernelOp kernel, DeviceLog &log, bool branches)
      : kernel(kernel), log(log), branches(branches), budget(kernel),
        b(kernel.getLoc(), kernel.getContext(), &budget),
        ownArrays(openLoops(kernel, log)), agreements(findAgreements(kernel)),
        isGuarded(kernel->hasAttr(kGuardedAttribute)),
        threadsMeet(containsOp(kernel, synchronizes)) {}

  LogicalResult run() {
    Ranges ranges(kernel);
    kernel.walk([&](Operation *op) {
      if (auto check = dyn_cast<CheckOp>(op)) {
        log.addCheck(check);
        hasAssertions |= check.getKind() == FaultKind::Assertion;
      } else if (isa<scf::ForOp, scf::WhileOp>(op) && endsSoon(op, ranges)) {
        shortLoops.insert(op);
      }
    });
    b.setInsertionPointToStart(kernel.getBody());
    healthy.parts[State::kAlive] = b.i1(true);
    for (auto [op, agreement] : agreements)
      if (followsOwnAgreement(op))
        healthy.parts[static_cast<size_t>(agreement)] = healthy.getAlive();
    for (auto [part, type] :
         llvm::zip(llvm::drop_begin(healthy.parts, State::kSite),
                   log.getFaultTypes()))
      part = type ? b.constant(type, 0) : Value();
    State state = healthy;
    Block &body = *kernel.getBody();
    if (isa<ReturnOp>(body.back()))
      body.back().erase();
    lower(body, state, /*endsKernel=*/true, /*records=*/true);
    b.setInsertionPointToEnd(&body);
    ReturnOp::create(b, ValueRange());
    return budget.check(kernel.getLoc());
  }

private:
  /// Whether `op` is to be skipped, or left, only after a fault on which its
  /// own threads agree. Where no threads meet, that only keeps a loop fast.
  bool followsOwnAgreement(Operation *op) const {
    if (shortLoops.contains(op))
      return false;
    if (isTileOp(op))
      return getBuffer(op) && (isVisible(op) || !isGuarded);
    if (isa<scf::WhileOp>(op))
      return threadsMeet || !containsOp<CheckOp>(op);
    return isa<scf::ForOp>(op) ? hasAssertions
                               : getBuffer(op) && !isGuarded && threadsMeet;
  }

  /// Accesses in a row that happen under one condition.
  struct Run {
    SmallVector<Operation *> ops;
    Value condition;
    DenseMap<std::pair<Value, Value>, Value> conjunctions;
  };

  void guard(ArrayRef<Operation *> ops, Value condition) {
    b.setInsertionPointAfter(ops.back());
    if (branches || containsOp(ops.back(), isVisible))
      condition = b.createOrFold<LikelyOp>(condition);
    guardOps(b, ops, condition);
  }

  void close(Run &run) {
    if (run.ops.empty())
      return;
    b.setLoc(run.ops.front()->getLoc());
    guard(run.ops, run.condition);
    run.ops.clear();
  }

  /// If `records`, the block ends with its fault in the log.
  void lower(Block &block, State &state, bool endsKernel, bool records) {
    Run run;
    SmallVector<Operation *> end = findSkippableEnd(block);
    for (Operation &op : llvm::make_early_inc_range(block)) {
      if (op.hasTrait<OpTrait::IsTerminator>())
        break;
      if (!end.empty() && &op == end.front() && mayHaveFaulted(state)) {
        close(run);
        // Within one branch, the accesses need no conditions of their own.
        guard(end, state.getAlive());
        break;
      }
      if (Value condition = getCondition(&op, state, run);
          condition && getConstant(condition) != -1) {
        if (condition != run.condition)
          close(run);
        run.condition = condition;
        run.ops.push_back(&op);
        continue;
      }
      if (!run.ops.empty() && op.getNumRegions() == 0 &&
          isMemoryEffectFree(&op) &&
          llvm::none_of(op.getOperands(), [&](Value operand) {
            return llvm::is_contained(run.ops, operand.getDefiningOp());
          })) {
        op.moveBefore(run.ops.front());
        continue;
      }
      close(run);
      b.moveTo(&op);
      // Other threads must not fault first on what this one passes them.
      if (threadsMeet && state.isPending && containsOp(&op, synchronizes))
        record(state);
      Operation *next = op.getNextNode();
      if (auto check = dyn_cast<CheckOp>(op))
        lowerCheck(check, state);
      else if (isTileOp(&op))
        guardTile(&op, state);
      else if (mayHaveFaulted(state) && op.getNumResults() == 0 && canSkip(&op))
        guard(&op, state.getAlive());
      else if (op.getNumRegions() != 0)
        lowerRegions(&op, state,
                     endsKernel && (!next || isa<scf::YieldOp>(next)));
    }
    close(run);
    b.setInsertionPoint(&block, block.mightHaveTerminator()
                                    ? block.back().getIterator()
                                    : block.end());
    if (records && state.isPending)
      record(state);
  }

  bool mayHaveFaulted(const State &state) const {
    return state.getAlive() != healthy.getAlive();
  }

  /// What must hold for `op` to run, if it is an access or a print.
  Value getCondition(Operation *op, const State &state, Run &run) {
    Value buffer = getBuffer(op);
    if (isa<PrintfOp>(op))
      return state.getAlive();
    if (!buffer || isTileOp(op) || log.isLog(buffer) ||
        ownArrays.contains(buffer))
      return {};
    // An assertion may be all that keeps an index inside.
    if (!isGuarded && !isVisible(op))
      return state.getAlive(threadsMeet ? agreements.at(op)
                                        : Agreement::Thread);
    if (isVisible(op) && mayHaveFaulted(state))
      return state.getAlive();
    // Each guard has a check before it, which a healthy thread has passed.
    if (!mayHaveFaulted(state))
      return {};
    b.moveTo(op);
    Value all;
    Value index = getIndexOperand(op).get();
    for (; auto guard = index.getDefiningOp<GuardOp>();
         index = guard.getIndex()) {
      Value &both = run.conjunctions[{all, guard.getCondition()}];
      if (!both)
        both = all ? b.bitAnd(all, guard.getCondition()) : guard.getCondition();
      all = both;
    }
    return all;
  }

  /// The block's threads must all go on to a tile's op, so its view is emptied.
  void guardTile(Operation *op, const State &state) {
    if (!followsOwnAgreement(op))
      return;
    TileWindow window = TileWindow::of(op);
    window.valid = b.bitAnd(window.valid, state.getAlive(Agreement::Block));
    window.assignTo(op);
  }

  void lowerCheck(CheckOp check, State &state) {
    for (auto [part, value] :
         llvm::zip(llvm::drop_begin(state.parts, State::kSite),
                   log.describe(b, check)))
      if (part && value)
        part = b.createOrFold<arith::SelectOp>(state.getAlive(), value, part);
    for (auto part = static_cast<size_t>(agreements.at(check));
         part <= State::kAlive; ++part)
      if (state.parts[part])
        state.parts[part] = b.bitAnd(state.parts[part], check.getCondition());
    state.isPending = true;
    check.erase();
  }

  /// Only the first fault gets into the log, so a thread that has tried once no
  /// longer needs the description of its own.
  void record(State &state) {
    b.setLoc(kernel.getLoc());
    b.ifThen(b.bitNot(state.getAlive()), [&] {
      log.recordFault(b, ArrayRef(state.parts).drop_front(State::kSite));
    });
    llvm::copy(llvm::drop_begin(healthy.parts, State::kSite),
               state.parts.begin() + State::kSite);
    state.isPending = false;
  }

  /// The parts of the state that `op` must pass on.
  SmallVector<size_t> findChangedParts(Operation *op, bool records) const {
    size_t first = State::kParts;
    op->walk([&](CheckOp check) {
      first = std::min(first, static_cast<size_t>(agreements.at(check)));
    });
    SmallVector<size_t> changed;
    for (size_t part = first; part < (records ? State::kSite : State::kParts);
         ++part)
      if (healthy.parts[part])
        changed.push_back(part);
    return changed;
  }

  void lowerRegions(Operation *op, State &state, bool endsKernel) {
    endsKernel &= isa<scf::IfOp>(op) && !state.isPending;
    bool records = endsKernel || (threadsMeet && containsOp(op, synchronizes));
    SmallVector<size_t> changed =
        endsKernel ? SmallVector<size_t>() : findChangedParts(op, records);
    auto gather = [&](const State &from) {
      return llvm::map_to_vector<4>(
          changed, [&](size_t part) { return from.parts[part]; });
    };
    auto scatter = [&](State to, ValueRange values) {
      for (auto [part, value] : llvm::zip(changed, values))
        to.parts[part] = value;
      to.isPending |= !changed.empty() && !records;
      return to;
    };
    Values initial = gather(state);
    if (!isa<scf::IfOp>(op)) {
      skipAfterAssertion(op, state);
      appendOperands(op, initial);
    }
    bool endsAtOwnFault = !threadsMeet && !changed.empty();
    for (Region &region : op->getRegions()) {
      if (region.empty() && changed.empty())
        continue;
      if (region.empty())
        scf::IfOp::ensureTerminator(region, b, op->getLoc());
      Block &block = region.front();
      State inner = isa<scf::IfOp>(op)
                        ? state
                        : scatter(state, addArguments(block, initial));
      lower(block, inner, endsKernel, records);
      appendOperands(&block.back(), gather(inner));
      if (auto test = dyn_cast<scf::ConditionOp>(block.back());
          test && !shortLoops.contains(op)) {
        b.moveTo(test);
        test.getConditionMutable().set(
            b.bitAnd(test.getCondition(),
                     inner.getAlive(endsAtOwnFault ? Agreement::Thread
                                                   : agreements.at(op))));
      }
    }
    if (!changed.empty())
      state = scatter(state, addResults(op, ValueRange(initial).getTypes())
                                 ->getResults()
                                 .take_back(changed.size()));
  }

  /// The assertion may have been about the loop's bounds.
  void skipAfterAssertion(Operation *op, const State &state) {
    auto loop = dyn_cast<scf::ForOp>(op);
    if (!loop || !hasAssertions || shortLoops.contains(op))
      return;
    b.moveTo(op);
    loop.setUpperBound(b.createOrFold<arith::SelectOp>(
        state.getAlive(agreements.at(op)), loop.getUpperBound(),
        loop.getLowerBound()));
  }

  KernelOp kernel;
  DeviceLog &log;
  bool branches;
  OpBudget budget;
  Emitter b;
  DenseSet<Value> ownArrays;
  DenseMap<Operation *, Agreement> agreements;
  bool isGuarded, threadsMeet, hasAssertions = false;
  DenseSet<Operation *> shortLoops;
  /// The state of a thread that has passed no check yet.
  State healthy;
};

} // namespace

/// Drops the checks that cannot fail, or that repeat one before them.
static void dropNeedlessChecks(Block &block, DenseSet<Value> &checked) {
  Values own;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    for (Region &region : op.getRegions())
      if (!region.empty())
        dropNeedlessChecks(region.front(), checked);
    auto check = dyn_cast<CheckOp>(op);
    if (!check)
      continue;
    if (getConstant(check.getCondition()) != -1 &&
        checked.insert(check.getCondition()).second)
      own.push_back(check.getCondition());
    else
      check.erase();
  }
  for (Value condition : own)
    checked.erase(condition);
}

/// A guard that reaches its access through another op would protect nothing.
static LogicalResult verifyGuards(KernelOp kernel) {
  for (GuardOp guard : collectOps<GuardOp>(kernel))
    for (Operation *user : guard->getUsers())
      if (!isa<GuardOp>(user) && !getBuffer(user))
        return guard.emitOpError("is used by an op that is no access");
  return success();
}

static Value expandIndex(Emitter &b, Operation *op) {
  if (auto guard = dyn_cast<GuardOp>(op))
    return guard.getIndex();
  auto index = dyn_cast<FromEndOp>(op);
  if (!index)
    return {};
  Value moved = b.add(index.getIndex(), index.getSize());
  return b.select(b.compare(Predicate::ult, moved, index.getSize()), moved,
                  index.getIndex());
}

static LogicalResult lowerFaults(KernelOp kernel, bool branches) {
  if (!containsOp<CheckOp, PrintfOp>(kernel))
    return success();
  DeviceLog log(kernel);
  if (containsOp<CheckOp>(kernel) &&
      failed(FaultLowering(kernel, log, branches).run()))
    return failure();
  return expandOps(kernel, [&](Emitter &b, Operation *op) -> Replacement {
    if (!isa<PrintfOp>(op))
      return std::nullopt;
    log.recordPrint(b, cast<PrintfOp>(op));
    return Values();
  });
}

namespace {
struct LowerFaultsPass : impl::LowerFaultsPassBase<LowerFaultsPass> {
  using LowerFaultsPassBase::LowerFaultsPassBase;

  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (failed(requireCoreForm(kernel)) || failed(verifyGuards(kernel)))
      return signalPassFailure();
    DenseSet<Value> checked;
    dropNeedlessChecks(*kernel.getBody(), checked);
    explainChecks(kernel);
    if (failed(lowerFaults(kernel, branches)))
      return signalPassFailure();
    rewriteValues(kernel, expandIndex);
    kernel->removeAttr(kGuardedAttribute);
  }
};
} // namespace

} // namespace sarek
