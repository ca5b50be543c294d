"""Runs generated kernels on devices, and compares them with the interpreter."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from generator import COUNTERS, INPUT_SIZE, PLANES
from patterns import PatternGenerator


def run(folder, kernel, device, flags):
    """Takes a device such as `cuda`, or `cpu/x86-64-v3` for one kind of CPU.

    With `+plan` after it, the kernel is specialized, and gets a random plan.
    """
    plan = kernel.choose_plan() if device.endswith("+plan") else ""
    name, _, arch = device.removesuffix("+plan").partition("/")
    command = [
        "sarek-run",
        "kernel.mlir",
        f"--device={name}",
        "--grid=" + ",".join(map(str, kernel.grid)),
        "--block=" + ",".join(map(str, kernel.block)),
        f"--arg=zeros:{PLANES * kernel.total}",
        f"--arg=zeros:{COUNTERS}",
        "--arg=in.npy",
        "--arg=6",
        "--out=0=out.npy",
        "--out=1=counts.npy",
        *flags,
    ]
    settings = {"SAREK_CPU_ARCH": arch, "SAREK_PLAN": plan, "SAREK_THREADS": "1"}
    environment = {**os.environ, **settings, "SAREK_CACHE_SIZE": "0"}
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=60
    )
    if done.returncode != 0:
        return f"exit {done.returncode}: {done.stderr[:400]}"
    return [np.load(folder / name).tolist() for name in ("out.npy", "counts.npy")]


def check(seed, devices, folder):
    warps = all(device.startswith(("cpu", "cuda")) for device in devices)
    kernel = PatternGenerator(seed, warps)
    (folder / "kernel.mlir").write_text(kernel.generate())
    numbers = np.random.default_rng(seed).integers(-50, 50, INPUT_SIZE, dtype=np.int32)
    np.save(folder / "in.npy", numbers)
    expected = run(folder, kernel, "interpreter", [])
    if isinstance(expected, str):
        return [f"seed {seed}: interpreter: {expected}"]
    problems = []
    for device in devices:
        found = run(folder, kernel, device, ["--check"] if seed % 8 == 0 else [])
        if found != expected:
            what = found if isinstance(found, str) else "other values"
            problems.append(f"seed {seed}, block {kernel.block}: {device}: {what}")
    return problems


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int)
    parser.add_argument("devices", nargs="+")
    options = parser.parse_args()
    differing = 0
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(options.first, options.first + options.count):
            problems = check(seed, options.devices, Path(folder))
            differing += bool(problems)
            for problem in problems:
                print(problem, flush=True)
    print(f"{options.count - differing} of {options.count} kernels agree")
    sys.exit(1 if differing else 0)


if __name__ == "__main__":
    main()
