// Writes faults and prints to the device's log.

#ifndef SAREK_LIB_TRANSFORMS_DEVICELOG_H
#define SAREK_LIB_TRANSFORMS_DEVICELOG_H

#include "sarek/Dialect/Emitter.h"

namespace sarek {

class DeviceLog {
public:
  /// Gives `kernel` the arguments through which it reaches the log.
  explicit DeviceLog(KernelOp kernel);
  /// Lists the sites in the kernel's attribute.
  ~DeviceLog();

  bool isLog(Value buffer) const { return buffer == log; }

  /// Until it is recorded, a fault is three values: its site and two details.
  /// Every check must be added before any of them is asked for.
  void addCheck(CheckOp check);
  /// A type is null where a thread need not keep the value, as it follows from
  /// the site.
  std::array<Type, 3> getFaultTypes() const;
  /// A value is null where the check has none, or it need not be kept.
  std::array<Value, 3> describe(Emitter &b, CheckOp check) const;
  void recordFault(Emitter &b, ArrayRef<Value> fault);

  /// Whether this launch has recorded a fault.
  Value hasFault(Emitter &b);
  void recordPrint(Emitter &b, PrintfOp print);

private:
  /// What the checks have in one place of their details.
  struct Detail {
    /// Its value at each site, while these are few, and are all constants or
    /// arguments.
    SmallVector<std::pair<int64_t, OpFoldResult>> bySite;
    bool isKept = false, isWide = false;
  };

  int64_t addSite(Operation *op, StringRef kind, StringRef text);
  Value getLaunchWord(Emitter &b) const;
  void storeWide(Emitter &b, Value value, Value index);

  KernelOp kernel;
  Value log, kernelId;
  /// Null unless `hasFault` has been called.
  Value launchId;
  llvm::MapVector<Attribute, int64_t> sites;
  DenseMap<Operation *, int64_t> siteOfCheck;
  std::array<Detail, 2> details;
};

} // namespace sarek

#endif // SAREK_LIB_TRANSFORMS_DEVICELOG_H
