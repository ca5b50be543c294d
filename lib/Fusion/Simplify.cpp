// Folds, shares and forwards values in the body of a stage.
//
// Upstream's canonicalizer cannot serve here: it would fold a shift or a cast
// before its result has been defined.

#include "Stage.h"
#include "mlir/Transforms/RegionUtils.h"

namespace sarek::fusion {

static bool isUndefined(Value value) { return value.getDefiningOp<UndefOp>(); }

/// Those that upstream folds as the language defines them.
static bool isWrappingOp(Operation *op) {
  return isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::AndIOp,
             arith::OrIOp, arith::XOrIOp, arith::CmpIOp>(op);
}

static bool isIntegerCast(Operation *op) {
  return isa_and_nonnull<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp>(
      op);
}

namespace {

/// The value of an element that the thread has loaded or stored.
struct Content {
  Value array;
  SmallVector<Value, 2> subscripts;
  Value value;
  /// A store in the current block that nothing has had a chance to read.
  Operation *unreadStore = nullptr;
};
using Memory = SmallVector<Content>;

class Simplifier {
public:
  Simplifier(Block &body, bool mayOverlap)
      : body(body), mayOverlap(mayOverlap) {}

  /// Returns whether another run may find more.
  bool run() {
    body.walk([&](Operation *op) {
      std::optional<ElementAccess> element = ElementAccess::of(op);
      if (element)
        stripCasts(*element->array);
      for (OpOperand &operand : op->getOpOperands())
        if (isa<MemRefType>(operand.get().getType()) &&
            (!element || element->writes) && !isa<memref::CastOp>(op))
          mayChange.insert(getSource(operand.get()));
    });
    Emitter b(&body.front());
    endOfPrologue = b.undef(b.getI1Type()).getDefiningOp();
    visit(body, {}, endOfPrologue->getNextNode());
    endOfPrologue->erase();
    eraseDeadCode(body);
    return mergeBranches(body);
  }

private:
  static Value getSource(Value array) {
    while (!isHostValue(array) && array.getDefiningOp<memref::CastOp>())
      array = array.getDefiningOp()->getOperand(0);
    return array;
  }

  static void stripCasts(OpOperand &array) {
    if (Value source = getSource(array.get()); isHostValue(source))
      array.set(source);
  }

  void visit(Block &block, Memory memory, Operation *first) {
    size_t outer = scope.size();
    for (Operation *op = first; op;) {
      for (OpOperand &operand : op->getOpOperands())
        if (auto found = truths.find(operand.get()); found != truths.end())
          operand.set(share(Emitter(op).i1(found->second)));
      Operation *next = op->getNextNode();
      if (auto branch = dyn_cast<scf::IfOp>(op);
          branch && getConstant(branch.getCondition())) {
        next = inlineBranch(branch);
      } else if (op->getNumRegions() != 0) {
        visitRegions(op, memory);
      } else if (op->getNumResults() == 1 && isMemoryEffectFree(op)) {
        share(op->getResult(0));
      } else if (next) {
        visitEffect(op, memory);
      }
      op = next;
    }
    for (; scope.size() > outer; scope.pop_back())
      available.erase(scope.back());
  }

  /// Returns the first op that has taken its place, or else the next.
  static Operation *inlineBranch(scf::IfOp branch) {
    Operation *before = branch->getPrevNode();
    Block *parent = branch->getBlock();
    if (Block *side = *getConstant(branch.getCondition()) != 0
                          ? branch.thenBlock()
                          : branch.elseBlock()) {
      branch.replaceAllUsesWith(side->back().getOperands());
      side->back().erase();
      parent->getOperations().splice(branch->getIterator(),
                                     side->getOperations());
    }
    branch.erase();
    return before ? before->getNextNode() : &parent->front();
  }

