// Moves the f64 arithmetic that does not vary within a launch to the host.

#include "F64.h"
#include "Prologue.h"
#include "mlir/Pass/Pass.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/Locations.h"

namespace sarek {

static bool isF64(Value value) { return value.getType().isF64(); }

namespace {
/// The values that leave the kernel.
class Hoisted {
public:
  /// Takes none above the level `highest`.
  Hoisted(const Invariance &invariance, Level highest) {
    for (Value value : invariance.getValues())
      if (invariance.get(value) <= highest && isWorthHoisting(value))
        values.insert(value);
    llvm::copy_if(values, std::back_inserter(outputs),
                  [&](Value value) { return isUsedOnDevice(value); });
  }

  bool isUsedOnDevice(Value value) const {
    return llvm::any_of(value.getUses(), [&](OpOperand &use) {
      Operation *user = use.getOwner();
      if (isa<scf::YieldOp>(user) && isa<scf::IfOp>(user->getParentOp()))
        return !values.contains(
            user->getParentOp()->getResult(use.getOperandNumber()));
      return user->getNumRegions() != 0 || user->getNumResults() == 0 ||
             !values.contains(user->getResult(0));
    });
  }

  /// Once the outputs are replaced, so that no pass works on them in vain.
  void eraseUnused() const {
    llvm::SetVector<Operation *> ops;
    for (Value value : values)
      ops.insert(value.getDefiningOp());
    for (Operation *op : llvm::reverse(ops))
      if (op->getNumRegions() == 0 && op->use_empty())
        op->erase();
  }

