// An array for the launch path, which must not allocate.

#ifndef SAREK_RUNTIME_CORE_STACKARRAY_H
#define SAREK_RUNTIME_CORE_STACKARRAY_H

#include <array>
#include <vector>

namespace sarek::runtime {

/// Uses the heap only for a kernel with dozens of arguments. The elements
/// start undefined.
template <typename T>
class StackArray {
public:
  explicit StackArray(size_t size) : spilled(size > kCapacity ? size : 0) {}

  T *data() { return spilled.empty() ? local.data() : spilled.data(); }
  T &operator[](size_t index) { return data()[index]; }

private:
  static constexpr size_t kCapacity = 1024 / sizeof(T);

  std::array<T, kCapacity> local;
  std::vector<T> spilled;
};

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_STACKARRAY_H