  /// A simpler value for the result of `op`, if there is one.
  Value fold(Operation *op) {
    Emitter b(op);
    Type type = op->getResult(0).getType();
    if (auto choice = dyn_cast<arith::SelectOp>(op))
      if (std::optional<int64_t> taken = getConstant(choice.getCondition()))
        return *taken ? choice.getTrueValue() : choice.getFalseValue();
    if (isIntegerCast(op)) {
      Value source = op->getOperand(0);
      if (std::optional<int64_t> constant = getConstant(source))
        return share(b.constant(type, *constant));
      Operation *inner = source.getDefiningOp();
      if (isIntegerCast(inner) &&
          (source.getType().isIndex() || source.getType().isInteger(64)) &&
          inner->getOperand(0).getType() == type)
        return inner->getOperand(0);
    }
    if (!isWrappingOp(op))
      return {};
    if (auto compare = dyn_cast<arith::CmpIOp>(op))
      if (Value swapped = orderOperands(b, compare))
        return swapped;
    if (isa<arith::XOrIOp>(op) && getConstant(op->getOperand(1)) == -1)
      if (auto compare = op->getOperand(0).getDefiningOp<arith::CmpIOp>())
        return share(arith::CmpIOp::create(
            b, arith::invertPredicate(compare.getPredicate()), compare.getLhs(),
            compare.getRhs()));
    // Folding a comparison of a constant would swap its operands back.
    if (isa<arith::CmpIOp>(op) && !getConstant(op->getOperand(1)))
      return {};
    SmallVector<OpFoldResult, 1> folded;
    if (failed(op->fold(folded)) || folded.empty())
      return {};
    if (auto value = dyn_cast<Value>(folded.front()))
      return value == op->getResult(0) ? Value() : value;
    auto constant = dyn_cast<IntegerAttr>(cast<Attribute>(folded.front()));
    return constant ? share(arith::ConstantOp::create(b, constant)) : Value();
  }

  /// Writes `a > b` as `b < a`.
  Value orderOperands(Emitter &b, arith::CmpIOp compare) {
    for (auto [greater, less] : {std::pair(Predicate::sgt, Predicate::slt),
                                 std::pair(Predicate::sge, Predicate::sle),
                                 std::pair(Predicate::ugt, Predicate::ult),
                                 std::pair(Predicate::uge, Predicate::ule)})
      if (compare.getPredicate() == greater)
        return share(
            arith::CmpIOp::create(b, less, compare.getRhs(), compare.getLhs()));
    return {};
  }

  /// Subscripts and guards go to the front of the body, where those of all
  /// branches, and of all merged launches, meet.
  bool belongsInPrologue(Operation *op) const {
    return (isWrappingOp(op) || isIntegerCast(op) ||
            isa<arith::ConstantOp, UndefOp, ThreadIdOp, BlockIdOp, GlobalIdOp,
                GridDimOp>(op)) &&
           llvm::all_of(op->getOperands(), [&](Value operand) {
             return prologue.contains(operand) || isHostValue(operand);
           });
  }

  /// Returns the value that takes the place of the result of a pure op.
  Value share(Value result) {
    Operation *op = result.getDefiningOp();
    Value other = fold(op);
    if (!other)
      other = (*available.insert(op).first)->getResult(0);
    if (other != result) {
      result.replaceAllUsesWith(other);
      op->erase();
    } else if (belongsInPrologue(op)) {
      op->moveBefore(endOfPrologue);
      prologue.insert(result);
    } else {
      scope.push_back(op);
    }
    return other;
  }

  /// Forgets what `op` may change. Other threads' stores are seen only after a
  /// barrier, a fence or an atomic: without one there would be a race.
  void forget(Operation *op, Memory &memory) const {
    std::optional<ElementAccess> element = ElementAccess::of(op);
    if (element && !isa<AtomicOp>(op)) {
      Value array = element->array->get();
      if (!element->writes || array.getDefiningOp<LocalOp>() ||
          array.getDefiningOp<SharedOp>())
        return;
      if (isHostValue(array) && !mayOverlap) {
        llvm::erase_if(memory, [&](Content &c) { return c.array == array; });
        return;
      }
    } else if (op->getNumRegions() != 0 || isMemoryEffectFree(op) ||
               isa<scf::ConditionOp>(op)) {
      return;
    }
    llvm::erase_if(memory, [&](Content &c) {
      return mayOverlap || mayChange.contains(c.array);
    });
  }

  void visitEffect(Operation *op, Memory &memory) {
    std::optional<ElementAccess> element = ElementAccess::of(op);
    Value array = element ? element->array->get() : Value();
    if (!isa<memref::LoadOp, memref::StoreOp>(op) || !isHostValue(array)) {
      for (Content &content : memory)
        content.unreadStore = nullptr;
      return forget(op, memory);
    }
    auto *same = llvm::find_if(memory, [&](const Content &content) {
      return content.array == array &&
             llvm::equal(content.subscripts, element->subscripts);
    });
    if (element->writes) {
      if (same != memory.end() && same->unreadStore)
        same->unreadStore->erase();
      forget(op, memory);
      memory.push_back({array, element->subscripts, op->getOperand(0), op});
    } else if (same != memory.end()) {
      op->getResult(0).replaceAllUsesWith(same->value);
      op->erase();
    } else {
      for (Content &content : memory)
        if (content.array == array || mayOverlap)
          content.unreadStore = nullptr;
      memory.push_back({array, element->subscripts, op->getResult(0)});
    }
  }

