// How data lies in memory and in registers.

#include "Encoding.h"
#include "sarek/Dialect/Layout.h"

#include <charconv>
#include <cstring>

namespace sarek::interpreter {

bool isPlainData(Type type) {
  if (!isAggregate(type))
    return isScalar(type);
  int64_t count = isa<ArrayType>(type) ? 1 : getMemberCount(type);
  return llvm::all_of(llvm::seq(count), [&](int64_t position) {
    Type member = getMemberType(type, position);
    return isa<NoneType>(member) || isPlainData(member);
  });
}

uint32_t readTag(const std::byte *bytes) {
  uint32_t tag = 0;
  std::memcpy(&tag, bytes, sizeof tag);
  return tag;
}

Encoding::Encoding(Type type) : size(getByteSize(type)) {
  if (size != 0)
    add(type, 0);
}

void Encoding::addField(Span field) {
  if (!fields.empty() &&
      fields.back().offset + fields.back().size == field.offset)
    fields.back().size += field.size;
  else
    fields.push_back(field);
}

void Encoding::add(Type type, int64_t offset) {
  if (isScalar(type)) {
    addField({offset, getByteSize(type)});
    if (type.isInteger(1))
      booleans.push_back(offset);
  } else if (auto variant = dyn_cast<VariantType>(type)) {
    addField({offset, sizeof(uint32_t)});
    int64_t start = getMemberOffset(type, 0);
    Union payloads{offset, {offset + start, getByteSize(type) - start}, {}};
    for (Type payload : variant.getMembers())
      payloads.cases.emplace_back(payload);
    unions.push_back(std::move(payloads));
  } else {
    for (int64_t position : llvm::seq(getMemberCount(type)))
      add(getMemberType(type, position),
          offset + getMemberOffset(type, position));
  }
}

void Encoding::copyUsedBytes(const std::byte *from, std::byte *to) const {
  for (Span field : fields)
    std::memcpy(to + field.offset, from + field.offset, field.size);
  for (int64_t offset : booleans)
    to[offset] = static_cast<std::byte>(from[offset] != std::byte{0});
  for (const Union &payloads : unions) {
    uint32_t tag = readTag(from + payloads.tag);
    auto [offset, bytes] = payloads.bytes;
    if (tag < payloads.cases.size())
      payloads.cases[tag].copyUsedBytes(from + offset, to + offset);
    else
      std::memcpy(to + offset, from + offset, bytes);
  }
}

void Encoding::read(const std::byte *memory, Bits *registers) const {
  std::fill_n(registers, llvm::divideCeil(size, sizeof(Bits)), 0);
  copyUsedBytes(memory, asBytes(registers));
}

static void printScalar(raw_ostream &out, Type type, const std::byte *bytes) {
  Number number = Number::of(type);
  Bits bits = 0;
  std::memcpy(&bits, bytes, getByteSize(type));
  if (number.isFloat()) {
    // The shortest text that reads back as the same number.
    std::array<char, 32> text;
    char *begin = text.data(), *end = begin + text.size();
    double value = number.toDouble(bits);
    std::to_chars_result result =
        number.kind == Number::F64
            ? std::to_chars(begin, end, value)
            : std::to_chars(begin, end, static_cast<float>(value));
    out.write(begin, result.ptr - begin);
  } else if (number.width == 1) {
    out << (bits ? "true" : "false");
  } else if (number.kind == Number::Signed) {
    out << number.toSigned(bits);
  } else {
    out << bits;
  }
}

static void printMember(raw_ostream &out, Type aggregate, int64_t position,
                        const std::byte *bytes) {
  printData(out, getMemberType(aggregate, position),
            bytes + getMemberOffset(aggregate, position));
}

static void printVariant(raw_ostream &out, VariantType type,
                         const std::byte *bytes) {
  uint32_t tag = readTag(bytes);
  if (tag >= type.getNames().size()) {
    out << "<tag " << tag << '>';
    return;
  }
  out << type.getNames()[tag].getValue();
  if (isa<NoneType>(type.getMembers()[tag]))
    return;
  out << '(';
  printMember(out, type, tag, bytes);
  out << ')';
}

void printData(raw_ostream &out, Type type, const std::byte *bytes) {
  if (isScalar(type))
    return printScalar(out, type, bytes);
  if (auto variant = dyn_cast<VariantType>(type))
    return printVariant(out, variant, bytes);
  auto record = dyn_cast<RecordType>(type);
  out << '{';
  llvm::interleaveComma(
      llvm::seq(getMemberCount(type)), out, [&](int64_t position) {
        if (record)
          out << record.getNames()[position].getValue() << ": ";
        printMember(out, type, position, bytes);
      });
  out << '}';
}

} // namespace sarek::interpreter
