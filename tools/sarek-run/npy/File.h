// The .npy format, versions 1 to 3.

#ifndef SAREK_TOOLS_RUN_NPY_FILE_H
#define SAREK_TOOLS_RUN_NPY_FILE_H

#include "sarek-run/npy/Dtype.h"

namespace sarek::tools::npy {

struct Array {
  Dtype dtype;
  std::vector<int64_t> shape;
  /// The elements are in row-major order, whichever order the file has.
  std::string data;
};

Array parseFile(std::string contents);

/// Returns the part of a file that comes before its row-major data.
std::string makeHeader(const Dtype &dtype, std::vector<int64_t> shape);

/// The bytes of an array. Throws if 63 bits cannot count them.
int64_t countBytes(const std::vector<int64_t> &shape, int64_t elementBytes);

} // namespace sarek::tools::npy

#endif // SAREK_TOOLS_RUN_NPY_FILE_H
