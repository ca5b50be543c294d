// Reads and writes NumPy's descriptions of elements.

#include "sarek-run/npy/Dtype.h"
#include "support/Parsing.h"
#include "support/Tool.h"

#include <algorithm>

namespace sarek::tools::npy {

using abi::TypeKind;
using Literal = PythonLiteral::Kind;

/// Far more than a kernel's element may have, and far from any overflow.
static constexpr int64_t kMaxBytes = 1 << 24;

static int64_t checkSize(int64_t size) {
  if (size < 1 || size > kMaxBytes)
    fail("an element, and each of its fields, must have from 1 to ", kMaxBytes,
         " bytes");
  return size;
}

static Dtype makeRaw(int64_t size) { return {Dtype::Kind::Raw, size}; }

static Dtype makeScalar(const char *name, bool isBigEndian = false) {
  const abi::Type *type = abi::getScalarType(name);
  return {Dtype::Kind::Scalar, type->size, type, isBigEndian};
}

/// NumPy's code for a number, such as "f4".
static std::string spellCode(const abi::NumberType &number) {
  return concat(number.getKindLetter(), number.size);
}

Dtype makeArray(Dtype element, int64_t count) {
  Dtype array{.kind = Dtype::Kind::Array,
              .size = checkSize(element.size * checkSize(count)),
              .count = count};
  array.members.push_back(std::move(element));
  return array;
}

const Dtype &unfoldArrays(const Dtype &dtype, std::vector<int64_t> &shape) {
  const Dtype *element = &dtype;
  for (; element->kind == Dtype::Kind::Array; element = &element->members[0])
    shape.push_back(element->count);
  return *element;
}

static Dtype parseCode(std::string_view text) {
  std::string_view code = text;
  if (code.find_first_of("<>|=") == 0)
    code.remove_prefix(1);
  if (code.starts_with('O'))
    fail("it holds pickled Python objects; save an array of numbers");
  if (code.starts_with('V'))
    return makeRaw(checkSize(parseInteger(code.substr(1)).value_or(0)));
  for (const abi::NumberType &number : abi::getNumberTypes())
    if (number.isInNumPy && spellCode(number) == code)
      return makeScalar(number.name, text.starts_with('>'));
  fail("kernels have no type for the dtype '", text,
       "'; convert it to bool, an integer, float16, float32, float64, "
       "complex64 or complex128");
}

/// (name, descr) or (name, descr, shape), where a name may be (title, name).
static Dtype parseField(const PythonLiteral &literal) {
  const auto &items = literal.as(Literal::Tuple, "a field").items;
  if (items.size() < 2 || items.size() > 3)
    fail("the .npy header is malformed: a field has 2 or 3 items");
  Dtype field = parseDescr(items[1]);
  if (items.size() == 3) {
    constexpr size_t kMaxRank = 64;
    std::vector<int64_t> shape = items[2].toShape();
    if (shape.size() > kMaxRank)
      fail("a field may have at most ", kMaxRank, " axes");
    for (; !shape.empty(); shape.pop_back())
      field = makeArray(std::move(field), shape.back());
  }
  const PythonLiteral &name =
      items[0].items.empty() ? items[0] : items[0].items.back();
  field.name = name.as(Literal::String, "the name of a field").text;
  return field;
}

Dtype parseDescr(const PythonLiteral &descr) {
  if (descr.kind == Literal::String)
    return parseCode(descr.text);
  // NumPy describes an array of arrays as (descr, shape).
  if (descr.kind == Literal::Tuple && descr.items.size() == 2)
    return parseField(
        {.kind = Literal::Tuple,
         .items = {{Literal::String}, descr.items[0], descr.items[1]}});
  Dtype all{Dtype::Kind::Struct};
  for (const PythonLiteral &item : descr.as(Literal::List, "a dtype").items) {
    Dtype field = parseField(item);
    field.offset = all.size;
    all.size = checkSize(all.size + field.size);
    if (field.name.empty() && field.kind == Dtype::Kind::Raw)
      continue; // Padding.
    if (std::ranges::count(all.members, field.name, &Dtype::name) != 0)
      fail("it has two fields named '", field.name, "'");
    all.members.push_back(std::move(field));
  }
  if (all.members.empty())
    fail("its dtype has no fields");
  return all;
}

static std::string spellStruct(const Dtype &dtype) {
  std::vector<std::string> fields;
  int64_t end = 0;
  auto padTo = [&](int64_t offset) {
    if (offset > end)
      fields.push_back(concat("('', '|V", offset - end, "')"));
  };
  for (const Dtype &field : dtype.members) {
    padTo(field.offset);
    std::vector<int64_t> shape;
    std::string descr = spellDescr(unfoldArrays(field, shape));
    if (!shape.empty())
      descr += ", " + spellPythonShape(shape);
    fields.push_back(concat('(', quoteForPython(field.name), ", ", descr, ')'));
    end = field.offset + field.size;
  }
  padTo(dtype.size);
  return concat('[', join(fields), ']');
}

std::string spellDescr(const Dtype &dtype) {
  if (dtype.kind == Dtype::Kind::Struct)
    return spellStruct(dtype);
  if (dtype.kind == Dtype::Kind::Raw)
    return concat("'|V", dtype.size, "'");
  char order = dtype.isBigEndian ? '>' : '<';
  return concat('\'', dtype.size == 1 ? '|' : order,
                spellCode(*dtype.scalar->number), '\'');
}

Dtype toDtype(const abi::Type &type) {
  if (isStoredAsBits(type))
    return makeScalar(abi::findNumberType(TypeKind::Unsigned, type.size)->name);
  if (type.number)
    return makeScalar(type.number->name);
  if (type.kind == TypeKind::Array)
    return makeArray(toDtype(*type.members[0].type), type.count);

  Dtype all{Dtype::Kind::Struct, checkSize(type.size)};
  auto add = [&](Dtype field, std::string name, int64_t offset) {
    field.name = std::move(name);
    field.offset = offset;
    all.members.push_back(std::move(field));
  };
  if (type.kind == TypeKind::Variant) {
    add(makeScalar("i32"), "tag", 0);
    int64_t offset = type.members.empty() ? type.size : type.members[0].offset;
    if (offset < type.size)
      add(makeRaw(type.size - offset), "payload", offset);
    return all;
  }
  for (const abi::Member &member : type.members)
    add(toDtype(*member.type),
        type.kind == TypeKind::Tuple ? concat('f', all.members.size())
                                     : member.name,
        member.offset);
  return all;
}

} // namespace sarek::tools::npy
