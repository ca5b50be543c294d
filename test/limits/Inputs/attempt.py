"""Runs programs of given sizes, each in a process with capped memory and time."""

import argparse
import os
import resource
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import programs

MOST_BYTES, MOST_SECONDS = 8 << 30, 120


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))


def attempt(name, size, device, folder):
    source, expected = getattr(programs, name)(size)
    (folder / "k.mlir").write_text(source)
    command = ["sarek-run", "k.mlir", f"--device={device}", "--grid=1", "--block=1"]
    command += ["--arg=zeros:1", *["--arg=1"] * (size if name == "arguments" else 0)]
    with subprocess.Popen(
        [*command, "--out=0=out.npy"],
        cwd=folder,
        env=os.environ | {"SAREK_CACHE_SIZE": "0", "SAREK_THREADS": "1"},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=cap,
    ) as process:
        errors = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    code = os.waitstatus_to_exitcode(status)
    if code == 0:
        found = np.load(folder / "out.npy")[0]
        outcome = "right" if found == expected else f"WRONG: {found}, not {expected}"
    else:
        first = errors.partition("\n")[0][:300]
        outcome = f"refused: {first}" if code == 1 else f"CRASH {code}: {first}"
    seconds = usage.ru_utime + usage.ru_stime
    return f"{outcome} [{seconds:.2f} s, {usage.ru_maxrss >> 10} MiB]"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="+", metavar="NAME=SIZE")
    parser.add_argument("--devices", default="cpu")
    options = parser.parse_args()
    for program in options.programs:
        name, size = program.split("=")
        for device in options.devices.split(","):
            with tempfile.TemporaryDirectory() as folder:
                outcome = attempt(name, int(size), device, Path(folder))
            print(f"{program} on {device}: {outcome}", flush=True)


if __name__ == "__main__":
    main()
