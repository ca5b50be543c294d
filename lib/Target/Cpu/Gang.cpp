// The cost model that chooses how many threads of a block run together.

#include "Gang.h"
#include "sarek/Analysis/Trips.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Launch.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Optimize/Passes.h"

namespace sarek {

std::optional<VectorIsa> VectorIsa::find(StringRef name) {
  return llvm::StringSwitch<std::optional<VectorIsa>>(name)
      .Case("avx512",
            VectorIsa{16, 32, "llvm.x86.avx512.permvar.si.512", true, true})
      .Case("avx2", VectorIsa{8, 16, "llvm.x86.avx2.permd"})
      .Case("neon", VectorIsa{4, 32, "", false, true})
      .Case("sse", VectorIsa{4, 16, ""})
      .Case("none", VectorIsa{1, 16, ""})
      .Default(std::nullopt);
}

std::optional<VectorIsa> VectorIsa::find(StringRef name, Operation *op) {
  std::optional<VectorIsa> found = find(name);
  if (!found)
    emitError(op->getLoc(), "unknown vector instructions '")
        << name << "'; use avx512, avx2, neon, sse or none";
  return found;
}

bool canPermute(const VectorIsa &isa, int lanes, Type element) {
  return getBitWidth(element) <= 32 && lanes == isa.lanes &&
         !isa.permute.empty();
}

arith::XOrIOp findLanePermutation(Value index, const Uniformity &uniformity) {
  auto isUniformInX = [&](Value value) {
    return !uniformity.get(value).variesAlong(Axis::X);
  };
  while (Operation *op = index.getDefiningOp()) {
    if (isa<WidenOp>(op)) {
      index = op->getOperand(0);
      continue;
    }
    if (!isa<arith::AddIOp, arith::XOrIOp>(op))
      break;
    bool swapped = isUniformInX(op->getOperand(0));
    index = op->getOperand(swapped ? 1 : 0);
    if (!isUniformInX(op->getOperand(swapped ? 0 : 1)))
      break;
    if (isa<arith::AddIOp>(op))
      continue;
    if (auto wide = index.getDefiningOp<WidenOp>())
      index = wide.getValue();
    auto id = index.getDefiningOp<ThreadIdOp>();
    return id && id.getAxis() == Axis::X ? cast<arith::XOrIOp>(op) : nullptr;
  }
  return {};
}

/// Whether `op` only tells a rare case from the usual one.
static bool servesRareCase(Operation *op) {
  return isa<LikelyOp>(op) ||
         llvm::any_of(op->getUsers(), llvm::IsaPred<LikelyOp>);
}

/// Whether a loop's value passes through a trip as it is, save in a rare case.
static bool changesRarely(Value carried) {
  return llvm::any_of(carried.getUsers(), [](Operation *user) {
    return isa<scf::YieldOp>(user) && isLikelyBranch(user->getParentOp());
  });
}

namespace {

/// Estimates, in units of one scalar memory access, what one vector of threads
/// costs as SIMD code and as scalar code.
class Estimate {
public:
  Estimate(ThreadsOp threads, const Uniformity &uniformity,
           const Shapes &shapes, int lanes)
      : uniformity(uniformity), shapes(shapes), lanes(lanes) {
    visit(threads, 1, 1);
  }

  double simd = 0, scalar = 0;
  int ops = 0;
  /// About the instructions that the accesses take as SIMD code.
  double accessCode = 0;
  /// The most registers that one loop carries, or zero without such a loop.
  int carriedVectors = 0;
  bool hasVaryingLoop = false;
  /// Whether a loop loads, and whether it loads the same for all rows.
  bool loopsLoad = false, rowsShareLoads = false;
  /// The most contiguous loads from one array, which a stencil has many of.
  int mostTaps = 0;
  /// The loads and stores that go lane by lane.
  SmallVector<Operation *> gathers;

private:
  static constexpr double kGatheredLane = 1.5;
  static constexpr double kWindow = 4;
  static constexpr double kScalarArithmetic = 0.35;
  static constexpr double kTrips = 16;
  /// Lanes idle while the others finish a varying loop.
  static constexpr double kDivergence = 1.4;

  bool isVector(Value value) const { return !uniformity.get(value).stride; }

  bool isGathered(Operation *op, Value buffer, Value index) const {
    std::optional<int64_t> stride = uniformity.get(index).stride;
    if (buffer.getDefiningOp<LocalOp>())
      return stride != 0;
    if (!stride)
      return getAccessUnit(op) != 1 || !findLanePermutation(index, uniformity);
    return *stride != 0 && std::abs(*stride) != getAccessUnit(op);
  }

  double estimateAccess(Operation *op) const {
    if (const Record *record = shapes.findRecord(op)) {
      auto fields = static_cast<double>(record->fields.size());
      auto used = static_cast<double>(llvm::count_if(
          record->fields, [](Operation *field) { return field; }));
      return (record->layout >= Record::Window ? kWindow : 1) +
             std::log2(fields) * fields / used;
    }
    return isa<AtomicOp>(op) ||
                   isGathered(op, getBuffer(op), getIndexOperand(op).get())
               ? kGatheredLane * lanes
               : 1;
  }

