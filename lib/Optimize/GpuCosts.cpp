// Estimates how long a GPU takes for a kernel under a plan. The time is a blend
// of what four things would allow: issuing instructions, the unit that serves
// loads and stores, waiting with the warps that fit, and starting blocks.

#include "GpuCosts.h"
#include "sarek/Analysis/Trips.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/OpQueries.h"

namespace sarek {

// These describe one multiprocessor of an H200. Times are in cycles.
static constexpr double kWarp = 32;
static constexpr double kIssueCycles = 0.25;
static constexpr double kMemoryWait = 600;
static constexpr double kBarrierWait = 50;
static constexpr double kBlockStart = 140;
static constexpr double kMaxWarps = 64;
static constexpr double kMaxBlocks = 32;
static constexpr double kRegisters = 1 << 16;
static constexpr double kThreadRegisters = 200;
static constexpr double kSharedBytes = 160 << 10;

static constexpr int32_t kMaxWindowCopies = 16;
static constexpr double kDoublingCost = 0.1;
/// Measured: copies that loop one after another, or write parts of records, are
/// slower than as many threads.
static constexpr double kUnevenCost = 2;

static constexpr double kUnknownTrips = 16;
static constexpr double kUnknownBlocks = 1 << 14;

GpuCosts::GpuCosts(KernelOp kernel, const Uniformity &uniformity,
                   int32_t multiprocessors)
    : block(*getFixedBlock(kernel)), grid(getSizes(kernel, kGridAttribute)),
      multiprocessors(multiprocessors > 0 ? multiprocessors
                                          : kUsualMultiprocessors),
      uniformity(uniformity), ranges(kernel), indices(ranges) {
  visit(*kernel.getBody(), {});
}

/// Integer arithmetic is mostly on indices, whose copies differ by constants.
static bool isAddressing(Operation *op) {
  return isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::ShLIOp,
             WidenOp, arith::ExtSIOp, arith::TruncIOp>(op) &&
         !dependsOnData(op->getResult(0));
}

static double countInstructions(Operation *op) {
  CostClass cost = getCostClass(op);
  if (cost == CostClass::Free || op->hasTrait<OpTrait::IsTerminator>())
    return 0;
  if (cost == CostClass::IntegerDivision)
    return mayTrap(op) ? 10 : 1;
  return cost == CostClass::Simple ? 1 : 10;
}

void GpuCosts::visit(Block &body, Context context) {
  bool isWaiting = false;
  for (Operation &op : body) {
    if (recordsFault(&op) || isCold(&op))
      continue;
    Ids ids = uniformity.getIds(&op) | context.apart;
    code[ids] += 1;
    if (auto array = dyn_cast<SharedOp>(op)) {
      sharedBytes[ids] += static_cast<double>(getSharedBytes(array));
    } else if (isa<LocalOp>(op)) {
      registers[ids] += static_cast<double>(getLocalBytes(&op)) / 4;
    } else if (isa<BarrierOp>(op)) {
      instructions[0] += 2 * context.weight;
      waits[0] += kBarrierWait * context.weight;
    } else if (Value buffer = getBuffer(&op)) {
      visitAccess(&op, context);
      if (isa<LoadOp>(op) && isa<BlockArgument>(buffer)) {
        registers[ids] += 1;
        if (!std::exchange(isWaiting, true))
          waits[context.apart] +=
              kMemoryWait * context.weight / context.overlap;
      }
    } else {
      instructions[isAddressing(&op) ? context.apart : ids] +=
          countInstructions(&op) * context.weight;
      visitRegions(&op, context);
    }
  }
}

void GpuCosts::visitRegions(Operation *op, Context context) {
  if (isLoop(op)) {
    std::optional<int64_t> trips = countTrips(op, ranges);
    context.weight *= trips ? static_cast<double>(*trips) : kUnknownTrips;
    context.apart |= uniformity.getIds(op);
    unevenIds |= uniformity.getIds(op);
    if (!containsOp<BarrierOp>(op))
      context.overlap *=
          trips ? std::clamp(static_cast<double>(*trips), 1.0, 8.0) : 2;
    for (Value result : op->getResults())
      registers[uniformity.getIds(result) & ~context.apart] += 1;
  } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
    if (partsThreads(branch))
      context.apart |= uniformity.getIds(op);
    // A branch on the thread's own id leaves part of the block idle.
    if ((uniformity.getIds(op) & kBlockIds) == 0 && !isLikelyBranch(op))
      context.weight /= 2;
  }
  for (Region &region : op->getRegions().drop_back(isLikelyBranch(op)))
    if (!region.empty())
      visit(region.front(), context);
}

std::array<int64_t, 2> GpuCosts::findWindow(Operation *access) {
  std::array<int64_t, 2> window{};
  Polynomial index = indices.getLowWord(getIndexOperand(access).get());
  for (auto loop = access->getParentOfType<scf::ForOp>(); loop;
       loop = loop->getParentOfType<scf::ForOp>()) {
    Polynomial pitch =
        index.getCoefficient(Atom::of(Atom::Opaque, loop.getInductionVar()));
    if (pitch.getConstant().value_or(0) == 0 ||
        getConstant(loop.getStep()) != 1)
      continue;
    // The window moves with the global id, not only with the id in the block.
    for (size_t axis : {0, 1})
      if (index.getCoefficient(Atom::id(Atom::ThreadId, axis)) == pitch &&
          index.getCoefficient(Atom::id(Atom::BlockId, axis, block[axis])) ==
              pitch * Polynomial(block[axis]))
        window[axis] = countTrips(loop, ranges).value_or(0);
  }
  return window;
}

