"""Times the tile kernels of examples/python beside libraries and Triton.

Every result is checked against a reference in f64. The exit status is 1 if one is
wrong, or if Sarek fails.
"""

import argparse
import collections
import fnmatch
import json
import os
import re
import statistics
import sys
import time
from pathlib import Path

from cases import CASES, Case
from rows import Row, classify
from worker import Worker

import sarek as sk

HEADER = (
    f"{'workload':<17}{'device':<14}{'sarek':>9}{'error':>7}  {'tile/threads':<16}"
    "each peer's time, and that over Sarek's"
)


def is_right(row: Row) -> bool:
    entries = row.get("candidates", [])
    return "failure" not in row and all(one.get("right", True) for one in entries)


def list_speedups(row: Row) -> dict[str, float]:
    times = {side: entry["ms"] for side, entry in row.get("best", {}).items()}
    return {side: ms / times["Sarek"] for side, ms in times.items() if side != "Sarek"}


def show(row: Row, shows_all: bool) -> None:
    line, best = f"{row['name']:<17}{row['device']:<14}", row.get("best", {})
    if "failure" in row:
        line += f"FAILED: {row['failure']}"
    elif "skipped" in row:
        line += f"skipped: {row['skipped']}"
    else:
        ours = best["Sarek"]
        line += f"{ours['ms']:9.4f}{ours['error']:7.0e}  {ours['label']:<16}"
        for side, speedup in list_speedups(row).items():
            line += f"{side} {best[side]['ms']:.4f} {speedup:.2f}x   "
        line += "(not settled)" if "not settled" in ours["plan"] else ""
    print(line.rstrip())

    for one in row.get("candidates", []):
        name = f"    {one['side']} {one['label']}".rstrip()
        if "skipped" in one:
            print(f"{name}: skipped: {one['skipped'].splitlines()[0]}")
        elif not one["right"]:
            print(f"{name}: MISMATCH, with an error of {one['error']:.1e}")
        elif shows_all and "ms" in one:
            print(f"{name:<44}{one['ms']:9.4f}{one['error']:7.0e}  {one['plan']}")
    sys.stdout.flush()


def summarize(rows: list[Row]) -> None:
    """Prints the geometric mean and the worst for each device, kind of work and peer.

    A group in which a row failed has no mean.
    """
    groups = collections.defaultdict(list)
    for row in rows:
        groups[f"{row['device']}, {row['dtype']} {row['kind']}"].append(row)
    for title, group in groups.items():
        if failed := [row["name"] for row in group if not is_right(row)]:
            print(f"{title}: {', '.join(failed)} failed")
            continue
        by_peer: dict[str, dict[str, float]] = collections.defaultdict(dict)
        for row in group:
            for side, speedup in list_speedups(row).items():
                by_peer[side][row["name"]] = speedup
        for side, speedups in by_peer.items():
            mean = statistics.geometric_mean(speedups.values())
            worst = min(speedups, key=speedups.__getitem__)
            print(
                f"{title}, against {side}: geometric mean of {len(speedups)},"
                f" {mean:.2f}x; worst {worst}, {speedups[worst]:.2f}x"
            )


def parse_options() -> argparse.Namespace:
    def split(text: str) -> list[str]:
        return text.lower().split(",")

    names = ", ".join(case.name for case in CASES)
    parser = argparse.ArgumentParser(prog="scripts/bench tiles", description=__doc__)
    add = parser.add_argument
    add("--device", action="append", help="cpu, cuda, opencl or vulkan; may repeat")
    add("--only", type=split, default=["*"], help=f"names or patterns, among: {names}")
    add("--peers", type=split, help="only these peers, as cublas,triton; or none")
    add("--shapes", type=split, help="Sarek's tiles and threads, as 128x256x64/256")
    add("--all", action="store_true", help="print the time of every candidate")
    add("--small", action="store_true", help="tiny sizes, to check the results")
    add("--rounds", type=int, default=7, help="the turns of each side")
    add("--warm", type=float, default=5.0, help="the seconds that Sarek has to settle")
    add("--limit", type=float, default=300.0, help="the seconds that a row may take")
    add("--json", type=Path, help="a file for the rows, with every candidate")
    options = parser.parse_args()
    for pattern in options.only:
        if not fnmatch.filter((case.name for case in CASES), pattern):
            parser.error(f"there is no workload {pattern}")
    for shape in options.shapes or []:
        if not re.fullmatch(r"[1-9]\d*(x[1-9]\d*){1,2}/\d+", shape):
            parser.error(f"{shape} is not a shape such as 128x256x64/256 or 128x64/128")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    return options


def choose_cases(device: sk.Device, options: argparse.Namespace) -> list[Case]:
    return [
        case.shrink() if options.small else case
        for case in CASES
        if classify(device) in case.runs_on.split()
        and any(fnmatch.fnmatch(case.name, pattern) for pattern in options.only)
    ]


def main() -> int:
    options = parse_options()
    try:
        devices = list(dict.fromkeys(map(sk.device, options.device or ["cpu"])))
    except sk.Error as error:
        sys.exit(str(error))
    work = [(case, one) for one in devices for case in choose_cases(one, options)]
    if not work:
        sys.exit("none of these workloads runs on these devices")
    # An OpenCL loader may have cut its list of drivers short, in C's environment.
    os.environ.update(dict(os.environ))
    # The worker's BLAS reads these as it starts.
    threads = sk.device("cpu").capabilities.multiprocessor_count
    for library in ("OPENBLAS", "MKL", "OMP"):
        os.environ[f"{library}_NUM_THREADS"] = str(threads)
    # These would keep OpenBLAS from choosing its best kernels.
    for setting in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(setting, None)

    for device in devices:
        print(f"Sarek on {device.id}, {device.name}.")
    print(f"The CPU runs {threads} threads. Times are in ms.\n{HEADER}", flush=True)
    rows, worker = [], Worker(options)
    try:
        for case, device in work:
            start = time.perf_counter()
            row = case._asdict() | {"device": device.id, "hardware": device.name}
            row |= worker.measure(case, device)
            row |= {"right": is_right(row), "wall_s": time.perf_counter() - start}
            show(row, options.all)
            rows.append(row)
            if options.json:  # after each row, so that an interrupted run keeps them
                options.json.write_text(json.dumps(rows, indent=1))
    finally:
        worker.stop()
    summarize(rows)
    return int(not all(row["right"] for row in rows))


if __name__ == "__main__":
    sys.exit(main())
