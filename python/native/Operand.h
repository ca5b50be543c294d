// One argument of a launch, as the launch path sees it.

#ifndef SAREK_PYTHON_OPERAND_H
#define SAREK_PYTHON_OPERAND_H

#include "Layout.h"
#include "sarek-abi/NumberTypes.h"

namespace sarek::python {

struct Producer;
struct Vector;

enum class Kind : uint8_t {
  Array,
  /// A bool or a NumPy scalar.
  Number,
  /// A Python int, which does not widen the floats that it meets.
  Integer,
  /// A Python float, which takes its type from the kernel.
  Float,
  /// A constant or an aggregate, which only Python understands.
  Other
};

/// Where the elements of an array are kept.
enum class MemoryKind : uint8_t { Host, Vector, Cuda };

struct Operand {
  static constexpr const char *kReadOnly = "the array is read-only";

  /// Raises a LaunchError, which does not name the argument.
  Operand(nb::handle given, bool isConstant);

  /// 2 if an axis is past the range of i32, 1 if only the count is, else 0.
  uint8_t getWidth() const;

  nb::handle given;
  Kind kind = Kind::Other;
  /// Of a number, or of an array's elements.
  const SarekType *type = nullptr;
  /// What stands for a Kind::Other in the key of a specialization.
  nb::object key;

  // The rest describes an array.
  /// Whether `given` is a pipeline's proxy for it.
  bool isProxy = false;
  MemoryKind memory = MemoryKind::Host;
  Layout layout;
  /// Of the element whose indices are all zero; not for a vector.
  std::byte *data = nullptr;
  /// Null if kernels may write to it.
  const char *whyUnwritable = nullptr;
  Vector *vector = nullptr;
  /// The device of a vector, or of a CUDA array.
  SarekDevice *device = nullptr;
  /// The NumPy array that holds the elements.
  nb::object array;
  /// If valid, the array is a copy of this one, whose bytes no kernel can use.
  nb::object original;
  const Producer *producer = nullptr;
  /// The producer's array, for which `given` may be a proxy.
  nb::object tensor;
  /// Of DLPack. It is left unconsumed, so that it frees its tensor itself.
  nb::object capsule;
};

/// The array that a pipeline's proxy stands for.
nb::object getProxied(nb::handle proxy);

using Operands = SmallVector<Operand>;

/// The bytes of a value, converted to `type`. A `signless` integer type also
/// takes the unsigned values of its width.
std::string packValue(const Operand &operand, const SarekType *type,
                      bool signless);

/// Converts between the runtime's types and the rows of the table of number
/// types. An aggregate has no row, and gives null.
const abi::NumberType *findNumber(const SarekType *type);
const SarekType *getType(const abi::NumberType &number);

} // namespace sarek::python

#endif // SAREK_PYTHON_OPERAND_H
