// The runtime for C++20: handles that free themselves, typed arrays, and errors
// as exceptions. `get()` gives the C handle, for whatever is not wrapped.

#ifndef SAREK_RUNTIME_CXX_H
#define SAREK_RUNTIME_CXX_H

#include "sarek-runtime/Profile.h"
#include "sarek-runtime/Stream.h"
#include "sarek-runtime/Vector.h"

#include <array>
#include <complex>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace sarek::cxx {

class Error : public std::runtime_error {
public:
  /// Takes ownership.
  explicit Error(SarekError *error)
      : std::runtime_error(sarekErrorMessage(error)),
        error(error, sarekErrorFree) {}

  SarekErrorCode code() const { return sarekErrorCode(get()); }
  /// Both are null unless a check compared two things.
  const char *expected() const { return sarekErrorExpected(get()); }
  const char *found() const { return sarekErrorFound(get()); }
  const SarekError *get() const { return error.get(); }

private:
  std::shared_ptr<SarekError> error;
};

inline void check(SarekError *error) {
  if (error)
    throw Error(error);
}

/// Calls a C function whose last parameter receives its result.
template <typename Result, typename Function, typename... Arguments>
Result produce(Function function, Arguments... arguments) {
  Result result{};
  check(function(arguments..., &result));
  return result;
}

template <auto Free>
struct Deleter {
  void operator()(auto *object) const { Free(object); }
};

template <typename Object, auto Free>
using Owned = std::unique_ptr<Object, Deleter<Free>>;

/// Owns a handle of the C API.
template <typename Object, void (*Free)(Object *)>
class Handle {
public:
  explicit Handle(Object *object) : object(object) {}
  Object *get() const { return object.get(); }

private:
  Owned<Object, Free> object;
};

/// The spelling of T. Specialize it for a record:
///   template <>
///   inline constexpr const char *sarek::cxx::kTypeText<Point> = "{x:f32}";
template <typename T>
inline constexpr const char *kTypeText = nullptr;

template <typename T>
constexpr const char *getTypeText() {
  constexpr std::array kSigned{"i8", "i16", "i32", "i64"};
  constexpr std::array kUnsigned{"u8", "u16", "u32", "u64"};
  if constexpr (std::is_same_v<T, bool>)
    return "bool";
  else if constexpr (std::is_integral_v<T>)
    return (std::is_signed_v<T> ? kSigned
                                : kUnsigned)[__builtin_ctz(sizeof(T))];
  else if constexpr (std::is_same_v<T, float>)
    return "f32";
  else if constexpr (std::is_same_v<T, double>)
    return "f64";
  else if constexpr (std::is_same_v<T, std::complex<float>>)
    return "c64";
  else if constexpr (std::is_same_v<T, std::complex<double>>)
    return "c128";
  else
    return kTypeText<T>;
}

template <typename T>
const SarekType *typeOf() {
  static_assert(getTypeText<T>() != nullptr, "specialize kTypeText for T");
  static const SarekType *const type = [] {
    auto *parsed = produce<const SarekType *>(sarekTypeParse, getTypeText<T>());
    if (sarekTypeSize(parsed) == sizeof(T))
      return parsed;
    std::string message = std::string(getTypeText<T>()) + " has " +
                          std::to_string(sarekTypeSize(parsed)) +
                          " bytes, but its C++ type " +
                          std::to_string(sizeof(T));
    throw Error(sarekErrorCreate(SAREK_ERROR_ARGUMENT, message.c_str()));
  }();
  return type;
}

class Device {
public:
  /// "cpu", "cuda:1"; the default is SAREK_DEVICE, or else the best one.
  explicit Device(const char *id = nullptr)
      : device(produce<SarekDevice *>(sarekDeviceFind, id)) {}
  explicit Device(SarekDevice *device) : device(device) {}

  /// Best first.
  static std::vector<Device> list() {
    std::vector<Device> devices;
    while (SarekDevice *next = sarekDeviceAt(devices.size()))
      devices.emplace_back(next);
    return devices;
  }

  const SarekDeviceInfo &info() const { return *sarekDeviceInfo(device); }
  void synchronize() const { check(sarekDeviceSynchronize(device)); }
  SarekDevice *get() const { return device; }
  bool operator==(const Device &) const = default;

private:
  SarekDevice *device;
};

class Event : public Handle<SarekEvent, sarekEventFree> {
public:
  explicit Event(Device device)
      : Handle(produce<SarekEvent *>(sarekEventCreate, device.get())) {}

  void record() { check(sarekEventRecord(get())); }
  bool isDone() const { return produce<bool>(sarekEventQuery, get()); }
  void synchronize() const { check(sarekEventSynchronize(get())); }
  double millisecondsSince(const Event &start) const {
    return produce<double>(sarekEventElapsed, start.get(), get());
  }
};

