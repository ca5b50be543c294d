"""Runs each of Sarek's passes on each stage of some modules, and counts crashes."""

import re
import subprocess
import sys

STAGES = [
    [],
    ["--sarek-lower-to-core"],
    ["--sarek-lower-to-core", "--sarek-split-at-barriers"],
    ["--sarek-lower-to-core", "--convert-sarek-to-gpu"],
    ["--sarek-lower-to-gpu"],
    ["--sarek-lower-to-vector"],
    ["--sarek-lower-to-nvvm"],
]


def optimize(options, text=""):
    command = ["sarek-opt", "--mlir-disable-threading", *options]
    return subprocess.run(
        command, input=text, capture_output=True, text=True, timeout=60
    )


def list_passes():
    passes = re.findall(r"^ +(--\S*sarek\S*)", optimize(["--help"]).stdout, re.M)
    assert len(passes) > 30
    return passes


def main():
    modules = [
        optimize([path, *stage]).stdout for path in sys.argv[1:] for stage in STAGES
    ]
    assert modules[0]
    crashes = 0
    for name in list_passes():
        # One process takes all modules, and only a crash is looked into.
        text = "\n// -----\n".join(modules)
        if optimize([name, "--split-input-file"], text).returncode in (0, 1):
            continue
        for i, module in enumerate(modules):
            if optimize([name], module).returncode not in (0, 1):
                print(name, "crashes after", STAGES[i % len(STAGES)], i)
                crashes += 1
    print(crashes, "crashes")


if __name__ == "__main__":
    main()
