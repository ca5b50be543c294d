// Takes other libraries' arrays by DLPack.

#ifndef SAREK_PYTHON_DLPACK_H
#define SAREK_PYTHON_DLPACK_H

#include "Operand.h"

#include <nanobind/ndarray.h>
#include <optional>

namespace sarek::python {

/// A library that has arrays; see foreign.py.
struct Producer {
  /// From an array to its capsule.
  nb::object toCapsule;
  /// From a CUDA ordinal to the handle of the library's current stream. If it
  /// is None, capsules are ready on CUDA's legacy default stream.
  nb::object getStream;
  bool immutable = false;
  /// Each is None, or takes an array: before a launch with it, which it may
  /// refuse, and when a launch writes to it.
  nb::object admit, noteWrite;
};

void importTensor(Operand &operand, const Producer &producer);
/// Tells the consumer that the tensor is its own, if the capsule has flags.
void markAsCopy(nb::handle capsule);
std::optional<nb::dlpack::dtype> toDlPackType(const SarekType *type);
bool isCuda(const SarekDevice *device);

} // namespace sarek::python

#endif // SAREK_PYTHON_DLPACK_H
