// Keeps a fault from leaving a loop without an end.

#include "Faults.h"
#include "sarek/Analysis/Trips.h"
#include "sarek/Analysis/Uniformity.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Rewriting.h"

namespace sarek {

/// A loop looks at the log once in this many trips.
static constexpr int64_t kTripsPerLook = 1024;

static void findAgreements(Block &block, Agreement outer,
                           const Uniformity &uniformity,
                           DenseMap<Operation *, Agreement> &found) {
  for (Operation &op : block) {
    if (op.getNumRegions() == 0 && !isa<CheckOp, AccessOpInterface>(op))
      continue;
    Agreement own = outer;
    for (Value value : op.getNumRegions() != 0
                           ? Values(Uniformity::getDeciders(&op))
                       : isa<CheckOp>(op) ? Values{op.getOperand(0)}
                                          : Values(op.getOperands()))
      if (Variation variation = uniformity.get(value); !variation.isUniform())
        own = std::max(own, variation.withinWarp ? Agreement::Thread
                                                 : Agreement::Warp);
    // The kernel has passed the convergence check, whatever the analysis makes
    // of the copies that came later.
    if (containsOp(&op, synchronizesBlock))
      own = Agreement::Block;
    else if (containsOp(&op, synchronizesWarp))
      own = std::min(own, Agreement::Warp);
    found[&op] = own;
    for (Region &region : op.getRegions())
      if (!region.empty())
        findAgreements(region.front(), own, uniformity, found);
  }
}

DenseMap<Operation *, Agreement> findAgreements(KernelOp kernel) {
  DenseMap<Operation *, Agreement> found;
  findAgreements(*kernel.getBody(), Agreement::Block, Uniformity(kernel),
                 found);
  return found;
}

/// A check of data may fail in any trip, so the loop would be as long without
/// the fault. It keeps its counter, and with that its speed.
static bool mayRunFarPastFault(scf::ForOp loop, Ranges &ranges) {
  return !endsSoon(loop, ranges) && !containsOp(loop, synchronizes) &&
         containsOp(loop, [&](Operation *op) {
           auto check = dyn_cast<CheckOp>(op);
           return check &&
                  (isCold(loop) || !comesFromData(check.getCondition()) ||
                   check.getKind() == FaultKind::Assertion);
         });
}

/// One thread looks, and the others read its answer a trip later. A barrier of
/// the loop's own orders the two, if every trip has one.
static void askForBlock(Emitter &b, scf::WhileOp loop, Value phase,
                        Value answer, DeviceLog &log) {
  bool hasBarrier = llvm::any_of(loop->getRegions(), [](Region &region) {
    return !region.getOps<BarrierOp>().empty();
  });
  auto meet = [&] {
    if (!hasBarrier)
      BarrierOp::create(b);
  };
  b.ifThen(b.compare(Predicate::eq, phase, kTripsPerLook - 2), [&] {
    Value ids = b.i32(0);
    for (Axis axis : {Axis::X, Axis::Y, Axis::Z})
      ids = b.bitOr(b.id<ThreadIdOp>(axis), ids);
    meet();
    b.ifThen(b.compare(Predicate::eq, ids, 0), [&] {
      Value word = b.resize(log.hasFault(b), b.getI32Type(), false);
      b.store(word, answer, b.i64(0));
    });
    meet();
  });
}

/// Ends the loop once the launch has recorded a fault. The threads that agree
/// on the loop leave it together.
static void watchLog(scf::WhileOp loop, Agreement agreement, DeviceLog &log,
                     DenseSet<Value> &arrays) {
  Emitter b(loop);
  Value zero = b.i32(0), answer;
  appendOperands(loop, zero);
  Value trips = addArguments(*loop.getBeforeBody(), zero).front();
  appendOperands(loop.getYieldOp(), addArguments(*loop.getAfterBody(), zero));
  scf::ConditionOp test = loop.getConditionOp();
  if (agreement == Agreement::Block) {
    b.setInsertionPointToStart(loop->getParentOfType<KernelOp>().getBody());
    arrays.insert(answer = createSharedArray(b, b.getI32Type(), 1));
  }
  b.setInsertionPoint(test);
  Value phase = b.bitAnd(trips, b.i32(kTripsPerLook - 1));
  if (answer)
    askForBlock(b, loop, phase, answer, log);
  auto look = [&]() -> Values {
    if (answer)
      return {b.compare(Predicate::ne, b.load(answer, b.i64(0)), 0)};
    Value seen = log.hasFault(b);
    if (agreement == Agreement::Warp)
      seen = VoteOp::create(b, b.getI1Type(), VoteKind::Any, seen);
    return {seen};
  };
  Value stops =
      b.ifElse(b.compare(Predicate::eq, phase, kTripsPerLook - 1), look, [&] {
         return Values{b.i1(false)};
       }).front();
  test.getConditionMutable().set(
      b.bitAnd(test.getCondition(), b.bitNot(stops)));
  appendOperands(test, b.add(trips, 1));
  addResults(loop, b.getI32Type());
}

DenseSet<Value> openLoops(KernelOp kernel, DeviceLog &log) {
  SmallVector<scf::ForOp> counted = collectOps<scf::ForOp>(kernel);
  llvm::erase_if(counted, [ranges = Ranges(kernel)](scf::ForOp loop) mutable {
    return !mayRunFarPastFault(loop, ranges);
  });
  bool hasBarriers = containsOp(kernel, synchronizesBlock);
  bool hasWarpOps = containsOp(kernel, synchronizesWarp);
  SmallVector<scf::WhileOp> waiting = collectOps<scf::WhileOp>(kernel);
  llvm::erase_if(waiting, [&](scf::WhileOp loop) {
    Value condition = loop.getConditionOp().getCondition();
    return !(hasBarriers || hasWarpOps || containsOp<AtomicOp>(loop)) ||
           !(getConstant(condition) || comesFromData(condition));
  });

  DenseSet<Value> arrays;
  DenseMap<Operation *, Agreement> agreements;
  if (!waiting.empty())
    agreements = findAgreements(kernel);
  for (scf::WhileOp loop : waiting) {
    Agreement agreement = agreements.at(loop);
    if (agreement == Agreement::Block && !hasBarriers)
      agreement = Agreement::Warp;
    if (agreement == Agreement::Warp && !hasWarpOps)
      agreement = Agreement::Thread;
    watchLog(loop, agreement, log, arrays);
  }
  for (scf::ForOp loop : counted) {
    bool wasCold = isCold(loop);
    if (scf::WhileOp open = convertToWhile(loop); wasCold)
      markCold(open);
  }
  return arrays;
}

} // namespace sarek
