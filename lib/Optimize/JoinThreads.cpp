// Interleaves the work of the threads that a plan joins, op by op.

#include "Coarsening.h"
#include "Steps.h"
#include "sarek/Analysis/Trips.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sarek {

bool dependsOnData(Value condition) {
  constexpr size_t kMaxInputs = 64;
  llvm::SmallSetVector<Value, 16> inputs;
  inputs.insert(condition);
  for (size_t i = 0; i < std::min(inputs.size(), kMaxInputs); ++i) {
    Operation *op = inputs[i].getDefiningOp();
    if (isa_and_nonnull<LoadOp, AtomicOp, scf::WhileOp>(op))
      return true;
    if (op)
      inputs.insert_range(op->getOperands());
  }
  return false;
}

bool partsThreads(scf::IfOp branch) {
  return !isLikelyBranch(branch) && dependsOnData(branch.getCondition());
}

namespace {

/// Some of the joined threads. Each has a number, whose digits, from the
/// lowest, are its places among the threads in x and y, and the blocks in x and
/// y.
using Copies = SmallVector<int32_t>;

class Joiner {
public:
  Joiner(KernelOp kernel, const Plan &plan, const Uniformity &uniformity,
         bool isSimd)
      : kernel(kernel), plan(plan), uniformity(uniformity), isSimd(isSimd),
        b(kernel), ranges(kernel), block(*getFixedBlock(kernel)) {}

  void run() {
    Block &body = *kernel.getBody();
    SmallVector<Operation *> old(llvm::make_pointer_range(body));
    b.setInsertionPointToEnd(&body);
    for (unsigned axis : {0, 1}) {
      thread[axis] = b.id<ThreadIdOp>(static_cast<Axis>(axis));
      first[axis] = b.mul(b.id<BlockIdOp>(static_cast<Axis>(axis)),
                          plan.getMergedBlocks(axis));
      side[axis] = b.i32(0);
      lane[axis] = thread[axis];
      if (plan.neighbours[axis] == 1)
        continue;
      Value lanes = b.i32(block[axis] / plan.neighbours[axis]);
      side[axis] = arith::DivUIOp::create(b, thread[axis], lanes);
      lane[axis] = arith::RemUIOp::create(b, thread[axis], lanes);
    }
    place = b.add(b.mul(side[1], plan.neighbours[0]), side[0]);
    for (Operation *op : old)
      op->walk([&](SharedOp array) { createArray(array); });

    Copies all = llvm::to_vector(llvm::seq(plan.getCopies()));
    for (Operation *op : old)
      emit(op, all);
    for (Operation *op : llvm::reverse(old))
      op->erase();
  }

private:
  int32_t getDigit(int32_t copy, Ids id) const {
    return copy / countCopies(plan, id - 1) % countCopies(plan, id);
  }

  /// Numbers the copies that differ in `ids`.
  int32_t getKey(int32_t copy, Ids ids) const {
    int32_t key = 0;
    for (Ids id : {kBlockY, kBlockX, kThreadY, kThreadX})
      if (ids & id)
        key = key * countCopies(plan, id) + getDigit(copy, id);
    return key;
  }

  /// The groups of `copies` that agree on `ids`.
  SmallVector<Copies> divide(const Copies &copies, Ids ids) const {
    SmallVector<Copies> groups(countCopies(plan, ids));
    for (int32_t copy : copies)
      groups[getKey(copy, ids)].push_back(copy);
    llvm::erase_if(groups, [](const Copies &group) { return group.empty(); });
    return groups;
  }

  Value get(Value value, int32_t copy) const {
    auto found = values.find(value);
    return found == values.end() ? value : found->second[copy];
  }

  void set(Value value, const Copies &copies, Value now) {
    Values &all = values[value];
    all.resize(plan.getCopies());
    for (int32_t copy : copies)
      all[copy] = now;
  }

  /// Lists `sources` once for each group that disagrees on their `targets`.
  Values gather(ValueRange sources, ValueRange targets, const Copies &copies) {
    Values listed;
    for (auto [source, target] : llvm::zip(sources, targets))
      for (const Copies &group : divide(copies, uniformity.getIds(target)))
        listed.push_back(get(source, group.front()));
    return listed;
  }

