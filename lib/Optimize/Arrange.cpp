// Chooses which digits of a kernel's ids are to be its lanes and its rows.

#include "Digits.h"
#include "sarek/Analysis/Trips.h"
#include "sarek/Dialect/Expansions.h"
#include "sarek/Dialect/OpQueries.h"

namespace sarek {

/// What an access costs a vector of threads if they all touch one element,
/// neighbouring elements, elements that lie close, or any others.
static constexpr double kSame = 0.4, kDense = 1, kClose = 3, kScattered = 12;
static constexpr int64_t kMaxCloseStride = 8;
/// The cost of the work that is no access, in each thread.
static constexpr double kOverhead = 2;
/// Lanes that span two digits must compute those, and find no interior.
static constexpr double kSpanning = 1.08;
/// Other lanes than the user's must be this much better.
static constexpr double kMinGain = 1.05;
static constexpr double kMinShared = 16;
static constexpr size_t kMaxAccesses = 400;

namespace {

/// How an access moves with one digit.
struct Movement {
  bool moves = false;
  /// The elements from one value of the digit to the next, if that is constant.
  std::optional<int64_t> stride;
  /// Whether the stride holds at the edges too.
  bool isExact = false;
};

struct Access {
  double weight;
  bool isLoad;
  SmallVector<Movement> movements;
};

class Chooser {
public:
  /// `copy` is a kernel that may be ruined.
  Chooser(KernelOp copy, SmallVector<Digit> digits, bool isInBlock,
          int64_t width)
      : digits(std::move(digits)), width(width) {
    DigitForm form(copy, this->digits, isInBlock);
    Ranges ranges(copy);
    IndexAnalysis exact(ranges),
        rough(ranges, IndexAnalysis::Rough, [](Value) { return false; });
    forEachUsualOp(copy, ranges, [&](Operation *op, double weight) {
      Value buffer = getBuffer(op);
      if (!buffer || buffer.getDefiningOp<LocalOp>() ||
          accesses.size() == kMaxAccesses)
        return;
      Access &access = accesses.emplace_back(Access{weight, isa<LoadOp>(op)});
      Value index = getIndexOperand(op).get();
      llvm::SetVector<Value> sources = collectSources(index);
      for (size_t i = 0; i < this->digits.size(); ++i) {
        Movement &movement = access.movements.emplace_back();
        Value digit = form.find(i);
        movement.moves = digit && sources.contains(digit);
        if (!movement.moves)
          continue;
        movement.stride = findStride(exact.getLowWord(index), digit);
        movement.isExact = movement.stride.has_value();
        if (!movement.isExact)
          movement.stride = findStride(rough.getLowWord(index),
                                       digit.getDefiningOp()->getOperand(0));
        if (movement.stride)
          *movement.stride /= getAccessUnit(op);
      }
    });
  }

  /// The cost of a thread if the digits from `first` to `last` are the lanes.
  double estimate(size_t first, size_t last) const {
    double cost = kOverhead;
    for (const Access &access : accesses)
      cost += access.weight * estimate(access, first, last);
    int64_t extent = merge(first, last).extent;
    return cost * (first == last ? 1 : kSpanning) *
           static_cast<double>(llvm::alignTo(extent, width)) /
           static_cast<double>(extent);
  }

  /// The loads that threads share if they differ only in the digit `row`.
  double countShared(size_t row, size_t lane) const {
    double shared = 0;
    for (const Access &access : accesses)
      if (access.isLoad && !access.movements[row].moves)
        shared +=
            access.weight * (access.movements[lane].moves ? kDense : kSame);
    // Short threads are not joined, and do best in the order of memory.
    if (shared < kMinShared)
      return 0;
    return shared *
           static_cast<double>(std::min<int64_t>(digits[row].extent, 8) - 1);
  }

  /// The accesses that are contiguous along `row`, and not along `lane`.
  double countCrossing(size_t row, size_t lane) const {
    double crossing = 0;
    for (const Access &access : accesses)
      if (access.movements[row].stride == 1 && access.movements[lane].moves &&
          std::abs(access.movements[lane].stride.value_or(INT32_MAX)) > 1)
        crossing += access.weight;
    return crossing;
  }

  Digit merge(size_t first, size_t last) const {
    Digit merged = digits[first];
    merged.extent = digits[last].weight / merged.weight * digits[last].extent;
    return merged;
  }

  SmallVector<Digit> digits;

private:
  static std::optional<int64_t> findStride(const Polynomial &index,
                                           Value digit) {
    Atom own = Atom::of(Atom::Opaque, digit);
    for (Atom atom : index.getVariables())
      if (atom != own && atom.kind == Atom::Opaque &&
          collectSources(atom.getValue()).contains(digit))
        return std::nullopt;
    return index.getCoefficient(own).getConstant();
  }

  double estimate(const Access &access, size_t first, size_t last) const {
    ArrayRef<Movement> movements =
        ArrayRef(access.movements).slice(first, last - first + 1);
    if (llvm::none_of(movements, [](Movement each) { return each.moves; }))
      return kSame;
    int64_t stride = movements.front().stride.value_or(0);
    for (auto [i, movement] : llvm::enumerate(movements))
      if (first != last &&
          (!movement.isExact ||
           movement.stride !=
               stride * (digits[first + i].weight / digits[first].weight)))
        return kScattered;
    if (std::abs(stride) == 1)
      return kDense;
    return stride != 0 && std::abs(stride) <= kMaxCloseStride ? kClose
                                                              : kScattered;
  }

