/* The checks of a launch, for callers that need them before there is a program:
 * a compiler that specializes a kernel to its arguments. */

#ifndef SAREK_RUNTIME_CHECKS_H
#define SAREK_RUNTIME_CHECKS_H

#include "sarek-runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct SarekSignature SarekSignature;

/* The caller owns the signature. */
SAREK_API SarekError *sarekSignatureParse(const char *json,
                                          SarekSignature **signature);
SAREK_API void sarekSignatureFree(SarekSignature *signature);

/* Makes every check that sarekProgramLaunch makes, and replaces a block of
 * zeros by the kernel's own. */
SAREK_API SarekError *sarekCheckLaunch(const SarekSignature *signature,
                                       const SarekDevice *device,
                                       SarekLaunchSize *size,
                                       const SarekArgument *arguments,
                                       size_t count);

#ifdef __cplusplus
}
#endif

#endif /* SAREK_RUNTIME_CHECKS_H */
