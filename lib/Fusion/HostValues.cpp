// Numbers the values of a pipeline, and tests assumptions about them.

#include "HostValues.h"
#include "sarek/Dialect/CoreForm.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sarek::fusion {

static constexpr int kMaxDepth = 200;

bool isHostValue(Value value) {
  Operation *parent = value.getParentBlock()->getParentOp();
  while (parent && !isa<PipelineOp>(parent))
    parent = parent->getParentOp();
  return parent != nullptr;
}

Value skipCasts(Value array) {
  while (array.getDefiningOp<memref::CastOp>() && !isHostValue(array))
    array = array.getDefiningOp()->getOperand(0);
  return array;
}

unsigned SameComputation::getHashValue(const Operation *op) {
  auto *known = const_cast<Operation *>(op);
  Attribute constant;
  if (auto number = dyn_cast<arith::ConstantOp>(known))
    constant = number.getValue();
  return llvm::hash_combine(known->getName(), constant,
                            llvm::hash_combine_range(known->getOperands()));
}

bool SameComputation::isEqual(const Operation *a, const Operation *b) {
  if (a == b)
    return true;
  for (const Operation *op : {a, b})
    if (op == getEmptyKey() || op == getTombstoneKey())
      return false;
  auto *first = const_cast<Operation *>(a),
       *second = const_cast<Operation *>(b);
  return first->getName() == second->getName() &&
         llvm::equal(first->getOperands(), second->getOperands()) &&
         OperationEquivalence::isEquivalentTo(
             first, second, OperationEquivalence::IgnoreLocations);
}

void Assumptions::add(const Assumptions &other) {
  for (const auto &[array, others] : other.disjoint)
    disjoint[array].insert_range(others);
  conditions.insert_range(other.conditions);
}

Value getFlatTemp(Operation *view) {
  auto reshape = dyn_cast_or_null<memref::ExpandShapeOp>(view);
  if (reshape && reshape.getSrcType().getRank() == 1 &&
      reshape.getSrc().getDefiningOp<TempOp>())
    return reshape.getSrc();
  return {};
}

static bool isOnlyLaunched(Value array, const DenseSet<Operation *> &launches) {
  return llvm::all_of(array.getUsers(), [&](Operation *user) {
    if (isa<memref::CastOp>(user) || getFlatTemp(user))
      return isOnlyLaunched(user->getResult(0), launches);
    return launches.contains(user) || isa<memref::DimOp>(user);
  });
}

HostValues::HostValues(ArrayRef<LaunchOp> launches, const KnownArrays &known)
    : builder(launches.back()), known(known) {
  builder.setInsertionPointAfter(launches.back());
  builder.setListener(&listener);
  DenseSet<Operation *> members(launches.begin(), launches.end());
  for (TempOp temp : builder.getBlock()->getOps<TempOp>())
    if (isOnlyLaunched(temp, members))
      privateTemps.insert(temp);
}

HostValues::~HostValues() {
  for (Operation *op : llvm::reverse(listener.made))
    if (op->getNumResults() == 1 && op->use_empty())
      op->erase();
}

Value HostValues::getRepresentative(Value value) {
  if (Value found = representatives.lookup(value))
    return found;
  // Giving up on a long chain of numbers only loses an equality.
  llvm::SaveAndRestore deeper(depth, depth + 1);
  Value found = depth > kMaxDepth && !isa<MemRefType>(value.getType())
                    ? value
                    : findRepresentative(value);
  return representatives[value] = found;
}

Value HostValues::findRepresentative(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op)
    return value;
  if (auto cast = dyn_cast<memref::CastOp>(op))
    return getRepresentative(cast.getSource());
  if (auto dim = dyn_cast<memref::DimOp>(op)) {
    std::optional<int64_t> axis = dim.getConstantIndex();
    if (axis && *axis >= 0 &&
        *axis < cast<MemRefType>(dim.getSource().getType()).getRank())
      return getSize(dim.getSource(), *axis);
  }
  if (!isPure(op) || op->getNumRegions() != 0 || op->getNumResults() != 1)
    return value;
  // The user's own ops stay as they are: a representative of an operand may be
  // defined after them.
  IRMapping mapping;
  for (Value operand : op->getOperands())
    if (Value other = getRepresentative(operand);
        other != operand && !isa<MemRefType>(operand.getType()))
      mapping.map(operand, other);
  if (!mapping.getValueMap().empty())
    op = builder.clone(*op, mapping);
  return (*computations.insert(op).first)->getResult(0);
}

Value HostValues::getIndex(OpFoldResult size) {
  std::optional<int64_t> number = getConstantIntValue(size);
  return number ? getIndex(*number) : getRepresentative(cast<Value>(size));
}

