// Gives each tile an array in scratch memory, and each of its ops a loop nest.

#include "BlockFunction.h"
#include "Passes.h"
#include "ShareArrays.h"
#include "TileCode.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Rewriting.h"
#include "sarek/Tiles/Rewriter.h"

namespace sarek {
#define GEN_PASS_DEF_LOWERCPUTILESPASS
#include "Passes.h.inc"

using namespace tiles;

/// Whether the code of `use` reads the tile's array.
static bool readsArray(OpOperand &use) {
  if (auto product = dyn_cast<TileMatmulOp>(use.getOwner()))
    return &use != &product.getTotalMutable() || !startsAtZero(product);
  return !isa<TileMapOp>(use.getOwner()) ||
         !use.get().getDefiningOp<TileIotaOp>();
}

/// When each buffer holds a tile. One that a branch or loop uses, takes or
/// gives is in use during all of that.
static DenseMap<unsigned, Lifetime>
findLifetimes(Operation *function, const DenseMap<Value, unsigned> &numbers) {
  auto spans = findSpans(function);
  DenseMap<unsigned, Lifetime> lifetimes;
  for (auto [tile, number] : numbers) {
    Lifetime &lifetime =
        lifetimes.try_emplace(number, spans.size(), 0).first->second;
    auto include = [&](Operation *op) {
      auto [first, last] = Lifetime(spans.at(op));
      lifetime = {std::min(lifetime.first, first),
                  std::max(lifetime.second, last)};
    };
    Block *block = tile.getParentBlock();
    include(isa<BlockArgument>(tile) ? block->getParentOp()
                                     : tile.getDefiningOp());
    for (Operation *user : tile.getUsers())
      include(block->findAncestorOpInBlock(*user));
  }
  return lifetimes;
}

namespace {

class CpuTileRewriter : public TileRewriter {
public:
  CpuTileRewriter(Operation *function, const VectorIsa &target, bool hasFma)
      : TileRewriter(function), target(target), hasFma(hasFma) {}

  void lowerAll() {
    normalizeTiles(function);
    for (TileMatmulOp product : collectOps<TileMatmulOp>(function)) {
      terms[product] = countNeededTerms(product);
      widenFactors(product);
    }
    fuseMaps(function);
    numbers = assignBuffers(function);
    DenseMap<unsigned, Lifetime> all = findLifetimes(function, numbers);
    run();
    SmallVector<Lifetime> lifetimes;
    for (unsigned number : buffers.keys())
      lifetimes.push_back(all.at(number));
    shareArrays(llvm::to_vector(buffers.values()), lifetimes);
  }

private:
  TileArray getArray(Value tile) {
    TileArray array(getTileType(tile), target.lanes);
    SharedOp &buffer = buffers[numbers.at(tile)];
    if (!buffer) {
      Emitter start(&function->getRegion(0).front().front());
      buffer = createSharedArray(start, array.getStoredType(),
                                 array.countElements());
    }
    array.buffer = buffer;
    return array;
  }

  void lower(Operation *op) override {
    if (op->getNumResults() != 0 && llvm::none_of(op->getUses(), readsArray))
      return;
    Pair needed;
    for (Value result : op->getResults())
      for (unsigned axis : {0, 1})
        needed[axis] = countNeeded(b, result, axis, dominance);
    auto find = [&](Value tile) {
      TileArray array = getArray(tile);
      if (tile.getDefiningOp() == op)
        array.needed = needed;
      return array;
    };
    llvm::TypeSwitch<Operation *>(op)
        .Case([&](TileReadOp read) { emitRead(b, read, find(read)); })
        .Case([&](TileWriteOp write) {
          emitWrite(b, write, find(write.getValue()));
        })
        .Case([&](TileIotaOp iota) { emitIota(b, iota, find(iota)); })
        .Case([&](TileMapOp map) { emitMap(b, map, find); })
        .Case([&](TileTransposeOp swap) {
          TileArray tile = find(swap.getValue());
          emitTranspose(b, tile, find(swap));
        })
        .Case([&](TileReduceOp reduce) {
          TileArray tile = find(reduce.getValue());
          emitReduction(b, reduce, tile, find(reduce));
        })
        .Case([&](TileMatmulOp product) {
          emitProduct(b, product, find, terms.at(product), target, hasFma);
        });
  }

  VectorIsa target;
  bool hasFma;
  DominanceInfo dominance;
  DenseMap<Operation *, Value> terms;
  DenseMap<Value, unsigned> numbers;
  llvm::MapVector<unsigned, SharedOp> buffers;
};

struct LowerCpuTilesPass : impl::LowerCpuTilesPassBase<LowerCpuTilesPass> {
  using LowerCpuTilesPassBase::LowerCpuTilesPassBase;

  void runOnOperation() override {
    std::optional<VectorIsa> target = VectorIsa::find(isa, getOperation());
    if (!target)
      return signalPassFailure();
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (!function->hasAttr(kKernelAttribute) ||
          !containsOp(function, handlesTiles))
        continue;
      CpuTileRewriter(function, *target, fma).lowerAll();
    }
  }
};

} // namespace
} // namespace sarek