  int64_t width;
  SmallVector<Access> accesses;
};

} // namespace

/// The threads on each axis, less those that the kernel's guard turns away.
static std::array<int64_t, 3> countBusyThreads(KernelOp kernel) {
  Ranges ranges(kernel);
  std::array<int64_t, 3> threads{};
  for (auto [axis, count] : llvm::enumerate(threads))
    count = ranges.getSizes().block[axis] * ranges.getSizes().grid[axis];
  SmallVector<Operation *> work = listWork(kernel);
  llvm::erase_if(work, isHarmless);
  auto guard = work.size() == 1 ? dyn_cast<scf::IfOp>(work.front()) : nullptr;
  if (!guard || guard.elseBlock())
    return threads;
  for (Value conjunct : listConjuncts(guard.getCondition())) {
    auto test = conjunct.getDefiningOp<arith::CmpIOp>();
    if (!test || (test.getPredicate() != Predicate::slt &&
                  test.getPredicate() != Predicate::ult))
      continue;
    Operation *source = test.getLhs().getDefiningOp();
    std::optional<Atom> id = matchId(isa_and_nonnull<WidenOp>(source)
                                         ? source->getOperand(0).getDefiningOp()
                                         : source);
    int64_t bound = getConstant(test.getRhs()).value_or(0);
    if (id && id->kind == Atom::GlobalId && bound > 0)
      threads[id->axis] = std::min(threads[id->axis], bound);
  }
  return threads;
}

std::optional<Arrangement> arrangeGrid(KernelOp kernel, int64_t width) {
  if (!kernel.getBlock() || !getSizes(kernel, kGridAttribute) ||
      !hasFreeThreads(kernel))
    return std::nullopt;
  OwningOpRef<KernelOp> copy = kernel.clone();
  useGlobalIds(*copy);
  Arrangement chosen{.threads = countBusyThreads(*copy)};
  SmallVector<Digit> all;
  for (auto [axis, threads] : llvm::enumerate(chosen.threads)) {
    // Rounded up to whole digits, an id must still fit in 31 bits.
    if (threads > INT32_MAX / 4)
      return std::nullopt;
    all.append(findDigits(*copy, Atom::id(Atom::GlobalId, axis), threads));
  }
  Chooser chooser(*copy, all, /*isInBlock=*/false, width);

  size_t first = 0;
  size_t last =
      llvm::count_if(all, [](Digit d) { return d.axis == Axis::X; }) - 1;
  double least = chooser.estimate(first, last) / kMinGain;
  for (size_t low = 0; low < all.size(); ++low)
    for (size_t high = low; high < std::min(low + 2, all.size()) &&
                            all[high].axis == all[low].axis;
         ++high)
      if (double cost = chooser.estimate(low, high);
          cost < least && 3 * chooser.merge(low, high).extent >= width) {
        std::tie(least, first, last) = std::tie(cost, low, high);
        chosen.isNew = true;
      }
  chosen.lanes = chooser.merge(first, last);

  auto weigh = [&](size_t digit) {
    return chooser.countShared(digit, first) +
           chooser.countCrossing(digit, first);
  };
  std::optional<size_t> row;
  SmallVector<size_t> rest;
  for (size_t i = 0; i < all.size(); ++i) {
    if ((i >= first && i <= last) || all[i].extent == 1)
      continue;
    rest.push_back(i);
    if (!row || weigh(i) > weigh(*row))
      row = i;
  }
  chosen.crossesLanes = row && chooser.countCrossing(*row, first) > 0;
  int64_t planes = 1;
  for (size_t i : rest) {
    (i == row ? chosen.rows : chosen.others.emplace_back()) = all[i];
    if (i != row && (planes *= all[i].extent) > INT32_MAX)
      return std::nullopt;
  }
  return chosen;
}

std::optional<Arrangement> arrangeBlock(KernelOp kernel, int64_t width) {
  std::optional<std::array<int32_t, 3>> block = getFixedBlock(kernel);
  if (!block || (*block)[1] * (*block)[2] != 1 || (*block)[0] <= width ||
      containsOp<NativeOp>(kernel) ||
      !containsOp(kernel, [](Operation *op) { return !!matchDivision(op); }))
    return std::nullopt;
  int64_t threads = (*block)[0];
  OwningOpRef<KernelOp> copy = kernel.clone();
  expandGlobalIds(*copy);
  SmallVector<Digit> all =
      findDigits(*copy, Atom::id(Atom::ThreadId, 0), threads);
  if (all.size() == 1)
    return std::nullopt;
  Chooser chooser(*copy, all, /*isInBlock=*/true, width);
  // A warp stays in one row.
  int64_t unit = containsOp(kernel, dependsOnWarps)
                     ? kernel.getWarpSize().value_or(threads)
                     : 1;
  size_t last = all.size() - 1;
  double least = chooser.estimate(0, last) / kMinGain;
  for (size_t high = 0; high + 1 < all.size(); ++high)
    if (double cost = chooser.estimate(0, high);
        cost < least && all[high + 1].weight % unit == 0)
      std::tie(least, last) = std::tie(cost, high);
  Digit lanes = chooser.merge(0, last);
  if (lanes.extent == threads)
    return std::nullopt;
  return Arrangement{.lanes = lanes,
                     .rows = {Axis::X, lanes.extent, threads / lanes.extent},
                     .threads = {threads, 1, 1},
                     .isNew = true};
}

} // namespace sarek
