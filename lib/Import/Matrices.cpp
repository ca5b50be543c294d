// Lowers the `gpu.subgroup_mma_*` ops. A matrix becomes an array of the
// elements that the lane holds, and a product becomes `sarek.warp_matmul`.

#include "MatrixLayout.h"
#include "sarek/Dialect/Expansions.h"
#include "sarek/Dialect/Layout.h"
#include "llvm/ADT/TypeSwitch.h"

namespace sarek::import {

static MatrixType getMatrixType(Value matrix) {
  return cast<MatrixType>(matrix.getType());
}

// Until `lowerMatrices` ends, the ops of aggregates work on matrices.
static Values getElements(Emitter &b, Value matrix) {
  if (auto pack = matrix.getDefiningOp<PackOp>())
    return pack.getMembers();
  MatrixLayout layout(getMatrixType(matrix));
  Values elements;
  for (int64_t slot : llvm::seq(layout.countSlots()))
    elements.push_back(GetOp::create(b, layout.element, matrix,
                                     b.getI64ArrayAttr(slot), ValueRange()));
  return elements;
}

static Values pack(Emitter &b, Operation *op, ValueRange elements) {
  return {PackOp::create(b, op->getResult(0).getType(), elements)};
}

/// Calls `access` with the buffer and the indices of each of the lane's
/// elements.
template <typename Op>
static void forEachElement(Emitter &b, Op op, Value buffer, MatrixType type,
                           function_ref<void(Value, ValueRange)> access) {
  MatrixLayout layout(type);
  Values start(op.getIndices());
  int64_t lead = op.getLeadDimension().getSExtValue();
  auto [axis, step] = *findRowStep(cast<MemRefType>(buffer.getType()), lead);
  // The rows of a dense array need not be those of the matrix.
  if (flattenRows(b, buffer, start))
    std::tie(axis, step) = std::pair(0, lead);
  Value lane = LaneIdOp::create(b, b.getIndexType());
  for (int64_t slot : llvm::seq(layout.countSlots())) {
    auto [row, column] = layout.locate(b, lane, slot);
    if (op.getTranspose())
      std::swap(row, column);
    Values indices = start;
    indices[axis] = b.add(indices[axis], b.mul(row, step));
    indices.back() = b.add(indices.back(), column);
    access(buffer, indices);
  }
}

static Values lowerLoad(Emitter &b, gpu::SubgroupMmaLoadMatrixOp op) {
  Values elements;
  forEachElement(b, op, op.getSrcMemref(), getMatrixType(op),
                 [&](Value buffer, ValueRange indices) {
                   elements.push_back(
                       memref::LoadOp::create(b, buffer, indices));
                 });
  return pack(b, op, elements);
}

/// Upstream does not say which lane holds an element, so the whole warp's loads
/// are ordered with a store.
static Values lowerStore(Emitter &b, gpu::SubgroupMmaStoreMatrixOp op) {
  AssertOp::create(b, hasWholeWarps(b),
                   "a matrix needs a block of whole warps");
  Value matrix = op->getOperand(0);
  Values elements = getElements(b, matrix);
  size_t slot = 0;
  WarpBarrierOp::create(b);
  forEachElement(b, op, op.getDstMemref(), getMatrixType(matrix),
                 [&](Value buffer, ValueRange indices) {
                   memref::StoreOp::create(b, elements[slot++], buffer,
                                           indices);
                 });
  WarpBarrierOp::create(b);
  return {};
}

static Value convert(Emitter &b, Value value, Type type, bool isSigned) {
  if (!isa<FloatType>(type))
    return b.resize(value, type, isSigned);
  if (getBitWidth(type) > getBitWidth(value.getType()))
    return arith::ExtFOp::create(b, type, value);
  return value.getType() == type ? value
                                 : arith::TruncFOp::create(b, type, value);
}

namespace {
/// A matrix of a product, in the type that `sarek.warp_matmul` takes it in.
struct Operand {
  Operand(Emitter &b, Value matrix, Type type)
      : layout(getMatrixType(matrix)), zero(b.constant(type, 0)),
        elements(getElements(b, matrix)) {
    bool isSigned = !getMatrixType(matrix).getElementType().isUnsignedInteger();
    for (Value &element : elements)
      element = convert(b, element, type, isSigned);
  }

  /// Adds the lane's two elements of a square, with zeros for any that the
  /// matrix lacks.
  void appendSquare(Values &inputs, int64_t line, int64_t depth) const {
    for (int64_t half : {0, 1}) {
      std::optional<int64_t> slot = layout.findSlot(line, depth, half);
      inputs.push_back(slot ? elements[*slot] : zero);
    }
  }

