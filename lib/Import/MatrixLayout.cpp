// How the lanes of a warp share a `!gpu.mma_matrix`, and which matrices and ops
// on them can be imported.

#include "MatrixLayout.h"
#include "sarek/Dialect/Layout.h"

namespace sarek::import {

static constexpr int64_t kSquare = 8, kLanesPerLine = 4, kMaxSize = 32;

MatrixLayout::MatrixLayout(MatrixType type)
    : element(toSignless(type.getElementType())),
      hasColumnsAsLines(type.getOperand() == "BOp"),
      lines(type.getShape()[hasColumnsAsLines] / kSquare) {
  int64_t length = type.getShape()[!hasColumnsAsLines];
  depth = llvm::divideCeilSigned(length, kSquare);
  perSquare = length == kLanesPerLine ? 1 : 2;
}

std::optional<int64_t> MatrixLayout::findSlot(int64_t line, int64_t step,
                                              int64_t half) const {
  if (line >= lines || step >= depth || half >= perSquare)
    return std::nullopt;
  return (step * lines + line) * perSquare + half;
}

std::pair<Value, Value> MatrixLayout::locate(Emitter &b, Value lane,
                                             int64_t slot) const {
  int64_t square = slot / perSquare;
  Value group = b.createOrFold<arith::ShRUIOp>(
      lane, b.like(lane, llvm::Log2_64(kLanesPerLine)));
  Value place = b.bitAnd(lane, b.like(lane, kLanesPerLine - 1));
  Value line = b.add(group, square % lines * kSquare);
  Value along = b.add(b.mul(place, perSquare),
                      square / lines * kSquare + slot % perSquare);
  return hasColumnsAsLines ? std::pair(along, line) : std::pair(line, along);
}

std::optional<std::pair<int64_t, int64_t>> findRowStep(MemRefType type,
                                                       int64_t distance) {
  if (type.getRank() == 0 || !type.isStrided())
    return std::nullopt;
  if (type.getRank() == 1 || type.getLayout().isIdentity() || distance == 0)
    return std::pair(type.getRank() - 1, distance);
  SmallVector<int64_t> strides = type.getStridesAndOffset().first;
  for (auto [axis, stride] : llvm::enumerate(llvm::drop_end(strides)))
    if (ShapedType::isStatic(stride) && stride > 0 && distance % stride == 0)
      return std::pair(axis, distance / stride);
  return std::nullopt;
}

ElementRule getRule(gpu::MMAElementwiseOp kind) {
  using enum gpu::MMAElementwiseOp;
  static constexpr std::pair<gpu::MMAElementwiseOp, ElementRule> kRules[] = {
      {ADDF, {"arith.addf", 2, true}},     {SUBF, {"arith.subf", 2, true}},
      {MULF, {"arith.mulf", 2, true}},     {DIVF, {"arith.divf", 2, true}},
      {MAXF, {"arith.maximumf", 2, true}}, {MINF, {"arith.minimumf", 2, true}},
      {NEGATEF, {"arith.negf", 1, true}},  {EXTF, {"arith.extf", 1, true}},
      {ADDI, {"arith.addi", 2, false}},    {SUBI, {"arith.subi", 2, false}},
      {MULI, {"arith.muli", 2, false}},    {DIVS, {"arith.divsi", 2, false}},
      {DIVU, {"arith.divui", 2, false}},   {NEGATES, {"arith.subi", 1, false}}};
  for (auto [upstream, rule] : kRules)
    if (upstream == kind)
      return rule;
  llvm_unreachable("all kinds have a rule");
}

static bool hasLayout(MatrixType type) {
  for (auto [axis, size] : llvm::enumerate(type.getShape())) {
    bool isDepth = type.getOperand() == (axis == 0 ? "BOp" : "AOp");
    if ((size < kSquare || size > kMaxSize || size % kSquare != 0) &&
        !(isDepth && size == kLanesPerLine))
      return false;
  }
  return true;
}

static LogicalResult checkTypes(Operation *op) {
  SmallVector<Type> types(op->getResultTypes());
  if (auto function = dyn_cast<FunctionOpInterface>(op))
    types.push_back(function.getFunctionType());
  MatrixType bad;
  for (Type type : types)
    type.walk([&](MatrixType matrix) {
      if (!hasLayout(matrix))
        bad = matrix;
    });
  if (bad)
    return op->emitError("a warp cannot hold ")
           << bad
           << "; in a product of M x K by K x N, each size must be 8, 16, 24 "
              "or 32, and K may also be 4";
  if (auto kernel = dyn_cast<KernelOp>(op))
    for (BlockArgument argument : kernel.getArguments())
      if (isa<MatrixType>(argument.getType()))
        return emitError(argument.getLoc(),
                         "a matrix belongs to a warp, so it cannot be an "
                         "argument of a kernel");
  return success();
}

template <typename Op>
static LogicalResult checkAccess(Op op, Value buffer, Value matrix) {
  auto type = cast<MemRefType>(buffer.getType());
  Type element = MatrixLayout(cast<MatrixType>(matrix.getType())).element;
  if (type.getElementType() != element)
    return op.emitError("the matrix needs a memref of ")
           << element << ", not of " << type.getElementType();
  if (type.getRank() == 0 || std::ssize(op.getIndices()) != type.getRank())
    return op.emitError("the matrix needs a memref with at least one axis, and "
                        "an index for each");
  if (!findRowStep(type, op.getLeadDimension().getSExtValue()))
    return op.emitError("the memref must have the identity layout, or a "
                        "constant stride that divides 'leadDimension'");
  return success();
}

static bool holdsFloats(Type matrix) {
  return isa<FloatType>(cast<MatrixType>(matrix).getElementType());
}

static LogicalResult checkElementwise(gpu::SubgroupMmaElementwiseOp op) {
  ElementRule rule = getRule(op.getOpType());
  auto refuse = [&] {
    return op.emitError("'") << stringifyEnum(op.getOpType()) << "' ";
  };
  if (op->getNumOperands() != rule.inputs ||
      !llvm::all_equal(op->getOperandTypes()) ||
      holdsFloats(op->getOperand(0).getType()) != rule.isForFloats)
    return refuse() << "takes "
                    << (rule.inputs == 1 ? "one matrix" : "two like matrices")
                    << " of " << (rule.isForFloats ? "floats" : "integers");
  auto from = cast<MatrixType>(op->getOperand(0).getType()), to = op.getType();
  MatrixLayout before(from), after(to);
  bool fits = op.getOpType() != gpu::MMAElementwiseOp::EXTF
                  ? before.element == after.element
                  : holdsFloats(to) && getBitWidth(before.element) <
                                           getBitWidth(after.element);
  if (!fits || from.getShape() != to.getShape() ||
      before.hasColumnsAsLines != after.hasColumnsAsLines)
    return refuse() << "cannot turn " << from << " into " << to;
  return success();
}

static LogicalResult checkOp(Operation *op) {
  if (failed(checkTypes(op)))
    return failure();
  if (auto load = dyn_cast<gpu::SubgroupMmaLoadMatrixOp>(op))
    return checkAccess(load, load.getSrcMemref(), load);
  if (auto store = dyn_cast<gpu::SubgroupMmaStoreMatrixOp>(op))
    return checkAccess(store, store.getDstMemref(), store.getSrc());
  if (auto map = dyn_cast<gpu::SubgroupMmaElementwiseOp>(op))
    return checkElementwise(map);
  if (isa<gpu::SubgroupMmaComputeOp>(op) &&
      !llvm::all_equal(llvm::map_to_vector(op->getOperandTypes(), holdsFloats)))
    return op->emitError(
        "the three matrices must all hold floats, or all hold integers");
  auto get = dyn_cast<gpu::SubgroupMmaExtractThreadLocalOp>(op);
  auto set = dyn_cast<gpu::SubgroupMmaInsertThreadLocalOp>(op);
  if (!get && !set)
    return success();
  if ((get ? get.getIndices() : set.getIndices()).size() != 1)
    return op->emitError("a thread's elements of a matrix take one index");
  if (set && set.getType() != set.getMatrix().getType())
    return op->emitError("the result must have the type of the matrix");
  return success();
}

LogicalResult checkMatrices(Operation *function) {
  return success(succeeded(checkTypes(function)) &&
                 succeeded(checkOps(function, checkOp)));
}

} // namespace sarek::import
