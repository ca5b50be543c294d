// Moves elements between their layout in a .npy file and that in a kernel.

#ifndef SAREK_TOOLS_RUN_NPY_CONVERSION_H
#define SAREK_TOOLS_RUN_NPY_CONVERSION_H

#include "sarek-run/npy/Dtype.h"

namespace sarek::tools::npy {

/// The type that a dtype stands for, where the kernel leaves it open.
const abi::Type &inferType(const Dtype &dtype);

class Conversion {
public:
  /// Throws unless the dtype holds values of type `wanted`. Numbers are never
  /// converted: only their places and byte order change.
  Conversion(const Dtype &dtype, const abi::Type &wanted);

  /// Returns the wanted type, with unsigned integers where the dtype has them.
  const abi::Type &getType() const { return *type; }

  std::string toKernel(std::string data) const;
  std::string toFile(std::string data) const;

private:
  enum class Change : uint8_t { None, Reverse, ToBool };

  /// Where the same bytes lie in the file's element and in the kernel's.
  struct Offsets {
    int64_t file = 0;
    int64_t kernel = 0;
  };

  struct Copy {
    Offsets offsets;
    int64_t size = 0;
    Change change = Change::None;
  };

  /// Each plans the copies for one part of the element, which messages call
  /// `path`, and returns its type.
  const abi::Type *plan(const Dtype &dtype, const abi::Type &wanted,
                        Offsets offsets, const std::string &path);
  const abi::Type *planScalar(const Dtype &dtype, const abi::Type &wanted,
                              Offsets offsets);
  const abi::Type *planArray(const Dtype &dtype, const abi::Type &wanted,
                             Offsets offsets, const std::string &path);
  const abi::Type *planFields(const Dtype &dtype, const abi::Type &wanted,
                              Offsets offsets, const std::string &path);
  void add(Copy copy);

  std::string convert(std::string data, int64_t Offsets::*from,
                      int64_t Offsets::*to) const;

  std::vector<Copy> copies;
  /// The distance from one element to the next.
  Offsets step;
  const abi::Type *type = nullptr;
};

} // namespace sarek::tools::npy

#endif // SAREK_TOOLS_RUN_NPY_CONVERSION_H
