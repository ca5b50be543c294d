// Fuzzes the reader of .npy files. What it reads must survive being saved.

#include "Fuzz.h"
#include "sarek-run/npy/Conversion.h"
#include "sarek-run/npy/File.h"
#include "support/Tool.h"

#include <optional>

using namespace sarek::tools;

bool sarek::test::fuzz(std::string_view input) {
  npy::Array array;
  std::optional<npy::Conversion> conversion;
  try {
    array = npy::parseFile(std::string(input));
    conversion.emplace(array.dtype, npy::inferType(array.dtype));
  } catch (const Failure &) {
    return false;
  }
  std::string elements = conversion->toKernel(array.data);
  npy::Array again = npy::parseFile(npy::makeHeader(array.dtype, array.shape) +
                                    conversion->toFile(elements));
  require(again.shape == array.shape, "a saved array keeps its shape");
  require(npy::Conversion(again.dtype, conversion->getType())
                  .toKernel(again.data) == elements,
          "a saved array keeps its elements");
  return true;
}
