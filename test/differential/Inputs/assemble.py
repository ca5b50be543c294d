"""Compiles launches for CUDA under several plans, and gives their PTX to ptxas."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from emitter import Abilities
from generator import Generator
from guards import Memory

import sarek as sk

# Between them, these join threads in each way and along each axis.
LINE_PLANS = ["blocks=4", "neighbours=4", "blocks=2+threads=2+neighbours=2"]
SQUARE_PLANS = ["blocks=4x4", "threads=1x2+neighbours=4", "blocks=2x2+threads=2x2"]
DTYPES = {"i32": np.int32, "f32": np.float32, "f64": np.float64}
# The integer parameters of these names are sizes, and the others are small counts.
SIZES = ["n", "w", "h", "rows", "cols", "size", "width"]


def find_dtype(element, text):
    if element in DTYPES:
        return DTYPES[element]
    record = re.search(rf"^{element} = (.*?)>$", text, re.M | re.S)[1]
    fields = re.findall(r"(\w+): (\w+)", record)
    return np.dtype([(name, DTYPES[kind]) for name, kind in fields], align=True)


def make_argument(name, kind, text):
    """No kernel runs, so an array's length and contents do not matter."""
    if array := re.fullmatch(r"memref<\?x(.*)>", kind):
        return np.zeros(4096, find_dtype(array[1], text))
    return DTYPES[kind](4000 if name in SIZES else 4)


def list_benchmarks(path):
    """Gives each kernel of a file with a launch. No plan divides the grid evenly."""
    text = path.read_text()
    is_square = "_id y" in text
    shape = ((251, 251), (16, 16)) if is_square else (1001, 256)
    plans = SQUARE_PLANS if is_square else LINE_PLANS
    for kernel, header in re.findall(r"sarek\.kernel @(\w+)\((.*?)\)", text, re.S):
        parameters = re.findall(r"%(\w+): ([^,\s]+)", header)
        arguments = [make_argument(name, kind, text) for name, kind in parameters]
        yield path.name, text, kernel, shape, arguments, plans


def list_generated(count):
    for seed in range(count):
        generator = Generator(seed, Abilities())
        text, launch = generator.generate().render(), generator.launch
        shape, arguments = (launch.grid, launch.block), launch.make_arguments(Memory())
        yield (
            f"seed {seed}",
            text,
            "generated",
            shape,
            arguments,
            [launch.choose_plan()],
        )


def compile_to_ptx(text, kernel, shape, arguments, plan):
    """A forced plan also specializes the kernel to everything in its launch."""
    os.environ["SAREK_PLAN"] = plan
    with sk.device("cuda"):
        return getattr(sk.Module(text), kernel)[shape].show("ptx", *arguments)


def assemble(ptx, description):
    target = re.search(r"^\.target (\w+)", ptx, re.M)[1]
    with tempfile.TemporaryDirectory() as folder:
        command = ["ptxas", "-O0", f"-arch={target}", "-o", f"{folder}/code", "-"]
        if subprocess.run(command, input=ptx, text=True).returncode != 0:
            sys.exit(f"ptxas rejects {description}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="of the benchmark")
    parser.add_argument("--generated", type=int, default=0, help="how many seeds")
    options = parser.parse_args()
    os.environ["SAREK_CACHE_SIZE"] = "0"
    launches = [launch for path in options.files for launch in list_benchmarks(path)]
    launches += list_generated(options.generated)
    coarsened = 0
    for name, *launch, plans in launches:
        plain = compile_to_ptx(*launch, "plain")
        assemble(plain, f"{name}, specialized")
        for plan in plans:
            # A plan that does not fit the kernel leaves the plain code.
            if (ptx := compile_to_ptx(*launch, plan)) != plain:
                assemble(ptx, f"{name} under the plan {plan}")
                coarsened += 1
    print(
        f"assembled {len(launches)} specialized kernels, and {coarsened} coarsened ones"
    )


if __name__ == "__main__":
    main()
