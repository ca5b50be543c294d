// sarek-bench-runtime: what a launch costs the host, and how fast transfers
// are. On CUDA, the bare driver is measured beside each, and on the CPU OpenMP.

#include "BareCuda.h"
#include "ShortLaunches.h"
#include "sarek-runtime/Graph.h"
#include "support/CommandLine.h"
#include "support/Tool.h"

#include <algorithm>
#include <cstdio>
#include <random>

using namespace sarek;
using namespace sarek::bench;

static constexpr tools::Option kOptions[] = {
    {"--device", "NAME", "the default is the CPU and every GPU", true},
    {"--quick", "", "one round and small transfers, to check the results"}};

static constexpr std::string_view kSource = R"(
sarek.kernel @saxpy(%y: memref<?xf32>, %x: memref<?xf32>, %a: f32) {
  %i = sarek.global_id x
  %xi = memref.load %x[%i] : memref<?xf32>
  %yi = memref.load %y[%i] : memref<?xf32>
  %sum = math.fma %a, %xi, %yi : f32
  memref.store %sum, %y[%i] : memref<?xf32>
}
)";

static constexpr int32_t kBlock = 256;

namespace {
struct Row {
  std::string name;
  Action action;
  /// The launches in one call of the action.
  int launches = 1;
  std::vector<double> milliseconds;

  double getMedian() {
    std::ranges::sort(milliseconds);
    return milliseconds[milliseconds.size() / 2];
  }
};
} // namespace

/// The rows take turns in a shuffled order, so that all meet the same clocks
/// and follow the same others. The first round only warms up. Waiting for the
/// device is not timed.
static void measure(cxx::Device device, std::vector<Row> &rows, int rounds,
                    int batch) {
  std::vector<std::reference_wrapper<Row>> order(rows.begin(), rows.end());
  std::mt19937 random;
  for (int round = 0; round <= rounds; ++round) {
    if (round != 0)
      std::ranges::shuffle(order, random);
    for (Row &row : order) {
      double start = sarekProfileNow();
      for (int done = 0; done < batch; done += row.launches)
        row.action();
      if (round != 0)
        row.milliseconds.push_back((sarekProfileNow() - start) / batch);
      device.synchronize();
    }
  }
}

static bool isCuda(cxx::Device device) {
  return std::string_view(device.info().backend) == "cuda";
}

static cxx::Program loadProgram(cxx::Device device, const cxx::Module &module) {
  std::string_view target = device.info().target;
  SarekTranslation translation{.format =
                                   target == "cuda"     ? SAREK_FORMAT_PTX
                                   : target == "opencl" ? SAREK_FORMAT_OPENCL
                                   : target == "vulkan" ? SAREK_FORMAT_SPIRV
                                                        : SAREK_FORMAT_OBJECT,
                               .arch = device.info().arch,
                               .block = {kBlock, 1, 1}};
  cxx::Handle<SarekOutput, sarekOutputFree> code(cxx::produce<SarekOutput *>(
      sarekModuleTranslate, module.get(), &translation));
  return {device,
          sarekOutputSignature(code.get(), 0),
          {sarekOutputData(code.get()), sarekOutputSize(code.get())}};
}

