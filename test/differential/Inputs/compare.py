"""Runs generated kernels on targets, and compares them with the interpreter.

A target is a device, or `cpu/ARCH` for one kind of CPU. With `+plan` the kernel is
specialized to its launch and gets a random plan; with `+passes` it first goes
through some of the transforms.
"""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from emitter import Abilities
from generator import Generator
from skeleton import Skeleton
from targets import Worker


def find_difference(expected, found):
    if isinstance(found, str):
        return found
    for name, bits in expected.items():
        (places,) = np.nonzero(bits != found[name])
        if len(places):
            at = places[0]
            return (
                f"Values: {len(places)} differ in {name}, first at {at}: "
                f"found {found[name][at]:#x}, expected {bits[at]:#x}"
            )
    return None


def shrink(worker, kernel, seed, target, problem):
    def fails(text):
        expected = worker.run(text, seed, "interpreter")
        if isinstance(expected, str):
            return False
        found = find_difference(expected, worker.run(text, seed, target))
        return found is not None and found.split(":")[0] == problem.split(":")[0]

    return kernel.shrink(fails)


def check(worker, seed, options):
    """Prints what is wrong with one kernel, and says whether all is well."""
    abilities = Abilities(
        warps=options.warps,
        denormals=not any(t.startswith("vulkan") for t in options.targets),
    )
    generator = (Skeleton if options.skeletons else Generator)(seed, abilities)
    kernel = generator.generate()
    text = options.replay.read_text() if options.replay else kernel.render()
    expected = worker.run(text, seed, "interpreter")
    failed = isinstance(expected, str)
    problems = {"interpreter": expected} if failed else {}
    for target in [] if failed else options.targets:
        if problem := find_difference(expected, worker.run(text, seed, target)):
            problems[target] = problem
    for target, problem in problems.items():
        print(f"seed {seed}: {target}: {problem[:400]}", flush=True)
    if problems and options.shrink:
        target, problem = next(iter(problems.items()))
        small = text if failed else shrink(worker, kernel, seed, target, problem)
        launch = generator.launch
        plan = f", plan {launch.choose_plan()}" * ("+plan" in target)
        head = (
            f"// {target}: seed {seed}, grid {launch.grid}, block {launch.block}{plan}"
        )
        options.shrink.mkdir(parents=True, exist_ok=True)
        (options.shrink / f"{seed}.mlir").write_text(f"{head}\n{small}")
    return not problems


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int)
    parser.add_argument("targets", nargs="+")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--skeletons", action="store_true", help="bare control flow")
    parser.add_argument(
        "--warps",
        choices=["all", "whole", "none"],
        default="all",
        help="the blocks that get warp ops",
    )
    parser.add_argument("--fail-fast", action="store_true")
    given = parser.add_mutually_exclusive_group()
    given.add_argument("--shrink", type=Path, help="a folder for shrunk failures")
    given.add_argument("--replay", type=Path, help="a kernel for the seed's launch")
    options = parser.parse_args()
    seeds, results = iter(range(options.first, options.first + options.count)), []

    def work():
        with Worker() as worker:
            for seed in seeds:
                if options.fail_fast and not all(results):
                    break
                results.append(check(worker, seed, options))

    with ThreadPoolExecutor(options.jobs) as pool:
        for job in [pool.submit(work) for _ in range(options.jobs)]:
            job.result()
    print(f"{sum(results)} of {len(results)} kernels agree")
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
