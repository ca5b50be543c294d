// Lowers products of tiles to cooperative matrices.
//
// Which lane holds which element of such a matrix is the driver's secret. So a
// product's sums stay matrices from one product to the next, and any other op
// gets them through shared memory.

#include "mlir/Dialect/SPIRV/IR/SPIRVAttributes.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVTypes.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/Pass.h"
#include "sarek/Analysis/IntegerOps.h"
#include "sarek/Dialect/Expansions.h"
#include "sarek/Dialect/Launch.h"
#include "sarek/Tiles/Expander.h"

namespace sarek {
#define GEN_PASS_DECL_LOWERVULKANTILESPASS
#define GEN_PASS_DEF_LOWERVULKANTILESPASS
#include "Passes.h.inc"

using namespace tiles;
using MatrixUse = spirv::CooperativeMatrixUseKHR;

/// Addresses and strides of matrices count vectors of this size. One of them
/// after each row spreads the rows over the banks.
static constexpr int64_t kVectorBytes = 16;

static bool usesMatrices(Operation *op) {
  return op && op->hasAttr(kTensorCoresAttribute);
}

/// Whether control flow passes matrices to this argument or result.
static bool receivesMatrices(Value receiver) {
  return llvm::any_of(getIncoming(receiver), [](OpOperand *operand) {
    return usesMatrices(operand->get().getDefiningOp());
  });
}

static bool takesMatrices(OpOperand &use) {
  if (usesMatrices(use.getOwner()))
    return use.getOperandNumber() == 2;
  return llvm::any_of(getReceivers(use), receivesMatrices);
}

namespace {
class MatrixLowering : public Expander {
public:
  using Expander::Expander;

private:
  void prepare() override {
    kernel.walk([&](TileReadOp read) {
      if (usesMatrices(findProduct(read)))
        read->setAttr(kFactorAttribute, b.getI32IntegerAttr(2));
    });
    Expander::prepare();
  }

  Type getMatrixType(Type element, MatrixUse use) const {
    return spirv::CooperativeMatrixType::get(
        element, grid.fragment, grid.fragment, spirv::Scope::Subgroup, use);
  }

  Type getSumsType() {
    return getMatrixType(b.getF32Type(), MatrixUse::MatrixAcc);
  }

  /// The matrices that a warp holds along `axis`.
  int64_t countMatrices(const AxisLayout &axis) const {
    return axis.countRegisters() * axis.lanes / grid.fragment;
  }

  int64_t countMatrices(Value tile) const {
    TileLayout layout = grid.getLayout(getTileType(tile));
    return countMatrices(layout[0]) * countMatrices(layout[1]);
  }

  Value emit(StringRef name, Type result, ValueRange inputs) {
    return InstructionOp::create(b, result, name, inputs, /*pure=*/true)
        .getResult(0);
  }

  /// Loads a matrix of `type`, or stores `matrix`. The pitch counts bytes.
  Value access(Type type, Value matrix, Value index, int64_t pitch,
               bool isTransposed = false) {
    Values inputs{AddressOp::create(b, scratch, index)};
    if (matrix)
      inputs.push_back(matrix);
    inputs.push_back(b.i32(pitch / kVectorBytes));
    auto op = InstructionOp::create(b, matrix ? TypeRange() : TypeRange(type),
                                    matrix ? "KHR.CooperativeMatrixStore"
                                           : "KHR.CooperativeMatrixLoad",
                                    inputs);
    op->setAttr("matrix_layout",
                b.getAttr<spirv::CooperativeMatrixLayoutKHRAttr>(
                    isTransposed
                        ? spirv::CooperativeMatrixLayoutKHR::ColumnMajor
                        : spirv::CooperativeMatrixLayoutKHR::RowMajor));
    op->setAttr("memory_operand", b.getAttr<spirv::MemoryAccessAttr>(
                                      spirv::MemoryAccess::NonPrivatePointer));
    return matrix ? Value() : op.getResult(0);
  }

