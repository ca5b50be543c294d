// sarek-run: launches one kernel on arrays from .npy files.

#include "sarek-run/Arguments.h"
#include "support/Module.h"
#include "support/Parsing.h"

#include <algorithm>
#include <cstdio>

using namespace sarek::tools;

static constexpr Option kOptions[] = {
    {"--kernel", "NAME", "the kernel, if there are several"},
    {"--device", "NAME[:N]", "default: SAREK_DEVICE, else the best one"},
    {"--grid", "X,Y,Z", "the blocks in the grid; Y and Z default to 1"},
    {"--block", "X,Y,Z", "the threads in a block, unless it is fixed"},
    {"--arg", "[TYPE:]VALUE", "next argument: a.npy, zeros:4x8, 2.5, (1,2)",
     true},
    {"--out", "INDEX=FILE", "save the array argument INDEX, from 0", true},
    {"--check", "", "fault on a bad index or a division by zero"},
    {"--trace", "BX,BY,BZ:TX,TY,TZ", "print one thread's values (interpreter)"},
    {"--list-devices", "", "list the devices, best first"}};

static constexpr Usage kUsage{"sarek-run", "FILE... --grid=X,Y,Z [OPTION]...",
                              kOptions};

static void listDevices() {
  for (size_t i = 0; i < sarekDeviceCount(); ++i) {
    const SarekDeviceInfo *info = sarekDeviceInfo(sarekDeviceAt(i));
    std::string limits =
        concat(info->arch, ", ",
               counted(info->multiprocessor_count,
                       info->is_cpu ? "thread" : "multiprocessor"),
               ", ", info->shared_mem_per_block >> 10, " KiB shared");
    std::printf("%-14s %s (%s)\n", info->id, info->name, limits.c_str());
  }
  for (size_t i = 0; i < sarekBackendCount(); ++i)
    if (const char *reason = sarekBackendUnavailableReason(i))
      std::printf("%-14s unavailable: %s\n", sarekBackendName(i), reason);
}

static SarekDevice *findDevice(const CommandLine &line) {
  constexpr const char *kInterpreter = "interpreter";
  bool traces = line.has("--trace");
  const char *id = line.get("--device");
  SarekDevice *device = nullptr;
  check(sarekDeviceFind(!id && traces ? kInterpreter : id, &device));
  const SarekDeviceInfo *info = sarekDeviceInfo(device);
  if (traces && std::string_view(info->backend) != kInterpreter)
    fail("--trace needs --device=interpreter, not ", info->id);
  return device;
}

static SarekLaunchSize getSize(const CommandLine &line) {
  if (!line.has("--grid"))
    fail("give the number of blocks, as in --grid=64 or --grid=8,8");
  SarekLaunchSize size{};
  std::ranges::copy(parseTriple("--grid", line.get("--grid"), 0, 1), size.grid);
  if (const char *block = line.get("--block"))
    std::ranges::copy(parseTriple("--block", block, 1, 1), size.block);
  return size;
}

static SarekModuleOptions getOptions(const CommandLine &line) {
  SarekModuleOptions options{.checked = line.has("--check"),
                             .trace = line.has("--trace")};
  if (!options.trace)
    return options;
  std::vector<std::string_view> ids =
      splitOutsideBrackets(line.get("--trace"), ':');
  if (ids.size() != 2)
    fail("--trace takes a block and a thread, as in 1,0,0:5,0,0 or 1:5, not '",
         line.get("--trace"), "'");
  std::ranges::copy(parseTriple("--trace", ids[0], 0, 0), options.trace_block);
  std::ranges::copy(parseTriple("--trace", ids[1], 0, 0), options.trace_thread);
  return options;
}

/// Tracing a thread that does not exist would print nothing.
static void checkTraced(const SarekModuleOptions &options,
                        const SarekLaunchSize &size) {
  for (size_t axis = 0; axis < 3; ++axis) {
    if (options.trace_block[axis] >= size.grid[axis])
      fail("--trace: block (", join(options.trace_block),
           ") is outside the grid (", join(size.grid), ")");
    if (size.block[axis] != 0 && options.trace_thread[axis] >= size.block[axis])
      fail("--trace: thread (", join(options.trace_thread),
           ") is outside the block (", join(size.block), ")");
  }
}

static std::vector<Assignment> getOutputs(const CommandLine &line,
                                          const SarekKernel *kernel) {
  std::vector<Assignment> outputs;
  size_t count = sarekKernelParameterCount(kernel);
  for (const std::string &text : line.getAll("--out")) {
    size_t index =
        outputs.emplace_back(parseAssignment("--out", text, "FILE")).index;
    if (index >= count)
      fail("--out=", text, ": kernel '", sarekKernelName(kernel), "' has ",
           counted(count, "parameter"), ", counted from 0");
    if (sarekKernelParameter(kernel, index).rank < 0)
      fail("--out=", text, ": parameter ", index, " of kernel '",
           sarekKernelName(kernel), "' is a value; only arrays can be saved");
  }
  return outputs;
}

static void run(const CommandLine &line) {
  SarekModuleOptions options = getOptions(line);
  Owned<SarekModule> module = loadModule(line, options);
  SarekKernel *kernel = nullptr;
  check(sarekModuleFindKernel(module.get(), line.get("--kernel"), &kernel));
  SarekDevice *device = findDevice(line);
  SarekLaunchSize size = getSize(line);
  if (options.trace)
    checkTraced(options, size);
  std::vector<Assignment> outputs = getOutputs(line, kernel);
  std::vector<Argument> arguments =
      makeArguments(kernel, device, line.getAll("--arg"));

  std::vector<SarekArgument> views(arguments.size());
  std::ranges::transform(arguments, views.begin(), &Argument::view);
  check(sarekKernelLaunch(kernel, device, &size, views.data(), views.size()));
  check(sarekDeviceSynchronize(device));

  OutputFiles files;
  for (const auto &[index, path] : outputs)
    arguments[index].save(files, path);
  files.commit();
}

int main(int argc, char **argv) {
  return runTool(kUsage.tool, [&] {
    std::optional<CommandLine> line = CommandLine::parse(kUsage, argc, argv);
    if (line && line->has("--list-devices"))
      listDevices();
    else if (line)
      run(*line);
  });
}