void GpuCosts::visitAccess(Operation *op, const Context &context) {
  Value buffer = getBuffer(op), index = getIndexOperand(op).get();
  if (buffer.getDefiningOp<LocalOp>())
    return;
  int64_t unit = getAccessUnit(op);
  std::optional<int64_t> stride = uniformity.get(index).stride;
  bool isShared = buffer.getDefiningOp<SharedOp>();
  int64_t spread =
      isShared ? 1 : std::clamp<int64_t>(stride.value_or(0) / unit, 1, 32);
  if (isa<StoreOp>(op) && spread > 1)
    unevenIds |= uniformity.getIds(op);
  accesses.push_back(
      {context.weight, static_cast<Ids>(uniformity.getIds(op) | context.apart),
       unit * getElementBytes(buffer), spread, isShared,
       stride == 0 || (stride == unit && getAlignment(buffer) >= kWideBytes),
       isShared && !isa<AtomicOp>(op) &&
           (uniformity.getIds(index) & kBlockIds) == 0,
       isa<LoadOp>(op) ? findWindow(op) : std::array<int64_t, 2>{}});
}

/// Returns the load/store unit's cycles, and adds the instructions to `issued`.
double GpuCosts::estimateAccess(const Access &access, const Plan &plan,
                                double &issued) const {
  double copies = countCopies(plan, access.ids);
  for (size_t axis : {0, 1})
    if (auto trips = static_cast<double>(access.window[axis]); trips > 1)
      copies *=
          (trips + plan.neighbours[axis] - 1) / trips / plan.neighbours[axis];
  double inX = access.ids & kThreadX ? plan.neighbours[0] : 1;
  double fits = std::max<double>(1, static_cast<double>(kWideBytes) /
                                        static_cast<double>(access.bytes));
  double width = 1;
  if (access.isDense && inX > 1)
    width = std::min(inX, fits);
  else if (access.canInterleave && plan.getSides() == 1)
    width = std::min<double>(countCopies(plan, access.ids & kBlockIds), fits);
  issued += access.weight * copies / width;

  // A cycle moves 128 bytes, of which threads that ask for the same share one.
  double row = std::min(kWarp, static_cast<double>(block[0]) / plan.threads[0]);
  double lanes = (access.ids & kThreadX ? row : 1) *
                 (access.ids & kThreadY ? kWarp / row : 1);
  double cycles = std::max(
      1.0,
      lanes * width * static_cast<double>(access.bytes * access.spread) / 128);
  // Otherwise neighbours in x stand apart, and in global memory so do rows.
  cycles *= inX / (access.isDense ? std::min(inX, fits) : 1);
  if (!access.isShared && (access.ids & kThreadY) != 0)
    cycles = std::max(cycles, kWarp / row);
  return access.weight * copies / width * cycles;
}

static double sumCopies(ArrayRef<double> byIds, const Plan &plan) {
  double total = 0;
  for (auto [ids, amount] : llvm::enumerate(byIds))
    total += amount == 0 ? 0 : amount * countCopies(plan, ids);
  return total;
}

static double countWarps(ArrayRef<int32_t> block, const Plan &plan) {
  return std::ceil(block[0] * block[1] * block[2] /
                   (kWarp * plan.threads[0] * plan.threads[1]));
}

/// Returns zero if a thread would need too many registers.
double GpuCosts::estimateResidentWarps(const Plan &plan) const {
  double warps = countWarps(block, plan);
  double perThread = 24 + sumCopies(registers, plan);
  if (perThread > kThreadRegisters && plan.getCopies() > 1)
    return 0;
  double shared = sumCopies(sharedBytes, plan) * plan.getSides();
  return warps * std::floor(std::min(
                     {kMaxBlocks, kMaxWarps / warps,
                      kRegisters / (std::min(perThread, kThreadRegisters) *
                                    kWarp * warps),
                      kSharedBytes / std::max(shared, 1.0)}));
}

double GpuCosts::estimate(const Plan &plan) const {
  double resident = estimateResidentWarps(plan),
         warps = countWarps(block, plan);
  // Neighbours share a window's loads only if its loops can still be unrolled.
  bool hasWindow = llvm::any_of(accesses, [](const Access &access) {
    return access.window != std::array<int64_t, 2>{};
  });
  if (resident == 0 || (hasWindow && plan.getCopies() > kMaxWindowCopies))
    return std::numeric_limits<double>::infinity();
  double blocks = grid ? (*grid)[2] : kUnknownBlocks;
  for (size_t axis : {0, 1})
    blocks *=
        grid ? llvm::divideCeilSigned((*grid)[axis], plan.getMergedBlocks(axis))
             : 1.0 / plan.getMergedBlocks(axis);
  blocks = std::ceil(blocks / multiprocessors);
  resident = std::min(resident, blocks * warps);

  double issued = 8 + sumCopies(instructions, plan), served = 0;
  for (const Access &access : accesses)
    served += estimateAccess(access, plan, issued);
  // A warp issues at most every other cycle, and so needs others beside it.
  double waiting = (sumCopies(waits, plan) + 2 * issued) / resident;
  double perWarp = std::hypot(issued * kIssueCycles, served, waiting);
  // Each doubling of the code has to pay for itself.
  double size = sumCopies(code, plan) / sumCopies(code, Plan());
  double risk = 1 + kDoublingCost * std::log2(size);
  if ((unevenIds & getJoinedIds(plan)) != 0)
    risk *= kUnevenCost;
  return blocks * std::hypot(warps * perWarp, kBlockStart) * risk;
}

} // namespace sarek
