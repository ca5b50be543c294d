/* The dialect's C API, in the style of MLIR's own. Its library is
 * Sarek::DialectCAPI. Ops are built by name, with mlirOperationCreate. */

#ifndef SAREK_C_DIALECT_H
#define SAREK_C_DIALECT_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Sarek, sarek);

/* The sarek dialect, and all that its passes take or make. */
MLIR_CAPI_EXPORTED void
mlirSarekRegisterAllDialects(MlirDialectRegistry registry);
/* For mlirParsePassPipeline. It may be called again. */
MLIR_CAPI_EXPORTED void mlirSarekRegisterAllPasses(void);

/* Types. A function that makes one loads the dialect. It reports a bad type as
 * an error at `location`, and then returns a null type. */

MLIR_CAPI_EXPORTED MlirType mlirSarekVarTypeGet(MlirLocation location,
                                                MlirStringRef name);
MLIR_CAPI_EXPORTED MlirType mlirSarekArrayTypeGet(MlirLocation location,
                                                  int64_t size,
                                                  MlirType element);
MLIR_CAPI_EXPORTED MlirType mlirSarekTupleTypeGet(MlirLocation location,
                                                  intptr_t count,
                                                  const MlirType *members);
MLIR_CAPI_EXPORTED MlirType mlirSarekRecordTypeGet(MlirLocation location,
                                                   MlirStringRef name,
                                                   intptr_t count,
                                                   const MlirStringRef *fields,
                                                   const MlirType *members);
/* A case without a payload has the type `none`. */
MLIR_CAPI_EXPORTED MlirType mlirSarekVariantTypeGet(MlirLocation location,
                                                    MlirStringRef name,
                                                    intptr_t count,
                                                    const MlirStringRef *cases,
                                                    const MlirType *payloads);

MLIR_CAPI_EXPORTED bool mlirTypeIsASarekVar(MlirType type);
MLIR_CAPI_EXPORTED bool mlirTypeIsASarekArray(MlirType type);
MLIR_CAPI_EXPORTED bool mlirTypeIsASarekTuple(MlirType type);
MLIR_CAPI_EXPORTED bool mlirTypeIsASarekRecord(MlirType type);
MLIR_CAPI_EXPORTED bool mlirTypeIsASarekVariant(MlirType type);

/* That of a variable, record or variant; else empty. The context owns it. */
MLIR_CAPI_EXPORTED MlirStringRef mlirSarekTypeGetName(MlirType type);

/* The members of an array, tuple, record or variant; else 0. Past the last one,
 * the next three give a null type, an empty name and -1. */
MLIR_CAPI_EXPORTED intptr_t mlirSarekTypeGetNumMembers(MlirType type);
MLIR_CAPI_EXPORTED MlirType mlirSarekTypeGetMember(MlirType type,
                                                   intptr_t position);
MLIR_CAPI_EXPORTED MlirStringRef mlirSarekTypeGetMemberName(MlirType type,
                                                            intptr_t position);

/* The layout in memory, in bytes. It is -1 for what is not a number or an
 * aggregate, or holds a type variable. */
MLIR_CAPI_EXPORTED int64_t mlirSarekTypeGetMemberOffset(MlirType type,
                                                        intptr_t position);
MLIR_CAPI_EXPORTED int64_t mlirSarekTypeGetSize(MlirType type);
MLIR_CAPI_EXPORTED int64_t mlirSarekTypeGetAlignment(MlirType type);

#ifdef __cplusplus
}
#endif

#endif /* SAREK_C_DIALECT_H */
