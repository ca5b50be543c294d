/* The engine's C API: compiles kernels, and launches them through the runtime.
 * Loading the engine adds the "interpreter" device. Every function is
 * thread-safe, apart from freeing a module that is in use. */

#ifndef SAREK_C_ENGINE_H
#define SAREK_C_ENGINE_H

#include "sarek-runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

SAREK_API const char *sarekVersion(void);

/* Modules. The message of a SAREK_ERROR_COMPILE is one located error with its
 * notes, as "file:line:column: error: ...". */

typedef struct SarekModule SarekModule;

typedef struct SarekSource {
  /* What messages call the source. If `text` is NULL, the file to read. */
  const char *name;
  const char *text;
  size_t size;
} SarekSource;

/* Zeros give the defaults. */
typedef struct SarekModuleOptions {
  /* Faults on an index outside its axis and on an integer division by zero.
   * SAREK_CHECK=1 turns this on for every module. */
  bool checked;
  /* Compiles for an LLVM CPU name, such as "x86-64-v3", and not for all that
   * this machine's CPU can do. The default is SAREK_CPU_ARCH. */
  const char *cpu_arch;
  /* On the interpreter, prints each value that this thread computes. */
  bool trace;
  int32_t trace_block[3];
  int32_t trace_thread[3];
} SarekModuleOptions;

/* Parses the sources and links them into one module, which the caller owns.
 * `options` may be NULL. */
SAREK_API SarekError *sarekModuleLoad(const SarekSource *sources, size_t count,
                                      const SarekModuleOptions *options,
                                      SarekModule **module);
SAREK_API void sarekModuleFree(SarekModule *module);

/* Kernels. They belong to their module. */

typedef struct SarekKernel SarekKernel;

SAREK_API size_t sarekModuleKernelCount(const SarekModule *module);
SAREK_API SarekKernel *sarekModuleKernelAt(SarekModule *module, size_t index);
/* NULL names the kernel of a module that has only one. */
SAREK_API SarekError *sarekModuleFindKernel(SarekModule *module,
                                            const char *name,
                                            SarekKernel **kernel);
SAREK_API const char *sarekKernelName(const SarekKernel *kernel);

typedef struct SarekParameter {
  /* Of the value or element; NULL if it depends on a type parameter. */
  const SarekType *type;
  /* The type parameter that it is, such as "T", or NULL. */
  const char *variable;
  /* -1 for a value. */
  int32_t rank;
} SarekParameter;

SAREK_API size_t sarekKernelParameterCount(const SarekKernel *kernel);
SAREK_API SarekParameter sarekKernelParameter(const SarekKernel *kernel,
                                              size_t index);

/* Compiles the kernel for this device, block size and kind of arguments, unless
 * that has been done, and starts it. Faults are reported by the next
 * sarekDeviceSynchronize. */
SAREK_API SarekError *sarekKernelLaunch(SarekKernel *kernel,
                                        SarekDevice *device,
                                        const SarekLaunchSize *size,
                                        const SarekArgument *arguments,
                                        size_t count);
/* Does all of that but start the kernel. */
SAREK_API SarekError *sarekKernelPrepare(SarekKernel *kernel,
                                         SarekDevice *device,
                                         const SarekLaunchSize *size,
                                         const SarekArgument *arguments,
                                         size_t count);

/* Translation: code for use elsewhere, made without a device. */

typedef enum SarekFormat {
  SAREK_FORMAT_PTX = 1,
  SAREK_FORMAT_LLVM_IR, /* for the CPU, or for CUDA if `arch` is "sm_..." */
  SAREK_FORMAT_OBJECT,
  SAREK_FORMAT_ASSEMBLY,
  SAREK_FORMAT_OPENCL,
  SAREK_FORMAT_SPIRV,
  SAREK_FORMAT_GLSL,
  SAREK_FORMAT_MSL
} SarekFormat;

/* Gives an integer parameter a value for good, as one that sizes a shared array
 * needs. */
typedef struct SarekFixedValue {
  size_t parameter;
  int64_t value;
} SarekFixedValue;

/* Apart from `format`, zeros give the defaults. */
typedef struct SarekTranslation {
  SarekFormat format;
  /* "sm_90"; or an LLVM CPU name, of x86-64 or AArch64. The defaults are sm_75
   * and this machine's CPU. */
  const char *arch;
  /* The default is every kernel. */
  const char *kernel;
  /* The default is the kernel's own, or code for any block size. */
  int32_t block[3];
  /* The type arguments of a generic kernel. */
  const SarekType *const *types;
  size_t type_count;
  const SarekFixedValue *values;
  size_t value_count;
} SarekTranslation;

typedef struct SarekOutput SarekOutput;

/* The caller owns the output. */
SAREK_API SarekError *sarekModuleTranslate(SarekModule *module,
                                           const SarekTranslation *translation,
                                           SarekOutput **output);
/* A zero byte, which the size leaves out, follows the data. */
SAREK_API const char *sarekOutputData(const SarekOutput *output);
SAREK_API size_t sarekOutputSize(const SarekOutput *output);
/* The JSON signature of each translated kernel, for sarekProgramLoad. */
SAREK_API size_t sarekOutputSignatureCount(const SarekOutput *output);
SAREK_API const char *sarekOutputSignature(const SarekOutput *output,
                                           size_t index);
SAREK_API void sarekOutputFree(SarekOutput *output);

#ifdef __cplusplus
}
#endif

#endif /* SAREK_C_ENGINE_H */
