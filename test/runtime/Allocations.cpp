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
void operator delete(void *memory) noexcept { std::free(memory); }
void operator delete(void *memory, size_t) noexcept { std::free(memory); }
