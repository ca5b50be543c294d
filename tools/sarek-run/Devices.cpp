// Answers --list-devices and --device=all.

#include "sarek-run/Devices.h"
#include "sarek-run/Comparison.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace sarek::tools {

static void listCapabilities(const SarekDeviceInfo &info) {
  auto spell = [](bool flag) { return flag ? "true" : "false"; };
  const std::pair<const char *, std::string> capabilities[] = {
      {"driver", info.driver},
      {"max_threads_per_block", concat(info.max_threads_per_block)},
      {"max_block_dims", join(info.max_block_dims)},
      {"max_grid_dims", join(info.max_grid_dims)},
      {"shared_mem_per_block", concat(info.shared_mem_per_block)},
      {"total_global_mem", concat(info.total_global_mem)},
      {"compute_capability",
       join(info.compute_capability, std::identity(), ".")},
      {"supports_fp64", spell(info.supports_fp64)},
      {"supports_atomics", spell(info.supports_atomics)},
      {"warp_size", concat(info.warp_size)},
      {"max_registers_per_block", concat(info.max_registers_per_block)},
      {"clock_rate_khz", concat(info.clock_rate_khz)},
      {"multiprocessor_count", concat(info.multiprocessor_count)},
      {"is_cpu", spell(info.is_cpu)}};
  for (const auto &[name, value] : capabilities)
    std::printf("  %-24s %s\n", name, value.c_str());
}

void listDevices(bool withCapabilities) {
  for (size_t i = 0; i < sarekDeviceCount(); ++i) {
    const SarekDeviceInfo *info = sarekDeviceInfo(sarekDeviceAt(i));
    std::string limits =
        concat(info->arch, ", ",
               counted(info->multiprocessor_count,
                       info->is_cpu ? "thread" : "multiprocessor"),
               ", ", info->shared_mem_per_block >> 10, " KiB shared");
    std::printf("%-14s %s (%s)\n", info->id, info->name, limits.c_str());
    if (withCapabilities)
      listCapabilities(*info);
  }
  for (size_t i = 0; i < sarekBackendCount(); ++i)
    if (const char *reason = sarekBackendUnavailableReason(i))
      std::printf("%-14s unavailable: %s\n", sarekBackendName(i), reason);
}

std::optional<double> parseTolerance(const char *text) {
  if (!text)
    return std::nullopt;
  char *end = nullptr;
  double tolerance = std::strtod(text, &end);
  if (end == text || *end || !std::isfinite(tolerance) || tolerance < 0)
    fail("--tolerance takes a number of at least 0, not '", text, "'");
  return tolerance;
}

static std::string spellIndex(size_t element,
                              const std::vector<int64_t> &shape) {
  std::vector<size_t> index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; element /= shape[axis])
    index[axis] = element % shape[axis];
  return concat('[', join(index), ']');
}

/// Clears `agrees` if a number is wrong.
static std::string judge(const std::vector<Argument> &found,
                         const std::vector<Argument> &expected,
                         std::optional<double> tolerance, bool &agrees) {
  size_t inexact = 0;
  double error = 0;
  for (size_t i = 0; i < found.size(); ++i) {
    if (!found[i].buffer)
      continue;
    Difference difference =
        compare(*found[i].type, found[i].read(), expected[i].read(), tolerance);
    if (difference.wrong != 0) {
      agrees = false;
      return concat("DIFFERS in ", counted(difference.wrong, "number"),
                    " of argument ", i, ", first at ",
                    spellIndex(difference.element, found[i].shape), ": ",
                    difference.values);
    }
    inexact += difference.inexact;
    error = std::max(error, difference.error);
  }
  if (inexact == 0)
    return "matches exactly";
  char text[16];
  std::snprintf(text, sizeof text, "%.1e", error);
  return concat("matches: ", counted(inexact, "float"), " off by at most ",
                text);
}

std::vector<Argument>
compareDevices(const Run &run, std::optional<double> tolerance, FILE *out) {
  SarekDevice *oracle = nullptr;
  check(sarekDeviceFind("interpreter", &oracle));
  std::vector<SarekDevice *> devices{oracle};
  for (size_t i = 0; i < sarekDeviceCount(); ++i)
    if (sarekDeviceAt(i) != oracle)
      devices.push_back(sarekDeviceAt(i));

  std::optional<std::vector<Argument>> expected;
  const char *reference = nullptr;
  std::vector<std::string> culprits;
  for (SarekDevice *device : devices) {
    const char *id = sarekDeviceInfo(device)->id;
    std::string verdict = "reference";
    bool agrees = true;
    try {
      std::vector<Argument> found = run(device);
      if (expected) {
        verdict = judge(found, *expected, tolerance, agrees);
      } else {
        expected = std::move(found);
        reference = id;
        // What the kernel prints is shown once.
        sarekSetPrintHandler([](void *, const char *, size_t) {}, nullptr);
      }
    } catch (const Failure &failure) {
      // If the reference has compiled the kernel, a compile error only means
      // that this device cannot run it, as when a native op has no code for it.
      agrees = failure.code == SAREK_ERROR_UNSUPPORTED ||
               failure.code == SAREK_ERROR_LIMIT ||
               (failure.code == SAREK_ERROR_COMPILE && expected);
      if (!agrees && !expected)
        throw;
      std::string_view message = failure.what();
      verdict = concat(agrees ? "skipped: " : "FAILED: ",
                       message.substr(0, message.find('\n')));
    }
    std::fprintf(out, "%-14s %s\n", id, verdict.c_str());
    if (!agrees)
      culprits.emplace_back(id);
  }
  if (!expected)
    fail("no device can run the kernel");
  if (!culprits.empty())
    fail(join(culprits), culprits.size() == 1 ? " disagrees" : " disagree",
         " with ", reference);
  return std::move(*expected);
}

} // namespace sarek::tools
