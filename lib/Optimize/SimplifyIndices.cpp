// Simplifies each index by the conditions under which it is used.

#include "Simplify.h"
#include "mlir/IR/IRMapping.h"
#include "sarek/Dialect/Rewriting.h"

namespace sarek {
#define GEN_PASS_DEF_SIMPLIFYINDICESPASS
#include "sarek/Optimize/Passes.h.inc"

using llvm::ConstantRange;

/// How far an index is followed back, and how many blocks are analyzed anew.
static constexpr int kMaxDepth = 16, kMaxBlocks = 200;

/// Narrows the operands of the comparisons that lead into `block`.
static void assumeGuards(Block *block, Ranges &general, Ranges &ranges) {
  DenseMap<Value, ConstantRange> narrowed;
  auto narrow = [&](Value value, Predicate predicate, Value bound) {
    auto &range = narrowed.try_emplace(value, general.get(value)).first->second;
    range = range.intersectWith(ConstantRange::makeAllowedICmpRegion(
                                    toLlvm(predicate), general.get(bound)),
                                ConstantRange::Signed);
  };
  for (; block; block = block->getParentOp()->getBlock()) {
    if (isa<KernelOp>(block->getParentOp()))
      break;
    auto branch = dyn_cast<scf::IfOp>(block->getParentOp());
    if (!branch || block != branch.thenBlock())
      continue;
    for (Value conjunct : listConjuncts(branch.getCondition()))
      if (auto test = conjunct.getDefiningOp<arith::CmpIOp>())
        narrow(test.getLhs(), test.getPredicate(), test.getRhs());
  }
  for (const auto &[value, range] : narrowed)
    if (!range.isEmptySet())
      ranges.assume(value, range);
}

namespace {

/// Works on the accesses of one block. It adds ops, and erases none.
class Simplifier {
public:
  Simplifier(KernelOp kernel, Block &block, Ranges &general)
      : b(kernel), ranges(kernel), indices(ranges, IndexAnalysis::Linear) {
    assumeGuards(&block, general, ranges);
  }

  void simplify(Operation *access) {
    OpOperand &index = getIndexOperand(access);
    b.moveTo(access);
    index.set(rebuild(index.get(), kMaxDepth));
    if (isSmall(getBuffer(access)))
      index.set(joinTerms(index.get(), getBuffer(access)));
  }

private:
  /// An extension that cannot wrap keeps the distance between threads.
  Value extend(Value value) {
    ConstantRange range = ranges.get(value);
    if (getIntegerWidth(value) != 32 || range.getMinSignedBits() > 31)
      return {};
    int64_t least = std::min<int64_t>(range.getSignedMin().getSExtValue(), 0);
    return b.add(b.widen(b.add(value, -least)), least);
  }

  Value rebuild(Value value, int depth) {
    Operation *op = value.getDefiningOp();
    if (!op || depth == 0 || op->getNumOperands() == 0 || !isHarmless(op) ||
        op->getNumResults() != 1 || getIntegerWidth(value) == 0)
      return value;
    if (Value known = rebuilt.lookupOrNull(value))
      return known;
    Values operands;
    for (Value operand : op->getOperands())
      operands.push_back(rebuild(operand, depth - 1));
    if (!llvm::equal(operands, op->getOperands())) {
      op = b.clone(*op);
      op->setOperands(operands);
      ranges.assume(op->getResult(0), ranges.get(value));
    }
    Value simpler = simplifyInteger(b, op, indices);
    if (isa<arith::ExtSIOp>(op) && value.getType().isInteger(64))
      simpler = extend(operands.front());
    if (isa<arith::SelectOp>(op))
      if (std::optional<int64_t> condition = ranges.getSingle(operands.front()))
        simpler = operands[*condition ? 1 : 2];
    rebuilt.map(value, simpler ? simpler : op->getResult(0));
    return rebuilt.lookup(value);
  }

  /// Puts `i` for `i / w * w + i % w`.
  Value joinTerms(Value index, Value buffer) {
    Polynomial sum = indices.getLowWord(index);
    SmallVector<Atom, 3> atoms = sum.getVariables();
    auto isJoined = [&](Value part) {
      std::optional<Division> division =
          indices.findDivision(part.getDefiningOp());
      return division && division->part == Division::Remainder &&
             !llvm::is_contained(atoms, Atom::of(Atom::Opaque, part));
    };
    auto isExtension = [](Value term) {
      return term.getDefiningOp<arith::ExtSIOp>() != nullptr;
    };
    // Both fit in 32 bits and agree in those, so the sum is the index.
    if (ranges.get(sum).getMinSignedBits() <= 32 && hasTerm(index, isJoined))
      return emitSum(b, sum, index.getType(), indices);
    // An index into an array without gaps is not negative, whatever has wrapped
    // on the way to it.
    if (countElements(buffer) &&
        (hasTerm(index, isExtension) || hasTerm(index, isJoined)))
      return b.widen(emitSum(b, sum, b.getI32Type(), indices));
    return index;
  }

  /// Whether one of the terms that add up to `value` passes `test`.
  static bool hasTerm(Value value, function_ref<bool(Value)> test) {
    constexpr size_t kMaxTerms = 64;
    llvm::SmallSetVector<Value, 16> terms;
    terms.insert(value);
    for (size_t i = 0; i < std::min(terms.size(), kMaxTerms); ++i) {
      if (test(terms[i]))
        return true;
      if (Operation *op = terms[i].getDefiningOp();
          op && (isIntegerCast(op) || expandOp(op)))
        terms.insert_range(op->getOperands());
    }
    return false;
  }

  Emitter b;
  Ranges ranges;
  IndexAnalysis indices;
  IRMapping rebuilt;
};

struct SimplifyIndicesPass
    : impl::SimplifyIndicesPassBase<SimplifyIndicesPass> {
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (failed(requireCoreForm(kernel)))
      return signalPassFailure();
    if (isTiled(kernel) && containsOp(kernel, isTileOp))
      return markAllAnalysesPreserved();
    if (!containsOp(kernel, [](Operation *op) {
          return isClamp(op) || matchDivision(op) || isa<arith::ExtSIOp>(op);
        }))
      return markAllAnalysesPreserved();
    llvm::MapVector<Block *, SmallVector<Operation *>> accesses;
    kernel.walk([&](AccessOpInterface access) {
      accesses[access->getBlock()].push_back(access);
    });
    Ranges general(kernel);
    for (auto &[block, ops] : accesses.getArrayRef().take_front(kMaxBlocks)) {
      Simplifier simplifier(kernel, *block, general);
      for (Operation *access : ops)
        simplifier.simplify(access);
    }
    mergeEqualOps(kernel);
    eraseUnused(*kernel.getBody());
  }
};

} // namespace
} // namespace sarek
