// Finds what a producer stores as a function of where it stores it.
//
// From `if (i < n) t[i + 1] = x[i] * 2` follows `t[e] = x[e - 1] * 2`. The
// guard is gone: an element that no thread wrote is undefined, so any value
// will do for it, as long as computing that value does not fault. For an
// element that a thread did write, it faults where that thread would have.

#include "Inside.h"
#include "Legality.h"
#include "Rewrites.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/RegionUtils.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/OpQueries.h"
#include "sarek/Dialect/Rewriting.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sarek::fusion {

/// Keeps the recursion over a long chain of ops within a small stack.
static constexpr int kMaxDepth = 400;

/// Whether `value` follows from the host's values alone.
static bool isInvariant(Value value, int depth = 6) {
  Operation *op = value.getDefiningOp();
  return isHostValue(value) ||
         (op && depth > 0 && isa<arith::ArithDialect>(op->getDialect()) &&
          llvm::all_of(op->getOperands(), [&](Value operand) {
            return isInvariant(operand, depth - 1);
          }));
}

namespace {

/// Copies the ops that a value needs into a formula.
class Slicer {
public:
  Slicer(const Stage &writer, Value temp, HostValues &host,
         Assumptions &assumptions, Block &formula)
      : writer(writer), temp(temp), host(host), assumptions(assumptions),
        formula(formula), b(formula.getTerminator()) {}

  /// Notes that `value` equals `known`, and solves for what it is made from.
  void solve(Value value, Value known) {
    if (isInvariant(value) || copies.contains(value))
      return;
    copies.map(value, known);
    Operation *op = value.getDefiningOp();
    if (auto id = dyn_cast_or_null<GlobalIdOp>(op))
      globalIds[static_cast<size_t>(id.getAxis())] = known;
    if (isIntegerCast(op)) {
      Type type = op->getOperand(0).getType();
      if (getBitWidth(type) <= getBitWidth(value.getType()))
        solve(op->getOperand(0), b.resize(known, type, /*isSigned=*/true));
    } else if (isa_and_nonnull<arith::AddIOp, arith::SubIOp>(op)) {
      Value left = op->getOperand(0), right = op->getOperand(1);
      bool isSum = isa<arith::AddIOp>(op);
      if (isInvariant(right))
        solve(left,
              isSum ? b.sub(known, copy(right)) : b.add(known, copy(right)));
      else if (isInvariant(left))
        solve(right,
              isSum ? b.sub(known, copy(left)) : b.sub(copy(left), known));
    }
  }

  /// Once there is an obstacle, this returns an undefined value of the right
  /// type.
  Value copy(Value value) {
    if (isHostValue(value))
      return value;
    if (Value known = copies.lookupOrNull(value))
      return known;
    llvm::SaveAndRestore deeper(depth, depth + 1);
    Value result;
    if (depth > kMaxDepth)
      refuse(value.getLoc(), "is too long to repeat");
    else if (!value.getDefiningOp())
      refuse(value.getLoc(), "depends on a trip of a loop");
    else if (!obstacle)
      result = copyResult(cast<OpResult>(value));
    if (!result)
      result = b.undef(value.getType());
    copies.map(value, result);
    return result;
  }

  void copyCheck(CheckIndexOp check) {
    Value index = copy(check.getIndex()), size = copy(check.getSize());
    b.ifThen(isReached(check), [&] {
      CheckIndexOp::create(b, check.getLoc(), index, size, check.getAxis());
    });
  }

  Verdict obstacle;

private:
  Value refuse(Location loc, const Twine &why) {
    if (!obstacle)
      obstacle = Obstacle{("what " + writer.describe() + " stores in " +
                           describeArray(temp) + " " + why)
                              .str(),
                          {{loc, "it does so here"}}};
    return {};
  }

  Value copyResult(OpResult result) {
    Operation *op = result.getOwner();
    if (isa<scf::IfOp>(op))
      return copyChoice(*matchChoice(result), op->getLoc());
    if (matchId(op) || isa<GridDimOp>(op))
      return copyId(op);
    op->walk([&](Operation *inner) { check(inner, /*inLoop=*/inner != op); });
    llvm::SetVector<Value> needed(llvm::from_range, op->getOperands());
    getUsedValuesDefinedAbove(op->getRegions(), needed);
    for (Value operand : needed)
      copies.map(operand, copy(operand));
    if (obstacle)
      return {};
    if (op->getNumRegions() != 0)
      return copyLoop(op)[result.getResultNumber()];
    Value faults = mayFault(op) ? isReached(op) : b.i1(false);
    Operation *twin = makeSafe(b.clone(*op, copies), faults);
    copies.map(op->getResults(), twin->getResults());
    return twin->getResult(result.getResultNumber());
  }

