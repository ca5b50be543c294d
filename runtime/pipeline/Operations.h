// What a host program's instructions compute. Each function throws on failure.

#ifndef SAREK_RUNTIME_PIPELINE_OPERATIONS_H
#define SAREK_RUNTIME_PIPELINE_OPERATIONS_H

#include "sarek-abi/Text.h"
#include "sarek-pipeline/Schedule.h"

#include <stdexcept>

namespace sarek::pipeline {

struct Failure : std::runtime_error {
  Failure(SarekErrorCode code, const std::string &message)
      : runtime_error(message), code(code) {}

  SarekErrorCode code;
};

template <typename... Parts>
[[noreturn]] void refuse(const Parts &...parts) {
  throw Failure(SAREK_ERROR_ARGUMENT, abi::concat(parts...));
}

using Numbers = std::vector<int64_t>;

/// Gives `array` the strides of its shape, and returns its bytes.
int64_t makeDense(Operand &array);

void checkCast(const Operand &array, const Numbers &wanted);
/// `numbers` holds the offsets, the sizes and the steps.
Operand slice(const Operand &array, const Numbers &numbers,
              const Numbers &dropped);
Operand transpose(const Operand &array, const Numbers &permutation);
Operand collapse(const Operand &array, const Numbers &groups);
Operand expand(const Operand &array, const Numbers &groups,
               const Numbers &sizes);

/// Compares the arrays' ranges, and so may err towards true.
bool overlap(const Operand &a, const Operand &b);

} // namespace sarek::pipeline

#endif // SAREK_RUNTIME_PIPELINE_OPERATIONS_H
