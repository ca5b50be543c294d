// The C API's types.

#include "core/Types.h"
#include "core/Error.h"

using namespace sarek;
using namespace sarek::runtime;

SarekError *sarekTypeParse(const char *text, const SarekType **type) {
  return guard([&] {
    std::string problem;
    const abi::Type *parsed = abi::parseType(&require(text, "text"), problem);
    if (!parsed)
      fail(SAREK_ERROR_ARGUMENT, problem);
    require(type, "type") = reinterpret_cast<const SarekType *>(parsed);
  });
}

const char *sarekTypeText(const SarekType *type) {
  return unwrap(type)->text.c_str();
}

size_t sarekTypeSize(const SarekType *type) { return unwrap(type)->size; }
