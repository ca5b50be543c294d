// Chooses the device of a launch, and another if the default one cannot run it.

#ifndef SAREK_PYTHON_PLACEMENT_H
#define SAREK_PYTHON_PLACEMENT_H

#include "Scope.h"

namespace sarek::python {

/// Where work goes if no `with` says: to the data or the code that cannot move,
/// or else to the data that is already somewhere.
struct Home {
  SarekDevice *device = nullptr;
  bool isFixed = false;
};

/// The device that ran what the default one refused, so that it is asked once.
struct Detour {
  SarekDevice *from = nullptr, *to = nullptr;
};

/// Calls `work` with the device. If that is the default one, and refuses the
/// code, nothing has run, and the next ones get their turn.
template <typename Work>
void place(const ActiveScope &scope, Home home, Detour &detour, Work work) {
  SarekDevice *first = scope.getDevice(home.device);
  bool mayMove = !scope.namesDevice() && !home.isFixed;
  SarekDevice *device = mayMove && first == detour.from ? detour.to : first;
  for (std::exception_ptr refusal;;) {
    try {
      work(device);
      if (refusal)
        detour = {first, device};
      return;
    } catch (const Failure &failure) {
      if (failure.code != SAREK_ERROR_UNSUPPORTED || !mayMove)
        throw;
      refusal = refusal ? refusal : std::current_exception();
    }
    {
      Unlocked unlocked;
      device = sarekDeviceFallback(device);
    }
    if (!device || first != scope.getDevice())
      std::rethrow_exception(refusal);
  }
}

} // namespace sarek::python

#endif // SAREK_PYTHON_PLACEMENT_H
