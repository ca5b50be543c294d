// Gives each tile an array in scratch memory, and each of its ops a loop nest.

#include "BlockFunction.h"
#include "Passes.h"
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

namespace {

class CpuTileRewriter : public TileRewriter {
public:
  CpuTileRewriter(Operation *function, const VectorIsa &target, bool hasFma)
      : TileRewriter(function), target(target), hasFma(hasFma) {
    normalizeTiles(function);
    for (TileMatmulOp product : collectOps<TileMatmulOp>(function)) {
      terms[product] = countNeededTerms(product);
      widenFactors(product);
    }
    fuseMaps(function);
    numbers = assignBuffers(function);
  }

private:
  TileArray getArray(Value tile) {
    TileArray array(getTileType(tile), target.lanes);
    Value &buffer = buffers[numbers.at(tile)];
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
  DenseMap<unsigned, Value> buffers;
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
      CpuTileRewriter(function, *target, fma).run();
    }
  }
};

} // namespace
} // namespace sarek
