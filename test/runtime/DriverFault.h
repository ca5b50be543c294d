// Tells a mock loader which call is to fail.

#ifndef SAREK_TEST_RUNTIME_DRIVERFAULT_H
#define SAREK_TEST_RUNTIME_DRIVERFAULT_H

#include <string_view>

namespace sarek::test {

struct DriverFault {
  /// Counts a call of the function, and returns whether it fails.
  bool strikes(std::string_view called) {
    if (after < 0 || (!function.empty() && called != function))
      return false;
    return after-- == 0;
  }

  /// Empty for every function that can run out of memory.
  std::string_view function;
  /// One call fails, after so many have succeeded. None does once this is
  /// negative.
  int after = -1;
  /// The API's own code. Zero stands for a lack of host memory.
  int status = 0;
};

} // namespace sarek::test

#endif // SAREK_TEST_RUNTIME_DRIVERFAULT_H
