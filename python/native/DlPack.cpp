// Reads DLPack capsules, and maps their types and devices to the runtime's.

#include "DlPack.h"

#include <array>
#include <cstring>
#include <map>

namespace sarek::python {

using Code = nb::dlpack::dtype_code;

static const auto &getCodes() {
  const Scalars &t = getScalars();
  static const std::array<std::pair<const SarekType *, Code>, 14> codes{
      {{t.f32, Code::Float},
       {t.i32, Code::Int},
       {t.f64, Code::Float},
       {t.f16, Code::Float},
       {t.bf16, Code::Bfloat},
       {t.i8, Code::Int},
       {t.i16, Code::Int},
       {t.i64, Code::Int},
       {t.u8, Code::UInt},
       {t.u16, Code::UInt},
       {t.u32, Code::UInt},
       {t.u64, Code::UInt},
       {t.boolean, Code::Bool},
       {t.c64, Code::Complex}}};
  return codes;
}

static nb::dlpack::dtype makeType(const SarekType *type, Code code) {
  return {static_cast<uint8_t>(code),
          static_cast<uint8_t>(8 * sarekTypeSize(type)), 1};
}

std::optional<nb::dlpack::dtype> toDlPackType(const SarekType *type) {
  for (auto [known, code] : getCodes())
    if (known == type)
      return makeType(type, code);
  return std::nullopt;
}

static const SarekType *fromDlPackType(nb::dlpack::dtype type) {
  for (auto [known, code] : getCodes())
    if (makeType(known, code) == type)
      return known;
  return nullptr;
}

bool isCuda(const SarekDevice *device) {
  return std::strcmp(sarekDeviceInfo(device)->backend, "cuda") == 0;
}

static SarekDevice *findCuda(int ordinal) {
  static std::map<int, SarekDevice *> devices;
  SarekDevice *&device = devices[ordinal];
  if (!device)
    check(
        sarekDeviceFind(("cuda:" + std::to_string(ordinal)).c_str(), &device));
  return device;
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
  nb::ndarray<nb::ro> &tensor = operand.tensor;
  nb::ndarray<> writable;
  if (nb::try_cast(capsule, writable, false))
    tensor = nb::ndarray<nb::ro>(writable);
  else if (!nb::try_cast(capsule, tensor, false))
    refuse("__dlpack__ returned " + spell(capsule) + ", not a DLPack capsule");

  operand.kind = Kind::Array;
  operand.producer = &producer;
  operand.readOnly = producer.immutable || !writable.is_valid();
  operand.type = fromDlPackType(tensor.dtype());
  if (!operand.type)
    refuse("kernels have no type for elements of " +
           spell(nb::getattr(operand.given, "dtype", nb::str("this kind"))));
  operand.data = static_cast<std::byte *>(const_cast<void *>(tensor.data()));
  size_t alignment =
      operand.type == getScalars().c64 ? 4 : sarekTypeSize(operand.type);
  if (tensor.size() != 0 &&
      reinterpret_cast<uintptr_t>(operand.data) % alignment != 0)
    refuse("the array is not aligned for its elements");
  Layout &layout = operand.layout;
  layout.shape.assign(tensor.shape_ptr(), tensor.shape_ptr() + tensor.ndim());
  layout.strides.assign(tensor.stride_ptr(),
                        tensor.stride_ptr() + tensor.ndim());
  layout.normalize();

  switch (tensor.device_type()) {
  case nb::device::cpu::value:
  case nb::device::cuda_host::value:
    break;
  case nb::device::cuda::value:
  case nb::device::cuda_managed::value:
    operand.place = Place::Cuda;
    operand.device = findCuda(tensor.device_id());
    break;
  default:
    refuse("the array is neither on the host nor on a CUDA device (DLPack's "
           "device type is " +
           std::to_string(tensor.device_type()) + ")");
  }
}

} // namespace sarek::python
