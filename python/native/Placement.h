// Chooses the device of a launch, and another if the default one cannot run it.

#ifndef SAREK_PYTHON_PLACEMENT_H
#define SAREK_PYTHON_PLACEMENT_H

#include "Scope.h"
#include "sarek-client/Fallback.h"

namespace sarek::python {

/// The device to use if no `with` names one. It is fixed if an array or the
/// code cannot move from it; otherwise it is where a vector already lies.
struct Home {
  SarekDevice *device = nullptr;
  bool isFixed = false;
};

/// Remembers which device ran what the default one refused, so that the default
/// one is asked only once.
struct Detour {
  SarekDevice *from = nullptr, *to = nullptr;
};

/// Calls `work` with the device. If that is the default one, and refuses the
/// code, nothing has run, and the next ones get their turn.
template <typename Work>
void place(const ActiveScope &scope, Home home, Detour &detour, Work work) {
  SarekDevice *first = scope.getDevice(home.device);
  bool mayMove = !scope.namesDevice() && !home.isFixed;
  SarekDevice *start = mayMove && first == detour.from ? detour.to : first;
  auto getNext = [&](SarekDevice *last) -> SarekDevice * {
    if (!mayMove || first != scope.getDevice())
      return nullptr;
    Unlocked unlocked;
    return sarekDeviceFallback(last);
  };
  if (SarekDevice *device =
          client::runWithFallback<cxx::Error>(start, work, getNext);
      device != start)
    detour = {first, device};
}

} // namespace sarek::python

#endif // SAREK_PYTHON_PLACEMENT_H
