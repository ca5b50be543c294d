/* Uses the dialect's C API, and prints what it gives. */

#include "sarek-c/Dialect.h"
#include "mlir-c/Pass.h"

#include <stdio.h>

static MlirStringRef text(const char *letters) {
  return mlirStringRefCreateFromCString(letters);
}

static void print(MlirStringRef part, void *user) {
  fwrite(part.data, 1, part.length, stdout);
}

static void describe(MlirType type) {
  mlirTypePrint(type, print, NULL);
  printf(" is %d%d%d%d%d '", mlirTypeIsASarekVar(type),
         mlirTypeIsASarekArray(type), mlirTypeIsASarekTuple(type),
         mlirTypeIsASarekRecord(type), mlirTypeIsASarekVariant(type));
  print(mlirSarekTypeGetName(type), NULL);
  printf("', size %d, alignment %d", (int)mlirSarekTypeGetSize(type),
         (int)mlirSarekTypeGetAlignment(type));
  intptr_t last = mlirSarekTypeGetNumMembers(type) - 1;
  printf(", last '");
  print(mlirSarekTypeGetMemberName(type, last), NULL);
  printf("' at %d ", (int)mlirSarekTypeGetMemberOffset(type, last));
  if (!mlirTypeIsNull(mlirSarekTypeGetMember(type, last)))
    mlirTypePrint(mlirSarekTypeGetMember(type, last), print, NULL);
  printf("\n");
}

int main(void) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__sarek__(), registry);
  mlirSarekRegisterAllDialects(registry);
  mlirSarekRegisterAllPasses();
  mlirSarekRegisterAllPasses();
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  MlirLocation here = mlirLocationFileLineColGet(context, text("here"), 1, 2);

  MlirType members[] = {mlirTypeParseGet(context, text("i8")),
                        mlirTypeParseGet(context, text("f64"))};
  MlirStringRef names[] = {text("small"), text("large")};
  describe(mlirSarekVarTypeGet(here, text("T")));
  describe(mlirSarekArrayTypeGet(here, 3, members[1]));
  describe(mlirSarekTupleTypeGet(here, 2, members));
  describe(mlirSarekRecordTypeGet(here, text("R"), 2, names, members));
  describe(mlirSarekVariantTypeGet(here, text("V"), 2, names, members));
  fflush(stdout);
  if (!mlirTypeIsNull(mlirSarekArrayTypeGet(here, 0, members[0])))
    return 1;

  MlirModule module = mlirModuleCreateParse(
      context, text("sarek.kernel @k() { sarek.barrier }"));
  MlirPassManager passes = mlirPassManagerCreate(context);
  if (mlirLogicalResultIsFailure(mlirOpPassManagerAddPipeline(
          mlirPassManagerGetAsOpPassManager(passes), text("sarek-lower-to-gpu"),
          print, NULL)) ||
      mlirLogicalResultIsFailure(
          mlirPassManagerRunOnOp(passes, mlirModuleGetOperation(module))))
    return 1;
  mlirOperationPrint(mlirModuleGetOperation(module), print, NULL);
  mlirPassManagerDestroy(passes);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  mlirDialectRegistryDestroy(registry);
  return 0;
}
