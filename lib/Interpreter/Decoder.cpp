// Registers, labels and tracing for the decoders of each subject.

#include "Decoder.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/Locations.h"
#include "llvm/Support/FormatVariadic.h"

namespace sarek::interpreter {

Decoder::Decoder(Program &program, Function &function)
    : program(program), function(function),
      bindings(getTypeParams(function.op), function.typeArguments),
      current(function.op) {}

void Decoder::fail(const Twine &message) {
  if (!program.error)
    program.error = makeError(current, message);
}

bool Decoder::checkType(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  Type data = buffer ? buffer.getElementType() : type;
  auto tile = dyn_cast<TileType>(type);
  if (tile ? !isScalar(tile.getElement()) : !isPlainData(data))
    fail(llvm::formatv("kernels cannot use the type '{0}'; use numbers, "
                       "aggregates of them, ranked memrefs and tiles",
                       type));
  else if (getByteSize(data) > kMaxAggregateBytes)
    fail("an aggregate may hold at most " + Twine(kMaxAggregateBytes) +
         " bytes");
  return !program.error;
}

/// Operands have been checked where they are defined.
bool Decoder::checkTypes(Operation *op) {
  SmallVector<Type> types(op->getResultTypes());
  for (Region &region : op->getRegions())
    llvm::append_range(types, region.getArgumentTypes());
  if (llvm::any_of(op->getRegions(), [](Region &region) {
        return !region.empty() && !region.hasOneBlock();
      }))
    fail("a region must have one block; use 'scf' for control flow");
  return !program.error && llvm::all_of(types, [&](Type type) {
    return checkType(resolve(type));
  });
}

void Decoder::decodeBody() {
  if (!checkTypes(function.op))
    return;
  flatten(function.op.getArguments());
  decodeBlock(function.op.front());
  emit([](Thread &thread) { thread.returnValues({}); });
}

void Decoder::decodeBlock(Block &block) {
  Operation *parent = current;
  for (Operation &op : block)
    if (!program.error)
      decodeOp(&op);
  current = parent;
}

void Decoder::decodeOp(Operation *op) {
  current = op;
  if (!checkTypes(op))
    return;
  // An op that moves control may never come back to print its results.
  bool movesControl = op->getNumRegions() != 0 || op->getNumResults() == 0 ||
                      program.calls.getCallee(op);
  if (movesControl)
    emitTrace(op, /*withResults=*/false);
  bool known = llvm::any_of(std::array{decodeArithmetic, decodeControl,
                                       decodeAccess, decodeThreadOp, decodeMath,
                                       decodeAggregate, decodeArray, decodeView,
                                       decodeComplex, decodeTile},
                            [&](auto decode) { return decode(*this, op); });
  if (!known)
    fail("'" + op->getName().getStringRef() + "' is not supported in kernels");
  if (!movesControl)
    emitTrace(op, /*withResults=*/true);
}

static size_t countRegisters(Type type) {
  if (auto buffer = dyn_cast<MemRefType>(type))
    return MemRef::getRegisterCount(buffer.getRank());
  if (isa<TileType>(type))
    return 1;
  return llvm::divideCeil(getByteSize(type), sizeof(Bits));
}

Register Decoder::allocate(size_t count) {
  return std::exchange(function.registerCount, function.registerCount + count);
}

Register Decoder::operator[](Value value) {
  auto [entry, isNew] = registers.try_emplace(value);
  if (isNew)
    entry->second = allocate(countRegisters(typeOf(value)));
  return entry->second;
}

Registers Decoder::flatten(ValueRange values) {
  Registers all;
  for (Value value : values) {
    Register first = (*this)[value];
    llvm::append_range(
        all, llvm::seq<Register>(first, first + countRegisters(typeOf(value))));
  }
  return all;
}

Registers Decoder::getFirsts(ValueRange values) {
  Registers firsts;
  for (Value value : values)
    firsts.push_back((*this)[value]);
  return firsts;
}

Registers Decoder::materialize(ArrayRef<OpFoldResult> indices) {
  Registers all;
  for (OpFoldResult index : indices) {
    auto value = dyn_cast<Value>(index);
    all.push_back(value ? (*this)[value] : allocate());
    if (!value)
      emitConstant(all.back(), toBits(cast<Attribute>(index)));
  }
  return all;
}

Site Decoder::makeSite() {
  program.sites.push_back(current);
  return program.sites.size() - 1;
}

void Decoder::emit(Action action) {
  function.code.push_back({std::move(action), current});
}

void Decoder::emitConstant(Register result, Bits value) {
  emit([result, value](Thread &thread) { thread[result] = value; });
}

void Decoder::emitMoves(ValueRange targets, ValueRange sources) {
  Registers to = flatten(targets), from = flatten(sources);
  if (to.empty())
    return;
  // Where a target is also a source, all go through spare registers first.
  if (llvm::any_of(targets, [&](Value target) {
        return llvm::is_contained(sources, target);
      })) {
    Register first = allocate(to.size());
    auto spares = llvm::seq<Register>(first, first + to.size());
    to.insert(to.begin(), spares.begin(), spares.end());
    llvm::append_range(from, spares);
  }
  emit([to, from](Thread &thread) {
    for (size_t i = 0; i < to.size(); ++i)
      thread[to[i]] = thread[from[i]];
  });
}

void Decoder::emitMeeting(
    Meeting::Kind kind, std::function<void(MutableArrayRef<Thread>)> exchange) {
  emit([meeting = Meeting{kind, makePlace(), std::move(exchange)}](
           Thread &thread) { thread.waitAt(meeting); });
}

void Decoder::emitJump(Label target) {
  emit([target](Thread &thread) { thread.jump(*target); });
}

void Decoder::emitJumpUnless(Value condition, Label target) {
  emit([flag = (*this)[condition], target](Thread &thread) {
    if (!thread[flag])
      thread.jump(*target);
  });
}

Decoder::Loop Decoder::openLoop(Operation *op) {
  Register trip = trips.emplace_back(allocate());
  Loop loop = loops.emplace_back(Loop{op, makeLabel(), makeLabel()});
  emitConstant(trip, 0);
  bind(loop.head);
  emit([trip](Thread &thread) { ++thread[trip]; });
  return loop;
}

void Decoder::closeLoop() {
  Loop loop = loops.pop_back_val();
  trips.pop_back();
  emitJump(loop.head);
  bind(loop.exit);
}

static void printValue(raw_ostream &out, Type type, Bits *registers) {
  if (auto tile = dyn_cast<TileType>(type)) {
    out << "tile<" << tile.getRows() << 'x' << tile.getColumns() << 'x'
        << tile.getElement() << '>';
    return;
  }
  auto buffer = dyn_cast<MemRefType>(type);
  if (!buffer)
    return printData(out, type, asBytes(registers));
  out << "memref<";
  for (int64_t axis : llvm::seq(buffer.getRank()))
    out << MemRef(registers).size(axis) << 'x';
  auto record = dyn_cast<RecordType>(buffer.getElementType());
  if (record)
    out << record.getName().getValue() << '>';
  else
    out << buffer.getElementType() << '>';
}

void Decoder::emitTrace(Operation *op, bool withResults) {
  if (!program.traces)
    return;
  using Values = SmallVector<std::pair<Type, Register>>;
  auto locate = [&](ValueRange values) {
    Values located;
    for (Value value : values)
      located.emplace_back(typeOf(value), (*this)[value]);
    return located;
  };
  std::string title = describeLocation(op->getLoc()) + ": " +
                      op->getName().getStringRef().str();
  if (FunctionOpInterface callee = program.calls.getCallee(op))
    title += " @" + callee.getName().str();
  Values operands = locate(op->getOperands());
  Values results = withResults ? locate(op->getResults()) : Values();
  emit([title, operands, results](Thread &thread) {
    if (!thread.traced)
      return;
    std::string line = title;
    llvm::raw_string_ostream out(line);
    auto print = [&](StringRef before, const Values &values) {
      for (auto [type, first] : values) {
        out << std::exchange(before, ", ");
        printValue(out, type, thread.at(first));
      }
    };
    print(" ", operands);
    print(" -> ", results);
    thread.machine.launch.trace(line);
  });
}

} // namespace sarek::interpreter
