// Builds `sarek.warp_matmul` from the arithmetic of single lanes.
//
// A sum has two halves of 8 terms. A lane holds six factors of each half: two
// neighbours in each of two rows of the left matrix, and two in one column of
// the right. Four consecutive lanes hold the whole half of that row or column.

#include "WarpProducts.h"
#include "mlir/IR/Matchers.h"
#include "sarek/Dialect/Layout.h"

namespace sarek {

static constexpr int64_t kHalves = 2, kFactorsPerHalf = 6, kLanesPerLine = 4;

/// Above this, the two halves take turns in shared memory.
static constexpr int64_t kMaxCellBytes = 16 << 10;

namespace {
class WarpProduct {
public:
  /// Gives the factor with a number, as the given lane holds it.
  using Read = function_ref<Value(int64_t factor, Value lane)>;

  WarpProduct(Emitter &b, WarpMatmulOp op, Value lane)
      : total(op.getTotal()), b(b),
        hasExactProducts(op.getLhs()[0].getType().isF16() ||
                         op.getLhs()[0].getType().isInteger()) {
    Type sum = total.front().getType();
    for (int64_t half : llvm::seq(kHalves))
      for (Value factor : llvm::concat<Value>(op.getLhs().slice(4 * half, 4),
                                              op.getRhs().slice(2 * half, 2)))
        factors.push_back(factor.getType() == sum
                              ? factor
                              : b.createOrFold<arith::ExtFOp>(sum, factor));
    rowLanes = b.bitAnd(lane, b.i32(-kLanesPerLine));
    columnLanes = b.mul(b.sub(lane, rowLanes), 2 * kLanesPerLine);
  }

  /// A constant, such as the zero that pads a small matrix, is the same in all
  /// lanes.
  bool isConstant(int64_t factor) const {
    return matchPattern(factors[factor], m_Constant());
  }

  /// A loop over the lanes that hold the half keeps the code short.
  void addHalf(int64_t half, Read read) {
    Value first = b.i32(0), end = b.i32(kLanesPerLine), one = b.i32(1);
    total = b.forLoop(first, end, one, total, [&](Value holder, Values sums) {
      auto get = [&](int64_t factor, Value lanes, int64_t offset) {
        return isConstant(factor)
                   ? factors[factor]
                   : read(factor, b.add(b.add(lanes, offset), holder));
      };
      for (int64_t neighbour : {0, 1}) {
        int64_t factor = half * kFactorsPerHalf + neighbour;
        std::array<Value, 2> left, right;
        for (int64_t i : {0, 1}) {
          left[i] = get(factor + 2 * i, rowLanes, 0);
          right[i] = get(factor + 4, columnLanes, i * kLanesPerLine);
        }
        for (auto [i, sum] : llvm::enumerate(sums))
          sum = addTerm(left[i / 2], right[i % 2], sum);
      }
      return sums;
    });
  }

  Values factors, total;

private:
  Value addTerm(Value x, Value y, Value sum) {
    if (matchPattern(x, m_AnyZeroFloat()) && matchPattern(y, m_AnyZeroFloat()))
      return sum;
    if (!hasExactProducts)
      return math::FmaOp::create(b, x, y, sum);
    return b.combine(Combiner::Add, b.combine(Combiner::Mul, x, y), sum);
  }

  Emitter &b;
  /// Then no `fma` is needed, which some devices must emulate.
  bool hasExactProducts;
  /// The first lanes that hold the rows, and the columns, of this lane's sums.
  Value rowLanes, columnLanes;
};
} // namespace

Values multiplyByShuffles(Emitter &b, WarpMatmulOp op, Value lane) {
  WarpProduct product(b, op, lane);
  for (int64_t half : llvm::seq(kHalves))
    product.addHalf(half, [&](int64_t factor, Value source) -> Value {
      return ShuffleOp::create(b, ShuffleMode::Index, product.factors[factor],
                               source);
    });
  return product.total;
}

int64_t countProductCells(Type sum, int32_t threads) {
  int64_t all = kHalves * kFactorsPerHalf;
  return all * threads * getByteSize(sum) <= kMaxCellBytes ? all
                                                           : kFactorsPerHalf;
}

Values multiplyInMemory(Emitter &b, WarpMatmulOp op, Value cells,
                        int32_t threads) {
  Value thread = b.linearThreadId();
  Value lane = b.bitAnd(thread, b.i32(kWarpSize - 1));
  Value firstOfWarp = b.sub(thread, lane);
  WarpProduct product(b, op, lane);
  int64_t count = countProductCells(op.getResult(0).getType(), threads);
  auto getCell = [&](int64_t factor, Value owner) {
    return b.widen(b.add(owner, factor % count * threads));
  };
  for (int64_t first = 0; first < kHalves * kFactorsPerHalf; first += count) {
    for (int64_t factor : llvm::seq(first, first + count))
      if (!product.isConstant(factor))
        b.store(product.factors[factor], cells, getCell(factor, thread));
    WarpBarrierOp::create(b);
    for (int64_t half :
         llvm::seq(first / kFactorsPerHalf, (first + count) / kFactorsPerHalf))
      product.addHalf(half, [&](int64_t factor, Value source) {
        return b.load(cells, getCell(factor, b.add(firstOfWarp, source)));
      });
    WarpBarrierOp::create(b);
  }
  return product.total;
}

} // namespace sarek
