// Chooses the grid in which a block's threads share its tiles.

#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/OpBudget.h"
#include "sarek/Tiles/Expander.h"
#include "sarek/Tiles/Passes.h"

namespace sarek {
#define GEN_PASS_DEF_CHOOSETILEGRIDPASS
#include "sarek/Tiles/Passes.h.inc"

using namespace tiles;

/// Past this, a thread's share of each tile is an array that loops walk.
static constexpr int64_t kMaxRegisters = 256;

/// The trips that a loop is taken to make.
static constexpr double kTrips = 16;

/// Four warps together multiply this many rows at a time.
static constexpr int64_t kGroupRows = 64;

static TileType getWalkedType(Operation *op) {
  if (isa<TileReduceOp>(op))
    return getTileType(op->getOperand(0));
  return getTileType(op->getNumResults() != 0 ? op->getResult(0)
                                              : op->getOperands().back());
}

static int64_t countRegisters(const TileLayout &layout) {
  return layout[0].countRegisters() * layout[1].countRegisters();
}

/// A factor is read in a layout of its own.
static bool isFactor(Operation *op) {
  auto read = dyn_cast<TileReadOp>(op);
  return read && findProduct(read);
}

namespace {
struct ChooseTileGridPass : impl::ChooseTileGridPassBase<ChooseTileGridPass> {
  using ChooseTileGridPassBase::ChooseTileGridPassBase;

  bool suitsTensorCores(TileMatmulOp product, const ThreadGrid &grid) const {
    TileType lhs = product.getLhs().getType(), rhs = product.getRhs().getType();
    std::string name;
    llvm::raw_string_ostream(name) << lhs.getValueType();
    int64_t bytes = getByteSize(lhs.getElement());
    return grid.fragment != 0 && llvm::is_contained(types, name) &&
           lhs.getRows() % grid.fragment == 0 &&
           rhs.getColumns() % (grid.fragment * grid.warps[1]) == 0 &&
           rhs.getRows() * bytes % (2 * grid.fragment) == 0 &&
           (operandLimit == 0 ||
            (lhs.getRows() + rhs.getColumns()) * rhs.getRows() * bytes <=
                operandLimit -
                    getSharedBytes(product->getParentOfType<KernelOp>()));
  }

  /// Each of these estimates one thread's instructions.
  double getCost(TileMatmulOp product, const ThreadGrid &grid) const {
    TileLayout layout = grid.getLayout(product.getType());
    double depth = product.getRhs().getType().getRows();
    double rows = layout[0].countRegisters();
    double columns = layout[1].countRegisters();
    if (!suitsTensorCores(product, grid))
      return depth * (rows * columns + 2 * (rows + columns));
    // A left factor stays in registers only if one warp has whole rows of it.
    bool moves =
        grid.warps[1] > 1 && !product.getLhs().getDefiningOp<TileReadOp>();
    bool isByGroups = warpGroups && grid.warps[0] % 4 == 0 &&
                      product.getType().getRows() % kGroupRows == 0;
    double step = isByGroups ? rows * columns / 4 + 2 * rows
                             : rows * columns / 2 + 2 * rows + columns;
    return depth / 16 * (step + (moves ? 16 * rows : 0));
  }

  double getCost(Operation *op, const ThreadGrid &grid) const {
    if (auto product = dyn_cast<TileMatmulOp>(op))
      return getCost(product, grid);
    if (isFactor(op))
      return 0;
    TileLayout layout = grid.getLayout(getWalkedType(op));
    double registers = countRegisters(layout);
    if (auto reduce = dyn_cast<TileReduceOp>(op)) {
      const AxisLayout &along = layout[reduce.getAxis()];
      return registers + registers / along.countRegisters() *
                             (2 * llvm::Log2_64(along.lanes) +
                              (along.units > 1 ? 20 + 2 * along.units : 0));
    }
    // Threads that are neighbours should access neighbours in a row.
    double together =
        layout[1].run *
        (grid.getWarpSize() > 1 ? layout[1].lanes : layout[1].units);
    return registers * (isa<AccessOpInterface>(op) ? 1 + 16 / together : 1);
  }

  /// Also finds whether the tiles fit in registers.
  double getTotalCost(ArrayRef<Operation *> ops, ThreadGrid &grid) const {
    double cost = 0;
    int64_t most = 0, unrolled = 0;
    for (Operation *op : ops) {
      double trips = 1;
      for (Operation *outer = op; outer; outer = outer->getParentOp())
        trips *= isa<LoopLikeOpInterface>(outer) ? kTrips : 1;
      cost += trips * getCost(op, grid);
      TileType type = getWalkedType(op);
      int64_t registers = isFactor(op) ? type.getRows() * type.getColumns() /
                                             grid.countThreads()
                                       : countRegisters(grid.getLayout(type));
      most = std::max(most, registers);
      unrolled += registers * std::max<int64_t>(countOps(op), 4);
    }
    grid.fitsRegisters = most <= kMaxRegisters && unrolled <= unrollLimit;
    return cost;
  }

  /// The grids for `threads`: first those for tensor cores, then the others.
  SmallVector<ThreadGrid> listGrids(int64_t threads) const {
    SmallVector<ThreadGrid> grids;
    auto add = [&](std::array<int64_t, 2> lanes, int64_t side) {
      int64_t warps = threads / (lanes[0] * lanes[1]);
      for (int64_t across = 1; across <= warps; ++across)
        if (warps % across == 0)
          grids.push_back({{warps / across, across}, lanes, side});
    };
    bool hasWholeWarps = warpSize > 0 && threads % warpSize == 0;
    if (hasWholeWarps && warpSize % 4 == 0 && warpSize / 4 <= fragment)
      add({warpSize / 4, 4}, fragment);
    int64_t lanes = hasWholeWarps && warpSize == kWarpSize ? kWarpSize : 1;
    for (int64_t across = lanes; across > 0; across /= 2)
      add({lanes / across, across}, 0);
    return grids;
  }

  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (!isTiled(kernel))
      return markAllAnalysesPreserved();
    if (failed(requireCoreForm(kernel)))
      return signalPassFailure();
    SmallVector<Operation *> ops = collectOps<Operation *>(kernel);
    llvm::erase_if(ops, std::not_fn(isTileOp));
    SmallVector<TileMatmulOp> products = collectOps<TileMatmulOp>(kernel);
    ThreadGrid best;
    double least = std::numeric_limits<double>::infinity();
    for (ThreadGrid grid : listGrids(countBlockThreads(kernel).value_or(1))) {
      double cost = getTotalCost(ops, grid);
      bool hasTensorCores =
          grid.fitsRegisters && llvm::any_of(products, [&](TileMatmulOp each) {
            return suitsTensorCores(each, grid);
          });
      if (cost < least && (grid.fragment == 0 || hasTensorCores))
        std::tie(best, least) = std::tuple(grid, cost);
    }
    best.record(kernel);
    for (TileMatmulOp product : products)
      if (suitsTensorCores(product, best))
        product->setAttr(kTensorCoresAttribute, UnitAttr::get(&getContext()));
  }
};
} // namespace

} // namespace sarek
