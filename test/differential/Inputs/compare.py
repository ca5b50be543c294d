"""Runs generated kernels on targets, and compares them with the interpreter.

A target is a device, or `cpu/ARCH` for one kind of CPU. With `+plan` the kernel is
specialized to its launch and gets a random plan; with `+eager` it is tuned from its
first launch on; with `+bundle` it is saved and loaded; with `+passes` it first goes
through some of the transforms.
"""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from emitter import Abilities
from generator import Generator
from indices import Indices
from outcomes import find_difference, find_surprise
from shapes import Shapes
from skeleton import Skeleton
from targets import Worker


def shrink(worker, kernel, launches, target, problem):
    def fails(text):
        expected = worker.run(text, launches, "interpreter")
        if isinstance(expected, str) or find_surprise(launches, expected):
            return False
        found = compare(worker, text, launches, target, expected)
        return found is not None and found.split(":")[0] == problem.split(":")[0]

    return kernel.shrink(fails)


def compare(worker, text, launches, target, expected):
    """Says what is wrong on a target, starting with the kind of the problem."""
    found = worker.run(text, launches, target)
    if isinstance(found, str):
        return found
    for at, launch in enumerate(launches):
        keeps_lines = "+passes" not in target
        if problem := find_difference(launch, expected[at], found[at], keeps_lines):
            return problem + f" (launch {at})" * (len(launches) > 1)
    return None


def check(worker, seed, options):
    """Prints what is wrong with one kernel. Says whether all is well, and gives the
    kernel's launches."""
    abilities = Abilities(
        warps=options.warps,
        denormals=not any(t.startswith("vulkan") for t in options.targets),
    )
    generator = options.generator(seed, abilities)
    kernel, launches = generator.generate(), generator.launches
    text = options.replay.read_text() if options.replay else kernel.render()
    expected = worker.run(text, launches, "interpreter")
    failed = expected if isinstance(expected, str) else None
    failed = failed or find_surprise(launches, expected, exact=not options.replay)
    problems = {"interpreter": failed} if failed else {}
    for target in [] if failed else options.targets:
        if problem := compare(worker, text, launches, target, expected):
            problems[target] = problem
    for target, problem in problems.items():
        print(f"seed {seed}: {target}: {problem[:400]}", flush=True)
    if problems and options.shrink:
        target, problem = next(iter(problems.items()))
        small = text if failed else shrink(worker, kernel, launches, target, problem)
        plan = f", plan {launches[0].choose_plan()}" * ("+plan" in target)
        head = [f"{target}: seed {seed}{plan}", *(one.describe() for one in launches)]
        options.shrink.mkdir(parents=True, exist_ok=True)
        comments = "".join(f"// {line}\n" for line in head)
        (options.shrink / f"{seed}.mlir").write_text(comments + small)
    return not problems, launches


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int)
    parser.add_argument("targets", nargs="+")
    parser.add_argument("--jobs", type=int, default=1)
    parser.set_defaults(generator=Generator)
    modes = parser.add_mutually_exclusive_group()
    for flag, generator, text in [
        ("--skeletons", Skeleton, "bare control flow"),
        ("--indices", Indices, "indices at the edges of their arrays, and past them"),
        ("--shapes", Shapes, "the shapes of real programs, which get reshaped"),
    ]:
        modes.add_argument(
            flag, dest="generator", action="store_const", const=generator, help=text
        )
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
    faulting = []

    def work():
        with Worker() as worker:
            for seed in seeds:
                if options.fail_fast and not all(results):
                    break
                agrees, launches = check(worker, seed, options)
                results.append(agrees)
                faulting.extend([bool(launch.faults) for launch in launches])

    with ThreadPoolExecutor(options.jobs) as pool:
        for job in [pool.submit(work) for _ in range(options.jobs)]:
            job.result()
    if any(faulting):
        print(f"{sum(faulting)} of {len(faulting)} launches fault")
    print(f"{sum(results)} of {len(results)} kernels agree")
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
