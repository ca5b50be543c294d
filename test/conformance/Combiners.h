// The combining operations of atomics, collectives and warp reductions.

#ifndef SAREK_TEST_COMBINERS_H
#define SAREK_TEST_COMBINERS_H

#include "Operations.h"

namespace sarek::test {

template <typename T>
struct Combiner {
  std::string name;
  T (*combine)(T, T);
};

/// Those that `block_reduce` takes for a float or a signed integer type.
template <typename T>
std::vector<Combiner<T>> getCombiners() {
  if constexpr (kIsFloat<T>) {
    return {{"add", [](T a, T b) -> T { return a + b; }},
            {"mul", [](T a, T b) -> T { return a * b; }},
            {"min", [](T a, T b) -> T { return minNumber(a, b); }},
            {"max", [](T a, T b) -> T { return maxNumber(a, b); }}};
  } else {
    using Unsigned = std::make_unsigned_t<T>;
    return {{"add", [](T a, T b) -> T { return Bits(a) + Bits(b); }},
            {"mul", [](T a, T b) -> T { return Bits(a) * Bits(b); }},
            {"min", [](T a, T b) -> T { return std::min(a, b); }},
            {"max", [](T a, T b) -> T { return std::max(a, b); }},
            {"umin", [](T a, T b) -> T { return std::min<Unsigned>(a, b); }},
            {"umax", [](T a, T b) -> T { return std::max<Unsigned>(a, b); }},
            {"and", [](T a, T b) -> T { return a & b; }},
            {"or", [](T a, T b) -> T { return a | b; }},
            {"xor", [](T a, T b) -> T { return a ^ b; }}};
  }
}

/// Values whose long products neither vanish nor overflow: floats between 0.75
/// and 1.25 in magnitude, or odd integers that use every byte.
template <typename T>
std::vector<T> getFactors(int count) {
  Ints digits = randomInts(count, INT_MIN, INT_MAX);
  return tabulate(count, [&](int i) -> T {
    if constexpr (kIsFloat<T>)
      return (1 + digits[i] / 8.6e9) * (i % 3 ? 1 : -1);
    else
      return Bits(digits[i]) * 0x9e3779b97f4a7c15 | 1;
  });
}

} // namespace sarek::test

#endif // SAREK_TEST_COMBINERS_H
