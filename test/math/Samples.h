// The operands that a function is tested on.

#ifndef SAREK_TEST_MATH_SAMPLES_H
#define SAREK_TEST_MATH_SAMPLES_H

#include "Formats.h"
#include "Functions.h"

namespace sarek::test {

struct Samples {
  std::vector<Operands> operands;
  std::vector<long double> exact;
};

/// Special values, the places where algorithms change course, and as many
/// seeded random operands as SAREK_MATH_SAMPLES asks for. Valid until the next
/// call for another function.
const Samples &getSamples(const Function &function, const Format &format);

} // namespace sarek::test

#endif // SAREK_TEST_MATH_SAMPLES_H
