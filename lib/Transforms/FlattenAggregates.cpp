// Flattens values of tuples, records, arrays, variants and complex numbers.

#include "Flatten.h"
#include "Math/Expression.h"
#include "mlir/Dialect/Complex/IR/Complex.h"

namespace sarek {

static void addLeaves(Type type, int64_t offset,
                      SmallVectorImpl<Leaf> &leaves) {
  MLIRContext *context = type.getContext();
  if (isScalar(type)) {
    leaves.push_back({offset, type.isIndex() ? IntegerType::get(context, 64)
                                             : toSignless(type)});
  } else if (isa<VariantType>(type)) {
    // A word is as wide as the widest scalar may be, so none straddles two.
    leaves.push_back({offset, IntegerType::get(context, 32)});
    int64_t word = getAlignment(type);
    for (int64_t at = getMemberOffset(type, 0); at < getByteSize(type);
         at += word)
      leaves.push_back({offset + at, IntegerType::get(context, 8 * word)});
  } else {
    for (int64_t i = 0, count = getMemberCount(type); i < count; ++i)
      addLeaves(getMemberType(type, i), offset + getMemberOffset(type, i),
                leaves);
  }
}

SmallVector<Leaf> getLeaves(Type type) {
  SmallVector<Leaf> leaves;
  addLeaves(type, 0, leaves);
  return leaves;
}

/// The first leaf of a member, and the number of its leaves.
static std::pair<size_t, size_t> getLeafRange(Type aggregate,
                                              int64_t position) {
  size_t count = getLeaves(getMemberType(aggregate, position)).size();
  if (isa<ArrayType>(aggregate))
    return {position * count, count};
  size_t first = 0;
  for (int64_t i = 0; i < position; ++i)
    first += getLeaves(getMemberType(aggregate, i)).size();
  return {first, count};
}

Values Flattener::extract(ValueRange aggregate, ArrayRef<PathStep> steps,
                          ValueRange positions) {
  if (steps.empty())
    return aggregate;
  auto [type, fixed] = steps.front();
  auto take = [&, type = type](int64_t position, ValueRange later) {
    auto [first, count] = getLeafRange(type, position);
    return extract(aggregate.slice(first, count), steps.drop_front(), later);
  };
  if (fixed)
    return take(*fixed, positions);
  Values chosen = take(0, positions.drop_front());
  for (int64_t i = 1; i < getMemberCount(type); ++i) {
    Value here = b.compare(Predicate::eq, positions.front(), i);
    for (auto [result, part] :
         llvm::zip(chosen, take(i, positions.drop_front())))
      result = b.select(here, part, result);
  }
  return chosen;
}

Values Flattener::insert(ValueRange aggregate, ArrayRef<PathStep> steps,
                         ValueRange positions, ValueRange member) {
  if (steps.empty())
    return member;
  auto [type, fixed] = steps.front();
  Values result(aggregate);
  int64_t end = fixed ? *fixed + 1 : getMemberCount(type);
  for (int64_t i = fixed.value_or(0); i < end; ++i) {
    auto [first, count] = getLeafRange(type, i);
    Values updated = insert(aggregate.slice(first, count), steps.drop_front(),
                            positions.drop_front(fixed ? 0 : 1), member);
    Value here =
        fixed ? Value() : b.compare(Predicate::eq, positions.front(), i);
    for (auto [part, old] :
         llvm::zip(updated, MutableArrayRef(result).drop_front(first)))
      old = here ? b.select(here, part, old) : part;
  }
  return result;
}

Values Flattener::wrap(WrapOp op) {
  VariantType type = op.getType();
  int64_t position = *findMember(type, op.getLabel());
  int64_t wordBytes = getAlignment(type);
  Type word = b.getIntegerType(8 * wordBytes);
  Values result{b.i32(position)};
  result.resize(getLeaves(type).size(), b.constant(word, 0));
  if (!op.getPayload())
    return result;
  for (auto [leaf, part] : llvm::zip(getLeaves(op.getPayload().getType()),
                                     parts.at(op.getPayload()))) {
    Value bits = b.bitcast(part, b.getIntegerType(getBitWidth(leaf.type)));
    bits = b.resize(bits, word, /*isSigned=*/false);
    bits = b.createOrFold<arith::ShLIOp>(
        bits, b.constant(word, 8 * (leaf.offset % wordBytes)));
    Value &target = result[1 + leaf.offset / wordBytes];
    target = b.bitOr(bits, target);
  }
  return result;
}

Values Flattener::unwrap(UnwrapOp op) {
  Values words = parts.at(op.getVariant());
  int64_t wordBytes = getAlignment(op.getVariant().getType());
  Values result{words.front()};
  for (Type payload : op.getPayloads().getTypes()) {
    for (Leaf leaf : getLeaves(payload)) {
      Value word = words[1 + leaf.offset / wordBytes];
      Value bits = b.createOrFold<arith::ShRUIOp>(
          word, b.like(word, 8 * (leaf.offset % wordBytes)));
      Type stored = getStoredType(leaf.type);
      bits = b.resize(bits, b.getIntegerType(getBitWidth(stored)), false);
      result.push_back(fromStored(b.bitcast(bits, stored), leaf.type));
    }
  }
  return result;
}

SmallVector<PathStep> Flattener::followPath(Type type, ArrayAttr path,
                                            ValueRange positions,
                                            Values *conditions) {
  SmallVector<PathStep> steps;
  // The verifier has checked the path.
  (void)resolvePath(type, path, steps);
  for (PathStep step : steps) {
    if (step.position)
      continue;
    Value isInside = checkIndex(get(positions.front()),
                                b.i64(getMemberCount(step.aggregate)), 0);
    if (conditions)
      conditions->push_back(isInside);
    positions = positions.drop_front();
  }
  return steps;
}

bool Flattener::flattenAggregate(Operation *op) {
  Values results;
  if (isa<PackOp, complex::CreateOp>(op)) {
    results = getParts(op->getOperands());
  } else if (auto get = dyn_cast<GetOp>(op)) {
    Value whole = get.getAggregate();
    results =
        extract(parts.at(whole),
                followPath(whole.getType(), get.getPath(), get.getPositions()),
                getParts(get.getPositions()));
  } else if (auto set = dyn_cast<SetOp>(op)) {
    results =
        insert(parts.at(set.getAggregate()),
               followPath(set.getType(), set.getPath(), set.getPositions()),
               getParts(set.getPositions()), parts.at(set.getValue()));
  } else if (auto variant = dyn_cast<WrapOp>(op)) {
    results = wrap(variant);
  } else if (auto variant = dyn_cast<UnwrapOp>(op)) {
    results = unwrap(variant);
  } else {
    return false;
  }
  bind(op->getResults(), results);
  return true;
}

using formula::Bool, formula::Real;

static Values join(Real re, Real im) { return {re.getValue(), im.getValue()}; }

/// Smith's method, which avoids the overflow of squaring the divisor. As in
/// NumPy, a divisor of zero divides each part by +0.
static Values divide(Real re, Real im, Real c, Real d) {
  Bool realLarger = abs(c) >= abs(d);
  Real large = select(realLarger, c, d), small = select(realLarger, d, c);
  Real ratio = small / large;
  Real divisor = large + small * ratio;
  Real reScaled = re * ratio, imScaled = im * ratio;
  Real x = select(realLarger, re, reScaled);
  Real y = select(realLarger, imScaled, im);
  Real z = select(realLarger, im, imScaled);
  Real w = select(realLarger, reScaled, re);
  Bool byZero = realLarger & (c == 0.0);
  divisor = select(byZero, 0.0, divisor);
  Real realSum = select(byZero, re, x + y);
  Real imaginarySum = select(byZero, im, z - w);
  return join(realSum / divisor, imaginarySum / divisor);
}

bool Flattener::flattenComplex(Operation *op) {
  if (!isa<complex::ComplexDialect>(op->getDialect()))
    return false;
  Values inputs = getParts(op->getOperands()), out;
  auto in = [&](size_t position) { return Real(b, inputs[position]); };
  if (auto constant = dyn_cast<complex::ConstantOp>(op)) {
    for (Attribute part : constant.getValue())
      out.push_back(arith::ConstantOp::create(b, cast<TypedAttr>(part)));
  } else if (isa<complex::ReOp, complex::ImOp>(op)) {
    out = {inputs[isa<complex::ImOp>(op) ? 1 : 0]};
  } else if (isa<complex::AddOp>(op)) {
    out = join(in(0) + in(2), in(1) + in(3));
  } else if (isa<complex::SubOp>(op)) {
    out = join(in(0) - in(2), in(1) - in(3));
  } else if (isa<complex::MulOp>(op)) {
    out = join(in(0) * in(2) - in(1) * in(3), in(0) * in(3) + in(1) * in(2));
  } else if (isa<complex::DivOp>(op)) {
    out = divide(in(0), in(1), in(2), in(3));
  } else if (isa<complex::NegOp, complex::ConjOp>(op)) {
    out = join(isa<complex::NegOp>(op) ? -in(0) : in(0), -in(1));
  } else if (isa<complex::AbsOp>(op)) {
    out = MathOp::create(b, MathFunction::Hypot, inputs).getResults();
  } else {
    Value same = ((in(0) == in(2)) & (in(1) == in(3))).getValue();
    out = {isa<complex::EqualOp>(op) ? same : b.bitNot(same)};
  }
  bind(op->getResults(), out);
  return true;
}

} // namespace sarek
