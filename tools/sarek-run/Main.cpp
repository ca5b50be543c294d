// sarek-run: runs a kernel or a pipeline on arrays from .npy files.

#include "sarek-client/Fallback.h"
#include "sarek-run/Arguments.h"
#include "sarek-run/Devices.h"
#include "sarek-run/Timing.h"
#include "sarek-runtime/External.h"
#include "support/Module.h"
#include "support/Parsing.h"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <unistd.h>

using namespace sarek::tools;

static constexpr Option kOptions[] = {
    {"--kernel", "NAME", "the kernel, if there are several"},
    {"--pipeline", "NAME", "a pipeline, which takes no grid"},
    {"--fuse", "MODE", "on, off, or always (on the interpreter too)"},
    {"--explain", "", "say what a pipeline fuses, and why not the rest"},
    {"--device", "NAME[:N]", "default: SAREK_DEVICE, else the best; or all"},
    {"--grid", "X,Y,Z", "the blocks in the grid; Y and Z default to 1"},
    {"--block", "X,Y,Z", "the threads in a block, unless it is fixed"},
    {"--arg", "[TYPE:]VALUE", "next argument: a.npy, zeros:4x8, 2.5, (1,2)",
     true},
    {"--out", "INDEX=FILE", "save the array argument INDEX, from 0", true},
    {"--check", "", "check indices and divisions even if SAREK_CHECK is 0"},
    {"--unchecked", "", "do not check indices and divisions"},
    {"--trace", "BX,BY,BZ:TX,TY,TZ", "print one thread's values (interpreter)"},
    {"--repeat", "N", "launch N times on the same arrays, and time it"},
    {"--tolerance", "R", "how far floats may differ under --device=all"},
    {"--tune", "MODE", "off, auto or eager (default: SAREK_TUNE)"},
    {"--plan", "PLAN", "force one plan, such as blocks=4x2"},
    {"--remarks", "", "say what the compiler and the tuner do"},
    {"--save-bundle", "FILE", "write a bundle with the tuned code"},
    {"--profile", "FILE", "write a trace that Perfetto opens"},
    {"--cache-stats", "", "print the cache's hits and misses"},
    {"--define", "NAME[=VALUE]", "a macro for .cu, .cl or .comp", true},
    {"--shared", "BYTES", "dynamic shared memory for .cu, .ptx or .cl"},
    {"--list-devices", "", "list the devices, best first"},
    {"--verbose", "", "with --list-devices, show all capabilities"}};

static constexpr Usage kUsage{"sarek-run", "FILE... --grid=X,Y,Z [OPTION]...",
                              kOptions};

static bool wantsAllDevices(const CommandLine &line) {
  return line.has("--device") &&
         std::string_view(line.get("--device")) == "all";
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

static int64_t getCount(const CommandLine &line, std::string_view option,
                        int64_t least) {
  std::optional<int64_t> count =
      line.has(option) ? parseInteger(line.get(option)) : least;
  if (!count || *count < least)
    fail(option, " takes a whole number of at least ", least, ", not '",
         line.get(option), "'");
  return *count;
}

static SarekTuning getTuning(const CommandLine &line) {
  static constexpr std::string_view kModes[] = {"off", "auto", "eager"};
  if (!line.has("--tune"))
    return SAREK_TUNING_DEFAULT;
  const auto *found = std::ranges::find(kModes, line.get("--tune"));
  if (found == std::end(kModes))
    fail("--tune takes off, auto or eager, not '", line.get("--tune"), "'");
  return static_cast<SarekTuning>(SAREK_TUNING_OFF + (found - kModes));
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
                             .trace = line.has("--trace"),
                             .tuning = getTuning(line),
                             .shared_bytes = getCount(line, "--shared", 0),
                             .unchecked = line.has("--unchecked")};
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
                                          const Entry &entry) {
  std::vector<Assignment> outputs;
  std::vector<SarekParameter> parameters = entry.getParameters();
  size_t count = parameters.size();
  for (const std::string &text : line.getAll("--out")) {
    size_t index =
        outputs.emplace_back(parseAssignment("--out", text, "FILE")).index;
    if (index >= count)
      fail("--out=", text, ": ", entry.describe(), " has ",
           counted(count, "parameter"), ", counted from 0");
    if (parameters[index].rank == SAREK_RANK_VALUE)
      fail("--out=", text, ": parameter ", index, " of ", entry.describe(),
           " is a value; only arrays can be saved");
  }
  return outputs;
}

static Owned<SarekModule> load(const CommandLine &line,
                               SarekModuleOptions options) {
  std::vector<std::string> defines = line.getAll("--define");
  std::vector<const char *> macros(defines.size());
  std::ranges::transform(defines, macros.begin(), &std::string::c_str);
  options.defines = macros.data();
  options.define_count = macros.size();
  // Another language is compiled as it is loaded.
  auto isForeign = [](const std::string &path) {
    return sarekExternalKindOf(path.c_str()) != SAREK_EXTERNAL_NONE;
  };
  if (line.has("--device") && !wantsAllDevices(line) &&
      std::ranges::any_of(line.getInputs(), isForeign))
    options.device = findDevice(line);
  return loadModule(line, options);
}