  /// Hands out to `targets` what has been gathered for `like`.
  void scatter(ValueRange listed, ValueRange like, ValueRange targets,
               const Copies &copies) {
    auto next = listed.begin();
    for (auto [model, target] : llvm::zip(like, targets))
      for (const Copies &group : divide(copies, uniformity.getIds(model)))
        set(target, group, *next++);
  }

  /// Returns the terminator's last operands, gathered for `targets`.
  Values emitRegion(Region &region, ValueRange targets, const Copies &copies) {
    if (region.empty())
      return {};
    for (Operation &op : region.front().without_terminator())
      emit(&op, copies);
    return gather(region.front().back().getOperands().take_back(targets.size()),
                  targets, copies);
  }

  void emit(Operation *op, const Copies &copies) {
    b.setLoc(op->getLoc());
    if (isa<SharedOp>(op))
      return;
    if (auto hint = dyn_cast<LikelyOp>(op)) {
      for (int32_t copy : copies)
        set(hint, {copy}, get(hint.getCondition(), copy));
      return;
    }
    if (auto branch = dyn_cast<scf::IfOp>(op))
      return emitBranch(branch, copies);
    for (const Copies &group : divide(copies, uniformity.getIds(op))) {
      if (isLoop(op))
        emitLoop(op, group);
      else if (Value id = emitId(op, group.front()))
        set(op->getResult(0), group, id);
      else
        emitCopy(op, group);
    }
  }

  Value emitId(Operation *op, int32_t copy) {
    std::optional<Atom> id = matchId(op);
    if (!id || id->axis == 2)
      return {};
    unsigned axis = id->axis;
    int32_t neighbours = plan.neighbours[axis];
    int32_t size = block[axis] * plan.threads[axis];
    int32_t digit = getDigit(copy, kThreadX << axis);
    int32_t offset = digit / neighbours * block[axis] + digit % neighbours;
    auto getThread = [&](Value own) {
      return b.add(b.mul(own, neighbours), offset);
    };
    Value base =
        b.add(first[axis], getDigit(copy, kBlockX << axis) * neighbours);
    // Blocks that stand side by side continue each other.
    if (isa<GlobalIdOp>(op) && plan.threads[axis] == 1)
      return b.add(b.mul(base, size), getThread(thread[axis]));
    Value blockId = b.add(base, side[axis]);
    if (isa<BlockIdOp>(op))
      return blockId;
    Value threadId = getThread(lane[axis]);
    return isa<ThreadIdOp>(op) ? threadId
                               : b.add(b.mul(blockId, size), threadId);
  }

  void createArray(SharedOp array) {
    int64_t length = getSharedBytes(array) / getElementBytes(array);
    int32_t count = countCopies(plan, uniformity.getIds(array.getResult()));
    // A further line keeps the copies out of each other's cache sets.
    if (isSimd && count > 1)
      length += kLineBytes / getElementBytes(array);
    b.setLoc(array.getLoc());
    arrays[array] = {
        SharedOp::create(
            b, array.getType().clone(length * count * plan.getSides()),
            ValueRange()),
        length, isSimd ? 1 : getInterleaving(array, plan, uniformity)};
  }

  void emitCopy(Operation *op, const Copies &group) {
    IRMapping mapping;
    for (Value operand : op->getOperands())
      mapping.map(operand, get(operand, group.front()));
    Operation *copy = b.clone(*op, mapping);
    for (auto [result, now] : llvm::zip(op->getResults(), copy->getResults()))
      set(result, group, now);

    auto found = arrays.find(getBuffer(op));
    if (found == arrays.end())
      return;
    auto [array, length, width] = found->second;
    int32_t key = getKey(group.front(), uniformity.getIds(found->first));
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(copy);
    Value index =
        b.add(b.mul(getIndexOperand(copy).get(), width),
              key / width * width * plan.getSides() * length + key % width);
    getIndexOperand(copy).set(b.add(index, b.widen(b.mul(place, length))));
    cast<AccessOpInterface>(copy).getBufferMutable().set(array);
  }

  /// All of `copies` take the same way.
  void emitWholeBranch(scf::IfOp op, const Copies &copies) {
    ValueRange results = op.getResults();
    scatter(
        b.ifElse(
            get(op.getCondition(), copies.front()),
            [&] { return emitRegion(op.getThenRegion(), results, copies); },
            [&] { return emitRegion(op.getElseRegion(), results, copies); }),
        results, results, copies);
  }

