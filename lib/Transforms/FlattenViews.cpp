// Flattens memrefs into offsets, sizes and strides over one-dimensional
// buffers.

#include "Flatten.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/Support/CheckedArithmetic.h"

namespace sarek {

/// No device has this much memory, and sizes below it cannot overflow.
static constexpr int64_t kMaxArrayElements = int64_t{1} << 40;

Values Flattener::View::getParts() const {
  Values all{tag, offset};
  all.append(sizes);
  all.append(strides);
  return all;
}

Flattener::View Flattener::getView(Value memref) {
  auto type = cast<MemRefType>(memref.getType());
  ValueRange all = parts.at(memref);
  size_t rank = type.getRank();
  View view{all[0], all[1], all.slice(2, rank), all.take_back(rank)};
  // What the type knows survives branches and loops.
  auto preferStatic = [&](Values &values, ArrayRef<int64_t> numbers) {
    for (auto [value, number] : llvm::zip(values, numbers))
      if (ShapedType::isStatic(number) && !getConstant(value))
        value = b.i64(number);
  };
  preferStatic(view.sizes, type.getShape());
  preferStatic(view.strides, type.getStridesAndOffset().first);
  return view;
}

int64_t getScale(Type element) {
  if (auto view = dyn_cast<MemRefType>(element))
    return 16 * (1 + view.getRank());
  return isScalar(element) ? 1 : getByteSize(element);
}

MemRefType Flattener::getBufferType(MemRefType type, int64_t elements) {
  Type element = type.getElementType();
  return MemRefType::get(
      ShapedType::isDynamic(elements) ? elements : elements * getScale(element),
      isScalar(element) ? getStoredType(getLeaves(element).front().type)
                        : b.getI8Type(),
      MemRefLayoutAttrInterface(),
      isSharedMemory(type) ? type.getMemorySpace() : Attribute());
}

/// Without `strides`, the memref is dense and row-major.
Values Flattener::addRoot(Value original, Value buffer, Values sizes,
                          Values strides) {
  if (strides.empty() && !sizes.empty()) {
    strides.assign(sizes.size(), b.i64(1));
    for (size_t axis = sizes.size() - 1; axis > 0; --axis)
      strides[axis - 1] = b.mul(sizes[axis], strides[axis]);
  }
  auto [entry, isNew] = tagOfRoot.try_emplace(original, buffers.size());
  if (isNew)
    buffers.push_back(buffer);
  return View{b.i32(entry->second), b.i64(0), sizes, strides}.getParts();
}

Value Flattener::createTable(TableOp op) {
  auto values = cast<DenseElementsAttr>(op.getValues());
  MemRefType type = getBufferType(op.getType(), values.getNumElements());
  Type stored = type.getElementType();
  if (stored != values.getElementType())
    values = values.mapValues(stored, [&](const APInt &value) {
      return value.zext(getBitWidth(stored));
    });
  return TableOp::create(
      b, type, values.reshape(RankedTensorType::get(type.getShape(), stored)));
}

/// Buffers come first in the kernel, as a view may outlive the branch or the
/// trip that made its array.
void Flattener::createArrays(Block &body) {
  DenseMap<Attribute, Value> tables;
  body.walk([&](Operation *op) {
    if (!isa<ArrayOpInterface, memref::AllocaOp>(op))
      return;
    b.setLoc(op->getLoc());
    Value array = op->getResult(0);
    auto type = cast<MemRefType>(array.getType());
    if (auto table = dyn_cast<TableOp>(op)) {
      auto [first, isNew] = tables.try_emplace(table.getValues(), array);
      if (!isNew) {
        unsigned tag = tagOfRoot.at(first->second);
        tagOfRoot[array] = tag;
      }
    }

    int64_t elements = 1;
    Values sizes;
    for (int64_t size : type.getShape()) {
      sizes.push_back(b.i64(std::max<int64_t>(size, 0)));
      elements = std::min(llvm::checkedMul(elements, std::max<int64_t>(size, 0))
                              .value_or(kMaxArrayElements),
                          kMaxArrayElements);
    }
    Value buffer;
    if (!type.hasStaticShape())
      buffer = SharedOp::create(b, getBufferType(type, ShapedType::kDynamic),
                                b.i64(0));
    else if (isa<SharedOp>(op))
      buffer = SharedOp::create(b, getBufferType(type, elements), ValueRange());
    else if (!isa<TableOp>(op))
      buffer = LocalOp::create(b, getBufferType(type, elements));
    else if (!tagOfRoot.contains(array))
      buffer = createTable(cast<TableOp>(op));
    parts[array] = addRoot(array, buffer, sizes, {});
  });
}

/// Repeats the computation of `value` at the emitter's position, if it needs
/// only what is known at the launch.
static Value recompute(Emitter &b, Value value, IRMapping &known) {
  if (Value done = known.lookupOrNull(value))
    return done;
  Operation *op = value.getDefiningOp();
  if (!op)
    return isa<KernelOp>(value.getParentBlock()->getParentOp()) &&
                   isa<IntegerType>(value.getType())
               ? value
               : Value();
  if (!isa<BlockDimOp, WarpSizeOp, WidenOp>(op) &&
      !isa<arith::ArithDialect>(op->getDialect()))
    return {};
  for (Value operand : op->getOperands())
    if (!recompute(b, operand, known))
      return {};
  b.clone(*op, known);
  return known.lookup(value);
}

Values Flattener::sizeShared(SharedOp op) {
  auto flat = buffers[tagOfRoot.at(op)].getDefiningOp<SharedOp>();
  Emitter early(flat);
  IRMapping known;
  Values sizes;
  Value total = early.i64(getScale(op.getType().getElementType()));
  ValueRange dynamic = op.getSizes();
  for (int64_t fixed : op.getType().getShape()) {
    Value size = early.i64(std::max<int64_t>(fixed, 0));
    if (ShapedType::isDynamic(fixed)) {
      Value wanted = get(dynamic.front());
      dynamic = dynamic.drop_front();
      if (Value found = recompute(early, wanted, known)) {
        size = found;
      } else if (!std::exchange(refused, true)) {
        op.emitError("the size of this shared array is not known at launch")
                .attachNote()
            << "it must follow from constants, the block's size and integer "
               "arguments";
      }
    }
    sizes.push_back(size);
    // Saturates, so that a huge size is refused and does not wrap.
    Value limit = early.i64(std::numeric_limits<int32_t>::max());
    total = early.combine(
        Combiner::UMin,
        early.mul(total, early.combine(Combiner::UMin, size, limit)), limit);
  }
  for (Value size : sizes)
    total = early.select(early.compare(Predicate::slt, size, 0), size, total);
  flat->setOperand(0, total);
  return addRoot(op, flat, sizes, {});
}

Value Flattener::materialize(OpFoldResult size) {
  if (auto value = dyn_cast<Value>(size))
    return get(value);
  return b.i64(cast<IntegerAttr>(cast<Attribute>(size)).getInt());
}

Value Flattener::require(Value condition, const Twine &what) {
  if (!matchPattern(condition, m_One()))
    CheckOp::create(b, FaultKind::Assertion, condition, what.str(),
                    ValueRange());
  return condition;
}

/// A thread goes on after a fault, but must not reach memory through the view.
void Flattener::dropUnless(View &view, Value condition) {
  view.tag = b.createOrFold<arith::SelectOp>(condition, view.tag, b.i32(-1));
}

Value Flattener::isEmpty(const View &view) {
  Value empty = b.i1(false);
  for (Value size : view.sizes)
    empty = b.bitOr(empty, b.compare(Predicate::eq, size, 0));
  return empty;
}

/// A stride means nothing on an axis of size one, or in an empty view.
void Flattener::checkCast(memref::CastOp op, View &source) {
  auto type = cast<MemRefType>(op.getType());
  SmallVector<int64_t> strides = type.getStridesAndOffset().first;
  Value empty = isEmpty(source), elements = b.i64(1);
  for (int64_t axis = type.getRank() - 1; axis >= 0; --axis) {
    Value size = source.sizes[axis];
    if (!type.isDynamicDim(axis))
      dropUnless(source,
                 require(b.compare(Predicate::eq, size, type.getDimSize(axis)),
                         "the cast needs size " + Twine(type.getDimSize(axis)) +
                             " on axis " + Twine(axis)));
    bool isFixed = ShapedType::isStatic(strides[axis]);
    if (isFixed || type.getLayout().isIdentity()) {
      Value fits = b.compare(Predicate::eq, source.strides[axis],
                             isFixed ? b.i64(strides[axis]) : elements);
      Value idle = b.bitOr(empty, b.compare(Predicate::eq, size, 1));
      dropUnless(
          source,
          require(b.bitOr(idle, fits),
                  "the cast needs " +
                      (isFixed ? "stride " + std::to_string(strides[axis])
                               : "a row-major stride") +
                      " on axis " + Twine(axis)));
    }
    elements = b.mul(size, elements);
  }
}

/// Returns whether the slice lies inside its axis.
Value Flattener::checkSlice(Value first, Value count, Value step, Value size,
                            size_t axis) {
  Value isSound =
      require(b.compare(Predicate::sge, count, 0),
              "the subview has a negative size on axis " + Twine(axis));
  if (getConstant(count) == 1)
    return checkIndex(first, size, axis);
  Values isInside = b.ifElse(
      b.compare(Predicate::sgt, count, 0),
      [&] {
        Value steps = b.add(count, -1), highest = b.i64(llvm::maxIntN(64));
        // A distance past 63 bits could wrap back into the axis.
        Value length = b.combine(Combiner::UMax, b.i64(1),
                                 b.createOrFold<math::AbsIOp>(step));
        Value most = b.createOrFold<arith::DivUIOp>(highest, length);
        Value last = b.createOrFold<arith::SelectOp>(
            b.compare(Predicate::ule, steps, most),
            b.add(first, b.mul(steps, step)), highest);
        Value startsInside = checkIndex(first, size, axis);
        return Values{b.bitAnd(startsInside, checkIndex(last, size, axis))};
      },
      [&] { return Values{isSound}; });
  return isInside.front();
}

Values Flattener::takeSubView(memref::SubViewOp op) {
  View source = getView(op.getSource());
  View view{source.tag, source.offset, {}, {}};
  llvm::SmallBitVector dropped = op.getDroppedDims();
  for (auto [axis, offset, size, step] : llvm::enumerate(
           op.getMixedOffsets(), op.getMixedSizes(), op.getMixedStrides())) {
    Value first = materialize(offset), count = materialize(size),
          by = materialize(step);
    if (checked)
      dropUnless(view, checkSlice(first, count, by, source.sizes[axis], axis));
    view.offset = b.add(b.mul(first, source.strides[axis]), view.offset);
    if (dropped[axis])
      continue;
    view.sizes.push_back(count);
    view.strides.push_back(b.mul(source.strides[axis], by));
  }
  return view.getParts();
}

Values Flattener::collapse(memref::CollapseShapeOp op) {
  View source = getView(op.getSrc());
  View view{source.tag, source.offset, {}, {}};
  for (const ReassociationIndices &group : op.getReassociationIndices()) {
    Value size = b.i64(1), stride = source.strides[group.front()];
    for (int64_t axis : group) {
      size = b.mul(source.sizes[axis], size);
      // The stride of an axis of size one means nothing.
      stride = b.createOrFold<arith::SelectOp>(
          b.compare(Predicate::eq, source.sizes[axis], 1), stride,
          source.strides[axis]);
    }
    Value expected = stride;
    for (int64_t axis : llvm::reverse(group)) {
      if (!checked)
        break;
      Value single = b.compare(Predicate::eq, source.sizes[axis], 1);
      Value idle = b.bitOr(isEmpty(source), single);
      Value follows = b.compare(Predicate::eq, source.strides[axis], expected);
      dropUnless(view,
                 require(b.bitOr(idle, follows),
                         "only axes that are contiguous can be collapsed"));
      expected = b.mul(source.sizes[axis], expected);
    }
    view.sizes.push_back(size);
    view.strides.push_back(stride);
  }
  return view.getParts();
}

Values Flattener::expand(memref::ExpandShapeOp op) {
  View source = getView(op.getSrc());
  View view{source.tag, source.offset, {}, {}};
  for (OpFoldResult size : op.getMixedOutputShape())
    view.sizes.push_back(materialize(size));
  for (auto [axis, group] : llvm::enumerate(op.getReassociationIndices())) {
    if (!checked)
      break;
    Value product = b.i64(1), sound = b.i1(true);
    for (int64_t part : group) {
      Value size = view.sizes[part];
      auto full = arith::MulUIExtendedOp::create(b, product, size);
      product = full.getLow();
      sound = b.bitAnd(sound, b.compare(Predicate::sge, size, 0));
      sound = b.bitAnd(sound, b.compare(Predicate::eq, full.getHigh(), 0));
    }
    dropUnless(view,
               require(b.bitAnd(sound, b.compare(Predicate::eq, product,
                                                 source.sizes[axis])),
                       "the sizes that axis " + Twine(axis) +
                           " is expanded to do not multiply to its size"));
  }
  view.strides.assign(view.sizes.size(), b.i64(1));
  for (auto [stride, group] :
       llvm::zip(source.strides, op.getReassociationIndices())) {
    for (int64_t axis : llvm::reverse(group)) {
      view.strides[axis] = stride;
      stride = b.mul(view.sizes[axis], stride);
    }
  }
  return view.getParts();
}

bool Flattener::flattenView(Operation *op) {
  Values results;
  if (isa<ArrayOpInterface, memref::AllocaOp>(op)) {
    if (!isa<SharedOp>(op) || op->getNumOperands() == 0)
      return true;
    results = sizeShared(cast<SharedOp>(op));
  } else if (isa<memref::CastOp, UnrealizedConversionCastOp>(op)) {
    View view = getView(op->getOperand(0));
    if (checked && isa<memref::CastOp>(op))
      checkCast(cast<memref::CastOp>(op), view);
    results = view.getParts();
  } else if (auto subView = dyn_cast<memref::SubViewOp>(op)) {
    results = takeSubView(subView);
  } else if (auto reshape = dyn_cast<memref::CollapseShapeOp>(op)) {
    results = collapse(reshape);
  } else if (auto reshape = dyn_cast<memref::ExpandShapeOp>(op)) {
    results = expand(reshape);
  } else if (auto transpose = dyn_cast<memref::TransposeOp>(op)) {
    View source = getView(transpose.getIn()), view = source;
    for (unsigned axis = 0; axis < view.sizes.size(); ++axis) {
      unsigned from = transpose.getPermutation().getDimPosition(axis);
      view.sizes[axis] = source.sizes[from];
      view.strides[axis] = source.strides[from];
    }
    results = view.getParts();
  } else if (auto dim = dyn_cast<memref::DimOp>(op)) {
    Values sizes = getView(dim.getSource()).sizes;
    Value axis = get(dim.getIndex()), size = b.i64(0);
    if (checked)
      require(b.compare(Predicate::ult, axis, std::ssize(sizes)),
              "a memref of rank " + Twine(sizes.size()) + " has no such axis");
    for (int64_t i = 0; i < std::ssize(sizes); ++i)
      size = b.createOrFold<arith::SelectOp>(b.compare(Predicate::eq, axis, i),
                                             sizes[i], size);
    results = {size};
  } else if (auto rank = dyn_cast<memref::RankOp>(op)) {
    results = {b.i64(rank.getMemref().getType().getRank())};
  } else {
    return false;
  }
  bind(op->getResults(), results);
  return true;
}

/// The memrefs that `memref` is a view of, or may be.
static SmallVector<Value> getSources(Value memref) {
  auto argument = dyn_cast<BlockArgument>(memref);
  Operation *op =
      argument ? argument.getOwner()->getParentOp() : memref.getDefiningOp();
  unsigned i = argument ? argument.getArgNumber()
                        : cast<OpResult>(memref).getResultNumber();
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    i -= argument ? 1 : 0;
    return {loop.getInitArgs()[i], loop.getYieldedValues()[i]};
  }
  if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    if (argument && argument.getOwner() == loop.getBeforeBody())
      return {loop.getInits()[i], loop.getYieldOp().getOperand(i)};
    return {loop.getConditionOp().getArgs()[i]};
  }
  SmallVector<Value> sources;
  if (op->getNumRegions() != 0) {
    for (Region &region : op->getRegions())
      sources.push_back(region.front().back().getOperand(i));
  } else if (auto load = dyn_cast<memref::LoadOp>(op)) {
    // Only the frames of a recursive function hold memrefs.
    for (Operation *user : load.getMemref().getUsers())
      if (auto store = dyn_cast<memref::StoreOp>(user))
        sources.push_back(store.getValue());
  } else {
    for (Value operand : op->getOperands())
      if (isa<MemRefType>(operand.getType()))
        sources.push_back(operand);
  }
  return sources;
}

SmallVector<unsigned, 2> Flattener::findRoots(Value memref) {
  llvm::SmallSetVector<unsigned, 2> roots;
  llvm::SmallSetVector<Value, 8> seen;
  seen.insert(memref);
  for (size_t i = 0; i < seen.size(); ++i) {
    auto root = tagOfRoot.find(seen[i]);
    if (root != tagOfRoot.end())
      roots.insert(root->second);
    else
      seen.insert_range(getSources(seen[i]));
  }
  return roots.takeVector();
}

} // namespace sarek
