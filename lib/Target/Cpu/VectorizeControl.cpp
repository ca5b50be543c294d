// The branches and loops of a gang.

#include "Vectorizer.h"
#include "sarek/Analysis/Trips.h"
#include "sarek/Dialect/CoreForm.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sarek {

/// Up to this many ops cost less than a branch around them.
static constexpr size_t kMaxSpeculatedOps = 24;

/// Nested copies multiply, so all of a gang's together have a limit.
bool Vectorizer::mayCopy(Operation *op) {
  constexpr int64_t kMaxCopiedOps = 20000;
  copiedOps += countOps(op) * gang.parts;
  return copiedOps <= kMaxCopiedOps && budget.tryToCopy(op, gang.parts);
}

bool Vectorizer::isUniformChoice(Operation *op) const {
  Variation choice = uniformity.getChoice(op);
  return !choice.variesAlong(Axis::X) &&
         (gang.parts == 1 || !choice.variesAlong(gang.axis));
}

/// Returns what the region yields, in the form of `results`.
Values Vectorizer::emitRegion(Region &region, ValueRange results,
                              const Mask &mask) {
  if (region.empty())
    return {};
  Operation *op = region.getParentOp();
  llvm::SaveAndRestore rare(
      isInRareCode, isInRareCode || isCold(op) ||
                        (isLikelyBranch(op) && region.getRegionNumber() == 1));
  emitBlock(region.front(), mask);
  return conform(region.front().back().getOperands().take_back(results.size()),
                 results);
}

/// Whether `region` is harmless and cheap when no lane is active.
bool Vectorizer::canSpeculate(Region &region) const {
  size_t count = 0;
  return !region
              .walk([&](Operation *op) {
                bool safe = isa<scf::IfOp>(op) ||
                            (op->getNumRegions() == 0 &&
                             isMemoryEffectFree(op) && !mayTrap(op));
                if (isa<LoadOp, StoreOp>(op)) {
                  Value index = getIndexOperand(op).get();
                  safe = uniformity.get(index).stride == getAccessUnit(op) &&
                         (isa<StoreOp>(op) || isVector(op->getResult(0)));
                }
                return safe && ++count <= kMaxSpeculatedOps
                           ? WalkResult::advance()
                           : WalkResult::interrupt();
              })
              .wasInterrupted();
}

/// A condition on loaded values seldom holds for a whole gang.
bool Vectorizer::dependsOnData(Value condition) const {
  llvm::SmallSetVector<Value, 16> inputs;
  inputs.insert(condition);
  for (size_t i = 0; i < inputs.size(); ++i) {
    Operation *op = inputs[i].getDefiningOp();
    if (!op || !isVector(inputs[i]))
      continue;
    if (isa<LoadOp, AtomicOp, scf::WhileOp>(op))
      return true;
    inputs.insert_range(op->getOperands());
  }
  return false;
}

/// For each of `results`, takes `chosen` where `mask` is set.
Values Vectorizer::blend(ValueRange results, const Mask &mask,
                         ValueRange chosen, ValueRange others) {
  Values blended;
  for (Value result : results) {
    int count = getCount(result);
    for (int part = 0; part < count; ++part) {
      Value mine = chosen[blended.size()], other = others[blended.size()];
      Value where = count == gang.parts ? mask[part] : Value();
      if (other.getDefiningOp<UndefOp>())
        blended.push_back(mine);
      else if (mine.getDefiningOp<UndefOp>())
        blended.push_back(other);
      else if (isVector(result))
        blended.push_back(b.select(where, mine, other));
      else
        blended.push_back(
            b.select(where ? any(where) : any(mask.parts), mine, other));
    }
  }
  return blended;
}

Values Vectorizer::emitMaskedSide(Region &side, scf::IfOp op,
                                  const Mask &mask) {
  Values parts;
  auto emitSide = [&] {
    return parts = emitRegion(side, op.getResults(), mask);
  };
  if (canSpeculate(side))
    return emitSide();
  return b.ifElse(any(mask.parts), emitSide,
                  [&] { return b.undefs(ValueRange(parts).getTypes()); });
}

Values Vectorizer::emitMaskedIf(scf::IfOp op, const Mask &mask) {
  Mask taken = restrict(mask, op.getCondition(), true);
  Values whenTrue = emitMaskedSide(op.getThenRegion(), op, taken);
  if (op.getElseRegion().empty())
    return {};
  Values whenFalse = emitMaskedSide(op.getElseRegion(), op,
                                    restrict(mask, op.getCondition(), false));
  // A side whose value no thread uses leaves the other side's shape alone.
  size_t position = 0;
  for (auto [result, yielded, other] :
       llvm::zip(op.getResults(), op.thenYield().getOperands(),
                 op.elseYield().getOperands())) {
    for (int part = 0; part < getCount(result); ++part, ++position) {
      if (uniformity.isUndefined(yielded))
        whenTrue[position] = whenFalse[position];
      else if (uniformity.isUndefined(other))
        whenFalse[position] = whenTrue[position];
    }
  }
  return blend(op.getResults(), taken, whenTrue, whenFalse);
}

static bool gainsWithoutMasks(Region &region) {
  return llvm::any_of(region.getOps(), [](Operation &op) {
    return containsOp<AccessOpInterface>(&op);
  });
}