  /// Moves sums between a warp's matrices and its threads' registers, a few
  /// matrices at a time.
  void convert(Values &held, Share &share, bool toMatrices) {
    int64_t side = grid.fragment, pitch = side * sizeof(float);
    int64_t bytes = side * pitch, slice = bytes * grid.warps[0] * grid.warps[1];
    int64_t count = std::ssize(held), batch = countPerExchange(count, slice);
    reserveScratch(batch * slice);
    int64_t across = countMatrices(share.layout[1]);
    int64_t rows = side / grid.lanes[0], columns = side / grid.lanes[1];
    Value ofWarp = b.mul(divide(thread, grid.getWarpSize()), bytes);
    Value ofLane = b.add(b.add(ofWarp, b.mul(getLane(share.layout[0]), pitch)),
                         b.mul(getLane(share.layout[1]), 2 * sizeof(float)));
    auto moveMatrix = [&](int64_t number) {
      Value index = locateInScratch(ofWarp, b.i32(number % batch * slice));
      if (toMatrices)
        held[number] = access(getSumsType(), {}, index, pitch);
      else
        access({}, held[number], index, pitch);
    };
    auto moveRegisters = [&](int64_t number) {
      for (int64_t row = 0; row < rows; ++row)
        for (int64_t column = 0; column < columns; ++column) {
          Value index = locateInScratch(
              ofLane, b.i32(number % batch * slice +
                            share.layout[0].getOffset(row) * pitch +
                            share.layout[1].getOffset(column) * sizeof(float)));
          Value &own =
              share.registers[((number / across * rows + row) * across +
                               number % across) *
                                  columns +
                              column];
          if (toMatrices)
            b.store(own, scratch, index);
          else
            own = LoadOp::create(b, share.type, scratch, index);
        }
    };
    for (int64_t first = 0; first < count; first += batch)
      for (bool writes : {true, false}) {
        BarrierOp::create(b);
        for (int64_t number : llvm::seq(first, std::min(first + batch, count)))
          writes == toMatrices ? moveRegisters(number) : moveMatrix(number);
      }
  }

  Values getMatrices(Value tile) {
    if (matrices.contains(tile))
      return matrices.at(tile);
    Values held(countMatrices(tile));
    Share share = getShare(tile);
    if (auto map = tile.getDefiningOp<TileMapOp>();
        map && map.getInputs().empty())
      llvm::fill(held, emit("CompositeConstruct", getSumsType(),
                            share.registers.front()));
    else
      convert(held, share, /*toMatrices=*/true);
    return held;
  }

  void bindMatrices(Value tile, Values held) {
    matrices[tile] = held;
    if (llvm::all_of(tile.getUses(), takesMatrices))
      return;
    Share share = describe(tile);
    convert(held, share, /*toMatrices=*/false);
    shares[tile] = share;
  }

  SmallVector<Type> getPartTypes(Value receiver) override {
    if (!receivesMatrices(receiver))
      return Expander::getPartTypes(receiver);
    return SmallVector<Type>(countMatrices(receiver), getSumsType());
  }

  Values getParts(Value tile, Value receiver) override {
    return receivesMatrices(receiver) ? getMatrices(tile)
                                      : Expander::getParts(tile, receiver);
  }

  void bindParts(Value receiver, ValueRange parts) override {
    if (receivesMatrices(receiver))
      bindMatrices(receiver, parts);
    else
      Expander::bindParts(receiver, parts);
  }

  /// Where `count` steps of the sum lie for one factor. Its rows stay as they
  /// are in memory, and hold pairs of elements.
  static Slab placeFactor(const Share &factor, unsigned side, int64_t count) {
    unsigned axis = factor.isTransposed ? side : 1 - side;
    int64_t words = axis == 1 ? count / 2 : factor.layout[1].extent;
    return {
        axis, 0, axis == 1 ? words : count, 0, {4 * words + kVectorBytes, 4}};
  }

  static int64_t getBytes(const Share &factor, const Slab &slab) {
    return slab.strides[0] *
           (slab.axis == 0 ? slab.end : factor.layout[0].extent);
  }

