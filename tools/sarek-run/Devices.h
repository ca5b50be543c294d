// Lists the devices, and compares them with each other.

#ifndef SAREK_TOOLS_RUN_DEVICES_H
#define SAREK_TOOLS_RUN_DEVICES_H

#include "sarek-run/Arguments.h"

#include <cstdio>
#include <optional>

namespace sarek::tools {

void listDevices(bool withCapabilities);

/// Returns nothing if `text` is null.
std::optional<double> parseTolerance(const char *text);

/// Makes fresh arguments on a device, and returns them once the work is done.
using Run = std::function<std::vector<Argument>(SarekDevice *)>;

/// Runs on every device that accepts the work, writes a line on each to `out`,
/// and fails if any disagrees with the reference: the interpreter, or else the
/// best device. Returns the reference's arguments.
std::vector<Argument>
compareDevices(const Run &run, std::optional<double> tolerance, FILE *out);

} // namespace sarek::tools

#endif // SAREK_TOOLS_RUN_DEVICES_H
