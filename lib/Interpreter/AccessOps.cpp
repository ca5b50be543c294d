// Loads, stores and atomics.

#include "Decoder.h"
#include "sarek/Dialect/Layout.h"

namespace sarek::interpreter {

namespace {
/// An element of a memref, or a member of one.
class Subscript {
public:
  Subscript(Decoder &decoder, Value buffer, ValueRange indices,
            ArrayAttr members = nullptr, ValueRange positions = {})
      : element(decoder.resolve(getElementTypeOrSelf(buffer))),
        elementBytes(getByteSize(element)), buffer(decoder[buffer]),
        indices(decoder.getFirsts(indices)), site(decoder.makeSite()) {
    if (members)
      path.emplace(decoder, element, members, positions);
    encoding = &decoder.program.getEncoding(path ? path->member : element);
  }

  Type getElementType() const { return element; }

  /// Gives nothing once it has stopped the thread.
  std::optional<Reference> locate(Thread &thread) const {
    MemRef memref = thread.getMemRef(buffer);
    if (!memref.getArray()) {
      thread.machine.abort(thread, "the memref is undefined");
      return std::nullopt;
    }
    Bits address = memref.address();
    for (size_t axis = 0; axis < indices.size(); ++axis) {
      Bits index = thread[indices[axis]];
      if (!thread.machine.checkIndex(thread, index, memref.size(axis), axis))
        return std::nullopt;
      address += index * memref.stride(axis) * elementBytes;
    }
    std::optional<int64_t> offset = path ? path->locate(thread) : 0;
    if (!offset)
      return std::nullopt;
    return Reference{memref.getArray(),
                     std::bit_cast<std::byte *>(address + *offset), encoding,
                     site};
  }

private:
  Type element;
  int64_t elementBytes;
  Register buffer;
  Registers indices;
  Site site;
  std::optional<MemberPath> path;
  const Encoding *encoding;
};

struct Atomic {
  void operator()(Thread &thread) const;
  Bits update(Thread &thread, Bits old) const;

  AtomicKind kind;
  Subscript subscript;
  Number type;
  Registers values;
  Register result;
  /// False for a store, and for an exchange whose result is not used.
  bool reads;
  /// Most kinds of atomic have a combiner of the same name.
  std::optional<Combiner> combiner = symbolizeCombiner(stringifyEnum(kind));
};
} // namespace

static bool isSwapped(Value buffer) {
  return llvm::any_of(buffer.getUsers(), [](Operation *user) {
    auto atomic = dyn_cast<AtomicOp>(user);
    return atomic && atomic.getKind() == AtomicKind::Cas;
  });
}

static void emitLoad(Decoder &decoder, const Subscript &subscript, Value result,
                     AccessKind kind) {
  decoder.emit([subscript, kind, target = decoder[result]](Thread &thread) {
    std::optional<Reference> reference = subscript.locate(thread);
    if (reference && thread.machine.checkRead(thread, *reference, kind))
      reference->encoding->read(reference->address, thread.at(target));
  });
}

static void emitStore(Decoder &decoder, const Subscript &subscript,
                      Value value) {
  decoder.emit([subscript, source = decoder[value]](Thread &thread) {
    if (std::optional<Reference> reference = subscript.locate(thread))
      thread.machine.write(thread, *reference, AccessKind::Write,
                           thread.at(source));
  });
}

Bits Atomic::update(Thread &thread, Bits old) const {
  Bits value = thread[values.back()];
  if (combiner)
    return combine(*combiner, type, old, value);
  return kind == AtomicKind::Sub ? apply(BinaryKind::Sub, type, old, value)
                                 : value;
}

void Atomic::operator()(Thread &thread) const {
  std::optional<Reference> reference = subscript.locate(thread);
  if (!reference)
    return;
  Machine &machine = thread.machine;
  if (reads) {
    if (!machine.checkRead(thread, *reference, AccessKind::AtomicRead))
      return;
    machine.ordering.readAtomically(thread.number, reference->address);
  }
  reference->encoding->read(reference->address, thread.at(result));
  bool swaps = kind == AtomicKind::Cas;
  if (kind == AtomicKind::Load ||
      (swaps && thread[result] != thread[values[0]]))
    return;
  Bits value = update(thread, thread[result]);
  if (machine.write(thread, *reference,
                    swaps ? AccessKind::Swap : AccessKind::AtomicWrite, &value))
    machine.ordering.writeAtomically(thread.number, reference->address,
                                     reference->array->space == Array::Global);
}

static void emitAtomic(Decoder &decoder, AtomicKind kind,
                       const Subscript &subscript, ValueRange values,
                       Value old) {
  bool reads = old && (kind != AtomicKind::Exch || !old.use_empty());
  decoder.emit(Atomic{kind, subscript, Number::of(subscript.getElementType()),
                      decoder.getFirsts(values),
                      old ? decoder[old] : decoder.allocate(), reads});
}

static void emitUpstreamAtomic(Decoder &decoder, memref::AtomicRMWOp op) {
  StringRef name = stringifyEnum(op.getKind());
  auto kind = StringSwitch<std::optional<AtomicKind>>(name)
                  .Cases({"addi", "addf"}, AtomicKind::Add)
                  .Cases({"mins", "minnumf"}, AtomicKind::Min)
                  .Cases({"maxs", "maxnumf"}, AtomicKind::Max)
                  .Case("minu", AtomicKind::UMin)
                  .Case("maxu", AtomicKind::UMax)
                  .Case("andi", AtomicKind::And)
                  .Case("ori", AtomicKind::Or)
                  .Case("xori", AtomicKind::Xor)
                  .Case("assign", AtomicKind::Exch)
                  .Default(std::nullopt);
  if (!kind)
    return decoder.fail("there is no atomic '" + name +
                        "'; write a loop around 'sarek.atomic cas'");
  emitAtomic(decoder, *kind, {decoder, op.getMemref(), op.getIndices()},
             op.getValue(), op);
}

bool decodeAccess(Decoder &decoder, Operation *op) {
  if (auto load = dyn_cast<memref::LoadOp>(op))
    emitLoad(decoder, {decoder, load.getMemref(), load.getIndices()}, load,
             isSwapped(load.getMemref()) ? AccessKind::SeedRead
                                         : AccessKind::Read);
  else if (auto store = dyn_cast<memref::StoreOp>(op))
    emitStore(decoder, {decoder, store.getMemref(), store.getIndices()},
              store.getValue());
  else if (auto get = dyn_cast<LoadMemberOp>(op))
    emitLoad(decoder,
             {decoder, get.getBuffer(), get.getIndices(), get.getPath(),
              get.getPositions()},
             get, AccessKind::Read);
  else if (auto set = dyn_cast<StoreMemberOp>(op))
    emitStore(decoder,
              {decoder, set.getBuffer(), set.getIndices(), set.getPath(),
               set.getPositions()},
              set.getValue());
  else if (auto atomic = dyn_cast<AtomicOp>(op))
    emitAtomic(decoder, atomic.getKind(),
               {decoder, atomic.getBuffer(), atomic.getIndices()},
               atomic.getValues(), atomic.getOld());
  else if (auto upstream = dyn_cast<memref::AtomicRMWOp>(op))
    emitUpstreamAtomic(decoder, upstream);
  else
    return false;
  return true;
}

} // namespace sarek::interpreter
