// Graphs. The back end's own graph holds addresses, so it is made again if a
// vector has moved to other memory.

#include "sarek-runtime/Graph.h"
#include "core/Checks.h"
#include "core/Debug.h"
#include "core/Device.h"
#include "core/Launch.h"
#include "core/Profile.h"
#include "core/Types.h"

#include <utility>

using namespace sarek;
using namespace sarek::runtime;

struct SarekGraph {
  explicit SarekGraph(SarekDevice &device) : device(device) {}
  ~SarekGraph() { dropNative(); }

  void add(const SarekGraphLaunch &given);
  void rebind(std::span<const SarekGraphLaunch> given);
  void replay();

  std::mutex mutex;

private:
  /// A copy that lasts as long as `kept`.
  template <typename T>
  static T *keep(std::vector<std::shared_ptr<void>> &kept, const T *items,
                 size_t count) {
    if (!items)
      return nullptr;
    auto copy = std::make_shared<std::vector<T>>(items, items + count);
    kept.push_back(copy);
    return copy->data();
  }

  bool noteAddresses();
  void makeNative(uint64_t log);
  void dropNative();

  SarekDevice &device;
  /// Each launch that was given, even with an empty grid.
  struct Source {
    uint32_t program;
    std::span<SarekArgument> arguments;
  };
  std::vector<Source> sources;
  std::vector<Launch> launches;
  std::vector<LogWriter> writers;
  /// What the launches point to.
  std::vector<std::shared_ptr<void>> kept;
  /// Of all operands, at the last replay.
  std::vector<uint64_t> addresses;
  bool areFactsChecked = false;
  /// A native graph would repeat the numbers of its launches.
  bool numbersLaunches = false;

  void *native = nullptr;
  std::vector<SarekStep> steps;
  std::vector<std::vector<uint64_t>> slots;
};

void SarekGraph::add(const SarekGraphLaunch &given) {
  const SarekProgram &program = require(given.program, "program");
  const abi::Signature &signature = program.getSignature();
  if (&program.device != &device)
    failMismatch(SAREK_ERROR_ARGUMENT, signature.name,
                 {"a program of " + device.id, "one of " + program.device.id});
  checkArguments(signature, device, given.arguments, given.count);
  Launch launch{&program, given.size};
  checkSize(signature, device, launch.size);

  SarekArgument *arguments = keep(kept, given.arguments, given.count);
  for (SarekArgument &each : std::span(arguments, given.count)) {
    if (each.buffer) {
      each.shape = keep(kept, each.shape, each.rank);
      each.strides = keep(kept, each.strides, each.rank);
    } else {
      each.value = keep(kept, static_cast<const std::byte *>(each.value),
                        unwrap(each.type)->size);
    }
  }
  sources.push_back({program.writer.id, {arguments, given.count}});
  if (isEmptyGrid(launch.size))
    return;

  std::vector<abi::Operand> operands(given.count);
  describeOperands(device, {arguments, given.count}, operands.data());
  launch.arguments = arguments;
  launch.operands = keep(kept, operands.data(), operands.size());
  launch.checkFacts();
  launches.push_back(launch);
  addresses.resize(addresses.size() + given.count);
  numbersLaunches |= program.numbersLaunches;
  if (program.usesLog)
    writers.push_back(program.writer);
}

void SarekGraph::rebind(std::span<const SarekGraphLaunch> given) {
  auto isAlike = [](const SarekGraphLaunch &launch, const Source &source) {
    return launch.program && launch.program->writer.id == source.program &&
           launch.count == source.arguments.size() &&
           (launch.arguments || launch.count == 0);
  };
  if (!std::ranges::equal(given, sources, isAlike))
    fail(SAREK_ERROR_ARGUMENT,
         "a graph must be replayed with the programs that it was made of");
  for (size_t i = 0; i < given.size(); ++i) {
    std::span<SarekArgument> own = sources[i].arguments;
    abi::SmallVector<SarekArgument, kInlineArguments> next(own.begin(),
                                                           own.end());
    for (size_t k = 0; k < own.size(); ++k) {
      next[k].buffer = given[i].arguments[k].buffer;
      next[k].offset = given[i].arguments[k].offset;
    }
    checkArguments(given[i].program->getSignature(), device, next.data(),
                   own.size());
    std::copy_n(next.data(), own.size(), own.begin());
  }
  for (const Launch &launch : launches)
    describeOperands(device, launch.getArguments(), launch.operands);
}

/// Returns whether any has changed.
bool SarekGraph::noteAddresses() {
  bool hasChanged = false;
  uint64_t *noted = addresses.data();
  for (const Launch &launch : launches)
    for (const abi::Operand &operand :
         std::span(launch.operands, launch.getArguments().size()))
      hasChanged |= std::exchange(*noted++, operand.address) != operand.address;
  return hasChanged;
}

void SarekGraph::makeNative(uint64_t log) {
  steps.clear();
  slots.clear();
  for (const Launch &launch : launches) {
    const SarekProgram &program = *launch.program;
    for (Parts parts(program, launch.size, launch.operands, log);
         !parts.empty();) {
      slots.emplace_back(program.getSignature().slots.size());
      steps.push_back({program.kernel, parts.take(slots.back().data())});
    }
  }
  device.call(&SarekBackend::create_graph, steps.data(), steps.size(), &native);
}

void SarekGraph::dropNative() {
  if (native)
    device.call(&SarekBackend::destroy_graph, std::exchange(native, nullptr));
}

void SarekGraph::replay() {
  SarekStream &stream = device.streams.getCurrent();
  Residency residency(stream, launches);
  if (noteAddresses()) {
    dropNative();
    areFactsChecked = false;
  }
  for (size_t i = 0; !areFactsChecked && i < launches.size(); ++i)
    launches[i].checkFacts();
  areFactsChecked = true;
  auto launchNative = [&](uint64_t log) {
    if (!native)
      makeNative(log);
    device.call(&SarekBackend::launch_graph, stream.handle, native);
  };
  residency.run([&] {
    // One launch gains nothing, and whoever watches wants to see each.
    if (!device.backend->create_graph || stream.worker || launches.size() < 2 ||
        numbersLaunches || isProfiled() || isDebugged(SAREK_DEBUG_EXECUTE)) {
      for (const Launch &launch : launches)
        launch.start(stream);
    } else if (writers.empty()) {
      launchNative(0);
    } else {
      device.log.launchWith(writers, stream, launchNative);
    }
  });
}

SarekError *sarekGraphCreate(SarekDevice *device,
                             const SarekGraphLaunch *launches, size_t count,
                             SarekGraph **graph) {
  return guard([&] {
    require(graph, "graph") = nullptr;
    auto made = std::make_unique<SarekGraph>(require(device, "device"));
    for (size_t i = 0; i < count; ++i)
      made->add((&require(launches, "launches"))[i]);
    *graph = made.release();
  });
}

void sarekGraphFree(SarekGraph *graph) { delete graph; }

SarekError *sarekGraphReplay(SarekGraph *graph) {
  return guard([&] {
    std::scoped_lock lock(require(graph, "graph").mutex);
    graph->replay();
  });
}

SarekError *sarekGraphReplayWith(SarekGraph *graph,
                                 const SarekGraphLaunch *launches,
                                 size_t count) {
  return guard([&] {
    std::scoped_lock lock(require(graph, "graph").mutex);
    graph->rebind(
        {count != 0 ? &require(launches, "launches") : nullptr, count});
    graph->replay();
  });
}