  void check(Operation *op, bool inLoop) {
    Location loc = op->getLoc();
    Value array = getBuffer(op);
    if (array && !writesBuffer(op) && !isa<AtomicOp>(op)) {
      if (writer.writes(array))
        refuse(loc,
               "depends on " + describeArray(array) + ", which it also writes");
      else if (!isHostValue(array) && !array.getDefiningOp<TableOp>())
        refuse(loc, "passes through a view, or a shared or local array");
    } else if (isa<LaneIdOp, WarpIdOp>(op) || (inLoop && matchId(op))) {
      refuse(loc, "depends on the thread, and not just on the subscripts");
    } else if (op->getNumRegions() == 0 && !isMemoryEffectFree(op)) {
      refuse(loc, "depends on other threads, or on memory that it changes");
    }
    llvm::TypeSwitch<Operation *>(op).Case<GetOp, SetOp, LoadMemberOp>(
        [&](auto member) {
          if (!member.getPositions().empty())
            refuse(loc, "indexes an aggregate at run time");
        });
  }

  /// Computes both sides of a branch and selects one, which `makeSafe` allows.
  Value copyChoice(Choice choice, Location loc) {
    auto [test, first, second] = choice;
    if (first.getDefiningOp<UndefOp>())
      return copy(second);
    if (second.getDefiningOp<UndefOp>())
      return copy(first);
    if (isa<MemRefType>(first.getType()))
      return refuse(loc, "comes from a choice of arrays");
    Value condition = copy(test);
    Value whenTrue = copy(first);
    return b.select(condition, whenTrue, copy(second));
  }

  Value copyId(Operation *id) {
    auto axis = static_cast<size_t>(*cast<IdOpInterface>(id).findAxis());
    if (isa<GridDimOp>(id))
      return b.resize(writer.shape.grid[axis], b.getI32Type(), true);
    Value global = globalIds[axis];
    if (!global && writer.shape.hasOneThread(axis))
      return b.i32(0);
    if (!global)
      return refuse(id->getLoc(),
                    "depends on the thread, and not just on the subscripts");
    Value size = b.i32(writer.shape.block[axis]);
    if (isa<ThreadIdOp>(id))
      return arith::RemUIOp::create(b, global, size);
    return isa<BlockIdOp>(id) ? arith::DivUIOp::create(b, global, size)
                              : global;
  }

  /// Whether the thread that stores the element exists, and gets to `inner`.
  Value isReached(Operation *inner) {
    Value reached = b.i1(true);
    for (size_t axis = 0; axis < 3; ++axis) {
      if (globalIds[axis])
        reached = b.bitAnd(
            reached, b.compare(Predicate::ult, globalIds[axis],
                               b.resize(writer.shape.getExtent(host, axis),
                                        b.getI32Type(), /*isSigned=*/true)));
      else if (!writer.shape.hasOneThread(axis))
        refuse(inner->getLoc(), "may fault or loop in an unknown thread");
    }
    for (Operation *op = inner; op->getParentOp()->getParentOp();
         op = op->getParentOp()) {
      auto branch = dyn_cast<scf::IfOp>(op->getParentOp());
      if (!branch) {
        refuse(inner->getLoc(), "may fault or loop within a loop");
        break;
      }
      Value taken = copy(branch.getCondition());
      reached = b.bitAnd(reached, op->getBlock() == branch.thenBlock()
                                      ? taken
                                      : b.bitNot(taken));
    }
    return reached;
  }

  /// A loop might not end for a thread that never reached it, so it keeps all
  /// its guards.
  Values copyLoop(Operation *loop) {
    Value reached = isReached(loop);
    Values results = b.ifElse(
        reached,
        [&] {
          IRMapping inside = copies;
          return Values(b.clone(*loop, inside)->getResults());
        },
        [&] { return b.undefs(loop->getResultTypes()); });
    copies.map(loop->getResults(), results);
    return results;
  }

  Value getSize(Value array, int64_t axis) {
    if (isHostValue(array))
      return host.getSize(array, axis);
    return host.getIndex(cast<MemRefType>(array.getType()).getDimSize(axis));
  }

  bool isInBounds(Value subscript, Value size) {
    std::optional<int64_t> most = getConstant(subscript);
    if (auto argument = dyn_cast<BlockArgument>(subscript);
        argument && argument.getOwner() == &formula) {
      Value own = getSize(temp, argument.getArgNumber());
      if (own == size)
        return true;
      most = getConstant(own).value_or(0) - 1;
    }
    return most && *most >= 0 && *most < getConstant(size).value_or(0);
  }

  static bool mayDivideByZero(Operation *op) {
    return getCostClass(op) == CostClass::IntegerDivision &&
           getConstant(op->getOperand(1)).value_or(0) == 0;
  }