/// Makes a stream or a profile the thread's current one until the scope ends.
template <typename Object, Object *(*SetCurrent)(Object *)>
class [[nodiscard]] Current {
public:
  explicit Current(Object *object) : former(SetCurrent(object)) {}
  ~Current() { SetCurrent(former); }
  Current(const Current &) = delete;
  Current &operator=(const Current &) = delete;

private:
  Object *former;
};

class Stream : public Handle<SarekStream, sarekStreamFree> {
public:
  explicit Stream(Device device)
      : Handle(produce<SarekStream *>(sarekStreamCreate, device.get())) {}
  /// The caller's own CUstream.
  Stream(Device device, void *native)
      : Handle(produce<SarekStream *>(sarekStreamWrap, device.get(), native)) {}

  auto use() const {
    return Current<SarekStream, sarekStreamSetCurrent>(get());
  }
  void wait(const Event &event) {
    check(sarekStreamWaitEvent(get(), event.get()));
  }
  void wait(const Stream &other) {
    check(sarekStreamWaitStream(get(), other.get()));
  }
  void synchronize() const { check(sarekStreamSynchronize(get())); }
};

/// Saturates, so that the runtime refuses what does not fit.
template <typename T>
size_t bytesOf(size_t count) {
  return count > SIZE_MAX / sizeof(T) ? SIZE_MAX : count * sizeof(T);
}

template <typename T>
class Pinned : public std::span<T> {
public:
  Pinned(Device device, size_t count)
      : std::span<T>(static_cast<T *>(produce<void *>(
                         sarekPinnedAllocate, device.get(), bytesOf<T>(count))),
                     count),
        owner(this->data(), {device.get()}) {}

private:
  struct Deleter {
    void operator()(T *data) const { sarekPinnedFree(device, data); }
    SarekDevice *device;
  };
  std::unique_ptr<T, Deleter> owner;
};

/// Elements on one device. Positions count in elements.
template <typename T>
class Buffer : public Handle<SarekBuffer, sarekBufferFree> {
public:
  Buffer(Device device, size_t count)
      : Buffer(produce<SarekBuffer *>(sarekBufferCreate, device.get(),
                                      bytesOf<T>(count))) {}
  /// Takes ownership.
  explicit Buffer(SarekBuffer *buffer)
      : Handle(buffer), count(sarekBufferSize(buffer) / sizeof(T)) {}

  size_t size() const { return count; }
  /// Without `wait`, leave the values alone until the stream has passed.
  void write(std::span<const T> values, size_t first = 0, bool wait = true) {
    check((wait ? sarekBufferWrite : sarekBufferWriteAsync)(
        get(), bytesOf<T>(first), values.data(), values.size_bytes()));
  }
  void read(std::span<T> values, size_t first = 0, bool wait = true) const {
    check((wait ? sarekBufferRead : sarekBufferReadAsync)(
        get(), bytesOf<T>(first), values.data(), values.size_bytes()));
  }
  std::vector<T> read() const {
    std::vector<T> values(size());
    read(values);
    return values;
  }
  void fill(const T &value) {
    check(sarekBufferFill(get(), 0, &value, sizeof(T), size()));
  }
  void copyFrom(const Buffer &other) {
    check(sarekBufferCopy(get(), 0, other.get(), 0, bytesOf<T>(other.size())));
  }
  SarekArgument argument() const {
    return {typeOf<T>(), nullptr, get(), 0, 1, &count, nullptr};
  }

private:
  int64_t count;
};

/// Elements that move to wherever they are used.
template <typename T>
class Vector : public Handle<SarekVector, sarekVectorFree> {
public:
  explicit Vector(size_t count)
      : Handle(produce<SarekVector *>(sarekVectorCreate, typeOf<T>(), count)) {}
  explicit Vector(std::span<const T> values) : Vector(values.size()) {
    write(values);
  }
  /// The memory must outlast the vector and its slices.
  static Vector wrap(std::span<T> memory) {
    return Vector(Handle(produce<SarekVector *>(sarekVectorWrap, typeOf<T>(),
                                                memory.data(), memory.size(),
                                                nullptr, nullptr)));
  }

  size_t size() const { return sarekVectorCount(get()); }
  T at(size_t index) const { return produce<T>(sarekVectorGet, get(), index); }
  void set(size_t index, const T &value) {
    check(sarekVectorSet(get(), index, &value));
  }
  void write(std::span<const T> values, size_t first = 0) {
    check(sarekVectorWrite(get(), first, values.size(), values.data()));
  }
  std::vector<T> read() const {
    std::vector<T> values(size());
    check(sarekVectorRead(get(), 0, values.size(), values.data()));
    return values;
  }
  void fill(const T &value) { check(sarekVectorFill(get(), &value)); }
  void copyFrom(const Vector &other) {
    check(sarekVectorCopy(get(), other.get()));
  }
  Vector slice(size_t first, size_t count) const {
    return Vector(
        Handle(produce<SarekVector *>(sarekVectorSlice, get(), first, count)));
  }

