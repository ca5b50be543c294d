// A vector with room for a few elements inside it, so that a launch need not
// allocate. LLVM has one, but the runtime and Python do without LLVM.

#ifndef SAREK_ABI_SMALLVECTOR_H
#define SAREK_ABI_SMALLVECTOR_H

#include <cstddef>
#include <memory>
#include <utility>

namespace sarek::abi {

template <typename T, size_t Room = 8>
class SmallVector {
public:
  // Not defaulted: `SmallVector{}` would then fill the room with zeros.
  SmallVector() {}
  /// Elements of plain types start undefined.
  explicit SmallVector(size_t size) {
    reserve(size);
    std::uninitialized_default_construct_n(first, count = size);
  }
  template <typename Iterator>
  SmallVector(Iterator from, Iterator to) {
    assign(from, to);
  }
  SmallVector(const SmallVector &other) { assign(other.begin(), other.end()); }
  SmallVector &operator=(const SmallVector &other) {
    if (this != &other)
      assign(other.begin(), other.end());
    return *this;
  }
  ~SmallVector() { release(); }

  template <typename Iterator>
  void assign(Iterator from, Iterator to) {
    clear();
    for (; from != to; ++from)
      emplace_back(*from);
  }

  void clear() { std::destroy_n(first, std::exchange(count, 0)); }

  /// The arguments must not be elements of this vector.
  template <typename... Arguments>
  T &emplace_back(Arguments &&...arguments) {
    if (count == capacity)
      reserve(2 * capacity);
    std::construct_at(first + count, std::forward<Arguments>(arguments)...);
    return first[count++];
  }

  void reserve(size_t wanted) {
    if (wanted <= capacity)
      return;
    T *larger = std::allocator<T>().allocate(wanted);
    std::uninitialized_move_n(first, count, larger);
    release();
    first = larger;
    capacity = wanted;
  }

  size_t size() const { return count; }
  bool empty() const { return count == 0; }
  T *data() { return first; }
  const T *data() const { return first; }
  T *begin() { return first; }
  const T *begin() const { return first; }
  T *end() { return first + count; }
  const T *end() const { return first + count; }
  T &operator[](size_t index) { return first[index]; }
  const T &operator[](size_t index) const { return first[index]; }

private:
  void release() {
    std::destroy_n(first, count);
    if (capacity != Room)
      std::allocator<T>().deallocate(first, capacity);
  }

  T *first = reinterpret_cast<T *>(room);
  size_t count = 0;
  size_t capacity = Room;
  alignas(T) std::byte room[Room * sizeof(T)];
};

} // namespace sarek::abi

#endif // SAREK_ABI_SMALLVECTOR_H