  void emitBranch(scf::IfOp op, const Copies &copies) {
    // The side with more work gets a version for when all take it.
    auto getWork = [](Region &region) {
      int64_t work = 0;
      region.walk(
          [&](Operation *inner) { work += getBuffer(inner) || isLoop(inner); });
      return work;
    };
    bool holds = isLikelyBranch(op) ||
                 getWork(op.getThenRegion()) >= getWork(op.getElseRegion());
    Region &main = holds ? op.getThenRegion() : op.getElseRegion();

    Copies takers, decliners;
    SmallVector<Copies> undecided;
    for (Copies &group : divide(copies, uniformity.getIds(op.getCondition()))) {
      if (auto known = ranges.getSingle(get(op.getCondition(), group.front())))
        ((*known != 0) == holds ? takers : decliners).append(group);
      else
        undecided.push_back(std::move(group));
    }
    if (!decliners.empty())
      emitWholeBranch(op, decliners);
    SmallVector<Copies> groups = undecided;
    if (!takers.empty())
      groups.push_back(takers);
    auto emitApart = [&] {
      for (const Copies &group : groups)
        emitWholeBranch(op, group);
    };
    // A load alone needs no branch on a GPU, and only a mask on a CPU.
    if (groups.size() < 2 || cold || getWork(main) == 0 || findLoneLoad(op) ||
        partsThreads(op))
      return emitApart();

    Value together = b.i1(true);
    for (const Copies &group : undecided) {
      Value condition = get(op.getCondition(), group.front());
      together = b.bitAnd(holds ? condition : b.bitNot(condition), together);
      takers.append(group);
    }
    ValueRange results = op.getResults();
    scatter(b.ifElse(
                together, [&] { return emitRegion(main, results, takers); },
                [&] {
                  llvm::SaveAndRestore rare(cold, true);
                  emitApart();
                  return gather(results, results, takers);
                }),
            results, results, takers);
  }

  /// All of `copies` make the same trips.
  void emitLoop(Operation *op, const Copies &copies) {
    int32_t any = copies.front();
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      ValueRange carried = loop.getRegionIterArgs();
      Values last = b.forLoop(
          get(loop.getLowerBound(), any), get(loop.getUpperBound(), any),
          get(loop.getStep(), any), gather(loop.getInitArgs(), carried, copies),
          [&](Value counter, ValueRange state) {
            set(loop.getInductionVar(), copies, counter);
            scatter(state, carried, carried, copies);
            return emitRegion(loop.getRegion(), carried, copies);
          });
      scatter(last, carried, loop.getResults(), copies);
    } else {
      auto open = cast<scf::WhileOp>(op);
      ValueRange before = open.getBeforeArguments(),
                 after = open.getAfterArguments();
      Values last = b.whileLoop(
          gather(open.getInits(), before, copies),
          [&](ValueRange state) {
            scatter(state, before, before, copies);
            Values out = emitRegion(open.getBefore(), after, copies);
            out.insert(out.begin(),
                       get(open.getConditionOp().getCondition(), any));
            return out;
          },
          [&](ValueRange state) {
            scatter(state, after, after, copies);
            return emitRegion(open.getAfter(), before, copies);
          });
      scatter(last, after, open.getResults(), copies);
    }
    Operation *made = &*std::prev(b.getInsertionPoint());
    made->setAttrs(op->getAttrDictionary());
    if (cold)
      markCold(made);
  }

  struct Array {
    Value buffer;
    /// The elements in one copy of the array, with its padding.
    int64_t length;
    int32_t interleaving;
  };

  KernelOp kernel;
  const Plan &plan;
  const Uniformity &uniformity;
  /// SIMD lanes need the elements of each array side by side.
  bool isSimd;
  Emitter b;
  Ranges ranges;
  std::array<int32_t, 3> block;
  /// The dispatched thread's id, and the first block that its block stands for.
  std::array<Value, 2> thread, first;
  /// Which of the blocks that stand side by side it serves, and its id among
  /// those that serve that one. `place` counts the sides of both axes.
  std::array<Value, 2> side, lane;
  Value place;
  DenseMap<Value, Values> values;
  DenseMap<Value, Array> arrays;
  /// Whether the copies have branched apart, which is taken to be rare.
  bool cold = false;
};

} // namespace

void joinThreads(KernelOp kernel, const Plan &plan,
                 const Uniformity &uniformity, bool isSimd) {
  Joiner(kernel, plan, uniformity, isSimd).run();
}

} // namespace sarek
