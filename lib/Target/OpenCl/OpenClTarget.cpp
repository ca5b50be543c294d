// The compiler's back end for OpenCL, which prints core form as OpenCL C.

#include "Legalize.h"
#include "Printer.h"
#include "sarek/Conversion/Passes.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Target/Target.h"

namespace sarek {

static constexpr StringRef kUsualArch = "opencl1.2+fp64+int64_atomics";

namespace {
struct OpenClTarget : Target {
  explicit OpenClTarget(const OpenClArch &arch) : arch(arch) {
    device = {.nativeBodies = "opencl",
              .firstSplitAxis = 1,
              .coarsens = true,
              .approximations = arch.ptx,
              // This is the least that OpenCL promises.
              .argumentLimit = 1024,
              .emulatesWarps = !arch.hasWarps()};
    if (!arch.fp64)
      f64Refusal = "f64 needs the feature 'fp64' (cl_khr_fp64), which this "
                   "OpenCL device lacks";
  }

  /// The prefix keeps a name apart from OpenCL's keywords, built-ins and
  /// macros. Drivers name files after a kernel, so it must not be too long.
  LogicalResult prepare(ModuleOp, Signatures signatures) const override {
    for (abi::Signature &signature : signatures)
      signature.entry =
          shortenEntry(getPrefixedEntry(signature.name), signature.name, 100);
    return success();
  }

  FailureOr<std::string> emit(ModuleOp module,
                              Signatures signatures) const override {
    opencl::Prelude prelude;
    prelude.add("#pragma OPENCL FP_CONTRACT OFF");
    if (arch.fp64)
      prelude.enable("cl_khr_fp64");
    std::string kernels;
    for (auto [kernel, signature] :
         llvm::zip(module.getOps<KernelOp>(), signatures)) {
      if (failed(verifyCoreForm(kernel)) ||
          failed(opencl::legalize(kernel, arch)))
        return failure();
      FailureOr<std::string> text =
          opencl::KernelPrinter(kernel, arch, prelude).print(signature.entry);
      if (failed(text))
        return failure();
      kernels += *text;
    }
    return prelude.getText() + kernels;
  }

  OpenClArch arch;
};
} // namespace

static TargetOrError create(StringRef name) {
  llvm::Expected<OpenClArch> arch =
      OpenClArch::parse(name.empty() ? kUsualArch : name);
  if (!arch)
    return arch.takeError();
  return std::make_unique<OpenClTarget>(*arch);
}

static std::vector<BundleProfile> getProfiles() {
  std::string usual(kUsualArch);
  return {{usual + "+ptx"}, {usual + "+cpu"}, {usual}, {"opencl1.2"}};
}

static constexpr OutputFormat kFormats[] = {{"opencl", "OpenCL C 1.2", create}};

extern constexpr TargetBackend kOpenClBackend{.name = "opencl",
                                              .archPrefix = "opencl",
                                              .createTarget = create,
                                              .formats = kFormats,
                                              .getProfiles = getProfiles};

} // namespace sarek
