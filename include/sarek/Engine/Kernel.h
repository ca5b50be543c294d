// A kernel of a module: one that is compiled from MLIR as it is launched, one
// of a bundle, or one in another language.

#ifndef SAREK_ENGINE_KERNEL_H
#define SAREK_ENGINE_KERNEL_H

#include "sarek/Engine/Module.h"

namespace sarek::engine {

class SourceKernel;

enum class Intent : uint8_t {
  Launch,
  /// Launch, unless that means compiling or waiting.
  TryLaunch,
  /// Only find the program.
  Prepare,
  /// Find the best program for a launch that will be repeated as it is.
  Repeat,
  /// Only check the sizes and the arguments.
  Check
};

struct Request {
  bool launches() const { return intent <= Intent::TryLaunch; }

  Intent intent;
  SarekDevice *device;
  /// A block of zeros is replaced by the kernel's own.
  SarekLaunchSize size;
  ArrayRef<SarekArgument> arguments;

  /// Receives the program, unless the intent is to launch. The kernel owns it.
  /// A kernel in another language leaves it null.
  SarekProgram *program = nullptr;
  /// Tells whether later launches like this one will run the same program.
  bool settled = false;
  /// Tells whether a `TryLaunch` did nothing.
  bool declined = false;
};

class Kernel {
public:
  virtual ~Kernel() = default;

  const std::string &getName() const { return name; }
  ArrayRef<SarekParameter> getParameters() const { return parameters; }
  bool isGeneric() const { return generic; }

  /// Checks a launch, finds or compiles the program that suits it, and does
  /// what is intended.
  virtual Error dispatch(Request &request) = 0;
  virtual Error describe(ArrayRef<SarekArgument> arguments,
                         const SarekKernelDescription *&description) = 0;
  virtual SarekKernelStatistics getStatistics() { return {}; }

  /// Whether the kernel is MLIR.
  virtual bool isSource() const { return false; }
  /// Infers the type arguments from `arguments`, which need not be valid.
  virtual Error inferTypes(ArrayRef<SarekArgument> arguments,
                           SmallVectorImpl<const abi::Type *> &types) const {
    return nullptr;
  }
  /// Fails unless the kernel is MLIR.
  Error getSource(SourceKernel *&source);
  /// Gets the kernel in core form, for some type arguments.
  Error getCore(ArrayRef<const abi::Type *> types, const CoreKernel *&core);

  /// Dispatches without launching. Completes the block of `size`.
  Error prepare(SarekDevice *device, SarekLaunchSize &size,
                ArrayRef<SarekArgument> arguments, SarekProgram *&program,
                Intent intent = Intent::Prepare);

protected:
  explicit Kernel(StringRef name) : name(name) {}

  std::string name;
  std::vector<SarekParameter> parameters;
  bool generic = false;
};

/// Adds kernels from any modules to `bundle`, and writes it.
Error makeBundle(ArrayRef<BundleItem> items,
                 const SarekTranslation &translation, abi::Bundle bundle,
                 Binary &binary);

/// Gives the code that a launch would run. A zero format means the device's
/// own.
Error show(Kernel &kernel, Request request, SarekFormat format, Binary &binary);

} // namespace sarek::engine

#endif // SAREK_ENGINE_KERNEL_H
