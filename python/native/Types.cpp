// Gives Python the table of number types and the layout of aggregates.

#include "Operand.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

namespace sarek::python {

/// The runtime's type for each row of the table.
static const std::vector<const SarekType *> &getTypes() {
  static const auto &types = *[] {
    auto *parsed = new std::vector<const SarekType *>;
    for (const abi::NumberType &number : abi::getNumberTypes())
      parsed->push_back(parseType(number.name));
    return parsed;
  }();
  return types;
}

const abi::NumberType *findNumber(const SarekType *type) {
  auto found = std::ranges::find(getTypes(), type);
  return found == getTypes().end()
             ? nullptr
             : &abi::getNumberTypes()[found - getTypes().begin()];
}

const SarekType *getType(const abi::NumberType &number) {
  return getTypes()[&number - abi::getNumberTypes().data()];
}

/// Takes the size and alignment of each member. Returns those of the whole, and
/// the offsets of the members.
static nb::tuple layOut(std::string_view kind,
                        const std::vector<std::pair<int64_t, int64_t>> &given,
                        int64_t count) {
  std::vector<abi::TypeLayout> members;
  members.reserve(given.size());
  for (auto [size, alignment] : given)
    members.push_back({size, alignment});
  using enum abi::TypeKind;
  abi::TypeLayout whole = abi::layOut(kind == "array"     ? Array
                                      : kind == "variant" ? Variant
                                                          : Record,
                                      members, count);
  nb::list offsets;
  for (const abi::TypeLayout &member : members)
    offsets.append(member.offset);
  return nb::make_tuple(whole.size, whole.alignment, offsets);
}

void bindTypes(nb::module_ &module) {
  using abi::NumberType;
  using Row = const NumberType &;
  nb::class_<NumberType>(module, "NumberType")
      .def_ro("name", &NumberType::name)
      .def_ro("size", &NumberType::size)
      .def_ro("numpy_name", &NumberType::numpyName)
      .def_ro("is_in_numpy", &NumberType::isInNumPy)
      .def_prop_ro("kind", &NumberType::getKindLetter)
      .def_prop_ro("alignment", [](Row r) { return r.getLayout().alignment; })
      .def_prop_ro("exponent_bits", [](Row r) { return r.format.exponentBits; })
      .def_prop_ro("fraction_bits", [](Row r) { return r.format.fractionBits; })
      .def("encode", [](Row r, double value) { return r.format.encode(value); })
      .def("decode",
           [](Row r, uint64_t bits) { return r.format.decode(bits); });
  module.attr("number_types") = toTuple(abi::getNumberTypes());
  module.def("lay_out", layOut);
}

} // namespace sarek::python
