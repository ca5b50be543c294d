// A kernel of a module: one that is compiled from MLIR as it is launched, one
// of a bundle, or one in another language.

#ifndef SAREK_ENGINE_KERNEL_H
#define SAREK_ENGINE_KERNEL_H

#include "sarek/Engine/Module.h"

namespace sarek::engine {

class SourceKernel;
struct Variant;

enum class Intent : uint8_t {
  Launch,
  /// Launch, unless that means compiling or waiting.
  TryLaunch,
  /// Only find the program, and wait for no more than a launch would.
  Peek,
  /// Only find the program, and wait for what is being compiled for the launch.
  Prepare,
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

  /// If the intent is `Peek` or `Prepare`, this receives the program that all
  /// later launches like this one will run, if that is known. The kernel owns
  /// it.
  SarekProgram *program = nullptr;
  /// Receives the variant that a kernel in MLIR has chosen.
  const Variant *variant = nullptr;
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
  /// Fails unless the kernel is MLIR.
  Error getSource(SourceKernel *&source);

protected:
  explicit Kernel(StringRef name) : name(name) {}

  std::string name;
  std::vector<SarekParameter> parameters;
  bool generic = false;
};

/// Returns whether the compiles in the background were all over in time.
bool waitForCompiles(double milliseconds);

/// Adds kernels from any modules to `bundle`, and writes it.
Error makeBundle(ArrayRef<BundleItem> items,
                 const SarekTranslation &translation, abi::Bundle bundle,
                 Binary &binary);

/// Gives the code that a launch would run. A zero format means the device's
/// own.
Error show(Kernel &kernel, Request request, SarekFormat format, Binary &binary);

} // namespace sarek::engine

#endif // SAREK_ENGINE_KERNEL_H
