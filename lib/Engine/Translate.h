// What the translations of kernels share.

#ifndef SAREK_LIB_ENGINE_TRANSLATE_H
#define SAREK_LIB_ENGINE_TRANSLATE_H

#include "SourceKernel.h"

namespace sarek::engine {

/// The instance that a translation names, and what it may assume. Type
/// arguments are for the generic ones among `several` kernels.
Error resolveTranslation(SourceKernel &kernel,
                         const SarekTranslation &translation, bool several,
                         Instance *&instance, Assumptions &assumptions);

/// Typed C functions that call the kernels of a native object.
std::string writeCHeader(ArrayRef<abi::Signature> signatures);

/// Gives each kernel of a native object the second name by which its header
/// calls it. That holds a hash of the signature, so that a header and an object
/// that were made with different options do not link.
void addHeaderSymbols(Binary &object);

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_TRANSLATE_H
