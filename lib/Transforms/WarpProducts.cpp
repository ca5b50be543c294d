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
      : total(op.getTotal()), b(b) {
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

  void addHalf(int64_t half, Read read) {
    auto get = [&](int64_t factor, Value first, int64_t offset) {
      return isConstant(factor) ? factors[factor]
                                : read(factor, b.add(first, offset));
    };
    for (int64_t term : llvm::seq(2 * kLanesPerLine)) {
      int64_t first = half * kFactorsPerHalf + term % 2, holder = term / 2;
      std::array<Value, 2> left, right;
      for (int64_t i : {0, 1}) {
        left[i] = get(first + 2 * i, rowLanes, holder);
        right[i] = get(first + 4, columnLanes, i * kLanesPerLine + holder);
      }
      for (auto [i, sum] : llvm::enumerate(total))
        sum = addTerm(left[i / 2], right[i % 2], sum);
    }
  }

  Values factors, total;

private:
  Value addTerm(Value x, Value y, Value sum) {
    if (!isa<FloatType>(sum.getType()))
      return b.add(b.mul(x, y), sum);
    if (matchPattern(x, m_AnyZeroFloat()) && matchPattern(y, m_AnyZeroFloat()))
      return sum;
    return math::FmaOp::create(b, x, y, sum);
  }

  Emitter &b;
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
