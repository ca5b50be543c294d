// The dialect's version in MLIR bytecode.

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "sarek/Dialect/Ops.h"

namespace sarek {

// The minor version rises with each new op, type or attribute. The major one
// rises when existing bytecode changes its meaning; `upgradeFromVersion` must
// then rewrite the older form.
static constexpr uint64_t kMajorVersion = 1;
static constexpr uint64_t kMinorVersion = 1;

namespace {
struct SarekBytecode : BytecodeDialectInterface {
  explicit SarekBytecode(Dialect *dialect)
      : BytecodeDialectInterface(dialect) {}

  void writeVersion(DialectBytecodeWriter &writer) const override {
    writer.writeVarInt(kMajorVersion);
    writer.writeVarInt(kMinorVersion);
  }

  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const override {
    uint64_t major = 0, minor = 0;
    if (failed(reader.readVarInt(major)) || failed(reader.readVarInt(minor)))
      return nullptr;
    if (std::pair(major, minor) > std::pair(kMajorVersion, kMinorVersion)) {
      reader.emitError("the bytecode has version ")
          << major << "." << minor
          << " of the sarek dialect, but this Sarek reads versions up to "
          << kMajorVersion << "." << kMinorVersion << "; upgrade Sarek";
      return nullptr;
    }
    return std::make_unique<DialectVersion>();
  }
};
} // namespace

void SarekDialect::registerBytecodeVersion() { addInterfaces<SarekBytecode>(); }

} // namespace sarek
