// Writes faults and prints to the device's log.

#ifndef SAREK_LIB_TRANSFORMS_DEVICELOG_H
#define SAREK_LIB_TRANSFORMS_DEVICELOG_H

#include "sarek/Dialect/Emitter.h"

namespace sarek {

class DeviceLog {
public:
  /// Gives `kernel` the arguments through which it reaches the log.
  explicit DeviceLog(KernelOp kernel);

  void recordFault(Emitter &b, CheckOp check);
  void recordPrint(Emitter &b, PrintfOp print);

private:
  Value addSite(Emitter &b, Operation *op, StringRef kind, StringRef text);
  void storeWide(Emitter &b, Value value, Value index);

  KernelOp kernel;
  Value log, kernelId;
  SmallVector<Attribute> sites;
};

} // namespace sarek

#endif // SAREK_LIB_TRANSFORMS_DEVICELOG_H
