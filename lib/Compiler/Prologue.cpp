// Makes the prologue that computes some of a kernel's values on the host.

#include "Prologue.h"
#include "HostArithmetic.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "sarek/Transforms/MathLibrary.h"

#include <map>

namespace sarek {

using abi::Operator;
using Registers = SmallVector<uint32_t, 2>;

/// Copies what `outputs` are computed from into `body`, which takes `inputs`
/// and yields the outputs. The kernel's branches become selects.
static void copySlice(ArrayRef<Value> outputs, const Invariance &invariance,
                      Block &body, std::vector<abi::Slot> &inputs) {
  DenseSet<Value> needed(outputs.begin(), outputs.end());
  for (Value value : llvm::reverse(invariance.getValues()))
    if (needed.contains(value))
      needed.insert_range(Invariance::getSources(value));

  Emitter b(outputs.front().getLoc(), outputs.front().getContext());
  b.setInsertionPointToEnd(&body);
  IRMapping copies;
  auto getCopies = [&](ArrayRef<Value> values) {
    return llvm::map_to_vector(
        values, [&](Value value) { return copies.lookup(value); });
  };
  for (Value value : invariance.getValues()) {
    if (!needed.contains(value) || copies.contains(value))
      continue;
    if (std::optional<abi::Slot> input = findLaunchInput(value)) {
      size_t position = llvm::find(inputs, *input) - inputs.begin();
      if (position == inputs.size()) {
        inputs.push_back(*input);
        body.addArgument(value.getType(), b.getLoc());
      }
      copies.map(value, body.getArgument(position));
    } else if (value.getDefiningOp<scf::IfOp>()) {
      SmallVector<Value> parts = getCopies(Invariance::getSources(value));
      copies.map(value, parts.size() == 1
                            ? parts[0]
                            : b.select(parts[0], parts[1], parts[2]));
    } else if (auto loop = value.getDefiningOp<scf::WhileOp>()) {
      // A value inside it may have a copy of its own, outside.
      IRMapping inside = copies;
      copies.map(loop.getResults(), b.clone(*loop, inside)->getResults());
    } else {
      b.clone(*value.getDefiningOp(), copies);
    }
  }
  scf::YieldOp::create(b, getCopies(outputs));
}

static void removeRepeats(Operation *root) {
  IRRewriter rewriter(root->getContext());
  DominanceInfo dominance(root);
  eliminateCommonSubExpressions(rewriter, dominance, root);
}

namespace {
class Encoder : ArithmeticEncoder {
public:
  explicit Encoder(abi::Prologue &prologue) : prologue(prologue) {}

  /// The arguments of `body` are the prologue's inputs.
  Registers run(Block &body) {
    return encode(body, addRegisters(body.getNumArguments()));
  }

private:
  Registers addRegisters(size_t count) {
    auto first = static_cast<uint32_t>(prologue.registers.size());
    prologue.registers.resize(first + count);
    return llvm::to_vector<2>(llvm::seq<uint32_t>(first, first + count));
  }

  uint32_t addConstant(uint64_t bits) override {
    auto [entry, isNew] =
        constants.try_emplace(bits, prologue.registers.size());
    if (isNew)
      prologue.registers.push_back(bits);
    return entry->second;
  }

  uint32_t addOperation(abi::Operation operation,
                        ArrayRef<uint32_t> operands) override {
    abi::Step step{operation, addRegisters(1).front()};
    llvm::copy(operands, step.operands.begin());
    prologue.steps.push_back(step);
    return step.result;
  }

  void assign(ArrayRef<uint32_t> targets, ArrayRef<uint32_t> sources) {
    for (auto [target, source] : llvm::zip_equal(targets, sources))
      prologue.steps.push_back({{Operator::ResizeU}, target, {source}});
  }

  uint32_t getNextStep() const { return prologue.steps.size(); }

  /// Returns the jump's own step.
  uint32_t addJump(uint32_t condition, uint32_t target = 0) {
    prologue.steps.push_back({{Operator::Jump}, target, {condition}});
    return getNextStep() - 1;
  }

  void landHere(uint32_t jump) { prologue.steps[jump].result = getNextStep(); }

  Registers get(ValueRange values) const {
    return llvm::map_to_vector<2>(
        values, [&](Value value) { return registers.at(value); });
  }

  void define(ValueRange values, ArrayRef<uint32_t> places) {
    for (auto [value, place] : llvm::zip_equal(values, places))
      registers[value] = place;
  }

  /// Returns the operands of the terminator.
  Registers encode(Block &block, ArrayRef<uint32_t> arguments = {}) {
    define(block.getArguments(), arguments);
    for (Operation &op : block.without_terminator())
      define(op.getResults(), encode(&op));
    return get(block.back().getOperands());
  }

  Registers encode(Operation *op) {
    if (auto branch = dyn_cast<scf::IfOp>(op))
      return encodeBranch(branch);
    if (auto loop = dyn_cast<scf::WhileOp>(op))
      return encodeLoop(loop);
    return encodeArithmetic(op, get(op->getOperands()));
  }

  Registers encodeBranch(scf::IfOp branch) {
    Registers results = addRegisters(branch.getNumResults());
    uint32_t toThen = addJump(registers.at(branch.getCondition()));
    assign(results, encode(*branch.elseBlock()));
    uint32_t toEnd = addJump(addConstant(1));
    landHere(toThen);
    assign(results, encode(*branch.thenBlock()));
    landHere(toEnd);
    return results;
  }

  /// What the test passes on gets registers of its own, so that no assignment
  /// overwrites the source of another.
  Registers encodeLoop(scf::WhileOp loop) {
    Registers state = addRegisters(loop.getNumOperands());
    Registers results = addRegisters(loop.getNumResults());
    assign(state, get(loop.getInits()));
    uint32_t toTest = addJump(addConstant(1));
    uint32_t body = getNextStep();
    assign(state, encode(*loop.getAfterBody(), results));
    landHere(toTest);
    Registers tested = encode(*loop.getBeforeBody(), state);
    assign(results, ArrayRef(tested).drop_front());
    addJump(tested.front(), body);
    return results;
  }

  abi::Prologue &prologue;
  DenseMap<Value, uint32_t> registers;
  std::map<uint64_t, uint32_t> constants;
};
} // namespace

FailureOr<SmallVector<uint32_t>> buildPrologue(ArrayRef<Value> outputs,
                                               const Invariance &invariance,
                                               abi::Prologue &prologue) {
  Emitter b(outputs.front().getLoc(), outputs.front().getContext());
  OwningOpRef<scf::ExecuteRegionOp> holder =
      scf::ExecuteRegionOp::create(b, ValueRange(outputs).getTypes());
  Block &body = holder->getRegion().emplaceBlock();
  copySlice(outputs, invariance, body, prologue.inputs);
  removeRepeats(*holder);
  // The library's own arithmetic gives the bits that a device would.
  if (failed(expandAllMath(*holder, MathTarget())))
    return failure();
  removeRepeats(*holder);
  return SmallVector<uint32_t>(Encoder(prologue).run(body));
}

} // namespace sarek
