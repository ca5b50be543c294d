// The cost model. It is the same for all devices, so that a pipeline is fused
// once, and errs towards leaving launches apart.

#include "Cost.h"
#include "Legality.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/OpQueries.h"

namespace sarek::fusion {

/// CPUs and GPUs both do 6 to 10 additions in the time that a byte takes to
/// come from memory. Half of that keeps a margin for arrays that fit a cache.
static constexpr double kWorkPerByte = 3;
/// What may be repeated any number of times, as it hides behind the load.
static constexpr double kTrivialWork = 4;
/// Stands for a number of trips or blocks that only the call knows.
static constexpr double kMany = 4096;

static constexpr int64_t kMaxRegisters = 96;
/// The least that a device offers.
static constexpr int64_t kMaxSharedBytes = 16 << 10;
static constexpr int64_t kMaxLocalBytes = 4 << 10;
/// More streams than this defeat a CPU's prefetcher and TLB.
static constexpr int64_t kMaxArrays = 24;
/// OpenCL promises 1024, and the runtime passes a few of its own.
static constexpr int64_t kMaxArgumentBytes = 960;

/// The f64 arithmetic among the host's values and constants, which the host
/// does once for each launch.
static DenseSet<Operation *> findHostArithmetic(Block &body) {
  DenseSet<Operation *> invariant, found;
  auto isF64 = [](Value value) { return value.getType().isF64(); };
  body.walk([&](Operation *op) {
    auto isInvariant = [&](Value operand) {
      return invariant.contains(operand.getDefiningOp()) ||
             isHostValue(operand);
    };
    if (!llvm::all_of(op->getOperands(), isInvariant))
      return;
    bool isChoice =
        isa<scf::IfOp>(op) && llvm::all_of(op->getRegions(), [&](Region &side) {
          return !side.empty() &&
                 llvm::all_of(side.front().back().getOperands(), isInvariant);
        });
    bool isFormula = op->getNumRegions() == 0 && op->getNumOperands() != 0 &&
                     isMemoryEffectFree(op);
    if (!(isChoice || isFormula || isa<arith::ConstantOp, GridDimOp>(op)))
      return;
    invariant.insert(op);
    if (llvm::any_of(op->getOperands(), isF64) ||
        llvm::any_of(op->getResults(), isF64))
      found.insert(op);
  });
  return found;
}

/// The 32-bit registers that a value takes. Conditions and arrays take none.
static int64_t countWords(Type type) {
  if (type.isIntOrIndexOrFloat())
    return type.isInteger(1) ? 0 : (getBitWidth(type) + 31) / 32;
  return isData(type) ? (getByteSize(type) + 3) / 4 : 0;
}

Footprint measure(Block &body) {
  DenseSet<Operation *> onHost = findHostArithmetic(body);
  Footprint footprint;
  DenseMap<Operation *, int64_t> positions;
  body.walk([&](Operation *op) { positions[op] = footprint.ops++; });
  SmallVector<int64_t> changes(footprint.ops + 1);
  body.walk([&](Operation *op) {
    for (Value operand : op->getOperands())
      if (!positions.contains(operand.getDefiningOp()) && isHostValue(operand))
        footprint.hostValues.insert(operand);
    // It will take an array with an element for each thread.
    if (isa<CombiningOpInterface>(op) && synchronizesBlock(op))
      footprint.sharedBytes += 256 * getByteSize(op->getResult(0).getType());
    for (Value result : op->getResults()) {
      if (auto type = dyn_cast<MemRefType>(result.getType());
          type && hasSingleEffect<MemoryEffects::Allocate>(op)) {
        int64_t elements = kMaxSharedBytes;
        if (type.hasStaticShape())
          elements = std::clamp<int64_t>(type.getNumElements(), 0, 1 << 24);
        (isa<SharedOp>(op) ? footprint.sharedBytes : footprint.localBytes) +=
            elements * (isData(type.getElementType())
                            ? getByteSize(type.getElementType())
                            : 64);
      }
      if (isa<arith::ConstantOp, UndefOp>(op) || onHost.contains(op))
        continue;
      int64_t last = positions[op];
      for (Operation *user : result.getUsers())
        last = std::max(last, positions.lookup(user));
      int64_t words = countWords(result.getType());
      changes[positions[op]] += words;
      changes[last] -= words;
    }
  });
  int64_t live = 0;
  for (int64_t change : changes)
    footprint.registers = std::max(footprint.registers, live += change);
  return footprint;
}

Verdict checkRegisters(int64_t merged, int64_t largerPart) {
  if (merged > kMaxRegisters && merged > largerPart + largerPart / 4)
    return Obstacle{"together they would need about " + std::to_string(merged) +
                    " registers"};
  return std::nullopt;
}

Verdict checkSize(const Footprint &first, const Footprint &second,
                  bool nested) {
  if (first.ops + second.ops > kMaxOps)
    return Obstacle{"together they would have more than " +
                    std::to_string(kMaxOps) + " ops"};
  auto overflows = [](int64_t a, int64_t b, int64_t most) {
    return a != 0 && b != 0 && a + b > most;
  };
  if (overflows(first.sharedBytes, second.sharedBytes, kMaxSharedBytes))
    return Obstacle{"together they may need too much shared memory"};
  if (overflows(first.localBytes, second.localBytes, kMaxLocalBytes))
    return Obstacle{"together they would need too much local memory"};
  llvm::SetVector<Value> values = first.hostValues;
  values.insert_range(second.hostValues);
  int64_t arrays = 0, bytes = 0;
  for (Value value : values) {
    auto array = dyn_cast<MemRefType>(value.getType());
    arrays += array ? 1 : 0;
    bytes += array ? 8 + 16 * array.getRank()
                   : std::max<int64_t>(4, getByteSize(value.getType()));
  }
  if (arrays > kMaxArrays || bytes > kMaxArgumentBytes)
    return Obstacle{"together they would take too many arguments"};
  if (!nested)
    return std::nullopt;
  return checkRegisters(first.registers + second.registers,
                        std::max(first.registers, second.registers));
}

/// The most by which `end` exceeds `begin`, if that is a constant.
static std::optional<int64_t> getSpan(const Polynomial &begin, Value end,
                                      Subscripts &analysis, int depth = 4) {
  Operation *op = end.getDefiningOp();
  std::optional<int64_t> least;
  if (depth > 0 &&
      (isSignedCast(op) || isa_and_nonnull<arith::MinSIOp, arith::MinUIOp>(op)))
    for (Value operand : op->getOperands())
      if (auto span = getSpan(begin, operand, analysis, depth - 1))
        least = std::min(*span, least.value_or(*span));
  if (least)
    return least;
  Polynomial limit = analysis.evaluate(end);
  if (std::optional<int64_t> span = (limit - begin).getConstant())
    return span;
  // Such a loop starts at the thread's id, or later.
  return limit.getConstant();
}

static std::optional<double> countTrips(Operation *op, const Shape &shape) {
  auto loop = dyn_cast<scf::ForOp>(op);
  int64_t step = loop ? getConstant(loop.getStep()).value_or(0) : 0;
  if (step <= 0)
    return std::nullopt;
  Subscripts analysis(shape, IndexAnalysis::Rough);
  std::optional<int64_t> span = getSpan(analysis.evaluate(loop.getLowerBound()),
                                        loop.getUpperBound(), analysis);
  if (!span)
    return std::nullopt;
  return std::max(
      1.0, std::ceil(static_cast<double>(*span) / static_cast<double>(step)));
}

static double getWork(Operation *op) {
  CostClass cost = getCostClass(op);
  if (op->getNumResults() == 0 || op->getNumRegions() != 0 ||
      cost == CostClass::Free)
    return 0;
  double work = 1;
  if (cost == CostClass::MathFunction)
    work = 20;
  else if (cost == CostClass::FloatDivision)
    work = 8;
  else if (cost == CostClass::IntegerDivision)
    work = getConstant(op->getOperand(1)) ? 4 : 25;
  else if (isa<AccessOpInterface>(op))
    work = 2;
  else if (isa<ComplexType>(op->getResult(0).getType()))
    work = 6;
  Type type = op->getResult(0).getType();
  if (auto pair = dyn_cast<ComplexType>(type))
    type = pair.getElementType();
  return type.isF64() ? 2 * work : work;
}

ElementCost getElementCost(Block &formula, const Shape &shape) {
  ElementCost cost;
  DenseSet<Operation *> onHost = findHostArithmetic(formula);
  formula.walk([&](Operation *op) {
    double work = onHost.contains(op) ? 0 : getWork(op);
    for (Operation *parent = op->getParentOp(); parent;
         parent = parent->getParentOp())
      if (isa<scf::ForOp, scf::WhileOp>(parent))
        work *= countTrips(parent, shape).value_or(kMany);
    cost.work += work;
    if (Value array = getBuffer(op); array && isHostValue(array))
      cost.bytes[array] = getElementBytes(array);
  });
  // One load only takes the place of the temporary's.
  cost.work = std::max(cost.work - (cost.bytes.empty() ? 0 : 2), 0.5);
  return cost;
}

namespace {
/// How a load walks over its array.
struct Pattern {
  /// How often it reads each element, on average.
  double repeats = 1;
  bool isGather = false;
  /// Neighbouring threads read distant elements.
  bool isStrided = false;
  /// A few threads read everything.
  bool isSerial = false;
};

/// A thread's id, a block's id or a loop's counter.
struct Variable {
  SmallVector<std::pair<Atom, int64_t>, 2> atoms;
  double range;
};
} // namespace

static SmallVector<Variable> getVariables(Operation *load, const Shape &shape,
                                          Pattern &pattern) {
  SmallVector<Variable> variables;
  double blocks = 1;
  for (unsigned axis = 0; axis < 3; ++axis) {
    int64_t size = shape.block[axis];
    std::optional<int64_t> count = getConstant(shape.grid[axis]);
    Atom global = Atom::id(Atom::GlobalId, axis);
    Atom block = Atom::id(Atom::BlockId, axis, size);
    variables.push_back({{{global, 1}}, static_cast<double>(size)});
    variables.push_back({{{global, size}, {block, 1}},
                         count ? std::max(1.0, double(*count)) : kMany});
    blocks *= variables.back().range;
  }
  for (Operation *op = load->getParentOp(); op; op = op->getParentOp()) {
    if (!isa<scf::ForOp, scf::WhileOp>(op))
      continue;
    std::optional<double> trips = countTrips(op, shape);
    pattern.isSerial |= !trips && blocks < 64;
    Variable &counter =
        variables.emplace_back(Variable{{}, trips.value_or(kMany)});
    if (std::optional<Atom> trip = getTripOf(op))
      counter.atoms = {{*trip, 1}};
  }
  return variables;
}

/// Divides the number of times that the load runs by the number of elements
/// that it spans. Variables whose strides differ by a value of the host, as
/// those of rows and columns do, are taken not to overlap.
static Pattern getPattern(Operation *load, const Shape &shape) {
  Pattern pattern;
  Subscripts analysis(shape, IndexAnalysis::Rough);
  SmallVector<Polynomial> subscripts;
  for (Value subscript : getIndices(load)) {
    subscripts.push_back(analysis.evaluate(subscript));
    pattern.isGather |= subscripts.back().has(Atom::Opaque);
  }
  struct Group {
    double count = 1, span = 1;
  };
  std::map<std::pair<size_t, Polynomial::Monomial>, Group> groups;
  SmallVector<Variable> variables = getVariables(load, shape, pattern);
  for (const Variable &variable : variables) {
    Polynomial stride;
    size_t axis = subscripts.size();
    while (stride.getTerms().empty() && axis-- > 0)
      for (auto [atom, factor] : variable.atoms)
        stride =
            stride + subscripts[axis].getCoefficient(atom) * Polynomial(factor);
    if (stride.getTerms().empty()) {
      pattern.repeats *= variable.range;
      continue;
    }
    const auto &[monomial, coefficient] = *stride.getTerms().rbegin();
    double size = std::abs(static_cast<double>(coefficient));
    Group &group = groups[{axis, monomial}];
    group.count *= variable.range;
    group.span += size * (variable.range - 1);
    if (&variable == variables.begin() && variable.range > 1)
      pattern.isStrided =
          axis + 1 != subscripts.size() || !monomial.empty() || size > 4;
  }
  for (const auto &[key, group] : groups)
    pattern.repeats *= group.count / group.span;
  // `i % n` may wrap around once, or tile a short array many times.
  if (analysis.sawDivision())
    pattern.repeats *= 3;
  return pattern;
}

/// Adds up the loads' repeats. Of a branch's sides, only one runs.
static double addRepeats(Region &region,
                         const DenseMap<Operation *, double> &repeats) {
  double total = 0;
  for (Operation &op : region.getOps()) {
    double inner = 0;
    for (Region &side : op.getRegions()) {
      double own = addRepeats(side, repeats);
      inner = isa<scf::IfOp>(op) ? std::max(inner, own) : inner + own;
    }
    total += inner + repeats.lookup(&op);
  }
  return total;
}

Verdict checkRecomputation(Value temp, const ElementCost &cost,
                           const Stage &writer, bool writerGoes,
                           ArrayRef<Stage *> readers, bool onlyIfFree) {
  int64_t size = getElementBytes(temp), loaded = 0;
  for (const auto &entry : cost.bytes)
    loaded += entry.second;
  int64_t saved = size + (writerGoes ? loaded : 0);
  double repeats = 0;
  Obstacle obstacle;
  for (const Stage *reader : readers) {
    saved += size;
    for (auto [array, bytes] : cost.bytes)
      saved -= reader->reads(array) ? 0 : bytes;
    DenseMap<Operation *, double> loads;
    for (const Access &access : reader->arrays.find(temp)->second.accesses) {
      Pattern pattern = getPattern(access.op, reader->shape);
      loads[access.op] = pattern.repeats;
      auto blame = [&] {
        return std::pair(access.op->getLoc(),
                         reader->describe() + " " + describeAccess(access));
      };
      auto refuse = [&](StringRef why) {
        return Obstacle{reader->describe() + why.str(), {blame()}};
      };
      if (pattern.isGather)
        return refuse(" gathers from " + describeArray(temp));
      if (pattern.isStrided && loaded > size)
        return refuse(" would read more bytes far apart");
      if (pattern.isSerial && cost.work > kTrivialWork)
        return refuse(" has too few blocks to take over the work");
      if (obstacle.notes.size() < 3 && !onlyIfFree)
        obstacle.notes.push_back(blame());
    }
    repeats += addRepeats(*reader->getBody().getParent(), loads);
  }
  // A twentieth allows for halos, and for the roughness of the count.
  double repeated = (repeats - (writerGoes ? 1.05 : 0)) * cost.work;
  double budget = onlyIfFree ? 0 : kWorkPerByte * static_cast<double>(saved);
  if (saved > 0 && repeated <= budget)
    return std::nullopt;
  std::string times =
      repeats < kMany / 2 ? std::to_string(std::lround(repeats)) : "many";
  obstacle.text =
      saved <= 0
          ? "recomputing " + writer.describe() + " would save no bytes"
          : llvm::formatv(
                "computing each element of {0} {1} times, at about {2} "
                "operations, costs more than the {3} bytes it saves",
                describeArray(temp), times, std::lround(cost.work), saved)
                .str();
  return obstacle;
}

} // namespace sarek::fusion
