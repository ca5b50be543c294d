// A driver for the CPU keeps a block's local arrays on the stacks of its
// threads, and the compiler counts on the usual size. With `ulimit -s` low or
// unlimited, threads get less.

#ifndef SAREK_RUNTIME_BACKENDS_OPENCL_USUALSTACKS_H
#define SAREK_RUNTIME_BACKENDS_OPENCL_USUALSTACKS_H

#include <cstddef>
#include <pthread.h>

namespace sarek::runtime::opencl {

/// Gives the usual size to the threads that start while it exists.
class UsualStacks {
public:
  UsualStacks() {
    pthread_attr_t defaults;
    if (pthread_getattr_default_np(&defaults) != 0)
      return;
    pthread_attr_getstacksize(&defaults, &former);
    pthread_attr_destroy(&defaults);
    resize(kUsual);
  }
  UsualStacks(const UsualStacks &) = delete;
  ~UsualStacks() { resize(former); }

private:
  static constexpr size_t kUsual = size_t{8} << 20;

  void resize(size_t bytes) const {
    pthread_attr_t defaults;
    if (former >= kUsual || pthread_getattr_default_np(&defaults) != 0)
      return;
    pthread_attr_setstacksize(&defaults, bytes);
    pthread_setattr_default_np(&defaults);
    pthread_attr_destroy(&defaults);
  }

  size_t former = kUsual;
};

} // namespace sarek::runtime::opencl

#endif // SAREK_RUNTIME_BACKENDS_OPENCL_USUALSTACKS_H
