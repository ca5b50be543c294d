// Keeps the static objects of the engine, with those of LLVM and MLIR inside
// it, from being destroyed. A compile in the background may use them until the
// process is gone, so the exit need not wait for it.

/// The linker's option `--wrap` sends the library's calls here.
extern "C" int ignoreDestructor(void (*)(void *), void *,
                                void *) asm("__wrap___cxa_atexit");

int ignoreDestructor(void (*)(void *), void *, void *) { return 0; }