  Value loadFactor(TileMatmulOp op, unsigned side, const Share &factor,
                   const Slab &slab, int64_t number, int64_t step) {
    AxisLayout axis = grid.getLayout(op.getType())[side];
    Value line = b.add(b.mul(getUnit(axis), axis.granule),
                       axis.getOffset(number * grid.fragment / axis.lanes));
    // A warp that has only padding here repeats another's work.
    if (axis.getPaddedExtent() != axis.extent)
      line = modulo(line, axis.extent);
    int64_t pitch = slab.strides[0];
    return access(
        getMatrixType(op.getLhs().getType().getElement(),
                      side == 0 ? MatrixUse::MatrixA : MatrixUse::MatrixB),
        {},
        locateInScratch(
            b.mul(line, slab.axis == 1 ? pitch : 2),
            b.i32(slab.start + step * (slab.axis == 1 ? 2 : pitch))),
        pitch, factor.isTransposed);
  }

  void multiply(TileMatmulOp op) override {
    if (!usesMatrices(op))
      return Expander::multiply(op);
    Values sums = getMatrices(op.getTotal());
    std::array factors{getShare(op.getLhs()), getShare(op.getRhs())};
    for (Share &factor : factors)
      factor = factor.packed == 1 ? packPairs(factor) : factor;
    int64_t depth = op.getRhs().getType().getRows(), count = depth;
    auto place = [&] {
      std::array slabs{placeFactor(factors[0], 0, count),
                       placeFactor(factors[1], 1, count)};
      slabs[1].start = getBytes(factors[0], slabs[0]);
      return std::pair(slabs, slabs[1].start + getBytes(factors[1], slabs[1]));
    };
    while (count > grid.fragment &&
           (depth % count != 0 || place().second > scratchLimit))
      count -= grid.fragment;
    auto [slabs, bytes] = place();
    reserveScratch(bytes);

    TileLayout layout = grid.getLayout(op.getType());
    int64_t across = countMatrices(layout[1]);
    for (int64_t begin = 0; begin < depth; begin += count) {
      BarrierOp::create(b);
      for (auto [factor, slab] : llvm::zip(factors, slabs)) {
        stage(factor, slab, 4, [](Value word) { return word; });
        slab.begin = std::exchange(slab.end, 2 * slab.end - slab.begin);
      }
      BarrierOp::create(b);
      if (begin + count == depth)
        startDelayedReads();
      for (int64_t step = 0; step < count; step += grid.fragment) {
        Values right;
        for (int64_t column = 0; column < across; ++column)
          right.push_back(
              loadFactor(op, 1, factors[1], slabs[1], column, step));
        for (int64_t row = 0; row < countMatrices(layout[0]); ++row) {
          Value left = loadFactor(op, 0, factors[0], slabs[0], row, step);
          for (auto [sum, other] :
               llvm::zip(llvm::drop_begin(sums, row * across), right))
            sum = emit("KHR.CooperativeMatrixMulAdd", sum.getType(),
                       {left, other, sum});
        }
      }
    }
    bindMatrices(op, sums);
    explain(op) << "this product uses cooperative matrices on " << grid.warps[0]
                << " x " << grid.warps[1] << " subgroups";
  }

  DenseMap<Value, Values> matrices;
};

struct LowerVulkanTilesPass
    : impl::LowerVulkanTilesPassBase<LowerVulkanTilesPass> {
  using LowerVulkanTilesPassBase::LowerVulkanTilesPassBase;

  void runOnOperation() override {
    KernelOp kernel = getOperation();
    // Matrices need a block whose rows are whole subgroups.
    if (DenseI32ArrayAttr block = kernel.getBlockAttr();
        isTiled(kernel) && containsOp(kernel, usesMatrices)) {
      layOutBlockAsRow(kernel);
      if (block != kernel.getBlockAttr())
        kernel->setAttr(kUserBlockAttribute, block);
    }
    if (failed(expandTiles<MatrixLowering>(kernel, sharedLimit, isGpu)))
      signalPassFailure();
  }
};
} // namespace

} // namespace sarek