/// On a CPU, a kernel's bad access is this process's.
static void explainCrashes() {
  struct sigaction action{};
  action.sa_handler = [](int) {
    constexpr std::string_view kMessage =
        "sarek-run: error: the launch crashed, probably on an index outside an "
        "array; --check or --device=interpreter finds the access\n";
    [[maybe_unused]] ssize_t count =
        write(STDERR_FILENO, kMessage.data(), kMessage.size());
    _exit(1);
  };
  for (int signal : {SIGSEGV, SIGBUS})
    sigaction(signal, &action, nullptr);
}

static void checkCombination(const CommandLine &line) {
  const char *trace = std::getenv("SAREK_TRACE");
  for (const char *path :
       {line.get("--save-bundle"), line.get("--profile"), trace}) {
    checkNotSource(line, path);
    checkNotArgument(line.getAll("--arg"), path);
  }
  if (wantsAllDevices(line) && line.has("--trace"))
    fail("--trace needs --device=interpreter, not all");
  if (!wantsAllDevices(line) && line.has("--tolerance"))
    fail("--tolerance needs --device=all");
}

static std::string makeBundle(SarekKernel *kernel) {
  SarekTranslation translation{.format = SAREK_FORMAT_BUNDLE, .launched = true};
  SarekOutput *output = nullptr;
  check(sarekKernelsToBundle(&kernel, 1, &translation, &output));
  Owned<SarekOutput> owner(output, sarekOutputFree);
  return {sarekOutputData(output), sarekOutputSize(output)};
}

static void run(const CommandLine &line) {
  checkCombination(line);
  SarekModuleOptions options = getOptions(line);
  int64_t repeats = getCount(line, "--repeat", 1);
  std::optional<Timing> timing;
  if (line.has("--repeat") || line.has("--profile"))
    timing.emplace();
  Owned<SarekModule> module = load(line, options);
  Entry entry(module.get(), line);
  SarekDevice *device = sarekModuleDevice(module.get());
  bool isDefault = !device && !options.trace && !line.has("--device");
  if (!wantsAllDevices(line) && (!device || options.trace))
    device = findDevice(line);
  SarekLaunchSize size = entry.kernel ? getSize(line) : SarekLaunchSize{};
  if (options.trace)
    checkTraced(options, size);
  std::vector<Assignment> outputs = getOutputs(line, entry);
  for (const Assignment &output : outputs)
    checkNotSource(line, output.value.c_str());
  // Reports stay out of an array that goes to standard output.
  FILE *report = std::ranges::count(outputs, "-", &Assignment::value) != 0
                     ? stderr
                     : stdout;

  auto runOn = [&](SarekDevice *each) {
    std::vector<Argument> arguments =
        makeArguments(entry, each, line.getAll("--arg"));
    std::vector<SarekArgument> views(arguments.size());
    std::ranges::transform(arguments, views.begin(), &Argument::view);
    if (line.has("--explain"))
      std::fputs(entry.explain(each, views).c_str(), report);
    explainCrashes();
    for (int64_t i = 0; i < repeats; ++i) {
      entry.start(each, size, views);
      check(sarekDeviceSynchronize(each));
    }
    if (line.has("--repeat"))
      timing->report(report, entry.getName(), each,
                     entry.kernel ? sarekKernelStatistics(entry.kernel).plan
                                  : nullptr);
    return arguments;
  };
  std::vector<Argument> arguments;
  if (wantsAllDevices(line))
    arguments =
        compareDevices(runOn, parseTolerance(line.get("--tolerance")), report);
  else if (!isDefault)
    arguments = runOn(device);
  else
    sarek::client::runWithFallback<Failure>(
        device, [&](SarekDevice *each) { arguments = runOn(each); });

  OutputFiles files;
  for (const auto &[index, path] : outputs) {
    if (!arguments[index].buffer)
      fail("--out: argument ", index, " is a value; only arrays can be saved");
    arguments[index].save(files, path);
  }
  if (const char *path = line.get("--save-bundle"))
    files.add(path, {makeBundle(entry.kernel)});
  if (const char *path = line.get("--profile"))
    timing->writeTrace(files.stage(path).c_str());
  files.commit();
  if (line.has("--cache-stats"))
    reportCache(report);
}

int main(int argc, char **argv) {
  return runTool(kUsage.tool, [&] {
    std::optional<CommandLine> line = CommandLine::parse(kUsage, argc, argv);
    if (line && line->has("--list-devices"))
      listDevices(line->has("--verbose"));
    else if (line)
      run(*line);
  });
}
