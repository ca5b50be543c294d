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

/* An argument that has passed the checks. */
typedef struct SarekOperand {
  const void *value;
  /* Of the element whose indices are all zero. That of a vector has the
   * alignment and the overlaps that the real one will have. */
  uint64_t address;
  const int64_t *shape;
  const int64_t *strides;
} SarekOperand;

typedef struct SarekChoice {
  SarekProgram *program; /* NULL launches nothing, and moves no vector */
  /* If set, they are recorded right around the kernel, after any transfer. */
  SarekEvent *start, *end;
} SarekChoice;

/* Receives a choice of zeros. No lock is held, so it may take its time. */
typedef SarekError *(*SarekChooser)(void *user, const SarekLaunchSize *size,
                                    const SarekOperand *operands,
                                    SarekChoice *choice);

/* Checks a launch against a kernel's `general` signature, lets `choose` pick
 * the code, even for an empty grid, and starts that on the current stream with
 * no further check. It must have the same parameters, and its facts must hold.
 */
SAREK_API SarekError *
sarekLaunchChosen(const SarekSignature *general, SarekDevice *device,
                  const SarekLaunchSize *size, const SarekArgument *arguments,
                  size_t count, SarekChooser choose, void *user);

#ifdef __cplusplus
}
#endif

#endif /* SAREK_RUNTIME_CHECKS_H */
