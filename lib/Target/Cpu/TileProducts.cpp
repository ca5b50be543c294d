// Multiplies tiles with a micro-kernel, which keeps a patch of the total in
// registers. Each element takes its terms in the order of k, whatever the
// patch.

#include "TileCode.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Tiles/Rewriter.h"
#include "sarek/Transforms/MathLibrary.h"

#include <numeric>

namespace sarek::tiles {

/// The most terms that a patch takes at a time. So many rows of a panel of the
/// right factor stay in the first cache. And an f32 holds every sum of so many
/// products of bytes exactly.
static constexpr int64_t kMaxDepth = 128;
static constexpr int64_t kMaxUnroll = 4;

void widenFactors(TileMatmulOp product) {
  for (OpOperand *factor :
       {&product.getLhsMutable(), &product.getRhsMutable()}) {
    TileType type = getTileType(factor->get());
    if (getBitWidth(type.getElement()) >= 32)
      continue;
    // A factor that a loop does not change is converted only once.
    Emitter b(product);
    b.setInsertionPointAfterValue(factor->get());
    Type real = b.getF32Type();
    factor->set(mapTiles(b, type.withElement(real), factor->get(),
                         [&](ValueRange x) -> Value {
                           if (isa<FloatType>(type.getElement()))
                             return arith::ExtFOp::create(b, real, x[0]);
                           if (type.getElement().isUnsignedInteger())
                             return arith::UIToFPOp::create(b, real, x[0]);
                           return arith::SIToFPOp::create(b, real, x[0]);
                         }));
    widenNarrowFloats(factor->get().getDefiningOp());
  }
}

bool startsAtZero(TileMatmulOp product) {
  return isZero(product.getTotal()) &&
         product.getLhs().getType().getColumns() <= kMaxDepth;
}

namespace {

class ProductEmitter {
public:
  ProductEmitter(Emitter &b, TileMatmulOp op, ArrayFinder getArray,
                 const VectorIsa &isa, bool hasFma)
      : b(b), op(op), lhs(getArray(op.getLhs())), rhs(getArray(op.getRhs())),
        total(getArray(op.getTotal())), result(getArray(op)), hasFma(hasFma),
        depth(lhs.type.getColumns()), unroll(std::gcd(depth, kMaxUnroll)) {
    // The elements of a single column are summed as scalars.
    int64_t lanes = lhs.type.getElement().isF64() ? isa.lanes / 2 : isa.lanes;
    width = result.axis == 0 ? 1 : std::clamp<int64_t>(lanes, 1, result.width);
    vectors = llvm::divideCeilSigned(result.type.getColumns(), width);
    choosePatch(isa.registers);
  }

  void emit(Value terms) {
    if (depth > kMaxDepth && total.buffer != result.buffer) {
      result.forEachVector(b, result.width, [&](Pair at) {
        result.store(b, total.load(b, at, result.width), at);
      });
      total = result;
    }
    int64_t rows = result.type.getRows();
    Value neededRows = result.needed[0];
    Value neededVectors = divideUp(result.needed[1], width);
    Value steps = divideUp(terms, unroll);
    steps = b.mul(steps, divideUp(neededRows, patchRows));
    steps = b.mul(steps, divideUp(neededVectors, patchVectors));
    prefetcher.emplace(b, op, steps,
                       depth / unroll *
                           llvm::divideCeilSigned(rows, patchRows) *
                           llvm::divideCeilSigned(vectors, patchVectors));

    auto emitPanel = [&](Value vector, int64_t count) {
      forEachPiece(rows, neededRows, patchRows, [&](Value row, int64_t height) {
        emitPatch({row, b.mul(vector, width)}, height, count);
      });
    };
    step = b.i64(0);
    // At least one term is needed, so a short sum takes no loop.
    forEachStart(depth > kMaxDepth ? terms : b.i64(1), kMaxDepth, [&](Value k) {
      firstTerm = k;
      endTerm = b.createOrFold<arith::MinSIOp>(b.add(k, kMaxDepth), terms);
      forEachPiece(vectors, neededVectors, patchVectors, emitPanel);
    });
  }

private:
  /// Beside the sums, the registers hold a row of the right factor, an element
  /// of the left one, and a product.
  void choosePatch(int64_t registers) {
    constexpr int64_t kMaxRows = 12;
    int64_t rows = result.type.getRows();
    int64_t most = std::max(registers / 8, registers / 4 / rows);
    patchVectors =
        llvm::divideCeilSigned(vectors, llvm::divideCeilSigned(vectors, most));
    patchRows = std::min(
        {(registers - patchVectors - 2) / patchVectors, kMaxRows, rows});
  }