  llvm::SetVector<Value> values;
  /// Those that the device needs.
  SmallVector<Value> outputs;

private:
  /// Beside f64 arithmetic, this takes what makes one result out of several,
  /// such as the end of a conversion that saturates.
  bool isWorthHoisting(Value value) const {
    Values sources = Invariance::getSources(value);
    if (sources.empty())
      return false;
    return isF64(value) || llvm::any_of(sources, isF64) ||
           llvm::count_if(sources, [&](Value source) {
             return values.contains(source);
           }) > 1;
  }
};
} // namespace

/// The same arithmetic runs at once on constants, so a value keeps its bits
/// when a kernel is specialized on what it is computed from.
static FailureOr<bool> foldConstants(const Invariance &invariance) {
  Hoisted hoisted(invariance, Level::Constant);
  if (hoisted.outputs.empty())
    return false;
  abi::Prologue prologue;
  auto registers = buildPrologue(hoisted.outputs, invariance, prologue);
  if (failed(registers))
    return failure();
  abi::run(prologue.steps, prologue.registers.data());
  for (auto [output, place] : llvm::zip(hoisted.outputs, *registers)) {
    Emitter b(output.getDefiningOp());
    unsigned width = getBitWidth(output.getType());
    Value bits = b.constant(b.getIntegerType(width),
                            APInt(width, prologue.registers[place]));
    output.replaceAllUsesWith(
        b.createOrFold<arith::BitcastOp>(output.getType(), bits));
  }
  hoisted.eraseUnused();
  return true;
}

/// Not every device has bytes.
static Type getSlotType(Value output) {
  return output.getType().isInteger(1)
             ? IntegerType::get(output.getContext(), 32)
             : output.getType();
}

/// Whether the device takes the arguments that would be left and added.
static bool fitsArguments(KernelOp kernel, const Hoisted &hoisted,
                          ArrayRef<uint32_t> registers, int64_t limit) {
  auto add = [](int64_t &total, Type type) {
    // OpenCL passes an array as a buffer and an offset.
    int64_t bytes = isa<MemRefType>(type) ? 16 : getByteSize(type);
    total = llvm::alignToPowerOf2(total, std::min<int64_t>(bytes, 8)) + bytes;
  };
  int64_t before = 0, after = 0;
  for (Value argument : kernel.getArguments()) {
    add(before, argument.getType());
    if (!isF64(argument) || hoisted.isUsedOnDevice(argument))
      add(after, argument.getType());
  }
  DenseSet<uint32_t> seen;
  for (auto [output, place] : llvm::zip(hoisted.outputs, registers))
    if (seen.insert(place).second)
      add(after, getSlotType(output));
  // The grid's sizes and bases may still be added.
  return after <= std::max<int64_t>(before, limit - 8 * sizeof(int32_t));
}

static void passAsArguments(KernelOp kernel, ArrayRef<Value> outputs,
                            ArrayRef<uint32_t> registers) {
  Builder builder(kernel);
  unsigned first = kernel.getNumArguments();
  SmallVector<Type> types;
  SmallVector<DictionaryAttr> attributes;
  // A bitcast leaves its register as it is, so one may have two types.
  DenseMap<std::pair<uint32_t, Type>, unsigned> positions;
  for (auto [place, output] : llvm::zip(registers, outputs)) {
    Type type = getSlotType(output);
    if (!positions.try_emplace({place, type}, first + types.size()).second)
      continue;
    types.push_back(type);
    attributes.push_back(builder.getDictionaryAttr(builder.getNamedAttr(
        SarekDialect::kSlot,
        builder.getAttr<SlotAttr>(SlotKind::Computed, 0, place))));
  }
  // One by one, they would take quadratic time and memory.
  (void)kernel.insertArguments(
      SmallVector<unsigned>(types.size(), first), types, attributes,
      SmallVector<Location>(types.size(), kernel.getLoc()));
  for (auto [place, each] : llvm::zip(registers, outputs)) {
    Value output = each;
    Type type = getSlotType(output);
    Value slot = kernel.getArgument(positions.at({place, type}));
    Emitter b(output.getDefiningOp());
    output.replaceAllUsesWith(
        type == output.getType() ? slot : b.compare(Predicate::ne, slot, 0));
  }
}

static void leaveOnDevice(const Hoisted &hoisted, StringRef reason) {
  Operation *first = hoisted.values.front().getDefiningOp();
  first->setLoc(withF64Reason(first->getLoc(), reason));
}

static LogicalResult hoistF64(KernelOp kernel, const DeviceOptions &device,
                              abi::Prologue &result) {
  if (!containsOp(kernel, [](Operation *op) {
        return llvm::any_of(op->getOperands(), isF64);
      }))
    return success();
  Invariance invariance(kernel, device.approximations);
  if (narrowChoices(kernel, invariance))
    invariance = Invariance(kernel, device.approximations);
  FailureOr<bool> folded = foldConstants(invariance);
  if (failed(folded))
    return failure();
  if (*folded)
    invariance = Invariance(kernel, device.approximations);

  Hoisted hoisted(invariance, Level::Launch);
  if (hoisted.outputs.empty())
    return success();
  if (device.hasOtherLauncher) {
    leaveOnDevice(hoisted, "only Sarek's runtime does the arithmetic among "
                           "arguments on the host, and this code is for "
                           "another launcher");
    return success();
  }
  abi::Prologue prologue;
  auto registers = buildPrologue(hoisted.outputs, invariance, prologue);
  if (failed(registers))
    return failure();
  if (!fitsArguments(kernel, hoisted, *registers, device.argumentLimit)) {
    leaveOnDevice(hoisted, "the arithmetic among arguments has more results "
                           "than a launch can pass");
    return success();
  }
  passAsArguments(kernel, hoisted.outputs, *registers);
  hoisted.eraseUnused();
  result = std::move(prologue);
  return success();
}

namespace {
struct HoistF64Pass : PassWrapper<HoistF64Pass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(HoistF64Pass)

  HoistF64Pass(const DeviceOptions &device,
               SmallVectorImpl<abi::Prologue> &prologues)
      : device(device), prologues(prologues) {}

  void runOnOperation() override {
    for (KernelOp kernel : getOperation().getOps<KernelOp>())
      if (failed(hoistF64(kernel, device, prologues.emplace_back())))
        return signalPassFailure();
  }

  const DeviceOptions &device;
  SmallVectorImpl<abi::Prologue> &prologues;
};
} // namespace

std::unique_ptr<Pass>
createHoistF64Pass(const DeviceOptions &device,
                   SmallVectorImpl<abi::Prologue> &prologues) {
  return std::make_unique<HoistF64Pass>(device, prologues);
}

} // namespace sarek
