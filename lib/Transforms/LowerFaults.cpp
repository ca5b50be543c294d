// Turns faults into control flow that strands no thread at a barrier.

#include "Control.h"
#include "DeviceLog.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/OpBudget.h"
#include "sarek/Transforms/Passes.h"

namespace sarek {
#define GEN_PASS_DEF_LOWERFAULTSPASS
#include "sarek/Transforms/Passes.h.inc"

namespace {

/// A run of ops between two barriers is a scope that a faulting thread leaves,
/// after which the block decides together whether to return. Within it, the
/// runs between warp ops are scopes too, which the warp leaves together. While
/// a scope is rewritten, `sarek.return` stands for leaving it.
class FaultLowering {
public:
  explicit FaultLowering(KernelOp kernel)
      : kernel(kernel), budget(kernel),
        b(kernel.getLoc(), kernel.getContext(), &budget), log(kernel) {}

  LogicalResult run() {
    for (PrintfOp print : collectOps<PrintfOp>(kernel)) {
      b.moveTo(print);
      if (failed(budget.check(print.getLoc())))
        return failure();
      log.recordPrint(b, print);
      print.erase();
    }
    Block &body = *kernel.getBody();
    if (isa<ReturnOp>(body.back()))
      body.back().erase();
    for (Operation &op : llvm::make_early_inc_range(body))
      if (isa<ArrayOpInterface>(op))
        op.moveBefore(&body.front());
    lower(body, Level::Block, /*endsScope=*/true);
    structureExits(body, {}, kernel.getLoc());
    return budget.check(kernel.getLoc());
  }

private:
  enum class Level : uint8_t { Block, Warp };

  void lower(Block &block, Level level, bool endsScope) {
    SmallVector<Operation *> run;
    for (Operation &op : llvm::make_early_inc_range(block)) {
      if (op.hasTrait<OpTrait::IsTerminator>())
        break;
      if (!containsOp(&op, level == Level::Block ? synchronizesBlock
                                                 : synchronizesWarp)) {
        run.push_back(&op);
        continue;
      }
      lowerRun(run, level, /*endsScope=*/false);
      run.clear();
      for (Region &region : op.getRegions())
        if (!region.empty())
          lower(region.front(), level, /*endsScope=*/false);
    }
    lowerRun(run, level, endsScope);
  }

  void lowerRun(ArrayRef<Operation *> run, Level level, bool endsScope) {
    if (llvm::none_of(run,
                      [](Operation *op) { return containsOp<CheckOp>(op); }))
      return;
    Block *parent = run.front()->getBlock();
    Block::iterator after = std::next(run.back()->getIterator());
    SmallVector<OpOperand *> laterUses = findLaterUses(run);
    // The scope starts at the first fault, which leaves the arrays outside.
    Block scope;
    for (Operation *op : run)
      if (!scope.empty() || containsOp<CheckOp>(op))
        op->moveBefore(&scope, scope.end());

    if (level == Level::Block)
      lower(scope, Level::Warp, /*endsScope=*/true);
    else
      leaveAtFaults(scope);
    groupExits(scope);
    b.setLoc(kernel.getLoc());
    b.setInsertionPoint(parent, after);
    if (endsScope) {
      parent->getOperations().splice(after, scope.getOperations());
      return;
    }
    Value faulted = closeScope(scope, laterUses);
    b.ifThen(level == Level::Block
                 ? anyInBlock(faulted)
                 : VoteOp::create(b, b.getI1Type(), VoteKind::Any, faulted),
             [&] { ReturnOp::create(b, ValueRange()); });
  }

  void leaveAtFaults(Block &scope) {
    scope.walk([&](CheckOp check) {
      if (failed(budget.check(check.getLoc())))
        return;
      b.moveTo(check);
      b.ifThen(b.bitNot(check.getCondition()), [&] {
        log.recordFault(b, check);
        ReturnOp::create(b, ValueRange());
      });
      check.erase();
    });
  }

