// Test data, and a fixture for kernels that map one integer to another.

#ifndef SAREK_TEST_SUPPORT_H
#define SAREK_TEST_SUPPORT_H

#include "Harness.h"

#include <algorithm>
#include <array>
#include <climits>
#include <numeric>
#include <set>
#include <utility>

namespace sarek::test {

using Ints = std::vector<int>;
using Longs = std::vector<int64_t>;
using Floats = std::vector<float>;

inline const int kUnwritten = unwritten<int>();

/// {make(0), ..., make(count - 1)}.
template <typename Make>
auto tabulate(int count, Make make) {
  std::vector<decltype(make(0))> values;
  values.reserve(count);
  for (int i = 0; i < count; ++i)
    values.push_back(make(i));
  return values;
}

template <typename To, typename From>
std::vector<To> convert(const std::vector<From> &values) {
  return {values.begin(), values.end()};
}

/// From `low` to `high`, both included. The same on every machine.
Ints randomInts(int count, int low = -1000, int high = 1000, int seed = 1);
/// Of both signs and many magnitudes, so that the order of a sum shows.
Floats randomFloats(int count, int seed = 1);

/// How a kernel spells the type of a value, such as i8 for uint8_t.
template <typename T>
std::string valueType() {
  return std::is_integral_v<T> ? "i" + std::to_string(8 * sizeof(T))
                               : typeName<T>();
}

class MapTest : public DeviceTest {
protected:
  /// `body` computes the i32 `%r` from `%x`, which is from 0 to 99. It may use
  /// the global id as `%g` and as the i32 `%id`, and the uniform i32 `%five`.
  /// Some runs of threads have equal inputs, and the others scattered ones.
  void expectMap(const std::string &body,
                 const std::function<int(int x, int id)> &reference,
                 const std::string &helpers = "");
};

} // namespace sarek::test

#endif // SAREK_TEST_SUPPORT_H
