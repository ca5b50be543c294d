// Makes Sarek's dialects and passes known to a compiler that embeds them.

#ifndef SAREK_COMPILER_REGISTRATION_H
#define SAREK_COMPILER_REGISTRATION_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace sarek {

/// The sarek dialect, and all that its passes take or make.
void registerAllDialects(mlir::DialectRegistry &registry);

/// Every pass, and the `--sarek-lower-to-*` pipelines. It may be called again.
void registerAllPasses();

} // namespace sarek

#endif // SAREK_COMPILER_REGISTRATION_H
