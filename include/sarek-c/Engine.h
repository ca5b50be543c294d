/* The engine's C API: compiles kernels, and launches them through the runtime.
 * Loading the engine adds the "interpreter" device. Every function is
 * thread-safe, apart from freeing a module that is in use. */

#ifndef SAREK_C_ENGINE_H
#define SAREK_C_ENGINE_H

#include "sarek-runtime/Stream.h"

#ifdef __cplusplus
extern "C" {
#endif

SAREK_API const char *sarekVersion(void);

/* Modules. The message of a SAREK_ERROR_COMPILE is one located error with its
 * notes, as "file:line:column: error: ...". sarekErrorDiagnosticAt gives the
 * same in parts. */

typedef struct SarekModule SarekModule;

typedef struct SarekSource {
  /* What messages call the source. If `text` is NULL, the file to read. */
  const char *name;
  const char *text;
  size_t size;
} SarekSource;

typedef enum SarekTuning {
  SAREK_TUNING_DEFAULT, /* SAREK_TUNE, or else auto */
  SAREK_TUNING_OFF,     /* keeps the cost model's choice */
  SAREK_TUNING_AUTO,    /* compiles other plans in the background */
  SAREK_TUNING_EAGER    /* settles within six launches */
} SarekTuning;

/* Receives one line, without its end, on what the compiler or the tuner did. */
typedef void (*SarekRemarkHandler)(void *user, const char *remark);

/* Zeros give the defaults. */
typedef struct SarekModuleOptions {
  /* Launches and bundles fault on an index outside its axis and on an integer
   * division by zero. `unchecked` or SAREK_CHECK=0 turns that off. `checked` or
   * SAREK_CHECK=1 overrides both, and also adds the checks to code that is
   * translated for another launcher. */
  bool checked;
  /* Compiles for an LLVM CPU name, such as "x86-64-v3", and not for all that
   * this machine's CPU can do. The default is SAREK_CPU_ARCH. */
  const char *cpu_arch;
  /* On the interpreter, prints each value that this thread computes. */
  bool trace;
  int32_t trace_block[3];
  int32_t trace_thread[3];
  SarekTuning tuning;
  /* Forces one plan of optimizations. The default is SAREK_PLAN. */
  const char *plan;
  /* It must not launch the module's kernels. It runs only inside a call on the
   * module or its kernels, so a compile in the background is reported later. */
  SarekRemarkHandler remark_handler;
  void *remark_user;
  /* For a source in another language; see sarek-runtime/External.h. */
  SarekDevice *device;
  const char *const *defines;
  size_t define_count;
  int64_t shared_bytes;
  /* See `checked`. */
  bool unchecked;
} SarekModuleOptions;

/* Parses the sources and links them into one module, which the caller owns.
 * `options` may be NULL. In place of MLIR, the only source may be a bundle, or
 * have a name that ends in .cu, .ptx, .cl, .comp, .glsl or .spv. */
SAREK_API SarekError *sarekModuleLoad(const SarekSource *sources, size_t count,
                                      const SarekModuleOptions *options,
                                      SarekModule **module);
SAREK_API void sarekModuleFree(SarekModule *module);
/* For a source in another language, a device that runs it. Else NULL. */
SAREK_API SarekDevice *sarekModuleDevice(const SarekModule *module);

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
  /* An array's rank, or one of the constants below. */
  int32_t rank;
} SarekParameter;

enum {
  SAREK_RANK_VALUE = -1,
  /* The rest occur only in other languages, where `type` may be NULL too. */
  SAREK_RANK_ANY = -2,    /* a dense array of any rank */
  SAREK_RANK_UNKNOWN = -3 /* such an array, or a 64-bit value */
};

SAREK_API size_t sarekKernelParameterCount(const SarekKernel *kernel);
SAREK_API SarekParameter sarekKernelParameter(const SarekKernel *kernel,
                                              size_t index);

/* What is known once the type arguments are. It belongs to the kernel. */
typedef struct SarekKernelDescription {
  size_t parameter_count;
  const SarekParameter *parameters;
  /* For each parameter, whether the kernel may read or write the array. */
  const bool *read;
  const bool *written;
  int32_t block[3]; /* the size that it fixes, or zeros */
} SarekKernelDescription;

/* Looks only at the arguments' types, and only if the kernel is generic. It may
 * compile. */
SAREK_API SarekError *
sarekKernelDescribe(SarekKernel *kernel, const SarekArgument *arguments,
                    size_t count, const SarekKernelDescription **description);

/* Starts the kernel. It compiles first if no code that is loaded can run this
 * launch; better code is compiled in the background. Faults are reported by the
 * next sarekDeviceSynchronize. */
SAREK_API SarekError *sarekKernelLaunch(SarekKernel *kernel,
                                        SarekDevice *device,
                                        const SarekLaunchSize *size,
                                        const SarekArgument *arguments,
                                        size_t count);
