// Which types kernels compute with, and how they lie in memory.

#ifndef SAREK_DIALECT_LAYOUT_H
#define SAREK_DIALECT_LAYOUT_H

#include "sarek/Dialect/Ops.h"

namespace sarek {

/// Whether this is `index`, or a bool, integer or float in the table of number
/// types. An integer may have any signedness.
bool isScalar(Type type);

/// Whether this is a tuple, record, array, variant or complex number.
bool isAggregate(Type type);

/// Whether memory can hold this: a scalar, an aggregate or a type variable.
bool isData(Type type);
/// Whether `type` is a type variable, or holds one.
bool hasTypeVariable(Type type);

/// The type of the values that a declared type has: `ui8` gives `i8`.
Type toSignless(Type type);

/// The width of an integer or float type, with index at 64 bits.
unsigned getBitWidth(Type scalar);

/// The size and alignment in bytes of data without type variables.
int64_t getByteSize(Type type);
int64_t getAlignment(Type type);

/// The members of an aggregate. Those of a variant are its payloads, with
/// `none` for a case that has none; those of a complex number its two parts.
int64_t getMemberCount(Type aggregate);
Type getMemberType(Type aggregate, int64_t position);
int64_t getMemberOffset(Type aggregate, int64_t position);

/// The position of a record's field or a variant's case.
std::optional<int64_t> findMember(Type aggregate, StringRef name);

/// One step of a path into an aggregate.
struct PathStep {
  Type aggregate;
  /// This is absent for a position that is only known at run time.
  std::optional<int64_t> position;
};

/// Follows `path` from `type` and returns the member's declared type. `error`
/// may be null if the path is known to be valid.
FailureOr<Type> resolvePath(Type type, ArrayAttr path,
                            SmallVectorImpl<PathStep> &steps,
                            function_ref<InFlightDiagnostic()> error = nullptr);

/// Whether a memref lies in the memory that a block shares.
bool isSharedMemory(MemRefType type);
Attribute getSharedMemorySpace(MLIRContext *context);

/// The most bytes in a value of an aggregate type.
constexpr int64_t kMaxAggregateBytes = 1 << 16;

} // namespace sarek

#endif // SAREK_DIALECT_LAYOUT_H
