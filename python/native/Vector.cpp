// Binds vectors: their memory, and copies to and from a view's own elements.

#include "Vector.h"
#include "DlPack.h"
#include "Scope.h"
#include "Trace.h"
#include "sarek-client/Staging.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>
#include <utility>

namespace sarek::python {

using Bytes = nb::ndarray<uint8_t, nb::ndim<1>, nb::c_contig>;
using ConstBytes = nb::ndarray<const uint8_t, nb::ndim<1>, nb::c_contig>;
using Slice = Owned<SarekVector, sarekVectorFree>;

void Storage::restoreExports() {
  if (exports != 0)
    callUnlocked(sarekVectorMove, handle.get(), exportedOn, SAREK_ACCESS_WRITE);
}

/// Does `work` on the vector's storage, in the current scope, without the GIL.
template <typename Work>
static void use(Vector &vector, bool writes, Work work) {
  runHeldLaunches(vector, writes);
  vector.storage->noteUse(writes);
  ActiveScope scope;
  callUnlocked(work, vector.getHandle());
  vector.storage->restoreExports();
}

static void create(Vector *self, const Device &device, const char *type,
                   const std::vector<int64_t> &shape, int64_t temporary) {
  const SarekType *element = parseType(type);
  Vector vector{std::make_shared<Storage>(), 0, {{shape.begin(), shape.end()}}};
  vector.layout.elementBytes = sarekTypeSize(element);
  vector.layout.normalize();
  vector.storage->handle.reset(produce<SarekVector *>(
      sarekVectorCreate, element, vector.layout.getView().getCount()));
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
              {{shape.begin(), shape.end()},
               {strides.begin(), strides.end()},
               base.layout.elementBytes}};
  view.layout.normalize();
  auto count = static_cast<int64_t>(sarekVectorCount(base.getHandle()));
  abi::RelativeRange range = view.layout.getView().getRange();
  if (view.layout.getView().isEmpty())
    view.offset = 0;
  else if (offset < 0 || offset >= count ||
           range.begin < -view.getByteOffset() ||
           range.end > (count - offset) * view.layout.elementBytes)
    refuse("the view does not lie inside its vector");
  new (self) Vector(std::move(view));
}

/// The view's elements, and the gaps between them.
static Slice sliceRange(const Vector &vector) {
  abi::StridedView view = vector.layout.getView();
  // With elements of one byte, the range counts elements.
  view.elementBytes = 1;
  abi::ByteRange range = view.getRange().at(vector.offset);
  return Slice(produce<SarekVector *>(sarekVectorSlice, vector.getHandle(),
                                      range.begin, range.size()));
}

static bool hasGaps(const Vector &vector) {
  return !vector.layout.getView().isContiguous();
}

/// Calls `work` with the host's address of the view's first element. No other
/// thread can use the vector meanwhile.
template <typename Work>
static void visit(Vector &vector, SarekAccess access, Work work) {
  int64_t lead = -vector.layout.getView().getRange().begin;
  auto call = [&](void *data) { work(static_cast<std::byte *>(data) + lead); };
  use(vector, access != SAREK_ACCESS_READ, [&](SarekVector *) {
    return sarekVectorVisit(
        sliceRange(vector).get(), access,
        [](void *user, void *data) {
          (*static_cast<decltype(call) *>(user))(data);
        },
        &call);
  });
}

/// `data` receives the elements in row-major order.
static void read(Vector &self, const Bytes &data) {
  abi::StridedView view = self.layout.getView();
  if (std::cmp_not_equal(data.size(), view.asDense().getRange().size()))
    refuse("the array has not the size of the view");
  visit(self, SAREK_ACCESS_READ, [&](const std::byte *first) {
    client::copyElements(reinterpret_cast<std::byte *>(data.data()),
                         view.asDense(), first, view);
  });
  // Values that a faulty kernel left behind must not pass for results.
  ActiveScope scope;
  synchronize(sarekStreamSynchronize, sarekStreamCurrent(self.storage->device));
}

/// `strides` count the elements of `data`, and are zero where it is broadcast.
static void write(Vector &self, const ConstBytes &data,
                  const std::vector<int64_t> &strides) {
  abi::StridedView view = self.layout.getView(), given = view;
  given.strides = strides.data();
  auto range = strides.size() == view.rank ? given.findRange() : std::nullopt;
  if (!range || range->begin < 0 || std::cmp_greater(range->end, data.size()))
    refuse("the values do not cover the view");
  visit(self, hasGaps(self) ? SAREK_ACCESS_WRITE : SAREK_ACCESS_DISCARD,
        [&](std::byte *first) {
          client::copyElements(first, view,
                               reinterpret_cast<const std::byte *>(data.data()),
                               given);
        });
}

static void fill(Vector &self, const ConstBytes &value) {
  if (std::cmp_not_equal(value.size(), self.layout.elementBytes) ||
      hasGaps(self))
    refuse("a fill takes one element, and a view without gaps");
  use(self, true, [&](SarekVector *) {
    return sarekVectorFill(sliceRange(self).get(), value.data());
  });
}

static void copy(Vector &self, Vector &source) {
  if (!self.layout.getView().isDense() || !source.layout.getView().isDense())
    refuse("a copy takes two dense views");
  runHeldLaunches(source, false);
  use(self, true, [&](SarekVector *) {
    return sarekVectorCopy(sliceRange(self).get(), sliceRange(source).get());
  });
  ActiveScope scope;
  source.storage->restoreExports();
}

/// The view of all that a vector shares with its slices.
static Vector getWhole(const Vector &vector) {
  Vector whole{vector.storage, 0, {{}, {}, vector.layout.elementBytes}};
  whole.layout.shape.emplace_back(sarekVectorCount(vector.getHandle()));
  whole.layout.normalize();
  return whole;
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
  SarekVector *whole = self.getHandle();
  auto address = callUnlocked<uint64_t>(sarekVectorMap, whole, nullptr,
                                        SAREK_ACCESS_WRITE);
  callUnlocked(sarekVectorEvict, whole, storage.device);
  synchronize(sarekStreamSynchronize, sarekStreamCurrent(storage.device));
  size_t size = sarekVectorCount(whole) * self.layout.elementBytes;
  return nb::ndarray<nb::numpy, uint8_t>(reinterpret_cast<void *>(address),
                                         {size},
                                         countExport(self, nullptr, address))
      .cast(nb::rv_policy::reference);
}

/// `stream` is the consumer's CUDA stream, or -1 if it needs no ordering.
static nb::object exportVector(Vector &self, intptr_t stream) {
  std::optional<nb::dlpack::dtype> type = toDlPackType(self.getType());
  if (!type)
    throw nb::buffer_error("DLPack has no type for the vector's elements; "
                           "use .numpy() for a copy");
  prepareExport(self);
  ActiveScope scope;
  SarekDevice *device = getExportDevice(*self.storage);
  auto address = callUnlocked<uint64_t>(sarekVectorMap, self.getHandle(),
                                        device, SAREK_ACCESS_WRITE);
  if (device && stream != -1)
    callUnlocked(sarekNativeWaitStream, toNativeStream(stream),
                 sarekStreamCurrent(device));
  if (!device)
    synchronize(sarekStreamSynchronize,
                sarekStreamCurrent(self.storage->device));

  nb::capsule owner = countExport(self, device, address);
  address += self.getByteOffset();
  // DLPack wants no address for no elements.
  if (self.layout.getView().isEmpty())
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
      .def_prop_ro("_dense",
                   [](Vector &self) { return self.layout.getView().isDense(); })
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
        return toDlPack(getExportDevice(*self.storage));
      });
}

} // namespace sarek::python
