/* A kernel for the CPU that never ends on some threads. Its argument is the
 * address of InterruptTest.cpp's `Orders`. */

struct Orders {
  void *caller;
  _Bool sticksOnCaller, sticksOnOthers;
  _Atomic int stuck;
};

void endless(struct Orders *const *slots) {
  struct Orders *orders = slots[0];
  if (__builtin_thread_pointer() == orders->caller ? orders->sticksOnCaller
                                                   : orders->sticksOnOthers) {
    /* Only the first to come stays, unless all are to. */
    if (orders->stuck++ == 0 ||
        (orders->sticksOnCaller && orders->sticksOnOthers))
      while (orders->stuck > 0) {
      }
  }
  /* The rest leave blocks for the thread that is to get stuck. */
  while (orders->stuck == 0) {
  }
}
