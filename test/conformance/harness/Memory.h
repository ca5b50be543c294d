// Guarded device memory, and the arguments of a launch.

#ifndef SAREK_TEST_MEMORY_H
#define SAREK_TEST_MEMORY_H

#include "Types.h"
#include "sarek-runtime/Runtime.h"

#include <cstring>
#include <memory>
#include <vector>

namespace sarek::test {

/// Fails the test if there is an error, and frees it.
bool succeeded(SarekError *error);

const SarekType *parseType(const std::string &text);

/// Device memory between two zones that no kernel may write. Without a device
/// it ignores writes, and reads leave their destination as it is.
class GuardedBuffer {
public:
  /// A multiple of any alignment that code might be specialized to.
  static constexpr size_t kGuardBytes = 512;

  GuardedBuffer(SarekDevice *device, size_t size);

  void write(size_t offset, const void *data, size_t count);
  void read(size_t offset, void *data, size_t count) const;
  bool guardsAreIntact() const;
  SarekBuffer *get() const { return buffer.get(); }

private:
  std::unique_ptr<SarekBuffer, void (*)(SarekBuffer *)> buffer;
  size_t size;
};

/// A view of a buffer. Offset and strides count elements.
struct View {
  std::shared_ptr<GuardedBuffer> buffer;
  const SarekType *type = nullptr;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
  size_t offset = 0;

  /// The same memory under another shape; dense if there are no strides.
  View as(std::vector<int64_t> newShape, std::vector<int64_t> newStrides = {},
          size_t newOffset = 0) const {
    return {buffer, type, std::move(newShape), std::move(newStrides),
            newOffset};
  }
};

/// The one-dimensional view of a whole buffer.
template <typename T>
struct Array : View {
  std::vector<T> read(size_t first, size_t count) const {
    std::vector<T> values(count);
    buffer->read(first * sizeof(T), values.data(), count * sizeof(T));
    return values;
  }
  std::vector<T> read() const { return read(0, shape[0]); }
  void write(size_t first, const std::vector<T> &values) const {
    buffer->write(first * sizeof(T), values.data(), values.size() * sizeof(T));
  }
};

/// An integer argument that sizes a shared array, which translation must know.
struct ArraySize {
  int32_t value;
};

/// A view, or a value.
struct Argument {
  Argument(const View &view) : view(view) {}
  Argument(ArraySize size) : Argument(size.value) { sizesArray = true; }
  template <typename T>
    requires std::is_trivially_copyable_v<T>
  Argument(const T &value) : bytes(sizeof(T)) {
    view.type = parseType(typeName<T>());
    std::memcpy(bytes.data(), &value, sizeof(T));
  }

  /// Valid as long as this object.
  SarekArgument get() const;

  View view;
  std::vector<char> bytes;
  bool sizesArray = false;
};

using Arguments = std::vector<Argument>;

} // namespace sarek::test

#endif // SAREK_TEST_MEMORY_H