  MatrixLayout layout;
  Value zero;
  Values elements;
};
} // namespace

/// `a_transpose` and `b_transpose` only repeat how the operands were loaded.
static Values lowerProduct(Emitter &b, gpu::SubgroupMmaComputeOp op) {
  auto types = llvm::map_to_vector(op->getOperands(), [](Value matrix) {
    return getMatrixType(matrix).getElementType();
  });
  Type result = types.back(), sum = result;
  if (isa<FloatType>(result))
    sum = llvm::is_contained(types, b.getF64Type()) ? Type(b.getF64Type())
                                                    : b.getF32Type();
  bool isHalf = sum.isF32() && types[0].isF16() && types[1].isF16();
  Type factor = isHalf ? b.getF16Type() : sum;
  Operand lhs(b, op->getOperand(0), factor), rhs(b, op->getOperand(1), factor),
      total(b, op->getOperand(2), sum);

  // These count squares. One op covers two rows, one column and two steps.
  for (int64_t i = 0; i < total.layout.lines; i += 2)
    for (int64_t j = 0; j < total.layout.depth; ++j)
      for (int64_t k = 0; k < lhs.layout.depth; k += 2) {
        Values inputs;
        for (int64_t step : {k, k + 1})
          for (int64_t row : {i, i + 1})
            lhs.appendSquare(inputs, row, step);
        for (int64_t step : {k, k + 1})
          rhs.appendSquare(inputs, j, step);
        for (int64_t row : {i, i + 1})
          total.appendSquare(inputs, row, j);
        auto sums = WarpMatmulOp::create(b, SmallVector<Type>(4, sum), inputs);
        for (OpResult value : sums.getResults()) {
          int64_t position = value.getResultNumber();
          if (auto slot =
                  total.layout.findSlot(i + position / 2, j, position % 2))
            total.elements[*slot] = value;
        }
      }
  for (Value &element : total.elements)
    element = convert(b, element, result, /*isSigned=*/true);
  return pack(b, op, total.elements);
}

static Values lowerElementwise(Emitter &b, gpu::SubgroupMmaElementwiseOp op) {
  SmallVector<Values> inputs;
  for (Value matrix : op->getOperands())
    inputs.push_back(getElements(b, matrix));
  Type type = MatrixLayout(op.getType()).element;
  Values elements;
  for (size_t slot : llvm::seq(inputs.front().size())) {
    Values operands;
    if (op.getOpType() == gpu::MMAElementwiseOp::NEGATES)
      operands.push_back(b.constant(type, 0));
    for (const Values &input : inputs)
      operands.push_back(input[slot]);
    OperationState state(b.getLoc(), getRule(op.getOpType()).name, operands,
                         type);
    elements.push_back(b.OpBuilder::create(state)->getResult(0));
  }
  return pack(b, op, elements);
}

/// Whether `op` only gives a byte the sign that a constant matrix needs.
static bool givesSign(Operation *op) {
  if (!isa<UnrealizedConversionCastOp>(op) || op->getNumOperands() != 1 ||
      op->getNumResults() != 1)
    return false;
  return op->getOperand(0).getType().isSignlessInteger(8) &&
         op->getResult(0).getType().isInteger(8);
}

static Replacement lowerMatrixOp(Emitter &b, Operation *op) {
  // The elements are signless from here on.
  if (givesSign(op))
    return Values(op->getOperands());
  ArrayAttr atRunTime = b.getArrayAttr(b.getUnitAttr());
  return llvm::TypeSwitch<Operation *, Replacement>(op)
      .Case(
          [&](gpu::SubgroupMmaLoadMatrixOp load) { return lowerLoad(b, load); })
      .Case([&](gpu::SubgroupMmaStoreMatrixOp store) {
        return lowerStore(b, store);
      })
      .Case([&](gpu::SubgroupMmaComputeOp product) {
        return lowerProduct(b, product);
      })
      .Case([&](gpu::SubgroupMmaElementwiseOp map) {
        return lowerElementwise(b, map);
      })
      .Case([&](gpu::SubgroupMmaConstantMatrixOp full) {
        int64_t slots = MatrixLayout(full.getType()).countSlots();
        return pack(b, op, Values(slots, op->getOperand(0)));
      })
      .Case([&](gpu::SubgroupMmaExtractThreadLocalOp get) {
        return Values{GetOp::create(b, get.getType(), op->getOperand(0),
                                    atRunTime, get.getIndices())};
      })
      .Case([&](gpu::SubgroupMmaInsertThreadLocalOp set) {
        return Values{SetOp::create(b, op->getOperand(0), op->getOperand(1),
                                    atRunTime, set.getIndices())};
      })
      .Default([](Operation *) { return std::nullopt; });
}

LogicalResult lowerMatrices(Operation *function) {
  if (failed(checkMatrices(function)) ||
      failed(expandOps(function, lowerMatrixOp)))
    return failure();
  replaceTypes(function, [](Type type) -> Type {
    auto matrix = dyn_cast<MatrixType>(type);
    if (!matrix)
      return type;
    MatrixLayout layout(matrix);
    return ArrayType::get(type.getContext(), layout.countSlots(),
                          layout.element);
  });
  return success();
}

} // namespace sarek::import
