// Matches a dtype with a kernel's type, and copies elements field by field.

#include "sarek-run/npy/Conversion.h"
#include "support/Tool.h"

#include <algorithm>

namespace sarek::tools::npy {

using abi::TypeKind;

const abi::Type &inferType(const Dtype &dtype) {
  if (dtype.kind == Dtype::Kind::Scalar)
    return *dtype.scalar;
  if (dtype.kind == Dtype::Kind::Raw)
    fail("raw bytes have no type; name one, as in bf16:FILE");
  // NumPy calls fields f0, f1, ... when they are given no names.
  bool isTuple = true;
  std::vector<abi::Member> members;
  for (const Dtype &member : dtype.members) {
    isTuple &= member.name == concat('f', members.size());
    members.push_back({member.name, &inferType(member)});
  }
  if (dtype.kind == Dtype::Kind::Array)
    return *abi::getAggregateType(TypeKind::Array, "", members, dtype.count);
  return *abi::getAggregateType(isTuple ? TypeKind::Tuple : TypeKind::Record,
                                "", members);
}

static std::string describe(const Dtype &dtype) {
  switch (dtype.kind) {
  case Dtype::Kind::Scalar:
    return dtype.scalar->text;
  case Dtype::Kind::Raw:
    return counted(dtype.size, "raw byte");
  case Dtype::Kind::Array:
    return concat('[', dtype.count, ']', describe(dtype.members[0]));
  default:
    auto describeField = [](const Dtype &field) {
      return concat(field.name, ':', describe(field));
    };
    return concat('{', join(dtype.members, describeField, ","), '}');
  }
}

static bool hasBigEndian(const Dtype &dtype) {
  return dtype.isBigEndian || std::ranges::any_of(dtype.members, hasBigEndian);
}

/// Which case an element has is only known from its tag, so a variant's bytes
/// must already be as the kernel wants them.
static bool isLaidOutAsVariant(const Dtype &dtype, const abi::Type &variant) {
  if (dtype.size != variant.size || hasBigEndian(dtype))
    return false;
  bool isStruct = dtype.kind == Dtype::Kind::Struct;
  const Dtype &tag = isStruct ? dtype.members[0] : dtype;
  if (!abi::accepts(abi::getScalarType("i32"), tag.scalar))
    return false;
  return !isStruct ||
         (tag.offset == 0 &&
          (dtype.members.size() == 1 ||
           dtype.members[1].offset == toDtype(variant).members.back().offset));
}

/// The field that holds a member of a tuple or record, or null.
static const Dtype *findField(const Dtype &dtype, const abi::Type &type,
                              size_t position) {
  if (type.kind == TypeKind::Tuple)
    return &dtype.members[position];
  auto found = std::ranges::find(dtype.members, type.members[position].name,
                                 &Dtype::name);
  return found == dtype.members.end() ? nullptr : &*found;
}

Conversion::Conversion(const Dtype &dtype, const abi::Type &wanted)
    : step{dtype.size, wanted.size} {
  type = plan(dtype, wanted, {}, "");
}

void Conversion::add(Copy copy) {
  if (!copies.empty()) {
    Copy &last = copies.back();
    if (last.change == copy.change && copy.change != Change::Reverse &&
        last.offsets.file + last.size == copy.offsets.file &&
        last.offsets.kernel + last.size == copy.offsets.kernel) {
      last.size += copy.size;
      return;
    }
  }
  copies.push_back(copy);
}

const abi::Type *Conversion::planScalar(const Dtype &dtype,
                                        const abi::Type &wanted,
                                        Offsets offsets) {
  bool isBits =
      isStoredAsBits(wanted) && dtype.scalar == toDtype(wanted).scalar;
  if (!isBits && !abi::accepts(&wanted, dtype.scalar))
    return nullptr;
  Change change = dtype.isBigEndian ? Change::Reverse : Change::None;
  if (wanted.kind == TypeKind::Bool)
    change = Change::ToBool;
  // The halves of a complex number are reversed one by one.
  for (int64_t at = 0; at < wanted.size; at += wanted.alignment)
    add({{offsets.file + at, offsets.kernel + at}, wanted.alignment, change});
  return isBits ? &wanted : dtype.scalar;
}

const abi::Type *Conversion::planArray(const Dtype &dtype,
                                       const abi::Type &wanted, Offsets offsets,
                                       const std::string &path) {
  if (dtype.kind != Dtype::Kind::Array || dtype.count != wanted.count)
    return nullptr;
  const Dtype &from = dtype.members[0];
  const abi::Type &to = *wanted.members[0].type;
  const abi::Type *element = nullptr;
  for (int64_t i = 0; i < wanted.count; ++i)
    element = plan(from, to,
                   {offsets.file + i * from.size, offsets.kernel + i * to.size},
                   path);
  return abi::getAggregateType(TypeKind::Array, "", {{"", element}},
                               wanted.count);
}

const abi::Type *Conversion::planFields(const Dtype &dtype,
                                        const abi::Type &wanted,
                                        Offsets offsets,
                                        const std::string &path) {
  if (dtype.kind != Dtype::Kind::Struct ||
      dtype.members.size() != wanted.members.size())
    return nullptr;
  std::vector<abi::Member> members = wanted.members;
  for (size_t i = 0; i < members.size(); ++i) {
    const Dtype *field = findField(dtype, wanted, i);
    if (!field)
      return nullptr;
    members[i].type =
        plan(*field, *members[i].type,
             {offsets.file + field->offset, offsets.kernel + members[i].offset},
             concat(path, path.empty() ? "" : ".", field->name));
  }
  return abi::getAggregateType(wanted.kind, wanted.name, members);
}

const abi::Type *Conversion::plan(const Dtype &dtype, const abi::Type &wanted,
                                  Offsets offsets, const std::string &path) {
  bool takesRaw = isStoredAsBits(wanted) || wanted.isAggregate();
  bool isVariant = wanted.kind == TypeKind::Variant;
  if (dtype.kind == Dtype::Kind::Raw
          ? takesRaw && dtype.size == wanted.size
          : isVariant && isLaidOutAsVariant(dtype, wanted)) {
    add({offsets, wanted.size});
    return &wanted;
  }
  const abi::Type *found = nullptr;
  if (!wanted.isAggregate())
    found = planScalar(dtype, wanted, offsets);
  else if (wanted.kind == TypeKind::Array)
    found = planArray(dtype, wanted, offsets, path);
  else if (!isVariant)
    found = planFields(dtype, wanted, offsets, path);
  if (found)
    return found;
  std::string hint;
  if (isVariant || isStoredAsBits(wanted))
    hint = concat(" (dtype ", spellDescr(toDtype(wanted)), ")");
  fail("expected ", path.empty() ? "elements" : concat("field '", path, "'"),
       " of type ", wanted.text, hint, ", found ", describe(dtype));
}

std::string Conversion::convert(std::string data, int64_t Offsets::*from,
                                int64_t Offsets::*to) const {
  if (step.file == step.kernel && copies[0].size == step.file &&
      copies[0].change == Change::None)
    return data;
  size_t count = data.size() / (step.*from);
  std::string result(count * (step.*to), '\0');
  for (size_t i = 0; i < count; ++i) {
    for (const auto &[offsets, size, change] : copies) {
      const char *source = &data[i * (step.*from) + offsets.*from];
      char *target = &result[i * (step.*to) + offsets.*to];
      if (change == Change::Reverse)
        std::reverse_copy(source, source + size, target);
      else if (change == Change::ToBool)
        std::transform(source, source + size, target,
                       [](char byte) { return byte != 0; });
      else
        std::copy_n(source, size, target);
    }
  }
  return result;
}

std::string Conversion::toKernel(std::string data) const {
  return convert(std::move(data), &Offsets::file, &Offsets::kernel);
}

std::string Conversion::toFile(std::string data) const {
  return convert(std::move(data), &Offsets::kernel, &Offsets::file);
}

} // namespace sarek::tools::npy
