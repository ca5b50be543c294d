// Offers the kernels of a bundle as the engine does its own.

#ifndef SAREK_LIB_ENGINE_BUNDLEDKERNEL_H
#define SAREK_LIB_ENGINE_BUNDLEDKERNEL_H

#include "sarek/Engine/Kernel.h"

namespace sarek::engine {

/// `bundle` has been loaded from `bytes`, and must outlast the kernels.
std::vector<std::unique_ptr<Kernel>> getBundledKernels(SarekBundle *bundle,
                                                       StringRef bytes);

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_BUNDLEDKERNEL_H