Value HostValues::getIndex(int64_t size) {
  Value &constant = constants[size];
  if (!constant)
    constant = compute<arith::ConstantIndexOp>(size);
  return constant;
}

Value HostValues::compute(const Polynomial &polynomial) {
  // The values in the order in which they were first met, and not by address.
  SmallVector<std::pair<SmallVector<int64_t, 2>, int64_t>> terms;
  for (const auto &[monomial, coefficient] : polynomial.getVariableTerms()) {
    auto &positions =
        terms.emplace_back(SmallVector<int64_t, 2>(), coefficient).first;
    for (Atom atom : monomial) {
      getRepresentative(atom.getValue());
      positions.push_back(representatives.find(atom.getValue()) -
                          representatives.begin());
    }
    llvm::sort(positions);
  }
  llvm::sort(terms);
  Value sum = getIndex(polynomial.getOffset());
  for (const auto &[positions, coefficient] : terms) {
    Value product = getIndex(coefficient);
    for (int64_t position : positions) {
      Value factor = representatives.begin()[position].second;
      if (!factor.getType().isIndex())
        factor = compute<arith::IndexCastOp>(builder.getIndexType(), factor);
      product = compute<arith::MulIOp>(factor, product);
    }
    sum = compute<arith::AddIOp>(product, sum);
  }
  return sum;
}

Value HostValues::getSize(Value array, int64_t axis) {
  array = getRepresentative(array);
  auto type = cast<MemRefType>(array.getType());
  if (!type.isDynamicDim(axis))
    return getIndex(type.getDimSize(axis));
  if (auto temp = array.getDefiningOp<TempOp>())
    return getIndex(temp.getSizes()[type.getDynamicDimIndex(axis)]);
  if (auto view = array.getDefiningOp<memref::SubViewOp>();
      view && view.getSourceType().getRank() == type.getRank())
    return getIndex(view.getMixedSizes()[axis]);
  if (auto view = array.getDefiningOp<memref::ExpandShapeOp>())
    return getIndex(getMixedValues(view.getStaticOutputShape(),
                                   view.getOutputShape(), builder)[axis]);
  if (auto facts = known.find(array); facts != known.end())
    return getIndex(facts->second.sizes[axis]);
  Value position = getIndex(axis);
  Value &size = sizes[{array, axis}];
  if (!size)
    size = memref::DimOp::create(builder, array, position);
  return size;
}

Value HostValues::isWithin(Value value, int64_t most) {
  Value &test = rangeTests[{value, most}];
  if (!test)
    test = compute<arith::CmpIOp>(Predicate::ule, value, getIndex(most));
  return test;
}

Value HostValues::test(const Assumptions &assumptions) {
  Value all = builder.i1(true);
  for (Value condition : assumptions.conditions)
    all = builder.bitAnd(all, condition);
  for (const auto &[array, others] : assumptions.disjoint)
    if (!others.empty() ||
        !cast<MemRefType>(array.getType()).getLayout().isIdentity())
      all = builder.bitAnd(
          all, DisjointOp::create(builder, array, others.getArrayRef()));
  return all;
}

Value HostValues::getRoot(Value array) const {
  while (isa_and_nonnull<ViewLikeOpInterface, memref::TransposeOp>(
      array.getDefiningOp()))
    array = array.getDefiningOp()->getOperand(0);
  auto facts = known.find(array);
  return facts != known.end() && facts->second.root ? facts->second.root
                                                    : array;
}

static bool isArgument(Value value) {
  return isa<BlockArgument>(value) &&
         isa<PipelineOp>(value.getParentBlock()->getParentOp());
}

Overlap HostValues::getOverlap(Value a, Value b) const {
  if (a == b)
    return Overlap::Same;
  a = getRoot(a);
  b = getRoot(b);
  if (a == b)
    return Overlap::Likely;
  if (isPrivate(a) || isPrivate(b))
    return Overlap::Never;
  // Any other root is chosen by a branch or a loop, and may be a temporary.
  auto isTemp = [](Value root) { return bool(root.getDefiningOp<TempOp>()); };
  if ((isTemp(a) && (isTemp(b) || isArgument(b))) ||
      (isTemp(b) && isArgument(a)))
    return Overlap::Never;
  return Overlap::Unlikely;
}

std::string describeArray(Value array) {
  if (auto name = dyn_cast<NameLoc>(array.getLoc()))
    return name.getName().str();
  if (isArgument(array))
    return "argument " +
           std::to_string(cast<BlockArgument>(array).getArgNumber());
  auto temp = array.getDefiningOp<TempOp>();
  if (!temp)
    return "a view";
  auto temps = collectOps<TempOp>(temp->getParentOfType<PipelineOp>());
  return "temporary " + std::to_string(llvm::find(temps, temp) - temps.begin());
}

} // namespace sarek::fusion
