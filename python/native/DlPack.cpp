// Reads DLPack capsules, and maps their types and devices to the runtime's.

#include "DlPack.h"

#include <cstring>
#include <map>

namespace sarek::python {

namespace {
/// DLPack's DLManagedTensorVersioned. The older kind starts with its tensor.
struct Versioned {
  static constexpr const char *kCapsule = "dltensor_versioned";
  static constexpr uint64_t kReadOnly = 1, kCopied = 2;

  /// Null if the object is no capsule of this kind.
  static Versioned *find(nb::handle capsule) {
    if (!PyCapsule_IsValid(capsule.ptr(), kCapsule))
      return nullptr;
    return static_cast<Versioned *>(
        PyCapsule_GetPointer(capsule.ptr(), kCapsule));
  }

  uint32_t major, minor;
  void *context, *deleter;
  uint64_t flags;
  nb::dlpack::dltensor tensor;
};
} // namespace

void markAsCopy(nb::handle capsule) {
  if (Versioned *managed = Versioned::find(capsule))
    managed->flags |= Versioned::kCopied;
}

static nb::dlpack::dtype makeType(const abi::NumberType &number) {
  return {number.dlpackCode, static_cast<uint8_t>(8 * number.size), 1};
}

std::optional<nb::dlpack::dtype> toDlPackType(const SarekType *type) {
  if (const abi::NumberType *number = findNumber(type))
    return makeType(*number);
  return std::nullopt;
}

static const SarekType *fromDlPackType(nb::dlpack::dtype type) {
  for (const abi::NumberType &number : abi::getNumberTypes())
    if (makeType(number) == type)
      return getType(number);
  return nullptr;
}

bool isCuda(const SarekDevice *device) {
  return std::strcmp(sarekDeviceInfo(device)->backend, "cuda") == 0;
}

static SarekDevice *findCuda(int ordinal) {
  static std::map<int, SarekDevice *> devices;
  SarekDevice *&device = devices[ordinal];
  if (!device)
    check(sarekDeviceFind(abi::concat("cuda:", ordinal).c_str(), &device));
  return device;
}

/// nanobind can import capsules too, but takes as long as the rest of a launch.
static const nb::dlpack::dltensor &openCapsule(nb::handle capsule,
                                               uint64_t &flags) {
  PyObject *object = capsule.ptr();
  if (PyCapsule_IsValid(object, "dltensor"))
    return *static_cast<nb::dlpack::dltensor *>(
        PyCapsule_GetPointer(object, "dltensor"));
  const Versioned *managed = Versioned::find(capsule);
  if (!managed)
    refuse("__dlpack__ returned " + spell(capsule) + ", not a DLPack capsule");
  if (managed->major != 1)
    refuse("the array has version " + std::to_string(managed->major) +
           " of DLPack, and Sarek reads version 1");
  flags = managed->flags;
  return managed->tensor;
}

void importTensor(Operand &operand, const Producer &producer) {
  nb::object capsule;
  try {
    capsule = producer.toCapsule(operand.given);
  } catch (nb::python_error &error) {
    if (!error.matches(PyExc_Exception))
      throw;
    refuse(std::string("the array could not be exported by DLPack: ") +
           nb::str(error.value()).c_str());
  }
  uint64_t flags = 0;
  const nb::dlpack::dltensor &tensor = openCapsule(capsule, flags);
  operand.capsule = std::move(capsule);
  operand.kind = Kind::Array;
  operand.producer = &producer;
  operand.tensor = nb::borrow(operand.given);
  if (producer.immutable)
    operand.whyUnwritable = "JAX's arrays are immutable; write to "
                            "sk.empty(...), and take that with jnp.from_dlpack";
  else if (flags & Versioned::kReadOnly)
    operand.whyUnwritable = Operand::kReadOnly;
  else if (flags & Versioned::kCopied)
    operand.whyUnwritable = "its __dlpack__ gives only a copy";
  operand.type = fromDlPackType(tensor.dtype);
  if (!operand.type)
    refuse("kernels have no type for elements of " +
           spell(nb::getattr(operand.given, "dtype", nb::str("this kind"))));
  operand.data = static_cast<std::byte *>(tensor.data) + tensor.byte_offset;
  int64_t bytes = sarekTypeSize(operand.type);
  Layout &layout = operand.layout;
  layout.shape.assign(tensor.shape, tensor.shape + tensor.ndim);
  layout.elementBytes = bytes;
  // CuPy divides a negative stride by the element's size as an unsigned number.
  // The product wraps back to the true stride in bytes.
  for (int32_t axis = 0; tensor.strides && axis < tensor.ndim; ++axis)
    layout.strides.emplace_back(
        abi::multiplyWrapping(tensor.strides[axis], bytes) / bytes);
  layout.normalize(reinterpret_cast<uintptr_t>(operand.data));
  size_t alignment = findNumber(operand.type)->getLayout().alignment;
  if (reinterpret_cast<uintptr_t>(operand.data) % alignment != 0 &&
      !layout.getView().isEmpty())
    refuse("the array is not aligned for its elements");

  switch (tensor.device.device_type) {
  case nb::device::cpu::value:
  case nb::device::cuda_host::value:
    break;
  case nb::device::cuda::value:
  case nb::device::cuda_managed::value:
    operand.memory = MemoryKind::Cuda;
    operand.device = findCuda(tensor.device.device_id);
    break;
  default:
    refuse("the array is neither on the host nor on a CUDA device (DLPack's "
           "device type is " +
           std::to_string(tensor.device.device_type) + ")");
  }
}

} // namespace sarek::python
