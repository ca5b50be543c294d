// Binds vectors: their memory, and copies to and from a view's own elements.

#include "Vector.h"
#include "DlPack.h"
#include "Scope.h"
#include "Trace.h"

#include <nanobind/stl/vector.h>
#include <utility>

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
static void use(Vector &vector, bool writes, Work work) {
  runHeldLaunches(vector, writes);
  vector.storage->noteUse(writes);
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
                   const std::vector<int64_t> &shape, int64_t temporary) {
  Layout layout{{shape.begin(), shape.end()}};
  Vector vector{std::make_shared<Storage>(), 0, layout.getDense()};
  SarekVector *handle = nullptr;
  check(sarekVectorCreate(parseType(type), vector.layout.getCount(), &handle));
  vector.storage->handle.reset(handle);
  vector.storage->device = device.handle;
  // A temporary gets no memory here, as fusion may leave it without any use.
  if (temporary < 0) {
    use(vector, true, [&](SarekVector *whole) {
      return sarekVectorMove(whole, device.handle, SAREK_ACCESS_DISCARD);
    });
    markUsed(device.handle);
  }
  vector.storage->temporary = temporary;
  vector.storage->isBlank = temporary >= 0;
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

/// The view's elements, and the gaps between them.
static Slice sliceReach(const Vector &vector) {
  Reach reach = vector.layout.getReach();
  return slice(vector.storage->handle.get(), vector.offset + reach.begin,
               reach.size());
}

static bool hasGaps(const Vector &vector) {
  return vector.layout.getReach().size() != vector.layout.getCount();
}

/// Calls `work` with the host's address of the view's first element. No other
/// thread can use the vector meanwhile.
template <typename Work>
static void visit(Vector &vector, SarekAccess access, Work work) {
  int64_t lead =
      -vector.layout.getReach().begin * sarekTypeSize(getType(vector));
  auto call = [&](void *data) { work(static_cast<std::byte *>(data) + lead); };
  use(vector, access != SAREK_ACCESS_READ, [&](SarekVector *) {
    return sarekVectorVisit(
        sliceReach(vector).get(), access,
        [](void *user, void *data) {
          (*static_cast<decltype(call) *>(user))(data);
        },
        &call);
  });
}

/// `data` receives the elements in row-major order.
static void read(Vector &self, const Bytes &data) {
  int64_t bytes = sarekTypeSize(getType(self));
  if (std::cmp_not_equal(data.size(), self.layout.getCount() * bytes))
    refuse("the array has not the size of the view");
  visit(self, SAREK_ACCESS_READ, [&](const std::byte *first) {
    copyElements(reinterpret_cast<std::byte *>(data.data()),
                 self.layout.getDense(), first, self.layout, bytes);
  });
  // Values that a faulty kernel left behind must not pass for results.
  ActiveScope scope;
  synchronize(sarekStreamCurrent(self.storage->device));
}

/// `strides` count the elements of `data`, and are zero where it is broadcast.
static void write(Vector &self, const ConstBytes &data,
                  const std::vector<int64_t> &strides) {
  int64_t bytes = sarekTypeSize(getType(self));
  Layout given{self.layout.shape, {strides.begin(), strides.end()}};
  if (strides.size() != given.shape.size() || given.getReach().begin < 0 ||
      std::cmp_greater(given.getReach().end * bytes, data.size()))
    refuse("the values do not cover the view");
  visit(self, hasGaps(self) ? SAREK_ACCESS_WRITE : SAREK_ACCESS_DISCARD,
        [&](std::byte *first) {
          copyElements(first, self.layout,
                       reinterpret_cast<const std::byte *>(data.data()), given,
                       bytes);
        });
}

static void fill(Vector &self, const ConstBytes &value) {
  if (value.size() != sarekTypeSize(getType(self)) || hasGaps(self))
    refuse("a fill takes one element, and a view without gaps");
  use(self, true, [&](SarekVector *) {
    return sarekVectorFill(sliceReach(self).get(), value.data());
  });
}

static void copy(Vector &self, Vector &source) {
  if (!self.layout.isDense() || !source.layout.isDense())
    refuse("a copy takes two dense views");
  runHeldLaunches(source, false);
  use(self, true, [&](SarekVector *) {
    return sarekVectorCopy(sliceReach(self).get(), sliceReach(source).get());
  });
  ActiveScope scope;
  source.storage->restoreExports();
}

/// The view of all that a vector shares with its slices.
static Vector getWhole(const Vector &vector) {
  Layout layout;
  layout.shape.emplace_back(sarekVectorCount(vector.storage->handle.get()));
  return {vector.storage, 0, layout.getDense()};
}

static void move(Vector &self, const Device &device) {
  runHeldLaunches(getWhole(self), true);
  use(self, false, [&](SarekVector *whole) {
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

/// From here on, any of the vector's elements may change unseen.
static void prepareExport(Vector &self) {
  runHeldLaunches(getWhole(self), true);
  self.storage->noteUse(true);
  if (self.storage->exports != 0)
    exposeArguments();
}

/// The export lasts as long as the capsule.
static nb::capsule countExport(const Vector &vector, SarekDevice *device,
                               uint64_t address) {
  using Holder = std::shared_ptr<Storage>;
  nb::capsule owner(new Holder(vector.storage), [](void *pointer) noexcept {
    std::unique_ptr<Holder> holder(static_cast<Holder *>(pointer));
    --(*holder)->exports;
  });
  ++vector.storage->exports;
  vector.storage->exportedOn = device;
  vector.storage->exportedAddress = address;
  return owner;
}

/// Exports the bytes of the whole vector to NumPy, and frees its device's copy.
static nb::object shareWithHost(Vector &self) {
  Storage &storage = *self.storage;
  if (storage.exports != 0 && storage.exportedOn)
    refuse("another library uses the vector on its device");
  prepareExport(self);
  ActiveScope scope;
  uint64_t address = 0;
  {
    Unlocked unlocked;
    SarekVector *whole = storage.handle.get();
    check(sarekVectorMap(whole, nullptr, SAREK_ACCESS_WRITE, &address));
    check(sarekVectorEvict(whole, storage.device));
  }
  synchronize(sarekStreamCurrent(storage.device));
  size_t size =
      sarekVectorCount(storage.handle.get()) * sarekTypeSize(getType(self));
  return nb::ndarray<nb::numpy, uint8_t>(reinterpret_cast<void *>(address),
                                         {size},
                                         countExport(self, nullptr, address))
      .cast(nb::rv_policy::reference);
}

/// `stream` is the consumer's CUDA stream, or -1 if it needs no ordering.
static nb::object exportVector(Vector &self, intptr_t stream) {
  std::optional<nb::dlpack::dtype> type = toDlPackType(getType(self));
  if (!type)
    throw nb::buffer_error("DLPack has no type for the vector's elements; "
                           "use .numpy() for a copy");
  prepareExport(self);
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

  nb::capsule owner = countExport(self, device, address);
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
      .def_prop_ro("_has_gaps", hasGaps)
      .def_prop_ro("_version",
                   [](Vector &self) { return self.storage->version; })
      .def_prop_ro("_is_exported",
                   [](Vector &self) { return self.storage->exports != 0; })
      .def_prop_ro("_device_id",
                   [](Vector &self) {
                     return sarekDeviceInfo(self.storage->device)->id;
                   })
      .def("_read", read)
      .def("_write", write)
      .def("_fill", fill)
      .def("_copy", copy)
      .def("_move", move)
      .def("_share_with_host", shareWithHost)
      .def("_export", exportVector)
      .def("__dlpack_device__", [](Vector &self) {
        auto [kind, ordinal] = toDlPack(getExportDevice(*self.storage));
        return nb::make_tuple(kind, ordinal);
      });
}

} // namespace sarek::python
