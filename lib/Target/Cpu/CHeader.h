// The C header through which a program calls the kernels of a native object.

#ifndef SAREK_LIB_TARGET_CPU_CHEADER_H
#define SAREK_LIB_TARGET_CPU_CHEADER_H

#include "sarek-abi/Signature.h"
#include "sarek/Dialect/Ops.h"

namespace sarek {

/// Writes a typed C function for each kernel.
std::string writeCHeader(ArrayRef<abi::Signature> signatures);

/// Gives each kernel of a native object the second name by which its header
/// calls it. That holds a hash of the signature, so that a header and an object
/// that were made with different options do not link.
void addHeaderSymbols(std::string &file, ArrayRef<abi::Signature> signatures);

} // namespace sarek

#endif // SAREK_LIB_TARGET_CPU_CHEADER_H
