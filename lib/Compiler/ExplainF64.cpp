// Finds where f64 enters a kernel, for remarks and refusals.

#include "F64.h"
#include "sarek/Analysis/Buffers.h"
#include "sarek/Dialect/Launch.h"
#include "sarek/Dialect/Locations.h"
#include "sarek/Dialect/Refusal.h"
#include "llvm/ADT/StringSet.h"

namespace sarek {

/// A kernel that computes in f64 throughout needs no remark on every line.
static constexpr size_t kMostRemarks = 8;

namespace {
struct Entry {
  Operation *op;
  StringRef reason;
};

/// The ops of a kernel that have to do with f64.
struct Uses {
  explicit Uses(KernelOp kernel);

  /// Never empty if there are any.
  SmallVector<Entry> findEntries() const;

  SmallVector<Operation *> ops;
  /// The first that reads or writes an array of the caller's.
  Operation *access = nullptr;
};
} // namespace

static bool hasF64(TypeRange types) {
  return llvm::any_of(
      types, [](Type type) { return getElementTypeOrSelf(type).isF64(); });
}

Uses::Uses(KernelOp kernel) {
  kernel.getRegion().walk([&](Operation *op) {
    if (op->hasTrait<OpTrait::ConstantLike>() ||
        !(hasF64(op->getOperandTypes()) || hasF64(op->getResultTypes())))
      return;
    ops.push_back(op);
    if (!access && isa_and_present<BlockArgument>(getBuffer(op)))
      access = op;
  });
}

static StringRef guessReason(Operation *op) {
  if (isa<AccessOpInterface>(op))
    return "it is an element of an array of f64";
  if (!hasF64(op->getOperandTypes()))
    return "a value that varies within the launch is converted to f64";
  return "it depends on a loop, or on a value that varies within the launch";
}

SmallVector<Entry> Uses::findEntries() const {
  if (access)
    return {{access, guessReason(access)}};
  SmallVector<Entry> entries;
  llvm::StringSet<> seen;
  for (Operation *op : ops)
    if (StringAttr reason = getF64Reason(op->getLoc());
        reason && entries.size() < kMostRemarks &&
        seen.insert(describeLocation(op->getLoc()) + reason.str()).second)
      entries.push_back({op, reason});
  if (!entries.empty() || ops.empty())
    return entries;
  // Terminators and undefined values have the place of a whole statement.
  const auto *first = llvm::find_if(ops, [](Operation *op) {
    return op->getNumOperands() != 0 && !op->hasTrait<OpTrait::IsTerminator>();
  });
  Operation *op = first == ops.end() ? ops.front() : *first;
  return {{op, guessReason(op)}};
}

static std::string describe(const Entry &entry) {
  return "this is computed in f64, because " + entry.reason.str();
}

void explainF64(KernelOp kernel) {
  if (Uses uses(kernel); !uses.access)
    for (const Entry &entry : uses.findEntries())
      explain(entry.op) << describe(entry);
}

LogicalResult refuseF64(ModuleOp module, StringRef lack) {
  for (KernelOp kernel : module.getOps<KernelOp>())
    if (SmallVector<Entry> entries = Uses(kernel).findEntries();
        !entries.empty())
      return refuse(entries.front().op->getLoc(), Refusal::Unsupported)
             << lack << "; " << describe(entries.front());
  return success();
}

} // namespace sarek
