// Records and variants that several tests share, on the host and as aliases.

#ifndef SAREK_TEST_RECORDS_H
#define SAREK_TEST_RECORDS_H

#include "Support.h"

namespace sarek::test {

constexpr const char *kRecordTypes = R"(
!Vector = !sarek.array<3 x f32>
!Label = !sarek.record<Label, kind: ui8, code: i16, on: i1>
!Body = !sarek.record<Body, mark: i8, mass: f64, at: !Vector, label: !Label>
!bodies = memref<?x!Body>
)";

struct Label {
  bool operator==(const Label &) const = default;
  uint8_t kind;
  int16_t code;
  Bool on;
};

/// Has padding after its first and last fields, and within `label`.
struct Body {
  static constexpr const char *kType =
      "Body{mark:i8,mass:f64,at:[3]f32,label:Label{kind:u8,code:i16,on:bool}}";
  bool operator==(const Body &) const = default;
  int8_t mark;
  double mass;
  std::array<float, 3> at;
  Label label;
};

/// Differs from its neighbours in every field.
inline Body makeBody(int i) {
  return {int8_t(-i),
          i / 3.0,
          {i + 0.25F, i + 0.5F, i + 0.75F},
          {uint8_t(200 + i), int16_t(-300 * i), i % 2 == 1}};
}

} // namespace sarek::test

#endif // SAREK_TEST_RECORDS_H
