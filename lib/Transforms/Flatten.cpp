// Flattens a kernel's arguments, control flow and scalar ops.

#include "Flatten.h"
#include "mlir/IR/IRMapping.h"
#include "sarek/Analysis/IntegerOps.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Launch.h"
#include "sarek/Transforms/Passes.h"

namespace sarek {
#define GEN_PASS_DEF_FLATTENPASS
#include "sarek/Transforms/Passes.h.inc"

Type getStoredType(Type scalar) {
  return scalar.isInteger(1) ? IntegerType::get(scalar.getContext(), 8)
                             : scalar;
}

Value Flattener::fromStored(Value value, Type type) {
  return type.isInteger(1) ? b.compare(Predicate::ne, value, 0) : value;
}

Value Flattener::toStored(Value value) {
  Type stored = getStoredType(value.getType());
  return b.resize(value, stored, /*isSigned=*/false);
}

SmallVector<Type> Flattener::getPartTypes(Type type) {
  SmallVector<Type> types;
  if (auto buffer = dyn_cast<MemRefType>(type)) {
    types.push_back(b.getI32Type());
    types.append(1 + 2 * buffer.getRank(), b.getI64Type());
  } else if (isa<TileType>(type)) {
    types.push_back(type);
  } else {
    for (Leaf leaf : getLeaves(type))
      types.push_back(leaf.type);
  }
  return types;
}

Values Flattener::getParts(ValueRange values) const {
  Values all;
  for (Value value : values)
    all.append(parts.at(value));
  return all;
}

void Flattener::bind(ValueRange values, ValueRange all) {
  for (Value value : values) {
    size_t count = getPartTypes(value.getType()).size();
    parts[value] = all.take_front(count);
    all = all.drop_front(count);
  }
}

Value Flattener::checkIndex(Value index, Value size, size_t axis) {
  if (!checked)
    return b.i1(true);
  Value isInside = b.compare(Predicate::ult, index, size);
  if (getConstant(isInside) != -1)
    CheckOp::create(b, FaultKind::Bounds, isInside,
                    ("axis " + Twine(axis)).str(), ValueRange{index, size});
  return isInside;
}

void Flattener::flattenArguments(Block &entry) {
  SmallVector<DictionaryAttr> attributes;
  for (BlockArgument argument : kernel.getArguments()) {
    auto add = [&](Type type, SlotKind kind, int64_t detail) -> Value {
      attributes.push_back(b.getDictionaryAttr(
          b.getNamedAttr(SarekDialect::kSlot,
                         SlotAttr::get(b.getContext(), kind,
                                       argument.getArgNumber(), detail))));
      return entry.addArgument(type, argument.getLoc());
    };
    auto type = dyn_cast<MemRefType>(argument.getType());
    if (!type) {
      for (Leaf leaf : getLeaves(argument.getType()))
        parts[argument].push_back(fromStored(
            add(getStoredType(leaf.type), SlotKind::Scalar, leaf.offset),
            leaf.type));
      continue;
    }
    Value buffer =
        add(getBufferType(type, ShapedType::kDynamic), SlotKind::Data, 0);
    auto addAll = [&](ArrayRef<int64_t> numbers, SlotKind kind) {
      Values values;
      for (auto [axis, number] : llvm::enumerate(numbers))
        values.push_back(ShapedType::isDynamic(number)
                             ? add(b.getI64Type(), kind, axis)
                             : b.i64(number));
      return values;
    };
    Values sizes = addAll(type.getShape(), SlotKind::Size), strides;
    if (!type.getLayout().isIdentity())
      strides = addAll(type.getStridesAndOffset().first, SlotKind::Stride);
    parts[argument] = addRoot(argument, buffer, sizes, strides);
  }
  kernel.setFunctionType(b.getFunctionType(entry.getArgumentTypes(), {}));
  kernel.setAllArgAttrs(attributes);
}

LogicalResult Flattener::run() {
  Block &body = *kernel.getBody();
  auto *entry = new Block();
  kernel.getRegion().push_back(entry);
  b.setInsertionPointToEnd(entry);
  flattenArguments(*entry);
  createArrays(body);
  for (Operation &op : body)
    if (failed(flattenOp(&op)))
      return failure();
  body.erase();
  if (checked)
    kernel->setAttr(kGuardedAttribute, b.getUnitAttr());
  return failure(refused);
}

Values Flattener::flattenBlock(Block &block, ValueRange arguments) {
  bind(block.getArguments(), arguments);
  for (Operation &op : block.without_terminator()) {
    if (succeeded(flattenOp(&op)))
      continue;
    // The op that holds the block is still built, so it needs values.
    Values undefined;
    for (Type type : block.back().getOperandTypes())
      undefined.append(b.undefs(getPartTypes(type)));
    return undefined;
  }
  b.setLoc(block.getParentOp()->getLoc());
  return getParts(block.back().getOperands());
}

LogicalResult Flattener::flattenOp(Operation *op) {
  b.setLoc(op->getLoc());
  if (!flattenTile(op) && !flattenControl(op) && !flattenAccess(op) &&
      !flattenView(op) && !flattenAggregate(op) && !flattenComplex(op))
    flattenScalar(op);
  return budget.check(op->getLoc());
}

bool Flattener::flattenControl(Operation *op) {
  Values results;
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    results = b.ifElse(
        get(branch.getCondition()),
        [&] { return flattenBlock(*branch.thenBlock()); },
        [&] {
          return branch.elseBlock() ? flattenBlock(*branch.elseBlock())
                                    : Values();
        });
  } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
    results = b.forLoop(get(loop.getLowerBound()), get(loop.getUpperBound()),
                        get(loop.getStep()), getParts(loop.getInitArgs()),
                        [&](Value counter, ValueRange carried) {
                          Values arguments{counter};
                          llvm::append_range(arguments, carried);
                          return flattenBlock(*loop.getBody(), arguments);
                        });
    b.getBlock()->back().setAttrs(op->getAttrDictionary());
  } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    results = b.whileLoop(
        getParts(loop.getInits()),
        [&](ValueRange in) { return flattenBlock(*loop.getBeforeBody(), in); },
        [&](ValueRange in) { return flattenBlock(*loop.getAfterBody(), in); });
  } else if (auto native = dyn_cast<NativeOp>(op)) {
    SmallVector<Type> types;
    for (Type type : op->getResultTypes())
      types.append(getPartTypes(type));
    auto flat = NativeOp::create(b, types, native.getIntrinsic(),
                                 native.getConvergence(), native.getBodies(),
                                 getParts(native.getInputs()));
    b.createBlock(&flat.getRegion());
    YieldOp::create(b, flattenBlock(native.getRegion().front()));
    b.setInsertionPointAfter(flat);
    results = flat.getResults();
  } else if (auto choice = dyn_cast<arith::SelectOp>(op)) {
    for (auto [first, second] : llvm::zip(parts.at(choice.getTrueValue()),
                                          parts.at(choice.getFalseValue())))
      results.push_back(b.select(get(choice.getCondition()), first, second));
  } else if (auto undefined = dyn_cast<UndefOp>(op)) {
    results = b.undefs(getPartTypes(undefined.getType()));
  } else {
    return false;
  }
  bind(op->getResults(), results);
  return true;
}

