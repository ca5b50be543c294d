"""Lets lit run the GoogleTest programs, spread over the cores."""

import os

import lit.formats

config.name = "sarek-unit"
config.test_format = lit.formats.GoogleTest(".", "-tests")
config.test_format.test_suffixes.add("-conformance")
config.test_source_root = os.path.join(config.build_dir, "bin")
config.test_exec_root = config.test_source_root

for name, value in os.environ.items():
    if (
        name.startswith(("SAREK_TEST_", "SAREK_MATH_", "CUDA_", "OCL_ICD_", "VK_"))
        or name.endswith("SAN_OPTIONS")
        or name == "HOME"
    ):
        config.environment[name] = value

# scripts/setup puts ptxas there if there is no CUDA toolkit.
config.environment["PATH"] += os.pathsep + os.path.join(config.build_dir, "cuda")

# Compiled programs stay out of the user's own cache.
config.environment["XDG_CACHE_HOME"] = os.path.join(config.build_dir, "cache")
