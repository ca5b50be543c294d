// Tuples, records, arrays and variants as values.

#include "Decoder.h"
#include "sarek/Dialect/Layout.h"

#include <cstring>

namespace sarek::interpreter {

MemberPath::MemberPath(Decoder &decoder, Type aggregate, ArrayAttr path,
                       ValueRange positions) {
  SmallVector<PathStep> route;
  member = *resolvePath(aggregate, path, route);
  for (auto [container, position] : route) {
    if (position)
      offset += getMemberOffset(container, *position);
    else
      steps.push_back({decoder[positions[steps.size()]],
                       getMemberCount(container),
                       getByteSize(getMemberType(container, 0))});
  }
}

std::optional<int64_t> MemberPath::locate(Thread &thread) const {
  int64_t total = offset;
  for (auto [position, size, stride] : steps) {
    if (!thread.machine.checkIndex(thread, thread[position], size, 0))
      return std::nullopt;
    total += int64_t(thread[position]) * stride;
  }
  return total;
}

namespace {
struct Part {
  Register source;
  int64_t offset, size;
};
} // namespace

static Part makePart(Decoder &decoder, Value member, Value whole,
                     int64_t position) {
  return {decoder[member], getMemberOffset(decoder.typeOf(whole), position),
          getByteSize(decoder.typeOf(member))};
}

/// Bytes that no part covers are zero.
static void emitAssembly(Decoder &decoder, Value whole,
                         const SmallVector<Part> &parts) {
  decoder.emit([parts, results = decoder.flatten(whole)](Thread &thread) {
    Bits *result = thread.at(results.front());
    std::fill_n(result, results.size(), 0);
    for (auto [source, offset, size] : parts)
      std::memcpy(asBytes(result) + offset, thread.at(source), size);
  });
}

static void emitPack(Decoder &decoder, PackOp op) {
  SmallVector<Part> parts;
  for (Value member : op.getMembers())
    parts.push_back(makePart(decoder, member, op, std::ssize(parts)));
  emitAssembly(decoder, op, parts);
}

static void emitWrap(Decoder &decoder, WrapOp op) {
  int64_t position = *findMember(op.getType(), op.getLabel());
  Register tag = decoder.allocate();
  decoder.emitConstant(tag, position);
  SmallVector<Part> parts{{tag, 0, sizeof(uint32_t)}};
  if (Value payload = op.getPayload())
    parts.push_back(makePart(decoder, payload, op, position));
  emitAssembly(decoder, op, parts);
}

static void emitGet(Decoder &decoder, GetOp op) {
  MemberPath path(decoder, decoder.typeOf(op.getAggregate()), op.getPath(),
                  op.getPositions());
  decoder.emit([path, encoding = &decoder.program.getEncoding(path.member),
                whole = decoder[op.getAggregate()],
                result = decoder[op]](Thread &thread) {
    if (std::optional<int64_t> offset = path.locate(thread))
      encoding->read(asBytes(thread.at(whole)) + *offset, thread.at(result));
  });
}

static void emitSet(Decoder &decoder, SetOp op) {
  MemberPath path(decoder, decoder.typeOf(op), op.getPath(), op.getPositions());
  decoder.emitMoves(op.getResult(), op.getAggregate());
  decoder.emit([path, size = getByteSize(path.member),
                value = decoder[op.getValue()],
                result = decoder[op]](Thread &thread) {
    if (std::optional<int64_t> offset = path.locate(thread))
      std::memcpy(asBytes(thread.at(result)) + *offset, thread.at(value), size);
  });
}

bool decodeAggregate(Decoder &decoder, Operation *op) {
  if (auto pack = dyn_cast<PackOp>(op))
    emitPack(decoder, pack);
  else if (auto wrap = dyn_cast<WrapOp>(op))
    emitWrap(decoder, wrap);
  else if (auto get = dyn_cast<GetOp>(op))
    emitGet(decoder, get);
  else if (auto set = dyn_cast<SetOp>(op))
    emitSet(decoder, set);
  else
    return false;
  return true;
}

} // namespace sarek::interpreter
