// sarek-bench: measures Sarek against the vendors' compilers.

#include "Report.h"
#include "System.h"
#include "support/CommandLine.h"
#include "support/Parsing.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstdlib>

using namespace sarek::bench;
using namespace sarek::tools;

static constexpr Option kOptions[] = {
    {"--device", "NAME",
     "the default is the CPU, and GPUs through every back end", true},
    {"--kernel", "TEXT,...", "only kernels with one of the texts in their name",
     true},
    {"--rounds", "N", "the default is 8 on a CPU and 11 on a GPU"},
    {"--quick", "", "small sizes and one round, to check the results"},
    {"--plan", "PLAN,...", "also time each kernel under these plans", true},
    {"--against-unchecked", "", "the only peer is Sarek without checks"},
    {"--json", "FILE", "write the results and the hardware there too"},
    {"--intel-opencl", "PREFIX",
     "Intel's conda environment; or set SAREK_INTEL_OPENCL"},
    {"--serve", "PEER", "for the processes that the benchmark starts itself"}};

static std::vector<size_t> selectKernels(const CommandLine &line) {
  std::vector<std::string> names = getKernelNames();
  std::vector<bool> chosen(names.size(), !line.has("--kernel"));
  for (const std::string &list : line.getAll("--kernel")) {
    for (std::string_view text : splitOutsideBrackets(list, ',')) {
      bool found = false;
      for (size_t i = 0; i < names.size(); ++i)
        if (names[i].find(text) != std::string::npos)
          chosen[i] = found = true;
      if (!found)
        fail("no kernel's name has '", text, "'; the kernels are ",
             join(names));
    }
  }
  std::vector<size_t> kernels;
  for (size_t i = 0; i < names.size(); ++i)
    if (chosen[i])
      kernels.push_back(i);
  return kernels;
}

static std::vector<SarekDevice *> selectDevices(const CommandLine &line) {
  std::vector<SarekDevice *> devices;
  for (const std::string &name : line.getAll("--device"))
    check(sarekDeviceFind(name.c_str(), &devices.emplace_back()));
  if (!devices.empty())
    return devices;
  for (size_t i = 0; i < sarekDeviceCount(); ++i) {
    const SarekDeviceInfo &info = *sarekDeviceInfo(sarekDeviceAt(i));
    if (!info.is_cpu || std::string_view(info.backend) == "cpu")
      devices.push_back(sarekDeviceAt(i));
  }
  return devices;
}

static Rules chooseRules(const CommandLine &line, const SarekDeviceInfo &info) {
  constexpr int kMostRounds = 10000;
  bool isGpu = !info.is_cpu;
  Rules rules =
      isGpu ? Rules{Scale::Gpu, 11, true} : Rules{Scale::Cpu, 8, false};
  if (line.has("--quick"))
    rules = {Scale::Quick, 1, isGpu};
  if (const char *text = line.get("--rounds")) {
    int64_t rounds = parseInteger(text).value_or(0);
    if (rounds < 1 || rounds > kMostRounds)
      fail("--rounds takes a number from 1 to ", kMostRounds, ", not '", text,
           "'");
    rules.rounds = static_cast<int>(rounds);
  }
  for (const std::string &list : line.getAll("--plan"))
    for (std::string_view plan : splitOutsideBrackets(list, ','))
      rules.plans.emplace_back(plan);
  return rules;
}

static const char *getIntelPrefix(const CommandLine &line) {
  if (const char *prefix = line.get("--intel-opencl"))
    return prefix;
  const char *prefix = std::getenv("SAREK_INTEL_OPENCL");
  return prefix && *prefix ? prefix : nullptr;
}

/// A port fuses the products that its peer does. A GPU's OpenCL compiler may
/// follow either nvcc or those for the CPU.
static Variants getVariants(const SarekDeviceInfo &info) {
  if (info.is_cpu)
    return {""};
  if (std::string_view(info.backend) == "opencl")
    return {"", "cuda"};
  return {"cuda"};
}

static Peers makeUncheckedPeer(SarekDevice *device) {
  auto peer = std::make_unique<Sarek>(device, SAREK_TUNING_EAGER);
  peer->name = "unchecked";
  peer->variant = getVariants(*sarekDeviceInfo(device)).front();
  peer->unchecked = true;
  Peers peers;
  peers.push_back(std::move(peer));
  return peers;
}

/// Vulkan has no compiler of its own, so its peers are those of the hardware.
static Peers findPeers(const CommandLine &line, SarekDevice *device) {
  if (line.has("--against-unchecked"))
    return makeUncheckedPeer(device);
  const SarekDeviceInfo &info = *sarekDeviceInfo(device);
  if (std::string_view(info.backend) == "opencl")
    return findOpenClPeers(device);
  return info.is_cpu ? findCpuPeers(getIntelPrefix(line))
                     : findCudaPeers(device);
}

static std::vector<Row> play(Match &match, const std::vector<size_t> &kernels) {
  std::vector<Row> rows;
  for (size_t kernel : kernels) {
    std::fprintf(stderr, "[%zu/%zu] %s on %s: ", rows.size() + 1,
                 kernels.size(), getKernelNames()[kernel].c_str(),
                 match.getDevice().id);
    const Row &row = rows.emplace_back(match.play(kernel));
    if (row.problem.empty())
      std::fprintf(stderr, "%.2fx\n", getSpeedup(row));
    else
      say(row.problem);
  }
  return rows;
}

static void runBenchmark(const CommandLine &line) {
  if (!line.getInputs().empty())
    fail("unexpected '", line.getInputs().front(),
         "'; choose kernels with --kernel");
  std::vector<size_t> kernels = selectKernels(line);
  // Compile times and tuning must owe nothing to an earlier run.
  setenv("SAREK_CACHE_SIZE", "0", /*overwrite=*/1);
  nlohmann::ordered_json results;
  size_t failures = 0;
  for (SarekDevice *device : selectDevices(line)) {
    const SarekDeviceInfo &info = *sarekDeviceInfo(device);
    Rules rules = chooseRules(line, info);
    Peers peers = findPeers(line, device);
    if (peers.empty() && line.has("--device"))
      fail("there is no peer to compare with on ", info.id);
    if (peers.empty()) {
      say(concat("Skipping ", info.id, ", which has no peer."));
      continue;
    }
    Match match(device, std::move(peers), rules, getVariants(info));
    std::vector<Row> rows = play(match, kernels);
    Limits limits = measureLimits(device, rules.scale);
    printTable(match, rows, limits);
    results.push_back(toJson(match, rows, limits));
    for (size_t kernel : kernels) {
      if (!hasPort(getKernelNames()[kernel], "recursive"))
        continue;
      const Row &row = rows.emplace_back(playRecursion(device, rules, kernel));
      printRecursion(row);
      results.back()["tail_recursion"].push_back(recursionToJson(row));
    }
    failures += std::ranges::count_if(
        rows, [](const Row &row) { return !row.problem.empty(); });
  }
  if (results.empty())
    fail("no device has a peer to compare with");
  if (const char *path = line.get("--json")) {
    OutputFiles files;
    files.add(path, {results.dump(2), "\n"});
    files.commit();
  }
  if (failures != 0)
    fail(counted(failures, "kernel"), " failed");
}

int main(int argc, char **argv) {
  constexpr Usage kUsage{"sarek-bench", "[OPTION]...", kOptions};
  return runTool(kUsage.tool, [&] {
    std::optional<CommandLine> line = CommandLine::parse(kUsage, argc, argv);
    if (line && line->has("--serve"))
      servePeer(line->get("--serve"));
    else if (line)
      runBenchmark(*line);
  });
}
