"""Fails unless a launch leaves the same bits on a device as on the interpreter.

Usage: replay.py DEVICE FILE SAREK-RUN-OPTION...
The results are the arguments that start as zeros.
"""

import subprocess
import sys
import tempfile

import numpy as np

# Some of the bugs make a driver hang.
SECONDS = 120


def launch(device, options):
    arguments = [option for option in options if option.startswith("--arg=")]
    results = [i for i, text in enumerate(arguments) if text.startswith("--arg=zeros:")]
    with tempfile.TemporaryDirectory() as folder:
        outputs = [f"--out={i}={folder}/{i}.npy" for i in results]
        command = ["sarek-run", f"--device={device}", *options, *outputs]
        subprocess.run(command, check=True, timeout=SECONDS)
        return np.concatenate([np.load(f"{folder}/{i}.npy") for i in results])


def main(device, *options):
    expected = launch("interpreter", options)
    assert expected.any(), "the kernel writes nothing to compare"
    np.testing.assert_array_equal(launch(device, options), expected)


if __name__ == "__main__":
    main(*sys.argv[1:])