void Flattener::flattenScalar(Operation *op) {
  if (isIntegerCast(op)) {
    Value source = get(op->getOperand(0)), result = op->getResult(0);
    Type type = result.getType().isIndex() ? b.getI64Type() : result.getType();
    bool widensId = source.getDefiningOp<IdOpInterface>() && type.isInteger(64);
    parts[result] = {widensId ? b.widen(source)
                              : b.resize(source, type, isSignedCast(op))};
    return;
  }
  if (isa<arith::ConstantOp>(op) && op->getResult(0).getType().isIndex()) {
    parts[op->getResult(0)] = {b.i64(*getConstant(op->getResult(0)))};
    return;
  }
  IRMapping operands;
  for (Value operand : op->getOperands())
    operands.map(operand, get(operand));
  Operation *copy = b.clone(*op, operands);
  for (auto [original, result] :
       llvm::zip(op->getResults(), copy->getResults())) {
    bool isIndex = result.getType().isIndex();
    bool isId = isa<IdOpInterface>(op);
    if (isIndex)
      result.setType(isId ? b.getI32Type() : b.getI64Type());
    parts[original] = {isIndex && isId ? b.widen(result) : Value(result)};
  }
}

namespace {
struct FlattenPass : impl::FlattenPassBase<FlattenPass> {
  using FlattenPassBase::FlattenPassBase;

  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (hasSlots(kernel))
      return;
    if (kernel.getTypeParams() ||
        containsOp<CallOp, LoopOp, MatchOp, ExpandableOpInterface,
                   scf::IndexSwitchOp, scf::ExecuteRegionOp,
                   memref::GetGlobalOp>(kernel)) {
      kernel.emitError("a kernel must be inlined and desugared before it is "
                       "flattened");
      return signalPassFailure();
    }
    if (failed(Flattener(kernel, checked).run()))
      signalPassFailure();
  }
};
} // namespace

} // namespace sarek
