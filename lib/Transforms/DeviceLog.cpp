// Writes faults and prints to the device's log.

#include "DeviceLog.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "sarek-abi/Log.h"
#include "sarek/Analysis/IntegerOps.h"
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

DeviceLog::~DeviceLog() {
  kernel->setAttr(SarekDialect::kSites,
                  Builder(kernel).getArrayAttr(llvm::to_vector(sites.keys())));
}

int64_t DeviceLog::addSite(Operation *op, StringRef kind, StringRef text) {
  Attribute site =
      Builder(op).getStrArrayAttr({kind, describeLocation(op->getLoc()), text});
  return sites.try_emplace(site, sites.size()).first->second;
}

/// The i32 that `value` extends, or null.
static Value findNarrow(Value value) {
  Operation *op = value.getDefiningOp();
  return isSignedCast(op) && getIntegerWidth(op->getOperand(0)) <= 32
             ? op->getOperand(0)
             : Value();
}

static bool isArgument(Value value) {
  return isa<BlockArgument>(value) &&
         isa<KernelOp>(value.getParentBlock()->getParentOp());
}

/// The constant or the argument that `detail` is, or null.
static OpFoldResult findFixed(Value detail) {
  OpFoldResult result = getAsOpFoldResult(detail);
  return isa<Attribute>(result) || isArgument(detail) ? result : OpFoldResult();
}

void DeviceLog::addCheck(CheckOp check) {
  constexpr size_t kMostChoices = 16;
  int64_t site = siteOfCheck[check] =
      addSite(check, stringifyEnum(check.getKind()), check.getMessage());
  for (auto [detail, value] : llvm::zip(details, check.getDetails())) {
    std::pair entry(site, findFixed(value));
    auto *same = llvm::find_if(
        detail.bySite, [&](const auto &other) { return other.first == site; });
    detail.isKept |=
        !entry.second ||
        (same == detail.bySite.end() ? detail.bySite.size() == kMostChoices
                                     : *same != entry);
    if (!detail.isKept && same == detail.bySite.end())
      detail.bySite.push_back(entry);
    detail.isWide |= !findNarrow(value) &&
                     !llvm::isInt<32>(getConstant(value).value_or(INT64_MAX));
  }
}

std::array<Type, 3> DeviceLog::getFaultTypes() const {
  Builder b(kernel);
  auto getType = [&](const Detail &detail) {
    return detail.isKept ? b.getIntegerType(detail.isWide ? 64 : 32) : Type();
  };
  return {sites.size() > 1 ? b.getI32Type() : Type(), getType(details[0]),
          getType(details[1])};
}

std::array<Value, 3> DeviceLog::describe(Emitter &b, CheckOp check) const {
  std::array<Value, 3> fault{b.i32(siteOfCheck.at(check))};
  std::array<Type, 3> types = getFaultTypes();
  for (auto [i, value] : llvm::enumerate(check.getDetails().take_front(2)))
    if (types[i + 1])
      fault[i + 1] = b.resize(value, types[i + 1], /*isSigned=*/true);
  return fault;
}

void DeviceLog::storeWide(Emitter &b, Value value, Value index) {
  b.store(b.resize(value, b.getI32Type(), false), log, index);
  Value high = b.resize(arith::ShRUIOp::create(b, value, b.i64(32)),
                        b.getI32Type(), false);
  b.store(high, log, b.add(index, 1));
}

static Value updateLog(Emitter &b, AtomicKind kind, Value log, Value word,
                       ValueRange values) {
  return AtomicOp::create(b, b.getI32Type(), kind, log, word, values).getOld();
}

void DeviceLog::recordFault(Emitter &b, ArrayRef<Value> fault) {
  Value earlier = updateLog(b, AtomicKind::Cas, log,
                            b.i64(abi::kLogFaultKernel), {b.i32(0), kernelId});
  b.ifThen(b.compare(Predicate::eq, earlier, 0), [&] {
    auto put = [&](Value value, int64_t word) {
      b.store(value, log, b.i64(word));
    };
    Value site = fault[0] ? fault[0] : b.i32(0);
    put(site, abi::kLogFaultSite);
    for (Axis axis : {Axis::X, Axis::Y, Axis::Z}) {
      auto offset = static_cast<int64_t>(axis);
      put(b.id<BlockIdOp>(axis), abi::kLogFaultBlock + offset);
      put(b.id<ThreadIdOp>(axis), abi::kLogFaultThread + offset);
    }
    int64_t word = abi::kLogFaultDetails;
    for (auto [detail, kept] : llvm::zip(details, fault.drop_front())) {
      Value value = kept ? b.resize(kept, b.getI64Type(), true) : b.i64(0);
      for (auto [where, fixed] :
           kept ? decltype(detail.bySite)() : detail.bySite)
        value = b.select(b.compare(Predicate::eq, site, where),
                         getValueOrCreateConstantIntOp(b, b.getLoc(), fixed),
                         value);
      storeWide(b, value, b.i64(word));
      word += 2;
    }
  });
  if (launchId)
    updateLog(b, AtomicKind::Exch, log, getLaunchWord(b), launchId);
}

Value DeviceLog::getLaunchWord(Emitter &b) const {
  Value place = b.bitAnd(launchId, b.i32(abi::kLogLaunchCount - 1));
  return b.add(b.widen(place), abi::kLogLaunches);
}

Value DeviceLog::hasFault(Emitter &b) {
  if (!launchId)
    launchId = addSlot(kernel, b.getI32Type(), SlotKind::KernelId, 1);
  Value latest = updateLog(b, AtomicKind::Load, log, getLaunchWord(b), {});
  return b.compare(Predicate::eq, latest, launchId);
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
  int64_t capacity = int64_t{abi::kLogLaunches} - abi::kLogPrints;
  // A full log is left alone, so that the cursor cannot wrap.
  Value used = updateLog(b, AtomicKind::Load, log, b.i64(abi::kLogCursor), {});
  b.ifThen(b.compare(Predicate::sle, used, capacity), [&] {
    Value start = updateLog(b, AtomicKind::Add, log, b.i64(abi::kLogCursor),
                            b.i32(words));
    b.ifThen(b.compare(Predicate::sle, start, capacity - words), [&] {
      Value index = b.add(b.widen(start), abi::kLogPrints);
      b.store(kernelId, log, index);
      Value site = b.i32(addSite(print, "print", print.getFormat()));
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
