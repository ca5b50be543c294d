// The interpreter, as a device of the runtime.

#ifndef SAREK_LIB_ENGINE_INTERPRETERDEVICE_H
#define SAREK_LIB_ENGINE_INTERPRETERDEVICE_H

#include "Instance.h"

namespace sarek::engine {

constexpr StringLiteral kInterpreterBackend = "interpreter";

/// Loads a program for that device. `instance` must outlast it.
Error loadInterpreted(Instance &instance, SarekDevice *device,
                      SarekProgram *&program);

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_INTERPRETERDEVICE_H