void Vectorizer::emitIf(scf::IfOp op, const Mask &mask) {
  auto emitSide = [&](Region &side) {
    return [&] { return emitRegion(side, op.getResults(), mask); };
  };
  if (isUniformChoice(op))
    return bind(op.getResults(), b.ifElse(get(op.getCondition())[0],
                                          emitSide(op.getThenRegion()),
                                          emitSide(op.getElseRegion())));

  if (isLikelyBranch(op) && !isInRareCode && mayCopy(op)) {
    Value isRare = any(restrict(mask, op.getCondition(), false).parts);
    return bind(op.getResults(),
                b.ifElse(b.createOrFold<LikelyOp>(b.bitNot(isRare)),
                         emitSide(op.getThenRegion()), [&] {
                           llvm::SaveAndRestore rare(isInRareCode, true);
                           return emitMaskedIf(op, mask);
                         }));
  }

  // Each side that gains from it gets a copy for when the whole gang takes it.
  auto withCopy = [&](Region &side, bool holds, function_ref<Values()> rest) {
    if (!mask.isFull() || !gainsWithoutMasks(side) ||
        (target.hasMaskRegisters && op.getNumResults() != 0 &&
         canSpeculate(side)) ||
        dependsOnData(op.getCondition()) || !mayCopy(op))
      return rest();
    return b.ifElse(all(restrict(mask, op.getCondition(), holds).parts),
                    emitSide(side), rest);
  };
  Values parts = withCopy(op.getThenRegion(), true, [&] {
    return withCopy(op.getElseRegion(), false,
                    [&] { return emitMaskedIf(op, mask); });
  });
  bind(op.getResults(), parts);
}

/// A loop with varying bounds has become an `scf.while` by now.
void Vectorizer::emitFor(scf::ForOp op, const Mask &mask) {
  ValueRange carried = op.getRegionIterArgs();
  Values last =
      b.forLoop(get(op.getLowerBound())[0], get(op.getUpperBound())[0],
                get(op.getStep())[0], conform(op.getInitArgs(), carried),
                [&](Value counter, ValueRange parts) {
                  values[op.getInductionVar()] = {{counter}};
                  bind(carried, parts);
                  return emitRegion(op.getRegion(), carried, mask);
                });
  bind(carried, last);
  bind(op.getResults(), conform(carried, op.getResults()));
}

/// Runs the trips that every lane makes, and returns the state before the first
/// that some do not. The test of that trip is evaluated again afterwards.
Values Vectorizer::emitLockstepTrips(scf::WhileOp op, ValueRange inits) {
  Values last = b.whileLoop(
      inits,
      [&](ValueRange state) {
        bind(op.getBeforeArguments(), state);
        Values forwarded =
            emitRegion(op.getBefore(), op.getAfterArguments(), {});
        Values out{
            all(restrict({}, op.getConditionOp().getCondition(), true).parts)};
        llvm::append_range(out, state);
        out.append(forwarded);
        return out;
      },
      [&](ValueRange state) {
        bind(op.getAfterArguments(), state.drop_front(inits.size()));
        return emitRegion(op.getAfter(), op.getBeforeArguments(), {});
      });
  last.truncate(inits.size());
  return last;
}

/// Carries the mask, and each lane's results as of its last test.
Values Vectorizer::emitMaskedWhile(scf::WhileOp op, ValueRange inits,
                                   const Mask &mask) {
  scf::ConditionOp test = op.getConditionOp();
  Values start = mask.parts;
  start.resize(gang.parts, b.constant(getVectorType(b.getI1Type()), 1));
  for (Value result : op.getResults())
    start.append(conform({{b.undef(result.getType())}}, result));
  size_t fixed = start.size();
  llvm::append_range(start, inits);

  Values last = b.whileLoop(
      start,
      [&](ValueRange state) {
        Mask active{state.take_front(gang.parts)};
        bind(op.getBeforeArguments(), state.drop_front(fixed));
        Values forwarded =
            emitRegion(op.getBefore(), op.getAfterArguments(), active);
        Values out = restrict(active, test.getCondition(), true).parts;
        out.insert(out.begin(), any(out));
        out.append(blend(op.getResults(), active,
                         conform(test.getArgs(), op.getResults()),
                         state.drop_front(gang.parts)));
        out.append(forwarded);
        return out;
      },
      [&](ValueRange state) {
        bind(op.getAfterArguments(), state.drop_front(fixed));
        Values next(state.take_front(fixed));
        next.append(emitRegion(op.getAfter(), op.getBeforeArguments(),
                               {state.take_front(gang.parts)}));
        return next;
      });
  return ValueRange(last).take_front(fixed).drop_front(gang.parts);
}

void Vectorizer::emitWhile(scf::WhileOp op, const Mask &mask) {
  Values inits = conform(op.getInits(), op.getBeforeArguments());
  if (isUniformChoice(op)) {
    Values last = b.whileLoop(
        inits,
        [&](ValueRange state) {
          bind(op.getBeforeArguments(), state);
          Values out = emitRegion(op.getBefore(), op.getAfterArguments(), mask);
          out.insert(out.begin(), get(op.getConditionOp().getCondition())[0]);
          return out;
        },
        [&](ValueRange state) {
          bind(op.getAfterArguments(), state);
          return emitRegion(op.getAfter(), op.getBeforeArguments(), mask);
        });
    bind(op.getAfterArguments(), last);
    return bind(op.getResults(),
                conform(op.getAfterArguments(), op.getResults()));
  }
  bool canRepeatTest = llvm::all_of(*op.getBeforeBody(), [](Operation &inner) {
    return isa<LoadOp>(inner) ||
           (inner.getNumRegions() == 0 && isMemoryEffectFree(&inner));
  });
  if (mask.isFull() && canRepeatTest && gainsWithoutMasks(op.getAfter()) &&
      mayCopy(op))
    inits = emitLockstepTrips(op, inits);
  bind(op.getResults(), emitMaskedWhile(op, inits, mask));
}

} // namespace sarek
