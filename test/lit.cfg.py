"""Configures the lit tests: files whose RUN lines drive the tools."""

import glob
import os
import shutil

import lit.formats

config.name = "sarek"
config.test_format = lit.formats.ShTest(execute_external=False)
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs", "unit"]
config.test_source_root = os.path.dirname(os.path.abspath(__file__))
config.test_exec_root = os.path.join(config.build_dir, "test")

# scripts/setup puts ptxas in the last of these folders if there is no CUDA toolkit.
config.environment["PATH"] = os.pathsep.join(
    [
        os.path.join(config.build_dir, "bin"),
        config.llvm_tools_dir,
        os.environ["PATH"],
        os.path.join(config.build_dir, "cuda"),
    ]
)
for name, value in os.environ.items():
    if name.startswith(("SAREK_TEST_", "OCL_ICD_", "VK_", "CUDA_")) or name == "HOME":
        config.environment[name] = value

config.substitutions.append(
    ("%python", os.path.join(config.build_dir, "venv", "bin", "python"))
)
config.substitutions.append(("%source", os.path.dirname(config.test_source_root)))
config.substitutions.append(("%build", config.build_dir))
for feature, tool in [
    ("ptxas", "ptxas"),
    ("spirv-val", "spirv-val"),
    ("glslang", "glslangValidator"),
    ("oclgrind", "oclgrind"),
]:
    if shutil.which(tool, path=config.environment["PATH"]):
        config.available_features.add(feature)
if glob.glob("/usr/share/vulkan/explicit_layer.d/VkLayer_khronos_validation*"):
    config.available_features.add("validation-layer")
    # Debian 12's layer does not know the struct that enables cooperative matrices.
    unknown_struct = "VUID-VkDeviceCreateInfo-pNext-pNext"
    config.environment["VK_LAYER_MESSAGE_ID_FILTER"] = unknown_struct

# The stand-in for CUDA's driver is built only where there is a cuda.h.
fake_driver = os.path.join(config.test_exec_root, "runtime", "fake-driver")
config.substitutions.append(("%fake-driver", f"env LD_LIBRARY_PATH={fake_driver}"))
if os.path.exists(os.path.join(fake_driver, "libcuda.so.1")):
    config.available_features.add("fake-driver")

# A test that needs something required is never skipped, so it fails without it.
required = os.environ.get("SAREK_TEST_REQUIRE", "").split(",")
config.available_features.update(
    {"cuda", "ptxas", "fake-driver"}.intersection(required)
)

# Debian's Mesa has a lavapipe that cuts loops short, and AMD's driver.
for name, driver in [("system-lavapipe", "lvp"), ("radv", "radeon")]:
    for path in glob.glob(f"/usr/share/vulkan/icd.d/{driver}_icd*.json")[:1]:
        config.available_features.add(name)
        config.substitutions.append((f"%{name}", f"VK_ICD_FILENAMES={path}"))

# Each run compiles anew, and leaves the user's own cache alone.
cache = os.path.join(config.build_dir, "cache")
shutil.rmtree(os.path.join(cache, "sarek"), ignore_errors=True)
config.environment["XDG_CACHE_HOME"] = cache
