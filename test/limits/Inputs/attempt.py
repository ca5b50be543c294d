"""Runs programs of given sizes, each in a process with capped memory and time."""

import argparse
import itertools
import os
import resource
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import programs

MOST_SECONDS = 120


def cap(mebibytes):
    resource.setrlimit(resource.RLIMIT_AS, (mebibytes << 20, mebibytes << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))


def attempt(name, size, device, mebibytes, folder):
    source, expected = getattr(programs, name)(size)
    (folder / "k.mlir").write_text(source)
    # A single thread would spare the compiler its SIMD code.
    threads = 1 if device == "interpreter" else 64
    command = ["sarek-run", "k.mlir", f"--device={device}", "--grid=1"]
    command += [f"--block={threads}", f"--arg=zeros:{threads}"]
    command += ["--arg=1"] * (size if name == "arguments" else 0)
    with subprocess.Popen(
        [*command, "--out=0=out.npy"],
        cwd=folder,
        env=os.environ | {"SAREK_CACHE_SIZE": "0", "SAREK_THREADS": "1"},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: cap(mebibytes),
    ) as process:
        errors = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    code = os.waitstatus_to_exitcode(status)
    if code == 0:
        found = set(np.load(folder / "out.npy").tolist())
        outcome = "right" if found == {expected} else f"WRONG: {found}, not {expected}"
    else:
        first = errors.partition("\n")[0][:300]
        outcome = f"refused: {first}" if code == 1 else f"CRASH {code}: {first}"
    seconds = usage.ru_utime + usage.ru_stime
    return f"{outcome} [{seconds:.2f} s, {usage.ru_maxrss >> 10} MiB]"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="+", metavar="NAME=SIZE")
    parser.add_argument("--devices", default="cpu")
    parser.add_argument("--memory", default="8192", help="caps, in MiB")
    options = parser.parse_args()
    for program, device, memory in itertools.product(
        options.programs, options.devices.split(","), options.memory.split(",")
    ):
        name, size = program.split("=")
        with tempfile.TemporaryDirectory() as folder:
            outcome = attempt(name, int(size), device, int(memory), Path(folder))
        print(f"{program} on {device}: {outcome}", flush=True)


if __name__ == "__main__":
    main()