  void visit(Operation *op, double weight, double waste) {
    if (recordsFault(op) || isCold(op) || servesRareCase(op))
      return;
    // Scalar arithmetic is mostly on indices, which the parts share.
    ops += op->getNumResults() != 1 || getIntegerWidth(op->getResult(0)) == 0 ||
           isVector(op->getResult(0));
    if (isa<AccessOpInterface>(op)) {
      simd += weight * waste * estimateAccess(op);
      accessCode += estimateAccess(op);
      scalar += weight * lanes;
      if (estimateAccess(op) >= kGatheredLane * lanes && !isa<AtomicOp>(op))
        gathers.push_back(op);
      if (isa<LoadOp>(op) && isa<BlockArgument>(getBuffer(op)) &&
          uniformity.get(getIndexOperand(op).get()).stride == 1)
        mostTaps = std::max(mostTaps, ++taps[getBuffer(op)]);
      if (weight > 1 && isa<LoadOp>(op)) {
        loopsLoad = true;
        rowsShareLoads |=
            !uniformity.get(op->getResult(0)).variesAlong(Axis::Y);
      }
    } else if (op->getNumRegions() == 0 &&
               llvm::any_of(op->getResults(),
                            [&](Value result) { return isVector(result); })) {
      simd += weight * waste / 2;
      scalar += weight * lanes * kScalarArithmetic;
    }
    if (isa<scf::ForOp, scf::WhileOp>(op)) {
      weight *= kTrips;
      int vectors = 0;
      for (Value carried : op->getRegion(0).getArguments())
        if (isVector(carried) && !changesRarely(carried))
          vectors += getBitWidth(carried.getType()) > 32 ? 2 : 1;
      carriedVectors = std::max({carriedVectors, vectors, 1});
      if (uniformity.getChoice(op).variesAlong(Axis::X)) {
        hasVaryingLoop = true;
        waste = kDivergence;
      }
    }
    for (Region &region : op->getRegions().drop_back(isLikelyBranch(op)))
      for (Operation &inner : region.getOps())
        visit(&inner, weight, waste);
  }

  const Uniformity &uniformity;
  const Shapes &shapes;
  DenseMap<Value, int> taps;
  int lanes;
};

} // namespace

/// Code grows with the parts, and compile time with the code.
static constexpr int kMaxGangOps = 600;
static constexpr double kMaxAccessCode = 6000, kMaskedLaneCode = 4;

int chooseLanes(KernelOp kernel, const VectorIsa &isa) {
  std::optional<std::array<int32_t, 3>> block = getFixedBlock(kernel);
  if (!block)
    return isa.lanes;
  return std::min(isa.lanes, static_cast<int>(llvm::PowerOf2Ceil((*block)[0])));
}

static void explainGathers(const Estimate &estimate,
                           const Uniformity &uniformity, bool staysScalar) {
  DenseSet<std::pair<Location, OperationName>> explained;
  for (Operation *op : estimate.gathers) {
    if (!explained.insert({op->getLoc(), op->getName()}).second)
      continue;
    Value index = getIndexOperand(op).get();
    InFlightDiagnostic remark = emitRemark(op->getLoc(), "this ");
    remark << (isa<LoadOp>(op) ? "load" : "store")
           << (staysScalar ? " keeps the threads from running as SIMD lanes"
               : isa<LoadOp>(op) ? " gathers its lanes one by one"
                                 : " scatters its lanes one by one");
    if (std::optional<int64_t> stride = uniformity.get(index).stride)
      remark << ", as neighbouring threads are " << *stride / getAccessUnit(op)
             << " elements apart";
    else if (comesFromData(index))
      remark << ", as its index comes from data";
    else
      remark << ", as its index takes no constant step from thread to thread";
  }
}

Gang chooseGang(ThreadsOp threads, const Uniformity &uniformity,
                const Shapes &shapes, const VectorIsa &isa, const Plan &plan,
                bool remarks) {
  auto kernel = threads->getParentOfType<KernelOp>();
  int lanes = chooseLanes(kernel, isa);
  bool isWarp = containsOp(threads, synchronizesWarp);
  Estimate estimate(threads, uniformity, shapes, lanes);
  bool isChosen = plan.vectors != 0;
  // Without masked moves, LLVM makes a branch for each lane of an access, in
  // time that grows with their square.
  double code = estimate.accessCode;
  if (isa.permute.empty())
    code = std::max(
        code,
        kMaskedLaneCode * lanes *
            static_cast<double>(collectOps<AccessOpInterface>(threads).size()));
  bool staysScalar =
      !isWarp &&
      (code > kMaxAccessCode || (!isChosen && estimate.scalar < estimate.simd));
  if (remarks && lanes > 1 && !plan.scalar)
    explainGathers(estimate, uniformity, staysScalar);
  if (isWarp) {
    lanes = std::max(lanes, 2);
    return {lanes, static_cast<int>(*kernel.getWarpSize()) / lanes, Axis::X};
  }
  if (lanes == 1 || plan.scalar || staysScalar)
    return {};

  std::optional<std::array<int32_t, 3>> block = getFixedBlock(kernel);
  if (!block)
    return {lanes};
  int vectorsInRow = llvm::divideCeilSigned((*block)[0], lanes);
  // Rows that share nothing would only be more streams for the cache to follow.
  constexpr int kManyTaps = 20;
  bool takesRows = !kernel->hasAttr(kMergedAttribute) &&
                   (estimate.carriedVectors != 0
                        ? estimate.rowsShareLoads || !estimate.loopsLoad
                        : estimate.mostTaps >= kManyTaps);
  int most = estimate.carriedVectors == 0 || estimate.hasVaryingLoop ? 4 : 8;
  for (int parts = isChosen ? plan.vectors : most; parts > 1; parts /= 2) {
    if ((!isChosen && parts * estimate.carriedVectors > isa.registers / 2) ||
        parts * code > kMaxAccessCode ||
        parts * estimate.ops >
            kMaxGangOps * (isChosen ? 4 : 1) / (isSpecialized(kernel) ? 1 : 2))
      continue;
    if (takesRows && (*block)[1] % parts == 0)
      return {lanes, parts, Axis::Y};
    if (vectorsInRow % parts == 0)
      return {lanes, parts, Axis::X};
  }
  return {lanes};
}

} // namespace sarek
