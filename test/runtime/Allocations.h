// Counts a thread's uses of `new`, the runtime's too, and fails a chosen one.

#ifndef SAREK_TEST_RUNTIME_ALLOCATIONS_H
#define SAREK_TEST_RUNTIME_ALLOCATIONS_H

namespace sarek::test {

struct Attempts {
  /// Counts one more.
  bool fails() { return count++ == failing; }

  int count = 0;
  int failing = -1;
};

Attempts &getAllocations();

} // namespace sarek::test

#endif // SAREK_TEST_RUNTIME_ALLOCATIONS_H
