// The matrix product of tiles and of warps, computed in the host's own types.

#include "Product.h"

#include <cmath>

namespace sarek::interpreter {

template <typename Sum>
static std::vector<Sum> toNative(Number type, ArrayRef<Bits> elements) {
  std::vector<Sum> numbers;
  numbers.reserve(elements.size());
  for (Bits element : elements) {
    if constexpr (std::is_floating_point_v<Sum>)
      numbers.push_back(static_cast<Sum>(type.toDouble(element)));
    else
      numbers.push_back(static_cast<Sum>(type.extend(element)));
  }
  return numbers;
}

template <typename Sum>
static Sum addProduct(Sum a, Sum b, Sum total) {
  if constexpr (std::is_floating_point_v<Sum>)
    return std::fma(a, b, total);
  else
    return a * b + total;
}

template <typename Sum>
static void accumulateAs(const Product &product, ArrayRef<Bits> lhs,
                         ArrayRef<Bits> rhs, MutableArrayRef<Bits> total) {
  std::vector<Sum> a = toNative<Sum>(product.lhsType, lhs),
                   b = toNative<Sum>(product.rhsType, rhs),
                   sums = toNative<Sum>(product.sumType, total);
  size_t depth = product.depth, rows = a.size() / depth,
         columns = b.size() / depth;
  for (size_t i = 0; i < rows; ++i)
    for (size_t k = 0; k < depth; ++k)
      for (size_t j = 0; j < columns; ++j)
        sums[i * columns + j] = addProduct(a[i * depth + k], b[k * columns + j],
                                           sums[i * columns + j]);
  for (auto [element, sum] : llvm::zip(total, sums)) {
    if constexpr (std::is_floating_point_v<Sum>)
      element = product.sumType.fromDouble(sum);
    else
      element = sum;
  }
}

void Product::accumulate(ArrayRef<Bits> lhs, ArrayRef<Bits> rhs,
                         MutableArrayRef<Bits> total) const {
  if (sumType.kind == Number::F64)
    accumulateAs<double>(*this, lhs, rhs, total);
  else if (sumType.kind == Number::F32)
    accumulateAs<float>(*this, lhs, rhs, total);
  else
    accumulateAs<uint32_t>(*this, lhs, rhs, total);
}

} // namespace sarek::interpreter
