// The passes that lower kernels for Vulkan.

include "mlir/Pass/PassBase.td"

def ConvertSarekToSpirVPass : Pass<"convert-sarek-to-spirv", "::mlir::ModuleOp"> {
  let summary = "Lower a `gpu.module` of kernels to the SPIR-V dialect";
  let description = [{
    Each kernel becomes a compute shader for Vulkan 1.2. The arguments that it
    uses become push constants, in which a buffer is a device address. An
    operation that Vulkan lacks, or defines less strictly than Sarek does, is
    built from other ops. A kernel is refused if it needs a feature that `arch`
    does not list. [vulkan.md](vulkan.md) describes the shader's interface.
  }];
  let options = [
    Option<"arch", "arch", "std::string", [{""}],
           "'vulkan1.2' and the device's features; by default a desktop GPU's">];
  let dependentDialects = ["::mlir::spirv::SPIRVDialect"];
}

def LowerVulkanTilesPass : Pass<"sarek-lower-vulkan-tiles", "::sarek::KernelOp"> {
  let summary = "Turn tiles into the code of threads, with cooperative matrices";
  let description = [{
    This is `--sarek-expand-tiles` with other products. Their sums stay cooperative
    matrices across a loop, and pass through shared memory to any other op.
  }];
  let options = [
    Option<"sharedLimit", "shared-limit", "int64_t", "49152",
           "The bytes of shared memory that a block may use">,
    Option<"isGpu", "gpu", "bool", "true",
           "Whether registers and fused multiply-adds pay">];
  let dependentDialects = ["::sarek::SarekDialect",
                           "::mlir::spirv::SPIRVDialect",
                           "::mlir::vector::VectorDialect"];
}
