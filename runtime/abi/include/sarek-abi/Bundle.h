// The bundle: compiled kernels in one file. docs/bundles.md gives the format.

#ifndef SAREK_ABI_BUNDLE_H
#define SAREK_ABI_BUNDLE_H

#include "sarek-abi/Signature.h"

namespace sarek::abi {

/// A parameter's relation to the type parameters of a generic kernel, unless it
/// is the number, from 1, of the one that it is.
constexpr int32_t kNotGeneric = 0, kHoldsVariable = -1;

/// One variant of a kernel, for one architecture.
struct BundleCode {
  /// The back end whose kind of code it is.
  std::string target;
  std::string arch;
  /// The size of its warps if they rest on the subgroups of `arch`, or zero.
  int32_t warpSize = 0;
  /// The optimizations that made it, for people to read.
  std::string plan;
  Signature signature;
  std::string bytes;
};

/// A kernel, for one set of type arguments.
struct BundleKernel {
  /// The name and the parameters, and the block if the kernel fixes it.
  Signature signature;
  /// Empty, or one for each parameter.
  std::vector<int32_t> variables;
  /// A launch takes the first that fits.
  std::vector<BundleCode> codes;
  /// The targets that refused the kernel, and why.
  std::vector<std::pair<std::string, std::string>> refusals;
};

/// Anything else, such as a pipeline.
struct BundleSection {
  std::string kind;
  std::string name;
  std::string bytes;
};

struct Bundle {
  std::string producer;
  std::vector<BundleKernel> kernels;
  std::vector<BundleSection> sections;
};

std::string writeBundle(const Bundle &bundle);

/// Whether the bytes start as a bundle does.
bool isBundle(std::string_view bytes);

/// Returns nothing, and says why, if the bytes are not a whole bundle.
std::optional<Bundle> readBundle(std::string_view bytes, std::string &problem);

} // namespace sarek::abi

#endif // SAREK_ABI_BUNDLE_H