  void assume(Value condition, bool truth, SmallVectorImpl<Value> &assumed) {
    constexpr size_t kMostAssumed = 64;
    if (assumed.size() == kMostAssumed ||
        !truths.try_emplace(condition, truth).second)
      return;
    assumed.push_back(condition);
    Operation *op = condition.getDefiningOp();
    if (truth ? isa_and_nonnull<arith::AndIOp>(op)
              : isa_and_nonnull<arith::OrIOp>(op))
      for (Value operand : op->getOperands())
        assume(operand, truth, assumed);
  }

  void visitRegions(Operation *op, Memory &memory) {
    for (Content &content : memory)
      content.unreadStore = nullptr;
    Memory before = memory;
    if (!memory.empty())
      op->walk([&](Operation *inner) { forget(inner, memory); });
    auto branch = dyn_cast<scf::IfOp>(op);
    for (Region &region : op->getRegions()) {
      if (region.empty())
        continue;
      SmallVector<Value> assumed;
      if (branch)
        assume(branch.getCondition(), region.getRegionNumber() == 0, assumed);
      visit(region.front(), branch ? before : memory, &region.front().front());
      for (Value condition : assumed)
        truths.erase(condition);
    }
    if (branch)
      for (OpResult result : branch.getResults())
        if (Value other = foldResult(branch, result.getResultNumber()))
          result.replaceAllUsesWith(other);
  }

  Value foldResult(scf::IfOp branch, unsigned i) {
    Value first = branch.thenYield().getOperand(i);
    Value second = branch.elseYield().getOperand(i);
    for (Value value : {first, second})
      if (value.getParentBlock()->getParentOp() == branch)
        return {};
    if (first == second || isUndefined(second))
      return first;
    if (isUndefined(first))
      return second;
    if (!first.getType().isInteger(1))
      return {};
    // What `and`, `or` and early exits leave.
    Emitter b(branch);
    Value taken = branch.getCondition();
    Value other = share(arith::XOrIOp::create(b, taken, share(b.i1(true))));
    for (auto [constant, value, when, unless] :
         {std::tuple(second, first, other, taken),
          std::tuple(first, second, taken, other)})
      if (std::optional<int64_t> truth = getConstant(constant))
        return *truth ? share(arith::OrIOp::create(b, when, value))
                      : share(arith::AndIOp::create(b, unless, value));
    return {};
  }

  static scf::IfOp merge(scf::IfOp first, scf::IfOp second) {
    for (auto [from, to] :
         llvm::zip(second->getRegions(), first->getRegions())) {
      if (from.empty())
        continue;
      if (to.empty()) {
        to.takeBody(from);
        continue;
      }
      Operation *yield = to.front().getTerminator();
      for (auto [result, value] :
           llvm::zip(first.getResults(), yield->getOperands()))
        replaceAllUsesInRegionWith(result, value, from);
      from.front().getTerminator()->insertOperands(0, yield->getOperands());
      yield->erase();
      to.front().getOperations().splice(to.front().end(),
                                        from.front().getOperations());
    }
    unsigned kept = first.getNumResults();
    scf::IfOp both =
        rebuildBranch(first, llvm::to_vector(llvm::seq<int>(kept)));
    second.replaceAllUsesWith(both.getResults().drop_front(kept));
    second.erase();
    return both;
  }

  /// Merges neighbouring branches on one condition.
  static bool mergeBranches(Block &block) {
    bool merged = false;
    for (Operation *op = &block.front(); op; op = op->getNextNode()) {
      while (auto first = dyn_cast<scf::IfOp>(op)) {
        auto second = dyn_cast<scf::IfOp>(op->getNextNode());
        if (!second || second.getCondition() != first.getCondition())
          break;
        op = merge(first, second);
        merged = true;
      }
      for (Region &region : op->getRegions())
        if (!region.empty())
          merged |= mergeBranches(region.front());
    }
    return merged;
  }

  Block &body;
  bool mayOverlap;
  Operation *endOfPrologue = nullptr;
  DenseSet<Value> prologue;
  /// The arrays that are written, or that have views.
  DenseSet<Value> mayChange;
  DenseSet<Operation *, SameComputation> available;
  /// The available ops outside the prologue, in order.
  SmallVector<Operation *> scope;
  /// The conditions that the enclosing branches have decided.
  DenseMap<Value, bool> truths;
};

} // namespace

void simplify(Block &body, bool mayOverlap) {
  while (Simplifier(body, mayOverlap).run())
    ;
}

} // namespace sarek::fusion
