// The format strings of `sarek.printf`.

#ifndef SAREK_DIALECT_PRINTFORMAT_H
#define SAREK_DIALECT_PRINTFORMAT_H

#include "sarek/Dialect/Ops.h"

namespace sarek {

/// The letter of each conversion in `format`, such as 'd' for "%5d".
FailureOr<SmallVector<char>>
getConversions(StringRef format,
               function_ref<InFlightDiagnostic()> error = nullptr);

inline bool isFloatConversion(char letter) {
  return StringRef("fFeEgGaA").contains(letter);
}

inline bool isSignedConversion(char letter) {
  return letter == 'd' || letter == 'i';
}

} // namespace sarek

#endif // SAREK_DIALECT_PRINTFORMAT_H
