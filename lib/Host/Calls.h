// Builds the functions through which host code runs pipelines.

#ifndef SAREK_LIB_HOST_CALLS_H
#define SAREK_LIB_HOST_CALLS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "sarek/Dialect/Emitter.h"

namespace sarek {

/// Whether upstream's dialects can pass a value of `type` to a pipeline.
bool isHostType(Type type);

/// sarek-runtime/Call.h declares what the functions call.
class CallBuilder {
public:
  /// Embeds `image`, which is a bundle or else bytecode.
  CallBuilder(ModuleOp module, SymbolTable &symbols, StringRef image,
              bool isBundle);

  /// Puts a function in the place of `pipeline`.
  void replace(PipelineOp pipeline);

private:
  Emitter atStart();
  LLVM::GlobalOp addBytes(StringRef name, StringRef bytes);
  LLVM::LLVMFuncOp declare(StringRef name, Type result, ArrayRef<Type> inputs);
  Value getText(Emitter &b, StringRef text);
  Value putOnStack(Emitter &b, ValueRange words);
  Values describe(Emitter &b, Value argument, bool isUnsigned);

  ModuleOp module;
  SymbolTable &symbols;
  Type pointer;
  int64_t imageSize;
  LLVM::GlobalOp image, state;
  LLVM::LLVMFuncOp call, report;
  llvm::StringMap<LLVM::GlobalOp> texts;
};

} // namespace sarek

#endif // SAREK_LIB_HOST_CALLS_H
