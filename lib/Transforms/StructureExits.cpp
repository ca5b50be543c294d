// Turns `sarek.return`, `sarek.break` and `sarek.continue` into flags.

#include "Control.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/OpQueries.h"
#include "sarek/Transforms/Passes.h"

namespace sarek {
#define GEN_PASS_DEF_STRUCTUREEXITSPASS
#include "sarek/Transforms/Passes.h.inc"

namespace {

/// What a thread has done by some point. A null flag is false, and a null
/// payload is unused. The flags are separate, so that a varying `continue` does
/// not make a uniform `break` look varying.
struct Exits {
  /// Took any exit, so skips the rest of the trip or function.
  Value left;
  /// Broke or returned, so leaves the loop.
  Value broke;
  Value returned;
  Values continueValues, breakValues, returnValues;

  static constexpr size_t kFlagCount = 3;

  /// The flags and then the payloads, with the payloads sized to fit `other`.
  SmallVector<Value *> getSlots(const Exits &other) {
    SmallVector<Value *> slots{&left, &broke, &returned};
    for (auto member :
         {&Exits::continueValues, &Exits::breakValues, &Exits::returnValues}) {
      Values &values = this->*member;
      values.resize(std::max(values.size(), (other.*member).size()));
      for (Value &value : values)
        slots.push_back(&value);
    }
    return slots;
  }
};

} // namespace

static Exits lowerBlock(Block &block);

static bool isInside(Value value, Operation *op) {
  Operation *owner = value.getParentBlock()->getParentOp();
  return owner && op->isAncestor(owner);
}

/// Cheap ops that cannot trap, such as the step of a counter.
static bool isCheap(Operation *op) {
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::FloorDivSIOp>(op))
    return getConstant(op->getOperand(1)).value_or(0) > 0;
  return isa<arith::ConstantOp, arith::AddIOp, arith::SubIOp, arith::MulIOp,
             arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp, LiteralOp>(op);
}

static constexpr int kExpressionDepth = 4;

static bool canHoist(Value value, Operation *from, int depth) {
  if (!isInside(value, from))
    return true;
  Operation *op = value.getDefiningOp();
  return depth > 0 && op && isCheap(op) &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return canHoist(operand, from, depth - 1);
         });
}

static void hoist(Value value, Operation *from) {
  if (!isInside(value, from))
    return;
  Operation *op = value.getDefiningOp();
  for (Value operand : op->getOperands())
    hoist(operand, from);
  op->moveBefore(from);
}

static bool isSameExpression(Value a, Value b, int depth) {
  if (a == b)
    return true;
  Operation *first = a.getDefiningOp(), *second = b.getDefiningOp();
  if (depth == 0 || !first || !second || !isCheap(first))
    return false;
  return OperationEquivalence::isEquivalentTo(
      first, second,
      [&](Value x, Value y) {
        return success(isSameExpression(x, y, depth - 1));
      },
      nullptr, OperationEquivalence::IgnoreLocations);
}

/// A value outside `branch` that serves for both of its sides, if there is one.
/// It does not pass through the branch, and so does not vary with it.
static Value findCommonPayload(Value a, Value b, scf::IfOp branch) {
  Value value = a ? a : b;
  if ((a && b && !isSameExpression(a, b, kExpressionDepth)) ||
      !canHoist(value, branch, kExpressionDepth))
    return {};
  hoist(value, branch);
  return value;
}

