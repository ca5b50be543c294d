// NumPy's description of an element, as a .npy file gives it.

#ifndef SAREK_TOOLS_RUN_NPY_DTYPE_H
#define SAREK_TOOLS_RUN_NPY_DTYPE_H

#include "sarek-abi/Type.h"
#include "sarek-run/npy/PythonLiteral.h"

namespace sarek::tools::npy {

struct Dtype {
  enum class Kind : uint8_t { Scalar, Raw, Struct, Array };

  Kind kind = Kind::Raw;
  int64_t size = 0;
  const abi::Type *scalar = nullptr;
  bool isBigEndian = false;
  /// A struct's fields, without its padding; or an array's element.
  std::vector<Dtype> members;
  /// The length of an array.
  int64_t count = 0;
  /// The name and offset of a field in its struct.
  std::string name;
  int64_t offset = 0;
};

Dtype makeArray(Dtype element, int64_t count);

/// Appends the lengths of nested arrays to `shape`, and returns their element.
const Dtype &unfoldArrays(const Dtype &dtype, std::vector<int64_t> &shape);

/// Reads and writes the `descr` of a header, which is never an array.
Dtype parseDescr(const PythonLiteral &descr);
std::string spellDescr(const Dtype &dtype);

/// Whether this is a number that NumPy lacks, such as bf16. A file holds its
/// bits, as unsigned integers or as raw bytes.
inline bool isStoredAsBits(const abi::Type &type) {
  return type.number && !type.number->isInNumPy;
}

/// Returns the dtype that has the layout of `type`. NumPy has no unions, so a
/// variant's payload becomes raw bytes.
Dtype toDtype(const abi::Type &type);

} // namespace sarek::tools::npy

#endif // SAREK_TOOLS_RUN_NPY_DTYPE_H
