"""Configures the lit tests: files whose RUN lines drive the tools."""

import os
import shutil

import lit.formats

config.name = "sarek"
config.test_format = lit.formats.ShTest(execute_external=False)
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs", "unit"]
config.test_source_root = os.path.dirname(os.path.abspath(__file__))
config.test_exec_root = os.path.join(config.build_dir, "test")

config.environment["PATH"] = os.pathsep.join(
    [os.path.join(config.build_dir, "bin"), config.llvm_tools_dir, os.environ["PATH"]]
)
for name, value in os.environ.items():
    if name.startswith(("SAREK_TEST_", "OCL_ICD_", "CUDA_")) or name == "HOME":
        config.environment[name] = value

config.substitutions.append(
    ("%python", os.path.join(config.build_dir, "venv", "bin", "python"))
)
config.substitutions.append(("%source", os.path.dirname(config.test_source_root)))
config.substitutions.append(("%build", config.build_dir))
if shutil.which("ptxas"):
    config.available_features.add("ptxas")