  /// Whether the writer could fault at `op`, at a call that passes the host's
  /// tests.
  bool mayFault(Operation *op) {
    if (mayDivideByZero(op))
      return true;
    Value array = getBuffer(op);
    return array &&
           !llvm::all_of(llvm::enumerate(getIndices(op)), [&](auto each) {
             return assumeInside(op, each.value(), getSize(array, each.index()),
                                 writer.shape, host, assumptions);
           });
  }

  /// Lets `op` run without the guards that it had: it faults only if `faults`.
  /// Returns what stands for it.
  Operation *makeSafe(Operation *op, Value faults) {
    Emitter at(op);
    if (mayDivideByZero(op)) {
      Value divisor = op->getOperand(1);
      Value isZero = at.compare(Predicate::eq, divisor, 0);
      op->setOperand(1, at.select(at.bitAnd(isZero, at.bitNot(faults)),
                                  at.like(divisor, 1), divisor));
    }
    Value array = getBuffer(op);
    if (!array)
      return op;
    Value inside = at.i1(true);
    for (auto [axis, subscript] : llvm::enumerate(getIndices(op)))
      if (Value size = getSize(array, static_cast<int64_t>(axis));
          !isInBounds(subscript, size))
        inside = at.bitAnd(inside, at.compare(Predicate::ult, subscript, size));
    inside = at.bitOr(inside, faults);
    if (getConstant(inside) == -1)
      return op;
    Value guarded = at.ifElse(
                          inside, [&] { return at.clone(*op)->getResults(); },
                          [&] { return at.undefs(op->getResultTypes()); })
                        .front();
    replaceOp(op, guarded);
    return guarded.getDefiningOp();
  }

  const Stage &writer;
  Value temp;
  HostValues &host;
  Assumptions &assumptions;
  Block &formula;
  Emitter b;
  IRMapping copies;
  std::array<Value, 3> globalIds;
  int depth = 0;
};

} // namespace

Verdict Formula::derive(const Stage &writer, Value temp, HostValues &host,
                        Assumptions &assumptions) {
  ArrayRef<Access> stores = writer.arrays.find(temp)->second.accesses;
  auto refuse = [&](const Access &access, StringRef why) {
    return Obstacle{writer.describe() + " " + why.str() + describeArray(temp),
                    {{access.op->getLoc(),
                      writer.describe() + " " + describeAccess(access)}}};
  };
  for (const Access &store : stores) {
    if (!store.isPlain() || store.reads)
      return refuse(store, "does more than store to ");
    if (!llvm::equal(getIndices(store.op), getIndices(stores.front().op)))
      return refuse(store, "stores at several subscripts of ");
  }
  DominanceInfo dominance;
  Block *common = stores.front().op->getBlock();
  for (const Access &store : stores)
    common = dominance.findNearestCommonDominator(common, store.op->getBlock());
  for (const Access &store : stores)
    for (Operation *op = store.op; op->getBlock() != common;)
      if (op = op->getParentOp(); !isa<scf::IfOp>(op))
        return refuse(store, "stores both in and around a loop to ");

  // The stores become one value, in a copy of the writer.
  Location loc = stores.front().op->getLoc();
  Stage scratch(loc);
  IRMapping mapping;
  mapping.map(&writer.getBody(), &scratch.getBody());
  Emitter b(scratch.getBody().getTerminator());
  for (Operation &op : writer.getBody().without_terminator())
    b.clone(op, mapping);
  // The rewrite may replace the subscripts. An op that uses them keeps track.
  b.setInsertionPoint(mapping.lookup(common)->getTerminator());
  Values subscripts;
  for (Value subscript : getIndices(stores.front().op))
    subscripts.push_back(mapping.lookupOrDefault(subscript));
  Operation *keeper =
      UnrealizedConversionCastOp::create(b, b.getI1Type(), subscripts);
  Value stored = forwardElement(*mapping.lookup(common), temp);

  holder = std::make_unique<Stage>(loc);
  Slicer slicer(writer, temp, host, assumptions, getBlock());
  for (Value subscript : keeper->getOperands())
    slicer.solve(subscript, getBlock().addArgument(b.getIndexType(), loc));
  Value result = slicer.copy(stored);
  scratch.getBody().walk([&](CheckIndexOp check) { slicer.copyCheck(check); });
  getBlock().back().setOperands(result);
  eraseUnused(getBlock());
  return slicer.obstacle;
}

void Formula::replaceLoads(Stage &reader, Value temp) {
  for (const Access &load : reader.arrays[temp].accesses) {
    Emitter b(load.op);
    Value value = cloneBlock(b, getBlock(), getIndices(load.op)).front();
    if (auto member = dyn_cast<LoadMemberOp>(load.op))
      value = GetOp::create(b, member.getType(), value, member.getPath(),
                            member.getPositions());
    replaceOp(load.op, value);
  }
}

} // namespace sarek::fusion
