"""Times whole applications in Sarek, against OpenMP on a CPU or CUDA C on a GPU.

OpenMP takes as many threads as Sarek (SAREK_THREADS). First runs are cold only with an
empty SAREK_CACHE_DIR and CUPY_CACHE_DIR.
"""

import argparse
import collections
import itertools
import json
import math
import os
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import workloads
from numpy.typing import NDArray
from sides import Cuda, OpenMp, Sarek
from workload import Arrays, Workload

import sarek as sk

#: The seconds of warming up. The peer has nothing to tune.
WARM_S, PEER_WARM_S = 1.5, 0.5
HEADER = (
    f"{'workload':<12}{'device':<10}{'sarek':>9}{'peer':>9}{'speed-up':>10}{'kernels':>9}"
    f"{'launches':>9}{'1st sarek':>10}{'1st peer':>9}{'error':>9}"
)

#: What is known of one workload on one device.
Row = dict[str, Any]


def find_error(ours: NDArray[Any], theirs: NDArray[Any]) -> float:
    """The largest |ours - theirs| / (|theirs| + mean |theirs|).

    It is infinite for a NaN, for a result of only zeros, and for unequal integers.
    """
    if theirs.dtype.kind != "f":
        return 0.0 if np.array_equal(ours, theirs) else math.inf
    size = np.abs(theirs)
    with np.errstate(invalid="ignore"):
        error = float((np.abs(ours - theirs) / (size + size.mean())).max())
    return math.inf if math.isnan(error) else error


def describe_peer(device: sk.Device) -> str:
    if not device.capabilities.is_cpu:
        return "CUDA C"
    return f"OpenMP, with {os.environ['OMP_NUM_THREADS']} threads"


def measure_sarek(ours: Sarek, expected: Arrays, warm_s: float) -> Row:
    row: Row = {}
    row["first"], row["sarek"] = ours.measure(warm_s)
    results = ours.results()
    row["error"] = max(find_error(results[name], expected[name]) for name in results)
    row["right"] = row["error"] <= ours.work.tolerance

    ours.reset()
    with sk.profile() as profile:
        ours.run()
        ours.synchronize()
    row["launches"] = len(profile.launches)
    row["by_kernel"] = collections.defaultdict(float)
    for launch in profile.launches:
        row["by_kernel"][launch.name] += launch.ms
    return row


def compare(
    work: Workload, devices: list[sk.Device], small: bool, scale: float
) -> Iterator[Row]:
    """A row for each device. All are CPUs or all GPUs, and share the peer's run."""
    is_cpu = devices[0].capabilities.is_cpu
    sizes = work.sizes("small" if small else "cpu" if is_cpu else "gpu", scale)
    data = work.data(sizes)
    group = next(name for name, names in workloads.SETS.items() if work.name in names)
    common: Row = {"name": work.name, "set": group, "sizes": vars(sizes)}

    peer = (OpenMp if is_cpu else Cuda)(work, sizes, data)
    common["peer_first"], common["peer"] = peer.measure(0 if small else PEER_WARM_S)
    expected = peer.results()
    del peer

    for device in devices:
        row: Row = common | {"device": device.id, "hardware": device.name}
        row["against"] = describe_peer(device)
        row["threads"] = device.capabilities.multiprocessor_count if is_cpu else None
        try:
            with device:
                warm_s = 0 if small else WARM_S
                row |= measure_sarek(Sarek(work, sizes, data), expected, warm_s)
            row["speedup"] = row["peer"] / row["sarek"]
        except sk.Error as error:
            row |= {"failure": str(error), "right": False}
        yield row


def show(row: Row) -> None:
    start = f"{row['name']:<12}{row['device']:<10}"
    if "failure" in row:
        print(f"{start}FAILED: {row['failure']}", flush=True)
        return
    print(
        f"{start}{row['sarek']:9.2f}{row['peer']:9.2f}"
        f"{row['speedup']:9.2f}x{sum(row['by_kernel'].values()):9.2f}"
        f"{row['launches']:9}{row['first']:10.0f}{row['peer_first']:9.0f}"
        f"{row['error']:9.0e}  {'ok' if row['right'] else 'MISMATCH'}",
        flush=True,
    )


def summarize(rows: list[Row]) -> list[float]:
    """Prints the geometric mean and the worst of each device and set; gives the means.

    A set in which a workload failed has no mean.
    """
    groups = collections.defaultdict(list)
    for row in sorted(rows, key=lambda row: row["device"]):
        groups[f"{row['device']}, {row['set']}"].append(row)
    means = []
    for title, group in groups.items():
        if failed := [row["name"] for row in group if "failure" in row]:
            print(f"{title}: {', '.join(failed)} failed")
            continue
        means.append(statistics.geometric_mean(row["speedup"] for row in group))
        worst = min(group, key=lambda row: row["speedup"])
        print(
            f"{title}: geometric mean {means[-1]:.2f}x;"
            f" worst {worst['name']}, {worst['speedup']:.2f}x"
        )
    return means


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench apps", description=__doc__)
    add = parser.add_argument
    add("--device", action="append", help="cpu, cuda, opencl or vulkan; may repeat")
    add("--small", action="store_true", help="tiny sizes, to check the results")
    chosen = parser.add_mutually_exclusive_group().add_argument
    chosen("--set", choices=list(workloads.SETS), help="one set, instead of both")
    chosen("--only", help="some of: " + ", ".join(workloads.ALL))
    add("--scale", type=float, default=1.0, help="multiplies the work")
    add("--goal", type=float, default=0.0, help="the least geometric mean that passes")
    add("--json", type=Path, help="a file for the rows, with each kernel's time")
    options = parser.parse_args()
    every = workloads.SETS[options.set] if options.set else list(workloads.ALL)
    options.names = options.only.split(",") if options.only else every
    if unknown := [name for name in options.names if name not in workloads.ALL]:
        parser.error(f"there is no workload {unknown[0]}")
    return options


def main() -> int:
    options = parse_options()
    try:
        devices = list(dict.fromkeys(map(sk.device, options.device or ["cpu"])))
    except sk.Error as error:
        sys.exit(str(error))
    threads = sk.device("cpu").capabilities.multiprocessor_count
    os.environ.setdefault("OMP_NUM_THREADS", str(threads))

    by_peer = collections.defaultdict(list)
    for device in devices:
        by_peer[describe_peer(device)].append(device)
        print(f"Sarek on {device.id}, {device.name}, against {describe_peer(device)}.")
    print(f"Times are in ms.\n{HEADER}")
    rows = []
    for name, alike in itertools.product(options.names, by_peer.values()):
        for row in compare(workloads.ALL[name], alike, options.small, options.scale):
            show(row)
            rows.append(row)
            if options.json:  # after each row, so that an interrupted run keeps them
                options.json.write_text(json.dumps(rows, indent=1))

    is_slow = any(mean < options.goal for mean in summarize(rows))
    return int(is_slow or not all(row["right"] for row in rows))


if __name__ == "__main__":
    sys.exit(main())
