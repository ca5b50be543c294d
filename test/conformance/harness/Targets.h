// The configurations that every conformance test runs on.

#ifndef SAREK_TEST_TARGETS_H
#define SAREK_TEST_TARGETS_H

#include "sarek-c/Engine.h"

#include <string>
#include <vector>

namespace sarek::test {

/// A test that a target is not expected to pass. If it passes, that fails it.
struct Exemption {
  enum Kind : uint8_t { Unsupported, KnownToFail };

  /// "Suite.Name".
  std::string test;
  Kind kind = Unsupported;
  /// What the device's refusal must name, or why the test fails.
  std::string reason;
};

struct Target {
  /// The last part of a test's name.
  std::string name;
  std::string device;
  /// An x86-64 level to compile for, or null for the whole of this CPU.
  const char *cpuArch = nullptr;
  std::vector<Exemption> exemptions;
};

const std::vector<Target> &getTargets();

/// Returns null, and says why, if this machine cannot run the target.
SarekDevice *findDevice(const Target &target, std::string &reason);

/// Whether `device`, which may be null, has "+feature" in its architecture.
bool hasFeature(const SarekDevice *device, const std::string &feature);

/// False for a Vulkan device that is free to flush floats of `width` bits.
bool keepsDenormals(const SarekDevice *device, int width);

/// Whether SAREK_TEST_REQUIRE, a list such as "cpu,cuda", names the target.
bool isRequired(const Target &target);

} // namespace sarek::test

#endif // SAREK_TEST_TARGETS_H
