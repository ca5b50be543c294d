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

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_TRANSLATE_H
