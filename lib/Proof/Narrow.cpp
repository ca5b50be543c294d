// First the ops and the loops that allow it become 32 bits wide, between casts.
// Then the sums and products that lead to a truncation are repeated in 32 bits.
// The wide ones stay for the addresses that use them, since an extension would
// hide that neighbouring threads have neighbouring indices.

#include "Narrow.h"
#include "sarek/Analysis/IntegerOps.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Proof/Proof.h"

namespace sarek::proof {

static bool isWide(Value value) { return value.getType().isInteger(64); }

bool keepsLowWord(Operation *op) {
  if (isa_and_nonnull<arith::ShLIOp>(op))
    return llvm::isUInt<5>(getConstant(op->getOperand(1)).value_or(-1));
  return isa_and_nonnull<arith::AddIOp, arith::SubIOp, arith::MulIOp,
                         arith::AndIOp, arith::OrIOp, arith::XOrIOp,
                         arith::SelectOp>(op);
}

/// The same for an op among threads, which cannot be repeated cheaply.
static bool passesLowWord(Operation *op) {
  if (auto combining = dyn_cast_or_null<CombiningOpInterface>(op))
    return llvm::is_contained({Combiner::Add, Combiner::Mul, Combiner::And,
                               Combiner::Or, Combiner::Xor},
                              combining.getCombiner());
  return isa_and_nonnull<ShuffleOp>(op);
}

SmallVector<OpOperand *, 3> getWideOperands(Operation *op) {
  SmallVector<OpOperand *, 3> operands;
  for (OpOperand &operand :
       op->getOpOperands().take_front(isa<scf::ForOp>(op) ? 3 : ~0U))
    if (isWide(operand.get()))
      operands.push_back(&operand);
  return operands;
}

namespace {

class Narrower {
public:
  Narrower(KernelOp kernel, const NarrowValues &proved)
      : kernel(kernel), proved(proved) {}

  void run() {
    kernel.walk<WalkOrder::PreOrder>([&](Operation *op) { collect(op); });
    findHighWords();
    // From here on, new ops may have the addresses of erased ones.
    SmallVector<Operation *> ops;
    kernel.walk([&](Operation *op) {
      if (proved.ops.contains(op) ||
          (passesLowWord(op) && isWide(op->getResult(0)) &&
           !needsHighWord.contains(op->getResult(0))))
        ops.push_back(op);
      else if (isa<arith::TruncIOp>(op) && isWide(op->getOperand(0)) &&
               !needsHighWord.contains(op->getOperand(0)))
        truncations.push_back(op);
    });
    DenseSet<Value> natural;
    for (Operation *op : ops)
      if (auto loop = dyn_cast<scf::ForOp>(op);
          loop && proved.natural.contains(loop.getInductionVar()))
        natural.insert(loop.getInductionVar());
    Values merged;
    for (const auto &[edge, values] : byEdge)
      if (allFit(values) || llvm::none_of(values, [&](Value value) {
            return needsHighWord.contains(value);
          }))
        merged.append(values);
    for (Value value : merged)
      if (proved.natural.contains(value))
        natural.insert(value);

    for (Value value : merged) {
      for (OpOperand *incoming : getIncoming(value))
        truncate(*incoming);
      retype(value, natural.contains(value));
    }
    for (Operation *op : ops)
      narrow(op, natural);
    repeatArithmetic();
  }

private:
  /// Values that share their incoming operands must keep the same type.
  void collect(Operation *op) {
    auto add = [&](ValueRange values) {
      for (Value value : values)
        if (auto incoming = getIncoming(value);
            isWide(value) && !incoming.empty()) {
          byEdge[incoming.front()].push_back(value);
          edges.insert_range(incoming);
        }
    };
    if (op->getNumRegions() == 0)
      return;
    add(op->getResults());
    for (Region &region : op->getRegions())
      if (!region.empty())
        add(region.getArguments());
  }

  bool allFit(ValueRange values) const {
    return llvm::all_of(
        values, [&](Value value) { return proved.fitting.contains(value); });
  }

