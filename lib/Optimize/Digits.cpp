// Finds the digits of a kernel's ids, and writes the kernel in terms of them.

#include "Digits.h"
#include "Simplify.h"
#include "sarek/Dialect/Expansions.h"
#include "sarek/Dialect/OpQueries.h"
#include "sarek/Dialect/Rewriting.h"

#include <set>

namespace sarek {

SmallVector<Digit> Arrangement::getDigits() const {
  SmallVector<Digit> digits{lanes, rows};
  digits.append(others);
  return digits;
}

bool hasFreeThreads(KernelOp kernel) {
  return !containsOp(kernel, [](Operation *op) {
    return isa<SharedOp, NativeOp>(op) || synchronizes(op) ||
           dependsOnWarps(op);
  });
}

void useGlobalIds(KernelOp kernel) {
  std::array<int32_t, 3> block = *getFixedBlock(kernel);
  Ranges ranges(LaunchSizes{{block[0], block[1], block[2]}, {}});
  IndexAnalysis indices(ranges);
  kernel.walk([&](arith::AddIOp sum) {
    for (auto [axis, size] : llvm::enumerate(block)) {
      if (getIntegerWidth(sum) < 32 ||
          indices.get(sum) != Polynomial(Atom::id(Atom::BlockId, axis, size)) *
                                      Polynomial(size) +
                                  Polynomial(Atom::id(Atom::ThreadId, axis)))
        continue;
      Emitter b(sum);
      Value id = b.id<GlobalIdOp>(static_cast<Axis>(axis));
      sum.replaceAllUsesWith(sum.getType().isInteger(32) ? id : b.widen(id));
    }
  });
  eraseUnused(*kernel.getBody());
  rewriteValues(kernel, [&](Emitter &b, Operation *op) -> Value {
    std::optional<Atom> id = matchId(op);
    if (!id || id->kind == Atom::GlobalId)
      return {};
    Value global = b.id<GlobalIdOp>(static_cast<Axis>(id->axis));
    Value size = b.i32(block[id->axis]);
    return id->kind == Atom::BlockId
               ? b.createOrFold<arith::DivUIOp>(global, size)
               : b.createOrFold<arith::RemUIOp>(global, size);
  });
}

/// Which weights divide an id decides only what is tried, so this may guess.
SmallVector<Digit> findDigits(KernelOp kernel, Atom id, int64_t threads) {
  Ranges ranges(kernel);
  IndexAnalysis indices(ranges);
  // For a value that comes from the id, what that has been divided by.
  DenseMap<Value, int64_t> scales;
  llvm::SetVector<int64_t> wanted;
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (recordsFault(op))
      return WalkResult::skip();
    if (op->getNumResults() != 1)
      return WalkResult::advance();
    Value result = op->getResult(0);
    if (matchId(op) == id) {
      scales[result] = 1;
    } else if (isIntegerCast(op) || isa<arith::AddIOp, arith::SubIOp>(op)) {
      for (Value operand : op->getOperands())
        if (int64_t scale = scales.lookup(operand))
          scales[result] = scale;
    } else if (std::optional<Division> division = indices.findDivision(op)) {
      int64_t scale = scales.lookup(division->dividend);
      if (scale == 0 || division->divisor == 0 ||
          division->divisor >= threads || scale * division->divisor >= threads)
        return WalkResult::advance();
      wanted.insert(scale * division->divisor);
      scales[result] = division->part == Division::Quotient
                           ? scale * division->divisor
                           : scale;
    }
    return WalkResult::advance();
  });

  constexpr size_t kMaxDigits = 6;
  std::set<int64_t> weights{1};
  for (int64_t weight : wanted)
    if (weights.size() < kMaxDigits &&
        (id.kind == Atom::GlobalId || threads % weight == 0) &&
        llvm::all_of(weights, [&](int64_t other) {
          return weight % other == 0 || other % weight == 0;
        }))
      weights.insert(weight);
  SmallVector<Digit> digits;
  for (int64_t weight : weights) {
    if (!digits.empty())
      digits.back().extent = weight / digits.back().weight;
    digits.push_back({static_cast<Axis>(id.axis), weight,
                      llvm::divideCeilSigned(threads, weight)});
  }
  return digits;
}

Value DigitForm::join(Emitter &b, ArrayRef<Digit> digits, ValueRange values,
                      Axis axis) {
  Value id = b.i32(0);
  for (auto [digit, value] : llvm::zip(digits, values))
    if (digit.axis == axis && digit.extent > 1)
      id = b.add(b.mul(value, digit.weight), id);
  return id;
}

DigitForm::DigitForm(KernelOp kernel, ArrayRef<Digit> digits, bool isInBlock)
    : kernel(kernel) {
  if (isInBlock)
    expandGlobalIds(kernel);
  else
    useGlobalIds(kernel);
  Emitter b(kernel);
  b.setInsertionPointToStart(kernel.getBody());
  // The remainder tells the analyses the digit's range.
  Values values;
  for (const Digit &digit : digits) {
    (void)kernel.insertArgument(kernel.getNumArguments(), b.getI32Type(), {},
                                kernel.getLoc());
    arguments.push_back(kernel.getArguments().back());
    values.push_back(
        arith::RemUIOp::create(b, arguments.back(), b.i32(digit.extent)));
  }
  std::array<Value, 3> ids;
  for (auto [axis, id] : llvm::enumerate(ids))
    id = join(b, digits, values, static_cast<Axis>(axis));
  rewriteValues(kernel, [&](Emitter &, Operation *op) {
    std::optional<Atom> id = matchId(op);
    return id && id->kind != Atom::BlockId ? ids[id->axis] : Value();
  });
  Ranges ranges(kernel);
  foldRanges(*kernel.getBody(), ranges, Unrolling::None);
  eraseUnused(*kernel.getBody());
}

Value DigitForm::find(size_t digit) const {
  Value argument = arguments[digit];
  return argument.use_empty() ? Value() : argument.user_begin()->getResult(0);
}

void DigitForm::replace(ValueRange values) {
  for (auto [digit, value] : llvm::enumerate(values))
    if (Value placeholder = find(digit))
      replaceOp(placeholder.getDefiningOp(), value);
  for (size_t i = 0; i < arguments.size(); ++i)
    (void)kernel.eraseArgument(kernel.getNumArguments() - 1);
}

} // namespace sarek
