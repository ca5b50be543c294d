// The dialect's C API.

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Registration.h"
#include "mlir/CAPI/Support.h"
#include "sarek-c/Dialect.h"
#include "sarek/Compiler/Registration.h"
#include "sarek/Dialect/Layout.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace sarek;

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Sarek, sarek, SarekDialect)

void mlirSarekRegisterAllDialects(MlirDialectRegistry registry) {
  sarek::registerAllDialects(*unwrap(registry));
}

void mlirSarekRegisterAllPasses() { sarek::registerAllPasses(); }

static MLIRContext *loadDialect(MlirLocation location) {
  MLIRContext *context = unwrap(location).getContext();
  context->loadDialect<SarekDialect>();
  return context;
}

static StringAttr toName(MlirLocation location, MlirStringRef name) {
  return StringAttr::get(unwrap(location).getContext(), unwrap(name));
}

static SmallVector<Type> toTypes(intptr_t count, const MlirType *types) {
  return llvm::map_to_vector(ArrayRef(types, count),
                             [](MlirType type) { return unwrap(type); });
}

template <typename T, typename... Parameters>
static MlirType getChecked(MlirLocation location, Parameters... parameters) {
  return wrap(T::getChecked([&] { return emitError(unwrap(location)); },
                            loadDialect(location), parameters...));
}

template <typename T>
static MlirType getNamed(MlirLocation location, MlirStringRef name,
                         intptr_t count, const MlirStringRef *names,
                         const MlirType *members) {
  SmallVector<StringAttr> labels;
  for (MlirStringRef label : ArrayRef(names, count))
    labels.push_back(toName(location, label));
  return getChecked<T>(location, toName(location, name), ArrayRef(labels),
                       ArrayRef<Type>(toTypes(count, members)));
}

MlirType mlirSarekVarTypeGet(MlirLocation location, MlirStringRef name) {
  return wrap(VarType::get(loadDialect(location), toName(location, name)));
}

MlirType mlirSarekArrayTypeGet(MlirLocation location, int64_t size,
                               MlirType element) {
  return getChecked<ArrayType>(location, size, unwrap(element));
}

MlirType mlirSarekTupleTypeGet(MlirLocation location, intptr_t count,
                               const MlirType *members) {
  return getChecked<sarek::TupleType>(location,
                                      ArrayRef<Type>(toTypes(count, members)));
}

MlirType mlirSarekRecordTypeGet(MlirLocation location, MlirStringRef name,
                                intptr_t count, const MlirStringRef *fields,
                                const MlirType *members) {
  return getNamed<RecordType>(location, name, count, fields, members);
}

MlirType mlirSarekVariantTypeGet(MlirLocation location, MlirStringRef name,
                                 intptr_t count, const MlirStringRef *cases,
                                 const MlirType *payloads) {
  return getNamed<VariantType>(location, name, count, cases, payloads);
}

bool mlirTypeIsASarekVar(MlirType type) { return isa<VarType>(unwrap(type)); }

bool mlirTypeIsASarekArray(MlirType type) {
  return isa<ArrayType>(unwrap(type));
}

bool mlirTypeIsASarekTuple(MlirType type) {
  return isa<sarek::TupleType>(unwrap(type));
}

bool mlirTypeIsASarekRecord(MlirType type) {
  return isa<RecordType>(unwrap(type));
}

bool mlirTypeIsASarekVariant(MlirType type) {
  return isa<VariantType>(unwrap(type));
}

MlirStringRef mlirSarekTypeGetName(MlirType type) {
  return wrap(llvm::TypeSwitch<Type, StringRef>(unwrap(type))
                  .Case<VarType, RecordType, VariantType>(
                      [](auto named) { return named.getName().getValue(); })
                  .Default([](Type) { return ""; }));
}

intptr_t mlirSarekTypeGetNumMembers(MlirType type) {
  return isa<ArrayType, sarek::TupleType, RecordType, VariantType>(unwrap(type))
             ? getMemberCount(unwrap(type))
             : 0;
}

static bool hasMember(MlirType type, intptr_t position) {
  return position >= 0 && position < mlirSarekTypeGetNumMembers(type);
}

MlirType mlirSarekTypeGetMember(MlirType type, intptr_t position) {
  return wrap(hasMember(type, position) ? getMemberType(unwrap(type), position)
                                        : Type());
}

MlirStringRef mlirSarekTypeGetMemberName(MlirType type, intptr_t position) {
  if (!hasMember(type, position))
    return wrap(StringRef(""));
  return wrap(llvm::TypeSwitch<Type, StringRef>(unwrap(type))
                  .Case<RecordType, VariantType>([&](auto named) {
                    return named.getNames()[position].getValue();
                  })
                  .Default([](Type) { return ""; }));
}

static bool hasLayout(MlirType type) {
  return isData(unwrap(type)) && !hasTypeVariable(unwrap(type));
}

int64_t mlirSarekTypeGetMemberOffset(MlirType type, intptr_t position) {
  return hasLayout(type) && hasMember(type, position)
             ? getMemberOffset(unwrap(type), position)
             : -1;
}

int64_t mlirSarekTypeGetSize(MlirType type) {
  return hasLayout(type) ? getByteSize(unwrap(type)) : -1;
}

int64_t mlirSarekTypeGetAlignment(MlirType type) {
  return hasLayout(type) ? getAlignment(unwrap(type)) : -1;
}
