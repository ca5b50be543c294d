/* Bundles: kernels that were compiled ahead of time, for every back end. Using
 * one needs no compiler. Every function is thread-safe. */

#ifndef SAREK_RUNTIME_BUNDLE_H
#define SAREK_RUNTIME_BUNDLE_H

#include "sarek-runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct SarekBundle SarekBundle;
/* It belongs to its bundle. */
typedef struct SarekBundleKernel SarekBundleKernel;

/* The caller owns the bundle. It holds machine code, so load only one that you
 * would run as a program. */
SAREK_API SarekError *sarekBundleOpen(const char *path, SarekBundle **bundle);
/* Copies the data. `name`, which may be NULL, is for messages. */
SAREK_API SarekError *sarekBundleLoad(const char *name, const void *data,
                                      size_t size, SarekBundle **bundle);
/* Launches that are under way are not affected. */
SAREK_API void sarekBundleFree(SarekBundle *bundle);

SAREK_API size_t sarekBundleKernelCount(const SarekBundle *bundle);
/* NULL if the index is too large. */
SAREK_API SarekBundleKernel *sarekBundleKernelAt(SarekBundle *bundle,
                                                 size_t index);
/* A NULL name finds the only kernel. */
SAREK_API SarekError *sarekBundleFindKernel(SarekBundle *bundle,
                                            const char *name,
                                            SarekBundleKernel **kernel);
SAREK_API const char *sarekBundleKernelName(const SarekBundleKernel *kernel);

/* A generic kernel has an instance for each set of type arguments that it was
 * compiled for; any other has one. This finds the one that takes arguments of
 * these types. */
SAREK_API SarekError *sarekBundleFindInstance(const SarekBundleKernel *kernel,
                                              const SarekArgument *arguments,
                                              size_t count, size_t *index);
/* The JSON signature of an instance, or NULL if the index is too large. It
 * lasts as long as the bundle. */
SAREK_API const char *sarekBundleSignature(const SarekBundleKernel *kernel,
                                           size_t index);

/* Checks the launch, and starts the best code that the bundle has for this
 * device and these arguments. */
SAREK_API SarekError *sarekBundleLaunch(SarekBundleKernel *kernel,
                                        SarekDevice *device,
                                        const SarekLaunchSize *size,
                                        const SarekArgument *arguments,
                                        size_t count);
/* Loads that code, which belongs to the bundle, and starts nothing. */
SAREK_API SarekError *sarekBundlePrepare(SarekBundleKernel *kernel,
                                         SarekDevice *device,
                                         const SarekLaunchSize *size,
                                         const SarekArgument *arguments,
                                         size_t count, SarekProgram **program);

/* What a bundle holds beside kernels, such as pipelines. It lasts as long as
 * the bundle. A zero byte, which the size leaves out, follows the data. */
typedef struct SarekBundleSection {
  const char *kind;
  const char *name;
  const void *data;
  size_t size;
} SarekBundleSection;

SAREK_API size_t sarekBundleSectionCount(const SarekBundle *bundle);
/* Zeros if the index is too large. */
SAREK_API SarekBundleSection sarekBundleSectionAt(const SarekBundle *bundle,
                                                  size_t index);

#ifdef __cplusplus
}
#endif

#endif /* SAREK_RUNTIME_BUNDLE_H */
