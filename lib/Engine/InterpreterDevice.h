// The interpreter, as a device of the runtime.

#ifndef SAREK_LIB_ENGINE_INTERPRETERDEVICE_H
#define SAREK_LIB_ENGINE_INTERPRETERDEVICE_H

#include "sarek/Engine/Module.h"

namespace sarek::engine {

constexpr StringLiteral kInterpreterBackend = "interpreter";

/// A program for that device is the bytes of a pointer to one of these.
struct InterpretedKernel {
  /// Takes the parameters of `general`, and passes each of them whole.
  InterpretedKernel(Module &module, KernelOp op, ArrayRef<Type> typeArguments,
                    const abi::Signature &general);

  Module &module;
  KernelOp op;
  SmallVector<Type> typeArguments;
  abi::Signature signature;
};

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_INTERPRETERDEVICE_H