static void measureLaunches(cxx::Device device, int rounds) {
  // Fewer than any back end queues before it makes the host wait.
  constexpr int kBatch = 48, kGraphLaunches = 16;
  cxx::Module module = cxx::Module::parse("saxpy.mlir", kSource);
  cxx::Kernel kernel = module.kernel();
  cxx::Program program = loadProgram(device, module);
  cxx::Buffer<float> y(device, kBlock), x(device, kBlock);
  cxx::Vector<float> vectorY(kBlock), vectorX(kBlock);
  y.fill(0);
  x.fill(1);
  vectorY.fill(0);
  vectorX.fill(1);
  const float one = 1;
  std::array arguments{y.argument(), x.argument(), cxx::toArgument(one)};
  std::vector<SarekGraphLaunch> launches(
      kGraphLaunches,
      {program.get(), cxx::toSize(1, kBlock), arguments.data(), 3});
  cxx::Handle<SarekGraph, sarekGraphFree> graph(cxx::produce<SarekGraph *>(
      sarekGraphCreate, device.get(), launches.data(), launches.size()));

  std::vector<Row> rows{
      {"program", [&] { program.launch(1, kBlock, y, x, one); }},
      {"engine", [&] { kernel.launch(device, 1, kBlock, y, x, one); }},
      {"engine, with vectors",
       [&] { kernel.launch(device, 1, kBlock, vectorY, vectorX, one); }},
      {"in a graph of 16", [&] { cxx::check(sarekGraphReplay(graph.get())); },
       kGraphLaunches}};
  if (isCuda(device))
    rows.push_back(
        {"bare cuLaunchKernel",
         makeBareLaunch(device, module, kBlock, sarekBufferAddress(y.get()),
                        sarekBufferAddress(x.get()))});
  measure(device, rows, rounds, kBatch);

  // Each launch adds 1.
  auto each = static_cast<float>((rounds + 1) * kBatch);
  if (vectorY.read() != std::vector(kBlock, each) ||
      y.read() !=
          std::vector(kBlock, each * static_cast<float>(rows.size() - 1)))
    tools::fail("the launches on ", device.info().id, " gave a wrong result");
  for (Row &row : rows) {
    std::printf("  launch: %-28s %8.2f us", row.name.c_str(),
                row.getMedian() * 1e3);
    if (isCuda(device))
      std::printf("  %+.2f us",
                  (row.getMedian() - rows.back().getMedian()) * 1e3);
    std::printf("\n");
  }
}

static void measureTransfers(cxx::Device device, int rounds, size_t size) {
  cxx::Buffer<uint8_t> buffer(device, size);
  cxx::Pinned<uint8_t> pinned(device, size);
  std::vector<uint8_t> pageable(size);
  std::ranges::fill(pinned, 7);
  std::vector<Row> rows{
      {"pinned, to the device", [&] { buffer.write(pinned); }},
      {"pinned, from it", [&] { buffer.read(pinned); }},
      {"pageable, from it", [&] { buffer.read(pageable); }},
      {"pageable, to it", [&] { buffer.write(pageable); }}};
  size_t own = rows.size();
  if (isCuda(device)) {
    auto [to, from] = makeBareCopies(device, size);
    rows.push_back({"bare pinned, to it", to});
    rows.push_back({"bare pinned, from it", from});
  }
  measure(device, rows, rounds, 1);
  if (std::ranges::count(pageable, 7) != std::ssize(pageable))
    tools::fail("the copies on ", device.info().id, " gave a wrong result");
  for (size_t i = 0; i < rows.size(); ++i) {
    std::printf("  %3zu MiB: %-27s %8.2f GB/s", size >> 20,
                rows[i].name.c_str(),
                static_cast<double>(size) / rows[i].getMedian() / 1e6);
    if (own + i < rows.size())
      std::printf("  %.1f%% of the driver's",
                  100 * rows[own + i].getMedian() / rows[i].getMedian());
    std::printf("\n");
  }
}

static void run(const tools::CommandLine &line) {
  std::vector<cxx::Device> devices;
  for (const std::string &name : line.getAll("--device"))
    devices.emplace_back(name.c_str());
  if (devices.empty())
    std::ranges::copy_if(
        cxx::Device::list(), std::back_inserter(devices), [](cxx::Device each) {
          return !each.info().is_cpu || each == cxx::Device("cpu");
        });
  bool isQuick = line.has("--quick");
  for (cxx::Device device : devices) {
    const SarekDeviceInfo &info = device.info();
    std::printf("%s: %s, %s\n", info.id, info.name, info.driver);
    measureLaunches(device, isQuick ? 1 : 301);
    if (device == cxx::Device("cpu"))
      measureShortLaunches(device, isQuick);
    if (!info.shares_host_memory)
      measureTransfers(device, isQuick ? 1 : 31,
                       size_t{isQuick ? 1U : 64U} << 20);
  }
}

int main(int argc, char **argv) {
  constexpr tools::Usage kUsage{"sarek-bench-runtime", "[OPTION]...", kOptions};
  return tools::runTool(kUsage.tool, [&] {
    if (auto line = tools::CommandLine::parse(kUsage, argc, argv))
      run(*line);
  });
}
