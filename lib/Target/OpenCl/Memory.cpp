// Prints buffers, arrays and tables, and the accesses to them.

#include "Printer.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Layout.h"

namespace sarek::opencl {

static bool standsAlone(KernelOp kernel, BlockArgument buffer) {
  return kernel.getArgAttr(buffer.getArgNumber(), SarekDialect::kNoAlias) ||
         getSlot(kernel, buffer.getArgNumber()).getKind() == SlotKind::Log;
}

/// C takes pointers to different types to be apart, which buffers need not be.
static bool mayOverlapOtherType(KernelOp kernel, BlockArgument buffer) {
  return !standsAlone(kernel, buffer) &&
         llvm::any_of(kernel.getArguments(), [&](BlockArgument other) {
           return isa<MemRefType>(other.getType()) &&
                  !standsAlone(kernel, other) &&
                  getElementTypeOrSelf(other) != getElementTypeOrSelf(buffer);
         });
}

static bool fencesDevice(Operation *op) {
  auto fence = dyn_cast<FenceOp>(op);
  return fence && fence.getScope() == Scope::Device;
}

/// OpenCL passes only whole memory objects, so the offset is a parameter too.
std::string KernelPrinter::printBufferParameter(BlockArgument argument,
                                                const std::string &name) {
  // Even an atomic load writes: it adds zero.
  bool written = !llvm::all_of(argument.getUsers(), llvm::IsaPred<LoadOp>);
  // `restrict` says that nothing else changes the memory during the call, not
  // even across a barrier or a fence.
  bool isExclusive =
      kernel.getArgAttr(argument.getArgNumber(), SarekDialect::kNoAlias) &&
      (!written || !containsOp<OrderingOpInterface>(kernel));
  std::string qualifiers = written ? "__global" : "__global const";
  // Given a `restrict`, NVIDIA's driver takes other accesses to be apart too.
  std::string parameters =
      spell("$0 char *$1$2_base, ulong $2_offset", qualifiers,
            isExclusive && arch.cpu ? "restrict " : "", name);
  if (argument.use_empty())
    return parameters;

  // OpenCL 1.2 has no fence that reaches other blocks, but a volatile access
  // passes by the caches that blocks do not share.
  if (!isExclusive && !arch.ptx && containsOp(kernel, fencesDevice))
    qualifiers += " volatile";
  std::string element = spellType(getElementTypeOrSelf(argument));
  buffers[argument] = {name, qualifiers, element};
  line(spell("$0 $1 *$2 = ($0 $1 *)($2_base + $2_offset);", qualifiers,
             mayOverlapOtherType(kernel, argument)
                 ? prelude.getAliasingType(element)
                 : element,
             name));
  return parameters;
}

static std::string spellArray(StringRef qualifiers, StringRef element,
                              StringRef name, MemRefType type) {
  return spell("$0 $1 $2[$3] __attribute__((aligned($4)))", qualifiers, element,
               name, std::max<int64_t>(type.getNumElements(), 1),
               kArrayAlignment);
}

void KernelPrinter::declareArray(Operation *array) {
  auto type = cast<MemRefType>(array->getResult(0).getType());
  bool isShared = isa<SharedOp>(array);
  Buffer buffer{spell(isShared ? "shared$0" : "array$0", variables++),
                isShared ? "__local" : "__private",
                spellType(type.getElementType())};
  line(spellArray(buffer.qualifiers, buffer.element, buffer.name, type) + ";");
  buffers[array->getResult(0)] = buffer;
  if (keptPerThread.contains(array->getResult(0)))
    line(spell("KEEP_PER_THREAD($0);", buffer.name));
  // PoCL 3 gives each thread its own copy of a shared array if all indices turn
  // out constant. One volatile access prevents that, even if it never runs.
  if (isShared && !arch.ptx)
    line(spell("if (get_local_size(0) == 0) *(volatile __local $0 *)$1 = 0;",
               buffer.element, buffer.name));
}

void KernelPrinter::declareTable(TableOp table) {
  auto values = cast<DenseElementsAttr>(table.getValues());
  Type element = values.getElementType();
  // An infinity or a NaN has no spelling that is a constant everywhere.
  if (isa<FloatType>(element) &&
      !llvm::all_of(values.getValues<APFloat>(),
                    [](const APFloat &value) { return value.isFinite(); })) {
    element = IntegerType::get(table.getContext(), getBitWidth(element));
    values = values.bitcast(element);
  }
  Buffer buffer{prelude.makeName("table"), "__constant", spellType(element)};
  constexpr size_t kRowLength = 6;
  std::string rows = values.empty() ? "0" : "";
  for (auto [i, value] : llvm::enumerate(values.getValues<Attribute>()))
    rows += spell("$0$1,", i % kRowLength == 0 ? "\n    " : " ",
                  spellConstant(cast<TypedAttr>(value)));
  prelude.add(spell("\n$0 = {$1};",
                    spellArray(buffer.qualifiers, buffer.element, buffer.name,
                               table.getType()),
                    rows));
  buffers[table] = buffer;
}

std::string KernelPrinter::spellElement(Value buffer, Value index, Type type) {
  const Buffer &found = buffers.at(buffer);
  std::string element = spell("$0[$1]", found.name, useSigned(index));
  if (spellType(type) == found.element)
    return element;
  return spell("*($0 $1 *)&$2", found.qualifiers,
               prelude.getAliasingType(spellType(type)), element);
}

static StringRef getFunction(AtomicKind kind) {
  switch (kind) {
  case AtomicKind::Load:
    return "add";
  case AtomicKind::UMin:
    return "min";
  case AtomicKind::UMax:
    return "max";
  case AtomicKind::Exch:
  case AtomicKind::Store:
    return "xchg";
  case AtomicKind::Cas:
    return "cmpxchg";
  default:
    return stringifyEnum(kind);
  }
}

void KernelPrinter::printAtomic(AtomicOp op) {
  Type element = getElementTypeOrSelf(op.getBuffer());
  unsigned width = getBitWidth(element);
  if (width == 64) {
    prelude.enable("cl_khr_int64_base_atomics");
    prelude.enable("cl_khr_int64_extended_atomics");
  }
  AtomicKind kind = op.getKind();
  bool isSigned = kind == AtomicKind::Min || kind == AtomicKind::Max;
  bool isFloat = isa<FloatType>(element);
  std::string bits = spellInteger(width, isSigned);
  std::string call =
      spell("$0_$1((volatile $2 $3 *)&$4", width == 64 ? "atom" : "atomic",
            getFunction(kind),
            op.getBuffer().getDefiningOp() ? "__local" : "__global", bits,
            spellElement(op.getBuffer(), op.getIndices().front(), element));
  for (Value value : op.getValues())
    call += isFloat ? spell(", as_$0($1)", bits, use(value))
                    : ", " + useAs(value, isSigned);
  call += kind == AtomicKind::Load ? spell(", ($0)0)", bits) : ")";
  if (!op.getOld() || op.getOld().use_empty())
    return line(call + ";");
  define(op.getOld(),
         isFloat ? spell("as_$0($1)", spellType(element), call) : call);
}

bool KernelPrinter::printAccess(Operation *op) {
  if (auto load = dyn_cast<LoadOp>(op))
    define(load,
           spellElement(load.getBuffer(), load.getIndex(), load.getType()));
  else if (auto store = dyn_cast<StoreOp>(op))
    line(spell("$0 = $1;",
               spellElement(store.getBuffer(), store.getIndex(),
                            store.getValue().getType()),
               use(store.getValue())));
  else if (auto atomic = dyn_cast<AtomicOp>(op))
    printAtomic(atomic);
  else if (auto part = dyn_cast<vector::ExtractOp>(op))
    define(part, spell("$0.s$1", use(part.getSource()),
                       part.getStaticPosition().front()));
  else if (auto whole = dyn_cast<vector::FromElementsOp>(op))
    define(
        whole,
        spell("($0)($1)", spellType(whole.getType()),
              llvm::join(llvm::map_range(whole.getElements(),
                                         [&](Value lane) { return use(lane); }),
                         ", ")));
  else
    return isa<ArrayOpInterface>(op);
  return true;
}

} // namespace sarek::opencl
