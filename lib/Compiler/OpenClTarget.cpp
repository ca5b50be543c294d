// The OpenCL target, whose code is source text.

#include "../Target/OpenCl/OpenCl.h"
#include "F64.h"
#include "sarek/Compiler/Target.h"
#include "sarek/Conversion/Passes.h"
#include "llvm/Support/xxhash.h"

namespace sarek {

/// The prefix keeps a name apart from OpenCL's keywords, built-ins and macros.
/// Drivers name files after a kernel, so the end of a long name is hashed.
static std::string getEntry(StringRef kernel) {
  constexpr size_t kLongest = 100;
  std::string entry = getPrefixedEntry(kernel);
  if (entry.size() <= kLongest)
    return entry;
  return entry.substr(0, kLongest) + "_" +
         llvm::utohexstr(llvm::xxh3_64bits(kernel));
}

namespace {
struct OpenClTarget : Target {
  explicit OpenClTarget(const OpenClArch &arch) : arch(arch) {
    device.backend = "opencl";
    device.emulatesWarps = !arch.hasWarps();
    device.firstSplitAxis = 1;
    device.approximations = arch.ptx;
    // The least that OpenCL promises.
    device.argumentLimit = 1024;
  }

  FailureOr<std::string>
  generate(ModuleOp module,
           MutableArrayRef<abi::Signature> signatures) const override {
    if (!arch.fp64 &&
        failed(refuseF64(module, "f64 needs the feature 'fp64' (cl_khr_fp64), "
                                 "which this OpenCL device lacks")))
      return failure();
    SmallVector<std::string> entries;
    for (abi::Signature &signature : signatures)
      signature.entry = entries.emplace_back(getEntry(signature.name));
    return translateToOpenCl(module, entries, arch);
  }

  OpenClArch arch;
};
} // namespace

TargetOrError createOpenClTarget(StringRef arch) {
  llvm::Expected<OpenClArch> parsed =
      OpenClArch::parse(arch.empty() ? "opencl1.2+fp64+int64_atomics" : arch);
  if (!parsed)
    return parsed.takeError();
  return std::make_unique<OpenClTarget>(*parsed);
}

} // namespace sarek
