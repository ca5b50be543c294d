/* Kernels that were written in another language: CUDA C, PTX, OpenCL C, GLSL or
 * SPIR-V. They launch on the same buffers and vectors as Sarek's own. Every
 * function is thread-safe. */

#ifndef SAREK_RUNTIME_EXTERNAL_H
#define SAREK_RUNTIME_EXTERNAL_H

#include "sarek-runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum SarekExternalKind {
  SAREK_EXTERNAL_NONE,
  SAREK_EXTERNAL_CUDA,   /* .cu */
  SAREK_EXTERNAL_PTX,    /* .ptx */
  SAREK_EXTERNAL_OPENCL, /* .cl */
  SAREK_EXTERNAL_GLSL,   /* .comp, .glsl */
  SAREK_EXTERNAL_SPIRV   /* .spv */
} SarekExternalKind;

/* By the ending of a file's name, in any case. */
SAREK_API SarekExternalKind sarekExternalKindOf(const char *path);
/* "cuda", "opencl" or "vulkan": the back end that runs the kind. Else NULL. */
SAREK_API const char *sarekExternalBackend(SarekExternalKind kind);

/* Zeros are the defaults. Nothing here needs to outlast the call. */
typedef struct SarekExternalSource {
  /* A path. It names the source in messages, and its folder is searched for
   * included files. */
  const char *name;
  const void *data; /* NULL reads the file `name` */
  size_t size;
  SarekExternalKind kind;     /* NONE goes by `name` */
  const char *const *defines; /* macros, each "NAME" or "NAME=VALUE" */
  size_t define_count;
  /* The size of CUDA's `extern __shared__` array, or of each `__local` pointer
   * of an OpenCL kernel. Those take no argument. */
  int64_t shared_bytes;
} SarekExternalSource;

/* A source that has been compiled for one device. */
typedef struct SarekExternalModule SarekExternalModule;
/* It belongs to its module. */
typedef struct SarekExternalKernel SarekExternalKernel;

/* A NULL device is the default one if that runs the kind, and else the best one
 * that does. A mistake in the source is SAREK_ERROR_COMPILE, with the
 * compiler's messages. */
SAREK_API SarekError *sarekExternalLoad(SarekDevice *device,
                                        const SarekExternalSource *source,
                                        SarekExternalModule **module);
/* Launches that are under way are not affected. */
SAREK_API void sarekExternalFree(SarekExternalModule *module);
SAREK_API SarekDevice *sarekExternalDevice(const SarekExternalModule *module);
SAREK_API size_t sarekExternalKernelCount(const SarekExternalModule *module);
/* Lasts as long as the module. NULL if the index is too large. */
SAREK_API const char *sarekExternalKernelName(const SarekExternalModule *module,
                                              size_t index);
/* A NULL name finds the only kernel. In CUDA C, a name may also instantiate a
 * template: "scale<float>". */
SAREK_API SarekError *sarekExternalFindKernel(SarekExternalModule *module,
                                              const char *name,
                                              SarekExternalKernel **kernel);

/* What the source tells about a parameter. Those of a shader are its bindings,
 * ordered by set and binding, and then the members of its push constants. */
typedef struct SarekExternalParameter {
  const char *name; /* may be empty */
  /* Of the value, or of an element. NULL if the source does not tell: then an
   * array may have any type, and a value any of `size` bytes. */
  const SarekType *type;
  size_t size; /* of the value; zero if that is not known either */
  /* Both hold for a 64-bit integer of PTX. */
  bool takes_value;
  bool takes_array;
  /* False if the source declares that the kernel only reads the array. */
  bool written;
} SarekExternalParameter;

SAREK_API size_t sarekExternalParameterCount(const SarekExternalKernel *kernel);
/* Lasts as long as the module. NULL if the index is too large. */
SAREK_API const SarekExternalParameter *
sarekExternalParameter(const SarekExternalKernel *kernel, size_t index);

/* The size of block that the source fixes, or zeros. */
SAREK_API void sarekExternalBlock(const SarekExternalKernel *kernel,
                                  int32_t block[3]);

/* Checks the sizes and arguments, and starts the kernel. An array may have any
 * rank, and must be dense and row-major. A block of zeros means the size that
 * the source fixes. */
SAREK_API SarekError *sarekExternalLaunch(SarekExternalKernel *kernel,
                                          const SarekLaunchSize *size,
                                          const SarekArgument *arguments,
                                          size_t count);
/* Does all of that but start the kernel. */
SAREK_API SarekError *sarekExternalPrepare(SarekExternalKernel *kernel,
                                           const SarekLaunchSize *size,
                                           const SarekArgument *arguments,
                                           size_t count);

#ifdef __cplusplus
}
#endif

#endif /* SAREK_RUNTIME_EXTERNAL_H */
