// Something that runs the benchmark's kernels: Sarek, or one of its peers.

#ifndef SAREK_BENCH_CONTENDER_H
#define SAREK_BENCH_CONTENDER_H

#include "Workloads.h"
#include "support/Tool.h"

namespace sarek::bench {

using tools::check;
using tools::concat;
using tools::fail;
using tools::Owned;

class Contender {
public:
  Contender() = default;
  Contender(const Contender &) = delete;
  Contender &operator=(const Contender &) = delete;
  virtual ~Contender() = default;

  /// Compiles the kernel, and copies its data into buffers of its own.
  virtual void load(const Workload &workload) = 0;
  /// Queues `ahead` launches and then one more, and returns the milliseconds of
  /// that one.
  virtual double time(int ahead) = 0;
  /// `result` has the size of the kernel's first argument.
  virtual void read(std::span<Word> result) = 0;

  std::string name;
  /// Its version or options.
  std::string description;
};

/// A buffer on `device` that holds the argument's words.
Owned<SarekBuffer> upload(SarekDevice *device, const Argument &argument);

/// Launches through Sarek's runtime, and is timed by its events.
class RuntimeContender : public Contender {
public:
  double time(int ahead) override;
  void read(std::span<Word> result) override;

protected:
  explicit RuntimeContender(SarekDevice *device);

  /// The arguments point into `workload`, which must outlast the launches.
  void bind(const Workload &workload);
  /// Undoes the launches since then.
  void restoreResult(const Workload &workload);
  virtual void launch() = 0;

  SarekDevice *device;
  SarekLaunchSize size{};
  std::vector<SarekArgument> arguments;

private:
  std::vector<Owned<SarekBuffer>> buffers;
  Owned<SarekEvent> start, end;
};

} // namespace sarek::bench

#endif // SAREK_BENCH_CONTENDER_H