/* The same, in the order of a stream. */
SAREK_API SarekError *sarekKernelLaunchOn(SarekKernel *kernel,
                                          SarekStream *stream,
                                          const SarekLaunchSize *size,
                                          const SarekArgument *arguments,
                                          size_t count);
/* Does nothing, and clears `launched`, if the launch would have to compile or
 * to wait for a compiler. For callers that hold a lock of their own. */
SAREK_API SarekError *sarekKernelTryLaunch(SarekKernel *kernel,
                                           SarekDevice *device,
                                           const SarekLaunchSize *size,
                                           const SarekArgument *arguments,
                                           size_t count, bool *launched);
/* Checks a launch and compiles what it needs, but starts nothing. It waits for
 * code that is being specialized for such launches. */
SAREK_API SarekError *sarekKernelPrepare(SarekKernel *kernel,
                                         SarekDevice *device,
                                         const SarekLaunchSize *size,
                                         const SarekArgument *arguments,
                                         size_t count);

/* The code that a kernel holds. sarek-runtime/Cache.h counts for the process.
 */
typedef struct SarekKernelStatistics {
  uint64_t launches;
  uint64_t variants;    /* programs that are loaded */
  uint64_t compiles;    /* those that the compiler made */
  uint64_t cache_loads; /* those that came from the cache */
  uint64_t trials;      /* launches that the tuner timed */
  /* The plan of the latest launch, or NULL. It lasts as long as the kernel. */
  const char *plan;
  /* Such launches have been specialized, and tuning is done with them. */
  bool settled;
} SarekKernelStatistics;

SAREK_API SarekKernelStatistics sarekKernelStatistics(SarekKernel *kernel);

/* Waits until nothing is being compiled in the background, for any kernel.
 * Returns false if that takes longer than `milliseconds`, which may be 0 or
 * INFINITY. Only further launches start further compiles. */
SAREK_API bool sarekWaitForCompiles(double milliseconds);

/* Translation: code for use elsewhere, made without a device. */

typedef enum SarekFormat {
  SAREK_FORMAT_PTX = 1,
  SAREK_FORMAT_LLVM_IR, /* for the CPU, or for CUDA if `arch` is "sm_..." */
  SAREK_FORMAT_OBJECT,
  SAREK_FORMAT_ASSEMBLY,
  SAREK_FORMAT_OPENCL,
  SAREK_FORMAT_SPIRV,
  SAREK_FORMAT_GLSL,
  SAREK_FORMAT_MSL,
  SAREK_FORMAT_BUNDLE,  /* for sarek-runtime/Bundle.h */
  SAREK_FORMAT_HEADER,  /* typed C functions that call a SAREK_FORMAT_OBJECT */
  SAREK_FORMAT_CORE,    /* MLIR in core form */
  SAREK_FORMAT_REMARKS, /* what the optimizer did, and what it declined */
  SAREK_FORMAT_MAX = 0x7fffffff /* a back end may add formats up to this */
} SarekFormat;

typedef struct SarekFormatInfo {
  SarekFormat format;
  const char *name; /* as in sarek-translate's flag --sarek-to-NAME */
  const char *description;
  const char *binary; /* what to call such a file; NULL if it is text */
} SarekFormatInfo;

/* Lists the formats. Returns NULL past the last one. */
SAREK_API const SarekFormatInfo *sarekFormatAt(size_t index);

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
   * and this machine's CPU. A bundle takes a list, such as "sm_90,x86-64-v3",
   * and by default has code for every back end. */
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
  /* A bundle also gets the variants that the kernels' launches have settled on,
   * and a generic kernel each of the type arguments that it has met. */
  bool launched;
} SarekTranslation;

typedef struct SarekOutput SarekOutput;

/* The caller owns the output. */
SAREK_API SarekError *sarekModuleTranslate(SarekModule *module,
                                           const SarekTranslation *translation,
                                           SarekOutput **output);
/* Makes one bundle of kernels from any modules. It ignores `format` and
 * `kernel`. Kernels with one name must differ in their parameters. */
SAREK_API SarekError *sarekKernelsToBundle(SarekKernel *const *kernels,
                                           size_t count,
                                           const SarekTranslation *translation,
                                           SarekOutput **output);
/* Adds a section to an output that is a bundle. Its data then has another
 * address. */
SAREK_API SarekError *sarekOutputAddSection(SarekOutput *bundle,
                                            const char *kind, const char *name,
                                            const void *data, size_t size);
/* The code that this launch would run now, with all that it assumes. Nothing is
 * started. Format 0 is the device's own text: assembly, PTX, OpenCL C or GLSL.
 * A format of another back end shows what that would make of the launch. */
SAREK_API SarekError *sarekKernelShow(SarekKernel *kernel, SarekDevice *device,
                                      const SarekLaunchSize *size,
                                      const SarekArgument *arguments,
                                      size_t count, SarekFormat format,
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
