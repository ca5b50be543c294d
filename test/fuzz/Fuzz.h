// What the fuzz targets share.

#ifndef SAREK_TEST_FUZZ_FUZZ_H
#define SAREK_TEST_FUZZ_FUZZ_H

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace sarek::test {

/// Each target defines it. Returns whether the parser accepted the input.
bool fuzz(std::string_view input);

inline void require(bool holds, const char *property) {
  if (holds)
    return;
  std::fprintf(stderr, "broken: %s\n", property);
  std::abort();
}

} // namespace sarek::test

#endif // SAREK_TEST_FUZZ_FUZZ_H
