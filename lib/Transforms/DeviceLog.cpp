// Writes faults and prints to the device's log.

#include "DeviceLog.h"
#include "sarek-abi/Log.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Locations.h"
#include "sarek/Dialect/PrintFormat.h"

namespace sarek {

DeviceLog::DeviceLog(KernelOp kernel) : kernel(kernel) {
  Type word = IntegerType::get(kernel.getContext(), 32);
  log = addSlot(kernel, MemRefType::get({ShapedType::kDynamic}, word),
                SlotKind::Log);
  kernelId = addSlot(kernel, word, SlotKind::KernelId);
}

Value DeviceLog::addSite(Emitter &b, Operation *op, StringRef kind,
                         StringRef text) {
  sites.push_back(
      b.getStrArrayAttr({kind, describeLocation(op->getLoc()), text}));
  kernel->setAttr(SarekDialect::kSites, b.getArrayAttr(sites));
  return b.i32(std::ssize(sites) - 1);
}

void DeviceLog::storeWide(Emitter &b, Value value, Value index) {
  b.store(b.resize(value, b.getI32Type(), false), log, index);
  Value high = b.resize(arith::ShRUIOp::create(b, value, b.i64(32)),
                        b.getI32Type(), false);
  b.store(high, log, b.add(index, 1));
}

static Value updateLog(Emitter &b, AtomicKind kind, Value log, int64_t word,
                       ValueRange values) {
  return AtomicOp::create(b, b.getI32Type(), kind, log, b.i64(word), values)
      .getOld();
}

void DeviceLog::recordFault(Emitter &b, CheckOp check) {
  Value earlier = updateLog(b, AtomicKind::Cas, log, abi::kLogFaultKernel,
                            {b.i32(0), kernelId});
  b.ifThen(b.compare(Predicate::eq, earlier, 0), [&] {
    auto put = [&](Value value, int64_t word) {
      b.store(value, log, b.i64(word));
    };
    put(addSite(b, check, stringifyEnum(check.getKind()), check.getMessage()),
        abi::kLogFaultSite);
    for (Axis axis : {Axis::X, Axis::Y, Axis::Z}) {
      auto offset = static_cast<int64_t>(axis);
      put(b.id<BlockIdOp>(axis), abi::kLogFaultBlock + offset);
      put(b.id<ThreadIdOp>(axis), abi::kLogFaultThread + offset);
    }
    int64_t word = abi::kLogFaultDetails;
    for (Value detail : check.getDetails()) {
      storeWide(b, detail, b.i64(word));
      word += 2;
    }
  });
}

static Value toPrintedBits(Emitter &b, Value value, char conversion) {
  if (!isFloatConversion(conversion))
    return b.resize(value, b.getI64Type(),
                    isSignedConversion(conversion) &&
                        !value.getType().isInteger(1));
  if (!value.getType().isF64())
    value = arith::ExtFOp::create(
        b, withF64Reason(b.getLoc(), "a float is printed as an f64"),
        b.getF64Type(), value);
  return b.bitcast(value, b.getI64Type());
}

void DeviceLog::recordPrint(Emitter &b, PrintfOp print) {
  int64_t words = 2 + 2 * static_cast<int64_t>(print.getValues().size());
  int64_t capacity = int64_t{abi::kLogWords} - abi::kLogPrints;
  // A full log is left alone, so that the cursor cannot wrap.
  Value used = updateLog(b, AtomicKind::Load, log, abi::kLogCursor, {});
  b.ifThen(b.compare(Predicate::sle, used, capacity), [&] {
    Value start =
        updateLog(b, AtomicKind::Add, log, abi::kLogCursor, b.i32(words));
    b.ifThen(b.compare(Predicate::sle, start, capacity - words), [&] {
      Value index = b.add(b.widen(start), abi::kLogPrints);
      b.store(kernelId, log, index);
      Value site = addSite(b, print, "print", print.getFormat());
      b.store(site, log, b.add(index, 1));
      SmallVector<char> conversions = *getConversions(print.getFormat());
      for (auto [value, conversion] :
           llvm::zip(print.getValues(), conversions)) {
        index = b.add(index, 2);
        storeWide(b, toPrintedBits(b, value, conversion), index);
      }
    });
  });
}

} // namespace sarek
