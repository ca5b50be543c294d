// Launches that go to the engine at once, so that it can fuse them.

#ifndef SAREK_PYTHON_BATCH_H
#define SAREK_PYTHON_BATCH_H

#include "Kernel.h"
#include "Overlap.h"
#include "Scope.h"
#include "Vector.h"

#include <deque>
#include <map>
#include <set>
#include <unordered_map>

namespace sarek::python {

/// The engine's fused pipelines, and the kernels that they point to.
struct TraceCache {
  std::set<std::shared_ptr<SarekModule>> modules;
  Owned<SarekTraceRunner, sarekTraceRunnerFree> runner;
  /// By the kernels of each batch that the default device has refused.
  std::map<std::set<SarekKernel *>, Detour> detours;
};

class Batch {
public:
  /// Its launches go to the device and the streams of `scope`.
  explicit Batch(std::shared_ptr<const Scope> scope)
      : scope(std::move(scope)) {}

  bool belongsTo(const Scope *other) const;
  /// Values are read now, as a launch that ran would read them.
  void add(nb::handle kernel, nb::handle specialization,
           const SarekLaunchSize &size, std::span<const Operand> operands);
  /// Whether a use of these bytes must wait for the launches.
  bool precedes(const Span &span, bool writes) const;
  /// Whether a launch writes to memory that has an address on the host.
  bool writesHostMemory() const;

  void run(TraceCache &cache);
  /// Runs nothing. `getName` names an array that is no temporary.
  std::string explain(TraceCache &cache, nb::handle getName);

private:
  /// All launches that take the same view share one of these.
  struct Array {
    Operand operand;
    /// Null for a temporary, so that its storage tells who else holds it.
    nb::object held;
    Vector vector;
    /// An error names the array's first writer, or else its first user.
    Kernel *kernel;
    size_t position;
    bool read = false, written = false;
    SarekArgument argument{};
    std::string name;
  };

  struct Step {
    nb::object kernel, specialization;
    SarekLaunchSize size;
    std::vector<SarekArgument> arguments;
    /// There is one for each argument, which is null for a value.
    std::vector<Array *> arrays;
    std::vector<const char *> names;
  };

  Array &findArray(const Operand &operand, Kernel &kernel, size_t position);
  std::vector<SarekBuffer *> findTemps() const;
  Home findHome() const;
  std::set<SarekKernel *> getKernels() const;
  /// Explains if there is a place for the output, and else runs.
  void submit(TraceCache &cache, SarekOutput **output);
  void submitTo(SarekDevice *device, const std::vector<SarekBuffer *> &temps,
                TraceCache &cache, SarekOutput **output);

  std::shared_ptr<const Scope> scope;
  std::deque<Array> arrays;
  /// By a vector's storage, or by any other array's Python object.
  std::unordered_multimap<const void *, Array *> arraysByOwner;
  std::deque<std::string> values;
  std::vector<Step> steps;
  /// Other libraries' streams that were current when a launch was made.
  std::set<uintptr_t> foreignStreams;
};

} // namespace sarek::python

#endif // SAREK_PYTHON_BATCH_H
