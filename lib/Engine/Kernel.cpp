// What all kinds of kernels share.

#include "SourceKernel.h"

namespace sarek::engine {

Error Kernel::getSource(SourceKernel *&source) {
  if (isSource()) {
    source = static_cast<SourceKernel *>(this);
    return nullptr;
  }
  return makeError(SAREK_ERROR_UNSUPPORTED,
                   "kernel '" + name +
                       "' was not loaded from MLIR, so it cannot be compiled "
                       "for another use");
}

Error Kernel::getCore(ArrayRef<const abi::Type *> types,
                      const CoreKernel *&core) {
  SourceKernel *source = nullptr;
  Instance *instance = nullptr;
  if (Error error = getSource(source))
    return error;
  if (Error error = source->getInstance(types, instance))
    return error;
  return instance->getCore(core);
}

Error Kernel::prepare(SarekDevice *device, SarekLaunchSize &size,
                      ArrayRef<SarekArgument> arguments, SarekProgram *&program,
                      Intent intent) {
  Request request{intent, device, size, arguments};
  Error error = dispatch(request);
  size = request.size;
  program = request.program;
  return error;
}

} // namespace sarek::engine