/// Passes the exits of both sides out of `branch`.
static Exits merge(scf::IfOp branch, Exits first, Exits second) {
  SmallVector<Value *> slots = first.getSlots(second);
  SmallVector<Value *> others = second.getSlots(first);
  SmallVector<Value *> yielded;
  for (auto [i, slot, other] : llvm::enumerate(slots, others)) {
    if (!*slot && !*other)
      continue;
    bool isFlag = i < Exits::kFlagCount;
    if (Value common =
            isFlag ? Value() : findCommonPayload(*slot, *other, branch)) {
      *slot = common;
      continue;
    }
    Type type = (*slot ? *slot : *other).getType();
    for (auto [yield, value] : {std::pair(branch.thenYield(), *slot),
                                std::pair(branch.elseYield(), *other)}) {
      Emitter b(yield);
      if (!value)
        value = isFlag ? b.i1(false) : b.undef(type);
      yield->insertOperands(yield.getNumOperands(), value);
    }
    yielded.push_back(slot);
  }
  ValueRange added = branch.thenYield().getOperands().take_back(yielded.size());
  ValueRange results = addResults(branch, added.getTypes())->getResults();
  for (auto [slot, result] :
       llvm::zip(yielded, results.take_back(yielded.size())))
    *slot = result;
  return first;
}

static Exits lowerExit(Operation *op) {
  Emitter b(op);
  b.setLoc(NameLoc::get(op->getName().getIdentifier(), op->getLoc()));
  Exits exits;
  exits.left = b.i1(true);
  Values *payload = &exits.continueValues;
  if (!isa<ContinueOp>(op)) {
    exits.broke = exits.left;
    payload = &exits.breakValues;
  }
  if (isa<ReturnOp>(op)) {
    exits.returned = exits.left;
    payload = &exits.returnValues;
  }
  for (Value value : op->getOperands())
    payload->push_back(value.getDefiningOp<UndefOp>() ? Value() : value);
  op->erase();
  return exits;
}

NameLoc getExitOfFlag(Value constant) {
  Location loc = constant.getLoc();
  while (auto call = dyn_cast<CallSiteLoc>(loc))
    loc = call.getCallee();
  auto name = dyn_cast<NameLoc>(loc);
  if (!name || !constant.getDefiningOp<arith::ConstantOp>() ||
      !name.getName().strref().starts_with("sarek."))
    return {};
  return name;
}

static Exits lowerIf(scf::IfOp branch) {
  if (branch.getElseRegion().empty()) {
    Emitter b(branch);
    b.createBlock(&branch.getElseRegion());
    scf::YieldOp::create(b);
  }
  Exits first = lowerBlock(*branch.thenBlock());
  Exits second = lowerBlock(*branch.elseBlock());
  return merge(branch, first, second);
}

static Values fillUnused(Emitter &b, Values values, TypeRange types) {
  values.resize(types.size());
  for (auto [value, type] : llvm::zip(values, types))
    if (!value)
      value = b.undef(type);
  return values;
}

static Exits lowerLoop(LoopOp loop) {
  Emitter b(loop);
  Block *body = loop.getBody();
  b.setInsertionPointToEnd(body);
  scf::YieldOp::create(b);
  Exits inner = lowerBlock(*body);

  // Only a return passes beyond the loop.
  Exits outer;
  outer.returned = inner.returned;
  outer.returnValues = inner.returnValues;
  SmallVector<Value *> passed = outer.getSlots(outer);
  llvm::erase_if(passed, [](Value *slot) { return !*slot; });

  b.setInsertionPoint(&body->back());
  Values forwarded =
      fillUnused(b, inner.continueValues, loop.getOperandTypes());
  forwarded.append(fillUnused(b, inner.breakValues, loop.getResultTypes()));
  for (Value *slot : passed)
    forwarded.push_back(*slot);
  Value stays = inner.broke ? b.bitNot(inner.broke) : b.i1(true);
  forwarded.insert(forwarded.begin(), stays);
  body->back().setOperands(forwarded);

  b.setInsertionPoint(loop);
  size_t carried = loop.getNumOperands();
  Values results = b.whileLoop(
      loop.getInits(),
      [&](ValueRange state) { return inlineBlock(b, *body, state); },
      [&](ValueRange state) { return Values(state.take_front(carried)); });
  replaceOp(loop, ValueRange(results).slice(carried, loop.getNumResults()));
  for (auto [slot, result] :
       llvm::zip(passed, ValueRange(results).take_back(passed.size())))
    *slot = result;
  outer.left = outer.broke = outer.returned;
  return outer;
}

