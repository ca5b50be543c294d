// Replaces the global operators.

#include "Allocations.h"

#include <algorithm>
#include <cstdlib>
#include <new>

sarek::test::Attempts &sarek::test::getAllocations() {
  static thread_local Attempts allocations;
  return allocations;
}

void *operator new(size_t size) {
  if (!sarek::test::getAllocations().fails())
    if (void *memory = std::malloc(std::max<size_t>(size, 1)))
      return memory;
  throw std::bad_alloc();
}
// A sanitizer's own version of this would not go through the one above.
void *operator new(size_t size, const std::nothrow_t &) noexcept {
  return sarek::test::getAllocations().fails()
             ? nullptr
             : std::malloc(std::max<size_t>(size, 1));
}
void operator delete(void *memory) noexcept { std::free(memory); }
void operator delete(void *memory, size_t) noexcept { std::free(memory); }
