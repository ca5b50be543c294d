// Binds vectors. Ranges here are dense; vectors.py builds views from them.

#include "Vector.h"
#include "DlPack.h"
#include "Scope.h"

#include <nanobind/stl/vector.h>

namespace sarek::python {

using Bytes = nb::ndarray<uint8_t, nb::ndim<1>, nb::c_contig>;
using ConstBytes = nb::ndarray<const uint8_t, nb::ndim<1>, nb::c_contig>;
using Slice = Owned<SarekVector, sarekVectorFree>;

void Storage::restoreExports() {
  if (exports == 0)
    return;
  SarekDevice *home = exportedOn;
  Unlocked unlocked;
  check(sarekVectorMove(handle.get(), home, SAREK_ACCESS_WRITE));
}

static const SarekType *getType(const Vector &vector) {
  return sarekVectorType(vector.storage->handle.get());
}

/// Does `work` on the vector's storage, in the current scope, without the GIL.
template <typename Work>
static void use(Vector &vector, Work work) {
  ActiveScope scope;
  {
    Unlocked unlocked;
    check(work(vector.storage->handle.get()));
  }
  vector.storage->restoreExports();
}

static Slice slice(SarekVector *vector, size_t first, size_t count) {
  SarekVector *part = nullptr;
  check(sarekVectorSlice(vector, first, count, &part));
  return Slice(part);
}

static void create(Vector *self, const Device &device, const char *type,
                   const std::vector<int64_t> &shape) {
  Layout layout{{shape.begin(), shape.end()}};
  Vector vector{std::make_shared<Storage>(), 0, layout.getDense()};
  SarekVector *handle = nullptr;
  check(sarekVectorCreate(parseType(type), vector.layout.getCount(), &handle));
  vector.storage->handle.reset(handle);
  vector.storage->device = device.handle;
  use(vector, [&](SarekVector *whole) {
    return sarekVectorMove(whole, device.handle, SAREK_ACCESS_DISCARD);
  });
  markUsed(device.handle);
  new (self) Vector(std::move(vector));
}

static void createView(Vector *self, const Vector &base, int64_t offset,
                       const std::vector<int64_t> &shape,
                       const std::vector<int64_t> &strides) {
  if (shape.size() != strides.size())
    refuse("a view needs one stride for each axis");
  Vector view{base.storage,
              offset,
              {{shape.begin(), shape.end()}, {strides.begin(), strides.end()}}};
  view.layout.normalize();
  Reach reach = view.layout.getReach();
  if (reach.size() == 0)
    view.offset = 0;
  else if (offset + reach.begin < 0 ||
           static_cast<size_t>(offset + reach.end) >
               sarekVectorCount(base.storage->handle.get()))
    refuse("the view does not lie inside its vector");
  new (self) Vector(std::move(view));
}

static void read(Vector &self, size_t first, const Bytes &data) {
  size_t count = data.size() / sarekTypeSize(getType(self));
  use(self, [&](SarekVector *whole) {
    return sarekVectorRead(whole, first, count, data.data());
  });
  // Values that a faulty kernel left behind must not pass for results.
  ActiveScope scope;
  synchronize(sarekStreamCurrent(self.storage->device));
}

static void write(Vector &self, size_t first, const ConstBytes &data) {
  size_t count = data.size() / sarekTypeSize(getType(self));
  use(self, [&](SarekVector *whole) {
    return sarekVectorWrite(whole, first, count, data.data());
  });
}

static void fill(Vector &self, size_t first, size_t count,
                 const ConstBytes &value) {
  if (value.size() != sarekTypeSize(getType(self)))
    refuse("the value is not one element of the vector");
  use(self, [&](SarekVector *whole) {
    return sarekVectorFill(slice(whole, first, count).get(), value.data());
  });
}

static void copy(Vector &self, size_t first, Vector &source, size_t sourceFirst,
                 size_t count) {
  SarekVector *from = source.storage->handle.get();
  use(self, [&](SarekVector *whole) {
    return sarekVectorCopy(slice(whole, first, count).get(),
                           slice(from, sourceFirst, count).get());
  });
  ActiveScope scope;
  source.storage->restoreExports();
}

static void move(Vector &self, const Device &device) {
  use(self, [&](SarekVector *whole) {
    return sarekVectorMove(whole, device.handle, SAREK_ACCESS_READ);
  });
  self.storage->device = device.handle;
  markUsed(device.handle);
}

/// Where other libraries see the vector: on CUDA, or else on the host.
static SarekDevice *getExportDevice(const Storage &storage) {
  if (storage.exports != 0)
    return storage.exportedOn;
  return isCuda(storage.device) ? storage.device : nullptr;
}

static std::pair<int, int> toDlPack(SarekDevice *device) {
  if (device)
    return {nb::device::cuda::value, sarekDeviceInfo(device)->index};
  return {nb::device::cpu::value, 0};
}

/// `stream` is the consumer's CUDA stream, or -1 if it needs no ordering.
static nb::object exportVector(Vector &self, intptr_t stream) {
  std::optional<nb::dlpack::dtype> type = toDlPackType(getType(self));
  if (!type)
    throw nb::buffer_error("DLPack has no type for the vector's elements; "
                           "use .numpy() for a copy");
  ActiveScope scope;
  SarekDevice *device = getExportDevice(*self.storage);
  uint64_t address = 0;
  {
    Unlocked unlocked;
    check(sarekVectorMap(self.storage->handle.get(), device, SAREK_ACCESS_WRITE,
                         &address));
    if (device && stream != -1)
      check(sarekNativeWaitStream(toNativeStream(stream),
                                  sarekStreamCurrent(device)));
  }
  if (!device)
    synchronize(sarekStreamCurrent(self.storage->device));

  using Holder = std::shared_ptr<Storage>;
  nb::capsule owner(new Holder(self.storage), [](void *pointer) noexcept {
    std::unique_ptr<Holder> holder(static_cast<Holder *>(pointer));
    --(*holder)->exports;
  });
  ++self.storage->exports;
  self.storage->exportedOn = device;
  self.storage->exportedAddress = address;
  address += self.offset * sarekTypeSize(getType(self));
  // DLPack wants no address for no elements.
  if (self.layout.getCount() == 0)
    address = 0;
  std::vector<size_t> shape(self.layout.shape.begin(), self.layout.shape.end());
  auto [kind, ordinal] = toDlPack(device);
  return nb::ndarray<nb::array_api>(
             reinterpret_cast<void *>(address), shape.size(), shape.data(),
             owner, self.layout.strides.data(), *type, kind, ordinal)
      .cast(nb::rv_policy::reference);
}

void bindVectors(nb::module_ &module) {
  module.def("mark_as_copy", markAsCopy);
  nb::class_<Vector>(module, "Vector")
      .def("__init__", create)
      .def("__init__", createView)
      .def_ro("_offset", &Vector::offset)
      .def_prop_ro("_shape",
                   [](Vector &self) { return toTuple(self.layout.shape); })
      .def_prop_ro("_strides",
                   [](Vector &self) { return toTuple(self.layout.strides); })
      .def_prop_ro("_dense", [](Vector &self) { return self.layout.isDense(); })
      .def_prop_ro("_reach",
                   [](Vector &self) {
                     Reach reach = self.layout.getReach();
                     return nb::make_tuple(reach.begin, reach.end);
                   })
      .def_prop_ro("_device_id",
                   [](Vector &self) {
                     return sarekDeviceInfo(self.storage->device)->id;
                   })
      .def("_shares",
           [](Vector &self, Vector &other) {
             return self.storage == other.storage;
           })
      .def("_read", read)
      .def("_write", write)
      .def("_fill", fill)
      .def("_copy", copy)
      .def("_move", move)
      .def("_export", exportVector)
      .def("__dlpack_device__", [](Vector &self) {
        auto [kind, ordinal] = toDlPack(getExportDevice(*self.storage));
        return nb::make_tuple(kind, ordinal);
      });
}

} // namespace sarek::python