  /// Each exit puts all that follows it one level deeper. So a long row of them
  /// is cut into scopes, which have one exit each. Not for scopes with
  /// barriers: PoCL's time would grow exponentially.
  void groupExits(Block &block) {
    constexpr size_t kGroup = 8;
    SmallVector<Operation *> exits;
    for (Operation &op : block) {
      if (!containsOp<ReturnOp>(&op))
        continue;
      exits.push_back(&op);
      for (Region &region : op.getRegions())
        if (!region.empty())
          groupExits(region.front());
    }
    while (exits.size() > 2 * kGroup) {
      SmallVector<Operation *> fewer;
      ArrayRef<Operation *> rest = exits;
      for (; rest.size() >= kGroup; rest = rest.drop_front(kGroup))
        fewer.push_back(enclose(rest.front(), rest[kGroup - 1]));
      llvm::append_range(fewer, rest);
      exits = std::move(fewer);
    }
  }

  /// Makes a scope of the ops from `first` to `last`, and returns its exit.
  Operation *enclose(Operation *first, Operation *last) {
    Block *parent = first->getBlock();
    Block::iterator after = std::next(last->getIterator());
    SmallVector<Operation *> run(llvm::make_pointer_range(
        llvm::make_range(first->getIterator(), after)));
    SmallVector<OpOperand *> laterUses = findLaterUses(run);
    Block scope;
    for (Operation *op : run)
      op->moveBefore(&scope, scope.end());
    b.setLoc(last->getLoc());
    b.setInsertionPoint(parent, after);
    b.ifThen(closeScope(scope, laterUses),
             [&] { ReturnOp::create(b, ValueRange()); });
    return &*std::prev(after);
  }

  /// Puts `scope` at the emitter's position, and returns whether it was left.
  Value closeScope(Block &scope, SmallVector<OpOperand *> uses) {
    llvm::erase_if(uses, [&](OpOperand *use) {
      return use->get().getParentBlock() != &scope;
    });
    llvm::SetVector<Value> outputs;
    SmallVector<size_t> positions;
    for (OpOperand *use : uses) {
      outputs.insert(use->get());
      positions.push_back(llvm::find(outputs, use->get()) - outputs.begin());
    }
    SmallVector<Type> types(ValueRange(outputs.getArrayRef()).getTypes());
    scope.walk([&](ReturnOp exit) {
      Emitter inside(exit);
      Values values = inside.undefs(types);
      values.push_back(inside.i1(true));
      exit->setOperands(values);
    });
    Emitter end = b;
    end.setInsertionPointToEnd(&scope);
    Values values(outputs.begin(), outputs.end());
    values.push_back(end.i1(false));
    ReturnOp::create(end, values);
    // The ops of the scope are about to be replaced.
    for (OpOperand *use : uses)
      use->set(b.undef(use->get().getType()));
    types.push_back(b.getI1Type());
    structureExits(scope, types, b.getLoc());
    Values results = inlineBlock(b, scope);
    for (auto [use, position] : llvm::zip(uses, positions))
      use->set(results[position]);
    return results.back();
  }

  Value anyInBlock(Value faulted) {
    if (!flag)
      createFlag();
    b.ifThen(faulted, [&] { b.store(b.i32(1), flag, b.i64(0)); });
    BarrierOp::create(b);
    Value any = b.compare(Predicate::ne, b.load(flag, b.i64(0)), 0);
    // No thread may set the flag again before all have read it.
    BarrierOp::create(b);
    return any;
  }

  void createFlag() {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(kernel.getBody());
    flag = createSharedArray(b, b.getI32Type(), 1);
    b.store(b.i32(0), flag, b.i64(0));
    BarrierOp::create(b);
  }

  KernelOp kernel;
  OpBudget budget;
  Emitter b;
  DeviceLog log;
  /// A word in shared memory, set once a thread of the block has faulted.
  Value flag;
};

struct LowerFaultsPass : impl::LowerFaultsPassBase<LowerFaultsPass> {
  void runOnOperation() override {
    if (failed(requireCoreForm(getOperation())))
      return signalPassFailure();
    if (containsOp<CheckOp, PrintfOp>(getOperation()) &&
        failed(FaultLowering(getOperation()).run()))
      signalPassFailure();
  }
};

} // namespace
} // namespace sarek