  void moveTo(Device device, SarekAccess access = SAREK_ACCESS_READ) {
    check(sarekVectorMove(get(), device.get(), access));
  }
  void evict(Device device) { check(sarekVectorEvict(get(), device.get())); }
  void gather() { check(sarekVectorGather(get())); }
  /// Equal parts, unless there is a weight for each device.
  std::vector<Vector> partition(std::span<const Device> devices,
                                std::span<const double> weights = {}) const {
    if (!weights.empty() && weights.size() != devices.size())
      throw Error(sarekErrorCreate(
          SAREK_ERROR_ARGUMENT, "a partition needs a weight for each device"));
    std::vector<SarekDevice *> handles;
    for (Device device : devices)
      handles.push_back(device.get());
    std::vector<SarekVector *> made(devices.size());
    std::vector<Vector> parts;
    parts.reserve(made.size());
    check(sarekVectorPartition(get(), handles.data(),
                               weights.empty() ? nullptr : weights.data(),
                               made.size(), made.data()));
    for (SarekVector *part : made)
      parts.push_back(Vector(Handle(part)));
    return parts;
  }
  SarekArgument argument() const { return sarekVectorArgument(get()); }

private:
  explicit Vector(Handle handle) : Handle(std::move(handle)) {}
};

/// A buffer or a vector with another shape, for a launch. It owns no elements.
struct View {
  template <typename Array>
  View(const Array &array, std::vector<int64_t> shape,
       std::vector<int64_t> strides = {}, size_t first = 0)
      : whole(array.argument()), shape(std::move(shape)),
        strides(std::move(strides)), first(first) {
    if (!this->strides.empty() && this->strides.size() != this->shape.size())
      throw Error(sarekErrorCreate(SAREK_ERROR_ARGUMENT,
                                   "a view needs a stride for each axis"));
  }

  SarekArgument argument() const {
    return {whole.type,
            nullptr,
            whole.buffer,
            first * sarekTypeSize(whole.type),
            static_cast<int32_t>(shape.size()),
            shape.data(),
            strides.empty() ? nullptr : strides.data()};
  }

  SarekArgument whole;
  std::vector<int64_t> shape, strides;
  size_t first;
};

/// Of an array or a value, which must outlast it.
template <typename T>
SarekArgument toArgument(const T &given) {
  if constexpr (requires { given.argument(); })
    return given.argument();
  else
    return {typeOf<T>(), &given, nullptr, 0, 0, nullptr, nullptr};
}

struct Dim3 {
  Dim3(int64_t x, int64_t y = 1, int64_t z = 1) : x(x), y(y), z(z) {}
  int64_t x, y, z;
};

/// A block of {0, 0, 0} is the one that the kernel fixes.
inline SarekLaunchSize toSize(Dim3 grid, Dim3 block) {
  return {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}};
}

class Program : public Handle<SarekProgram, sarekProgramFree> {
public:
  Program(Device device, const char *signature, std::string_view code)
      : Handle(produce<SarekProgram *>(sarekProgramLoad, device.get(),
                                       signature, code.data(), code.size())) {}

  template <typename... Arguments>
  void launch(Dim3 grid, Dim3 block, const Arguments &...given) const {
    SarekLaunchSize size = toSize(grid, block);
    std::array<SarekArgument, sizeof...(given)> all{toArgument(given)...};
    check(sarekProgramLaunch(get(), &size, all.data(), all.size()));
  }
};

class Profile : public Handle<SarekProfile, sarekProfileFree> {
public:
  explicit Profile(const Profile *parent = nullptr)
      : Handle(produce<SarekProfile *>(sarekProfileCreate,
                                       parent ? parent->get() : nullptr)) {}

  auto use() const {
    return Current<SarekProfile, sarekProfileSetCurrent>(get());
  }
  std::vector<SarekProfileRecord> records() const {
    return list(sarekProfileRecords);
  }
  std::vector<SarekProfileTotal> totals() const {
    return list(sarekProfileTotals);
  }
  void writeTrace(const char *path) const {
    check(sarekProfileWriteTrace(get(), path));
  }

private:
  template <typename Entry>
  std::vector<Entry> list(SarekError *(*query)(SarekProfile *, Entry *, size_t,
                                               size_t *)) const {
    std::vector<Entry> entries(produce<size_t>(query, get(), nullptr, 0));
    produce<size_t>(query, get(), entries.data(), entries.size());
    return entries;
  }
};

} // namespace sarek::cxx

#endif // SAREK_RUNTIME_CXX_H