  void findHighWords() {
    kernel.walk([&](Operation *op) {
      if (proved.ops.contains(op) || keepsLowWord(op) || passesLowWord(op) ||
          isa<arith::TruncIOp>(op))
        return;
      for (OpOperand &operand : op->getOpOperands())
        if (isWide(operand.get()) && !edges.contains(&operand))
          needsHighWord.insert(operand.get());
    });
    for (size_t i = 0; i < needsHighWord.size(); ++i) {
      Value value = needsHighWord[i];
      Operation *op = value.getDefiningOp();
      if (keepsLowWord(op) || passesLowWord(op))
        for (OpOperand *operand : getWideOperands(op))
          needsHighWord.insert(operand->get());
      if (auto incoming = getIncoming(value);
          !incoming.empty() && !allFit(byEdge[incoming.front()]))
        for (OpOperand *operand : incoming)
          needsHighWord.insert(operand->get());
    }
  }

  void truncate(OpOperand &operand) {
    if (!isWide(operand.get()))
      return;
    Emitter b(operand.getOwner());
    auto low = arith::TruncIOp::create(b, b.getI32Type(), operand.get());
    truncations.push_back(low);
    operand.set(low);
  }

  /// The users keep seeing 64 bits.
  static void retype(Value value, bool isNatural) {
    Emitter b(value.getLoc(), value.getContext());
    b.setInsertionPointAfterValue(value);
    value.setType(b.getI32Type());
    Operation *wide = isNatural
                          ? WidenOp::create(b, value)
                          : arith::ExtSIOp::create(b, b.getI64Type(), value);
    value.replaceAllUsesExcept(wide->getResult(0), wide);
  }

  void narrow(Operation *op, const DenseSet<Value> &natural) {
    for (OpOperand *operand : getWideOperands(op)) {
      // A check's details are only reported, and stay wide.
      if (isa<CheckOp>(op) && findLaunchInput(operand->get()))
        continue;
      truncate(*operand);
      if (Emitter b(op); isa<CheckOp>(op))
        operand->set(arith::ExtSIOp::create(b, b.getI64Type(), operand->get()));
    }
    if (auto loop = dyn_cast<scf::ForOp>(op))
      retype(loop.getInductionVar(), natural.contains(loop.getInductionVar()));
    else if (op->getNumResults() != 0 && isWide(op->getResult(0)))
      retype(op->getResult(0), /*isNatural=*/false);
  }

  Value getLowWord(Emitter &b, Value value) const {
    if (!isWide(value))
      return value;
    if (Value known = lowWords.lookup(value))
      return known;
    Operation *op = value.getDefiningOp();
    return isIntegerCast(op)
               ? b.resize(op->getOperand(0), b.getI32Type(), isSignedCast(op))
               : b.resize(value, b.getI32Type(), /*isSigned=*/true);
  }

  void repeatArithmetic() {
    llvm::SetVector<Value> wanted;
    for (Operation *op : truncations)
      wanted.insert(op->getOperand(0));
    for (size_t i = 0; i < wanted.size(); ++i)
      if (Operation *op = wanted[i].getDefiningOp(); keepsLowWord(op))
        for (OpOperand *operand : getWideOperands(op))
          wanted.insert(operand->get());
    kernel.walk([&](Operation *op) {
      if (!keepsLowWord(op) || !wanted.contains(op->getResult(0)))
        return;
      Emitter b(op);
      Values operands;
      for (Value operand : op->getOperands())
        operands.push_back(getLowWord(b, operand));
      Operation *copy = b.clone(*op);
      copy->setOperands(operands);
      copy->getResult(0).setType(b.getI32Type());
      lowWords[op->getResult(0)] = copy->getResult(0);
    });
    for (Operation *op : truncations) {
      Emitter b(op);
      Value low = getLowWord(b, op->getOperand(0));
      replaceOp(op, b.resize(low, op->getResult(0).getType(), true));
    }
  }

  KernelOp kernel;
  const NarrowValues &proved;
  /// The wide results and arguments of branches and loops, by the first operand
  /// that comes in, and all such operands.
  llvm::MapVector<OpOperand *, SmallVector<Value, 2>> byEdge;
  DenseSet<OpOperand *> edges;
  llvm::SetVector<Value> needsHighWord;
  SmallVector<Operation *> truncations;
  DenseMap<Value, Value> lowWords;
};

} // namespace

void narrowIntegers(KernelOp kernel, const NarrowValues &proved) {
  Narrower(kernel, proved).run();
}

} // namespace sarek::proof