/// Rewrites a loop that holds a return as a `sarek.loop`.
static LoopOp convertToLoop(scf::WhileOp original) {
  Emitter b(original);
  auto loop = LoopOp::create(b, original.getResultTypes(), original.getInits());
  TypeRange types = original.getInits().getTypes();
  Block *body = b.createBlock(&loop.getRegion(), {}, types,
                              SmallVector<Location>(types.size(), b.getLoc()));
  Values decided =
      inlineBlock(b, *original.getBeforeBody(), body->getArguments());
  ValueRange forwarded = ValueRange(decided).drop_front();
  b.ifThen(b.bitNot(decided.front()), [&] { BreakOp::create(b, forwarded); });
  ContinueOp::create(b, inlineBlock(b, *original.getAfterBody(), forwarded));
  replaceOp(original, loop.getResults());
  return loop;
}

static Exits lowerOp(Operation *op) {
  if (isExit(op))
    return lowerExit(op);
  if (!containsOp<ReturnOp, BreakOp, ContinueOp, LoopOp>(op))
    return {};
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return lowerIf(branch);
  if (auto loop = dyn_cast<LoopOp>(op))
    return lowerLoop(loop);
  if (isa<scf::ForOp, scf::WhileOp>(op) && containsOp<ReturnOp>(op)) {
    auto counted = dyn_cast<scf::ForOp>(op);
    return lowerLoop(convertToLoop(counted ? convertToWhile(counted)
                                           : cast<scf::WhileOp>(op)));
  }
  for (Region &region : op->getRegions())
    lowerBlock(region.front());
  return {};
}

static void eraseUnreachable(Operation *first, Operation *terminator) {
  Emitter b(first);
  terminator->setOperands(b.undefs(terminator->getOperandTypes()));
  Operation *kept = first->getPrevNode();
  while (terminator->getPrevNode() != kept)
    terminator->getPrevNode()->erase();
}

/// Moves the ops from `first` on under a test that the thread has not left.
static Exits guardRest(Operation *first, Operation *terminator, Exits exits) {
  Emitter b(first);
  b.setLoc(exits.left.getLoc());
  Value stays = b.bitNot(exits.left);
  auto guard = scf::IfOp::create(b, TypeRange(terminator->getOperandTypes()),
                                 stays, true, true);
  Block *rest = guard.thenBlock();
  rest->getOperations().splice(rest->end(), first->getBlock()->getOperations(),
                               first->getIterator(), terminator->getIterator());
  b.setInsertionPointToEnd(rest);
  scf::YieldOp::create(b, terminator->getOperands());
  b.setInsertionPointToEnd(guard.elseBlock());
  scf::YieldOp::create(b, b.undefs(guard.getResultTypes()));
  terminator->setOperands(guard.getResults());
  Exits inner = lowerBlock(*rest);
  return inner.left ? merge(guard, inner, exits) : exits;
}

/// The block ends in a terminator.
static Exits lowerBlock(Block &block) {
  Operation *terminator = &block.back();
  for (Operation *op = &block.front(); op != terminator;) {
    Operation *next = op->getNextNode();
    bool isLast = neverFallsThrough(op);
    Exits exits = lowerOp(op);
    if (isLast) {
      eraseUnreachable(next, terminator);
      return exits;
    }
    if (exits.left)
      return next == terminator ? exits : guardRest(next, terminator, exits);
    op = next;
  }
  return {};
}

void structureExits(Block &body, TypeRange results, Location loc) {
  lowerBranches(body);
  Emitter b(loc, loc.getContext());
  b.setInsertionPointToEnd(&body);
  Operation *terminator = scf::YieldOp::create(b);
  Exits exits = lowerBlock(body);
  terminator->erase();
  ReturnOp::create(b, fillUnused(b, exits.returnValues, results));
}

namespace {
struct StructureExitsPass : impl::StructureExitsPassBase<StructureExitsPass> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<FunctionOpInterface>())
      if (isa<KernelOp, FuncOp>(function) && !function.isExternal())
        structureExits(function.front(), function.getResultTypes(),
                       function.getLoc());
  }
};
} // namespace

} // namespace sarek
