// Holds what sarekKernelDescribe points to.

#ifndef SAREK_LIB_ENGINE_DESCRIPTION_H
#define SAREK_LIB_ENGINE_DESCRIPTION_H

#include "sarek/Engine/Module.h"

namespace sarek::engine {

/// Returns the runtime's copy of a type, as users compare types by address.
inline const SarekType *toRuntimeType(const abi::Type *type) {
  const SarekType *parsed = nullptr;
  // A type that the compiler has spelled always parses.
  sarekErrorFree(sarekTypeParse(type->text.c_str(), &parsed));
  return parsed;
}

class Description {
public:
  Description() = default;
  Description(const Description &) = delete;
  Description &operator=(const Description &) = delete;

  void add(SarekParameter parameter, bool isRead, bool isWritten) {
    parameters.push_back(parameter);
    read.push_back(isRead);
    written.push_back(isWritten);
    view.parameter_count = parameters.size();
    view.parameters = parameters.data();
    view.read = read.data();
    view.written = written.data();
  }

  void add(const abi::Signature &signature) {
    for (const abi::Parameter &each : signature.parameters)
      add({toRuntimeType(each.type), nullptr,
           each.isBuffer ? static_cast<int32_t>(each.shape.size())
                         : SAREK_RANK_VALUE},
          each.read, each.written);
    if (signature.block)
      llvm::copy(*signature.block, view.block);
  }

  SarekKernelDescription view{};

private:
  SmallVector<SarekParameter, 0> parameters;
  SmallVector<bool> read, written;
};

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_DESCRIPTION_H