  Value divideUp(Value count, int64_t size) {
    Value rounded = b.add(count, size - 1);
    return b.createOrFold<arith::DivUIOp>(rounded, b.i64(size));
  }

  /// A loop from zero that carries `step`.
  void forEachStart(Value end, int64_t size, function_ref<void(Value)> body) {
    auto trip = [&](Value first, ValueRange before) {
      step = before.front();
      body(first);
      return Values{step};
    };
    step = forRange(b, b.i64(0), end, size, Values{step}, trip).front();
  }

  /// Cuts `length` into pieces of `size` and a shorter one, and visits those
  /// that start before `needed`.
  void forEachPiece(int64_t length, Value needed, int64_t size,
                    function_ref<void(Value, int64_t)> body) {
    Value whole = b.i64(length / size * size);
    forEachStart(b.createOrFold<arith::MinSIOp>(needed, whole), size,
                 [&](Value first) { body(first, size); });
    if (length % size != 0)
      forEachStart(b.sub(needed, whole), size,
                   [&](Value) { body(whole, length % size); });
  }

  /// Adds term `k` to each of the patch's sums.
  void addTerm(Pair corner, Value k, int64_t count,
               MutableArrayRef<Value> sums) {
    Values right;
    for (int64_t vector = 0; vector < count; ++vector)
      right.push_back(
          rhs.load(b, {k, b.add(corner[1], vector * width)}, width));
    for (int64_t row = 0; row * count < std::ssize(sums); ++row) {
      Value left = splat(b, lhs.load(b, {b.add(corner[0], row), k}, 1), width);
      for (auto [sum, factor] : llvm::zip(sums.slice(row * count), right))
        sum = hasFma ? math::FmaOp::create(b, left, factor, sum)
                     : b.combine(Combiner::Add, sum,
                                 b.combine(Combiner::Mul, left, factor));
    }
  }

  void emitPatch(Pair corner, int64_t height, int64_t count) {
    SmallVector<Pair> places;
    for (int64_t row = 0; row < height; ++row)
      for (int64_t vector = 0; vector < count; ++vector)
        places.push_back(
            {b.add(corner[0], row), b.add(corner[1], vector * width)});
    Type type = getVectorOf(result.getStoredType(), width);
    auto loadTotal = [&](Pair at) {
      return startsAtZero(op) ? b.constant(type, 0) : total.load(b, at, width);
    };
    bool isInteger = isa<IntegerType>(result.getStoredType());
    Values state;
    for (Pair at : places)
      state.push_back(isInteger
                          ? b.constant(getVectorOf(b.getF32Type(), width), 0)
                          : loadTotal(at));
    state.push_back(step);
    state = b.forLoop(firstTerm, endTerm, b.i64(unroll), state,
                      [&](Value k, ValueRange before) {
                        Values sums(before.drop_back());
                        prefetcher->emitStep(b, before.back());
                        for (int64_t term = 0; term < unroll; ++term)
                          addTerm(corner, b.add(k, term), count, sums);
                        sums.push_back(b.add(before.back(), 1));
                        return sums;
                      });
    step = state.pop_back_val();
    for (auto [at, sum] : llvm::zip_equal(places, state)) {
      if (isInteger) {
        Value exact = arith::FPToSIOp::create(b, type, sum);
        sum = b.add(exact, loadTotal(at));
      }
      result.store(b, sum, at);
    }
  }

  Emitter &b;
  TileMatmulOp op;
  TileArray lhs, rhs, total, result;
  bool hasFma;
  /// The terms of each sum, and how many a trip of the innermost loop takes.
  int64_t depth, unroll;
  /// The elements in a register, and the registers in a row of the result.
  int64_t width = 1, vectors = 1;
  int64_t patchRows = 1, patchVectors = 1;
  std::optional<Prefetcher> prefetcher;
  /// The terms that the patches take now.
  Value firstTerm, endTerm;
  /// The trips that the innermost loops have made so far.
  Value step;
};

} // namespace

void emitProduct(Emitter &b, TileMatmulOp op, ArrayFinder getArray, Value terms,
                 const VectorIsa &isa, bool hasFma) {
  ProductEmitter(b, op, getArray, isa, hasFma).emit(terms);
}

} // namespace sarek::tiles
