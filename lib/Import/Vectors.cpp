// Turns each op on vectors into ops on their elements. A thread's vector is not
// a SIMD register here: on the CPU, the lanes are threads.

#include "Lanes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "sarek/Dialect/Layout.h"
#include "llvm/ADT/TypeSwitch.h"

namespace sarek::import {

static constexpr int64_t kMaxLanes = 1024;

ArrayRef<int64_t> getShape(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getShape() : ArrayRef<int64_t>();
}

SmallVector<Position> getPositions(ArrayRef<int64_t> shape) {
  Position strides = computeStrides(shape);
  SmallVector<Position> positions;
  for (int64_t i = 0; i < computeProduct(shape); ++i)
    positions.push_back(shape.empty() ? Position() : delinearize(i, strides));
  return positions;
}

static int64_t getOffset(Type type, ArrayRef<int64_t> position) {
  return linearize(position, computeStrides(getShape(type)));
}

// Until `scalarizeVectors` ends, `sarek.pack` and `sarek.get` work on vectors.
static Value getLaneAt(Emitter &b, Value value, int64_t offset) {
  if (!isa<VectorType>(value.getType()))
    return value;
  if (auto pack = value.getDefiningOp<PackOp>())
    return pack.getMembers()[offset];
  return GetOp::create(b, getElementTypeOrSelf(value), value,
                       b.getI64ArrayAttr(offset), ValueRange());
}

Value getLane(Emitter &b, Value value, ArrayRef<int64_t> position) {
  if (!isa<VectorType>(value.getType()))
    return value;
  return getLaneAt(b, value, getOffset(value.getType(), position));
}

Value packLanes(Emitter &b, Type type, ValueRange lanes) {
  return isa<VectorType>(type) ? PackOp::create(b, type, lanes) : lanes.front();
}

static Values getLanes(Emitter &b, Value value) {
  Values lanes;
  for (int64_t i = 0; i < computeProduct(getShape(value.getType())); ++i)
    lanes.push_back(getLaneAt(b, value, i));
  return lanes;
}

static Values scalarizeElementwise(Emitter &b, Operation *op) {
  SmallVector<Values> lanes(op->getNumResults());
  for (const Position &at : getPositions(getShape(op->getResultTypes()[0]))) {
    Values inputs;
    for (Value input : op->getOperands())
      inputs.push_back(getLane(b, input, at));
    Operation *copy =
        isa<vector::FMAOp>(op)
            ? math::FmaOp::create(b, inputs[0], inputs[1], inputs[2])
            : b.clone(*op);
    copy->setOperands(inputs);
    for (auto [result, list] : llvm::zip(copy->getResults(), lanes)) {
      result.setType(getElementTypeOrSelf(result));
      list.push_back(result);
    }
  }
  Values results;
  for (auto [type, list] : llvm::zip(op->getResultTypes(), lanes))
    results.push_back(packLanes(b, type, list));
  return results;
}

/// Whether `at` starts with `path`; null if it never does.
static Value startsWith(Emitter &b, const Position &at,
                        ArrayRef<OpFoldResult> path) {
  Value holds = b.i1(true);
  for (auto [step, wanted] : llvm::zip(path, at)) {
    if (auto value = dyn_cast<Value>(step))
      holds = b.bitAnd(holds, b.compare(Predicate::eq, value, wanted));
    else if (getConstantIntValue(step) != wanted)
      return {};
  }
  return holds;
}

static Value extract(Emitter &b, vector::ExtractOp op) {
  SmallVector<OpFoldResult> path = op.getMixedPosition();
  ArrayRef<int64_t> outer =
      op.getSourceVectorType().getShape().take_front(path.size());
  Values lanes = getLanes(b, op.getSource()), chosen;
  size_t count = computeProduct(getShape(op.getType()));
  for (auto [i, at] : llvm::enumerate(getPositions(outer))) {
    Value holds = startsWith(b, at, path);
    if (!holds)
      continue;
    ArrayRef<Value> part = ArrayRef(lanes).slice(i * count, count);
    if (chosen.empty())
      chosen.assign(part);
    for (auto [lane, candidate] : llvm::zip(chosen, part))
      lane = b.select(holds, candidate, lane);
  }
  return chosen.empty() ? b.undef(op.getType())
                        : packLanes(b, op.getType(), chosen);
}

static Value insert(Emitter &b, vector::InsertOp op) {
  SmallVector<OpFoldResult> path = op.getMixedPosition();
  Values lanes;
  for (const Position &at : getPositions(getShape(op.getType()))) {
    Value &lane = lanes.emplace_back(getLane(b, op.getDest(), at));
    Value holds = startsWith(b, at, path);
    if (!holds)
      continue;
    Value now =
        getLane(b, op.getValueToStore(), ArrayRef(at).drop_front(path.size()));
    lane = b.createOrFold<arith::SelectOp>(holds, now, lane);
  }
  return packLanes(b, op.getType(), lanes);
}

static Value insertSlice(Emitter &b, vector::InsertStridedSliceOp op,
                         const Position &at) {
  Position inner = at;
  Position shape(at.size(), 1);
  ArrayRef<int64_t> own = op.getSourceVectorType().getShape();
  llvm::copy(own, shape.end() - own.size());
  for (auto [place, offset, size] :
       llvm::zip(inner, getI64SubArray(op.getOffsets()), shape))
    if (place -= offset; place < 0 || place >= size)
      return getLane(b, op.getDest(), at);
  return getLane(b, op.getValueToStore(),
                 ArrayRef(inner).take_back(own.size()));
}

/// The element at `at` of an op that only moves or makes elements, or null.
static Value buildLane(Emitter &b, Operation *op, Position at) {
  Type type = op->getResult(0).getType();
  int64_t offset = getOffset(type, at);
  auto first = [&](ArrayRef<int64_t> from) {
    return getLane(b, op->getOperand(0), from);
  };
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case([&](arith::ConstantOp constant) -> Value {
        auto values = dyn_cast<DenseElementsAttr>(constant.getValue());
        return values
                   ? arith::ConstantOp::create(
                         b,
                         cast<TypedAttr>(values.getValues<Attribute>()[offset]))
                   : Value();
      })
      .Case([&](vector::BroadcastOp) {
        ArrayRef<int64_t> shape = getShape(op->getOperand(0).getType());
        Position from(ArrayRef(at).take_back(shape.size()));
        for (auto [place, size] : llvm::zip(from, shape))
          place %= size;
        return first(from);
      })
      .Case([&](vector::FromElementsOp) { return op->getOperand(offset); })
      .Case([&](vector::ShapeCastOp) {
        return getLaneAt(b, op->getOperand(0), offset);
      })
      .Case([&](vector::TransposeOp transpose) {
        return first(applyPermutation(
            at, invertPermutationVector(transpose.getPermutation())));
      })
      .Case([&](vector::ExtractStridedSliceOp slice) {
        for (auto [place, start] :
             llvm::zip(at, getI64SubArray(slice.getOffsets())))
          place += start;
        return first(at);
      })
      .Case([&](vector::InsertStridedSliceOp slice) {
        return insertSlice(b, slice, at);
      })
      .Case([&](vector::ShuffleOp shuffle) {
        int64_t rows = shuffle.getType().getDimSize(0);
        int64_t width = shuffle.getType().getNumElements() / rows;
        int64_t row = shuffle.getMask()[at.front()];
        if (row < 0)
          return b.undef(getElementTypeOrSelf(type));
        int64_t from = row * width + offset % width;
        int64_t split = shuffle.getV1VectorType().getNumElements();
        return from < split ? getLaneAt(b, shuffle.getV1(), from)
                            : getLaneAt(b, shuffle.getV2(), from - split);
      })
      .Case([&](vector::InterleaveOp) {
        return getLaneAt(b, op->getOperand(offset % 2), offset / 2);
      })
      .Case([&](vector::StepOp) {
        return b.constant(getElementTypeOrSelf(type), offset);
      })
      .Case([&](vector::ConstantMaskOp mask) {
        at.resize(std::max<size_t>(at.size(), 1));
        return b.i1(llvm::equal(at, mask.getMaskDimSizes(), std::less<>()));
      })
      .Case([&](vector::CreateMaskOp) {
        at.resize(std::max<size_t>(at.size(), 1));
        Value inside = b.i1(true);
        for (auto [bound, place] : llvm::zip(op->getOperands(), at))
          inside = b.bitAnd(inside, b.compare(Predicate::sgt, bound, place));
        return inside;
      })
      .Default([](Operation *) { return Value(); });
}

/// Folds `term` at each point of `space` into the element of `start` that
/// `place` gives. Without a `start`, each element begins as its first term.
static Value accumulate(Emitter &b, Type type, Value start,
                        vector::CombiningKind kind, ArrayRef<int64_t> space,
                        function_ref<Position(const Position &)> place,
                        function_ref<Value(const Position &)> term) {
  Values totals =
      start ? getLanes(b, start) : Values(computeProduct(getShape(type)));
  for (const Position &at : getPositions(space)) {
    Value &total = totals[getOffset(type, place(at))];
    Value next = term(at);
    total = total ? vector::makeArithReduction(b, b.getLoc(), kind, total, next)
                  : next;
  }
  return packLanes(b, type, totals);
}

static Value multiply(Emitter &b, Value x, Value y, Type type) {
  auto widen = [&](Value value) -> Value {
    if (!isa<FloatType>(type))
      return b.resize(value, type, /*isSigned=*/true);
    if (!isa<FloatType>(value.getType()))
      return arith::SIToFPOp::create(b, type, value);
    return value.getType() == type ? value
                                   : arith::ExtFOp::create(b, type, value);
  };
  Value left = widen(x);
  return b.combine(Combiner::Mul, left, widen(y));
}

static Value scalarizeSum(Emitter &b, Operation *op) {
  Type type = op->getResult(0).getType(), element = getElementTypeOrSelf(type);
  auto ofSource = [&](const Position &at) {
    return getLane(b, op->getOperand(0), at);
  };
  if (auto sum = dyn_cast<vector::ReductionOp>(op))
    return accumulate(
        b, type, sum.getAcc(), sum.getKind(),
        sum.getSourceVectorType().getShape(),
        [](const Position &) { return Position(); }, ofSource);
  if (auto sum = dyn_cast<vector::MultiDimReductionOp>(op))
    return accumulate(
        b, type, sum.getAcc(), sum.getKind(),
        sum.getSourceVectorType().getShape(),
        [&](const Position &at) {
          Position kept;
          for (auto [axis, place] : llvm::enumerate(at))
            if (!sum.isReducedDim(static_cast<int64_t>(axis)))
              kept.push_back(place);
          return kept;
        },
        ofSource);
  if (auto outer = dyn_cast<vector::OuterProductOp>(op))
    return accumulate(
        b, type, outer.getAcc(), outer.getKind(), getShape(type),
        [](const Position &at) { return at; },
        [&](const Position &at) {
          Value x = getLane(b, outer.getLhs(), at.front());
          return multiply(b, x, getLane(b, outer.getRhs(), at.back()), element);
        });
  auto product = dyn_cast<vector::ContractionOp>(op);
  if (!product)
    return {};
  Position space;
  product.getIterationBounds(space);
  SmallVector<AffineMap, 4> maps = product.getIndexingMapsArray();
  auto project = [&](int operand, const Position &at) {
    return applyPermutationMap<int64_t>(maps[operand], at);
  };
  return accumulate(
      b, type, product.getAcc(), product.getKind(), space,
      [&](const Position &at) { return project(2, at); },
      [&](const Position &at) {
        Value x = getLane(b, product.getLhs(), project(0, at));
        return multiply(b, x, getLane(b, product.getRhs(), project(1, at)),
                        element);
      });
}

static bool hasVector(TypeRange types) {
  return llvm::any_of(types, llvm::IsaPred<VectorType>);
}

static Replacement scalarize(Emitter &b, Operation *op) {
  bool makesVector = hasVector(op->getResultTypes());
  if (!makesVector && !hasVector(op->getOperandTypes()))
    return std::nullopt;
  if (Replacement results = scalarizeAccess(b, op))
    return results;
  if (op->getNumResults() == 0)
    return std::nullopt;
  if (op->hasTrait<OpTrait::Scalarizable>() || isa<ShuffleOp, WarpReduceOp>(op))
    return scalarizeElementwise(b, op);
  if (auto parts = dyn_cast<vector::ToElementsOp>(op))
    return getLanes(b, parts.getSource());
  if (auto part = dyn_cast<vector::ExtractOp>(op))
    return Values{extract(b, part)};
  if (auto part = dyn_cast<vector::InsertOp>(op))
    return Values{insert(b, part)};
  if (Value total = scalarizeSum(b, op))
    return Values{total};
  Type type = op->getResult(0).getType();
  Values lanes;
  for (const Position &at : getPositions(getShape(type)))
    if (!lanes.emplace_back(makesVector ? buildLane(b, op, at) : Value()))
      return std::nullopt;
  return Values{packLanes(b, type, lanes)};
}

static LogicalResult checkVectors(Operation *op) {
  SmallVector<Type> types(op->getResultTypes());
  if (auto function = dyn_cast<FunctionOpInterface>(op))
    types.push_back(function.getFunctionType());
  VectorType bad;
  for (Type type : types)
    type.walk([&](VectorType vector) {
      if (vector.isScalable() || !isScalar(vector.getElementType()) ||
          llvm::any_of(vector.getShape(),
                       [](int64_t size) { return size > kMaxLanes; }) ||
          vector.getNumElements() > kMaxLanes)
        bad = vector;
    });
  if (bad)
    return op->emitError(
               "a kernel's vectors hold a fixed count of numbers, up to ")
           << kMaxLanes << ", which " << bad << " does not";
  if (isa<vector::MaskOp>(op))
    return op->emitError("'vector.mask' cannot be used in a kernel; run "
                         "--lower-vector-mask first");
  return success();
}

/// A vector in memory may be padded, and its booleans are bits.
static LogicalResult checkArguments(KernelOp kernel) {
  for (BlockArgument argument : kernel.getArguments()) {
    auto buffer = dyn_cast<MemRefType>(argument.getType());
    auto vector = dyn_cast<VectorType>(buffer ? buffer.getElementType()
                                              : argument.getType());
    if (vector && (vector.getElementType().isInteger(1) ||
                   !llvm::isPowerOf2_64(vector.getNumElements())))
      return emitError(argument.getLoc(), "an argument cannot hold ")
             << vector << ", whose layout depends on the target";
  }
  return success();
}

LogicalResult scalarizeVectors(Operation *function) {
  auto kernel = dyn_cast<KernelOp>(function);
  if (function->walk([](Operation *op) { return WalkResult(checkVectors(op)); })
          .wasInterrupted() ||
      (kernel && failed(checkArguments(kernel))) ||
      failed(expandOps(function, scalarize)))
    return failure();
  // Only ops that pass a value on may be left with a vector.
  WalkResult left = function->walk([](Operation *op) -> WalkResult {
    if (!isa_and_nonnull<vector::VectorDialect, arith::ArithDialect>(
            op->getDialect()) ||
        (!hasVector(op->getOperandTypes()) && !hasVector(op->getResultTypes())))
      return WalkResult::advance();
    return LogicalResult(op->emitError("'")
                         << op->getName() << "' cannot be used in a kernel");
  });
  if (left.wasInterrupted())
    return failure();
  function->walk([](PackOp pack) {
    if (pack.use_empty())
      pack.erase();
  });
  replaceTypes(function, [](Type type) -> Type {
    auto vector = dyn_cast<VectorType>(type);
    return vector ? ArrayType::get(type.getContext(), vector.getNumElements(),
                                   vector.getElementType())
                  : type;
  });
  return success();
}

} // namespace sarek::import
