// The pass that lets host code run pipelines.

#ifndef SAREK_HOST_PASSES_TD
#define SAREK_HOST_PASSES_TD

include "mlir/Pass/PassBase.td"

def LowerHostPass : Pass<"sarek-lower-host", "::mlir::ModuleOp"> {
  let summary = "Turn pipelines into functions that call Sarek's C API";
  let description = [{
    Each `sarek.pipeline` becomes a `func.func` of the same name and type, and
    each `sarek.call` of a pipeline becomes a `func.call`. The function takes
    arrays in the host's memory, runs the pipeline on the default device, and
    returns when the arrays hold its results. After an error it prints the message
    and aborts.

    The kernels move into a global constant, as bytecode that `libsarek` compiles
    at the first call. With the option `bundle`, the constant holds that file
    instead, and the program needs only `libsarek-runtime`.
  }];
  let options = [
    Option<"bundle", "bundle", "std::string", [{""}],
           "What `sarek-translate --sarek-to-bundle` made of this module">,
    Option<"keepKernels", "keep-kernels", "bool", "false",
           "Leave the kernels in the module too, for further lowering">];
  let dependentDialects = ["::mlir::cf::ControlFlowDialect",
                           "::mlir::complex::ComplexDialect",
                           "::mlir::func::FuncDialect",
                           "::mlir::LLVM::LLVMDialect"];
}

#endif // SAREK_HOST_PASSES_TD
