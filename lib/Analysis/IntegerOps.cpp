// What single integer ops compute.

#include "sarek/Analysis/IntegerOps.h"
#include "sarek/Analysis/Uniformity.h"
#include "sarek/Dialect/CoreForm.h"

namespace sarek {

unsigned getIntegerWidth(Value value) {
  auto type = dyn_cast<IntegerType>(value.getType());
  return type ? type.getWidth() : value.getType().isIndex() ? 64 : 0;
}

bool isSignedCast(Operation *op) {
  return isa_and_nonnull<WidenOp, arith::ExtSIOp, arith::IndexCastOp>(op);
}

bool isIntegerCast(Operation *op) {
  return isSignedCast(op) ||
         isa_and_nonnull<arith::ExtUIOp, arith::IndexCastUIOp, arith::TruncIOp>(
             op);
}

bool isClamp(Operation *op) {
  return isa<arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp, arith::MaxUIOp>(
      op);
}

std::optional<Atom> matchId(Operation *op) {
  auto id = dyn_cast_or_null<IdOpInterface>(op);
  if (!id || id.isSize() || !id.findAxis())
    return std::nullopt;
  auto kind = id.getUnit() == ThreadGroup::Block    ? Atom::BlockId
              : id.getWhole() == ThreadGroup::Block ? Atom::ThreadId
                                                    : Atom::GlobalId;
  return Atom::id(kind, static_cast<size_t>(*id.findAxis()));
}

/// The power of two that a shift by `count` stands for, or zero.
static int64_t getShiftFactor(Operation *shift, std::optional<int64_t> count) {
  unsigned limit = std::min(getIntegerWidth(shift->getResult(0)), 63U);
  return count >= 0 && count < limit ? int64_t{1} << *count : 0;
}

std::optional<Polynomial> expandOp(Operation *op,
                                   function_ref<Polynomial(Value)> operand) {
  if (isa<arith::ShLIOp>(op))
    if (int64_t factor = getShiftFactor(op, getConstant(op->getOperand(1))))
      return operand(op->getOperand(0)) * Polynomial(factor);
  if (isa<arith::XOrIOp>(op) && getConstant(op->getOperand(1)) == -1 &&
      getIntegerWidth(op->getResult(0)) > 1)
    return Polynomial(-1) - operand(op->getOperand(0));
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op))
    return std::nullopt;
  Polynomial a = operand(op->getOperand(0)), b = operand(op->getOperand(1));
  if (isa<arith::MulIOp>(op))
    return a * b;
  return std::move(a.add(b, isa<arith::AddIOp>(op) ? 1 : -1));
}

std::optional<Polynomial> expandOp(Operation *op) {
  return expandOp(op, [](Value operand) {
    std::optional<int64_t> constant = getConstant(operand);
    return constant ? Polynomial(*constant)
                    : Polynomial(Atom::of(Atom::Opaque, operand));
  });
}

std::optional<Division>
matchDivision(Operation *op,
              function_ref<std::optional<int64_t>(Value)> valueOf) {
  using enum Division::Part;
  using enum Division::Rounding;
  using Kind = std::optional<std::pair<Division::Part, Division::Rounding>>;
  if (!op)
    return std::nullopt;
  Kind kind =
      TypeSwitch<Operation *, Kind>(op)
          .Case([](arith::DivSIOp) { return std::pair(Quotient, TowardZero); })
          .Case([](arith::RemSIOp) { return std::pair(Remainder, TowardZero); })
          .Case([](arith::RemUIOp) { return std::pair(Remainder, Unsigned); })
          .Case([](arith::AndIOp) { return std::pair(Remainder, Down); })
          .Case<arith::DivUIOp, arith::ShRUIOp>(
              [](auto) { return std::pair(Quotient, Unsigned); })
          .Case<arith::FloorDivSIOp, arith::ShRSIOp>(
              [](auto) { return std::pair(Quotient, Down); })
          .Default(Kind());
  if (!kind)
    return std::nullopt;
  std::optional<int64_t> second = valueOf(op->getOperand(1));
  auto divisor = static_cast<uint64_t>(second.value_or(0));
  if (isa<arith::ShRSIOp, arith::ShRUIOp>(op)) {
    divisor = getShiftFactor(op, second);
  } else if (isa<arith::AndIOp>(op)) {
    kind->first = second < 0 ? Multiple : Remainder;
    divisor = second < 0 ? -divisor : divisor + 1;
    if (!second || !llvm::isPowerOf2_64(divisor))
      return std::nullopt;
  }
  return Division{kind->first, kind->second, op->getOperand(0),
                  std::max<int64_t>(static_cast<int64_t>(divisor), 0)};
}

std::optional<Choice> matchChoice(Value value) {
  if (auto select = value.getDefiningOp<arith::SelectOp>())
    return Choice{select.getCondition(), select.getTrueValue(),
                  select.getFalseValue()};
  auto branch = value.getDefiningOp<scf::IfOp>();
  if (!branch)
    return std::nullopt;
  unsigned position = cast<OpResult>(value).getResultNumber();
  return Choice{branch.getCondition(), branch.thenYield().getOperand(position),
                branch.elseYield().getOperand(position)};
}

SmallVector<OpOperand *, 2> getIncoming(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  Operation *op =
      argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
  unsigned i = argument ? argument.getArgNumber()
                        : cast<OpResult>(value).getResultNumber();
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return {&branch.thenYield()->getOpOperand(i),
            &branch.elseYield()->getOpOperand(i)};
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    if (argument && i-- == 0)
      return {};
    return {&loop.getInitArgsMutable()[i],
            &loop.getBody()->back().getOpOperand(i)};
  }
  auto loop = dyn_cast<scf::WhileOp>(op);
  if (!loop)
    return {};
  if (argument && argument.getOwner() == loop.getBeforeBody())
    return {&loop->getOpOperand(i), &loop.getYieldOp()->getOpOperand(i)};
  return {&loop.getConditionOp().getArgsMutable()[i]};
}

/// Stops, and returns true, at the first source that passes `isWanted`.
static bool findSource(llvm::SetVector<Value> &sources,
                       function_ref<bool(Operation *)> isWanted) {
  for (size_t i = 0; i < sources.size(); ++i) {
    Value source = sources[i];
    Operation *op = source.getDefiningOp();
    if (op && op->getNumRegions() == 0) {
      if (isWanted(op))
        return true;
      sources.insert_range(op->getOperands());
      continue;
    }
    for (OpOperand *incoming : getIncoming(source))
      sources.insert(incoming->get());
    sources.insert_range(Uniformity::getDeciders(
        op ? op : source.getParentBlock()->getParentOp()));
  }
  return false;
}

llvm::SetVector<Value> collectSources(Value value) {
  llvm::SetVector<Value> sources;
  sources.insert(value);
  findSource(sources, [](Operation *) { return false; });
  return sources;
}

bool comesFromData(Value value) {
  llvm::SetVector<Value> sources;
  sources.insert(value);
  return findSource(sources, [](Operation *op) {
    return isa<AccessOpInterface>(op) || synchronizesWarp(op);
  });
}

} // namespace sarek
