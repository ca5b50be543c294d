"""Times whole applications in Sarek, against OpenMP on the CPU or CUDA C on a GPU.

OpenMP takes as many threads as Sarek (SAREK_THREADS). First runs are cold only with an
empty SAREK_CACHE_DIR and CUPY_CACHE_DIR.
"""

import argparse
import collections
import json
import math
import os
import statistics
import sys
from pathlib import Path
from typing import Any

import numpy as np
import workloads
from numpy.typing import NDArray
from sides import Cuda, OpenMp, Sarek
from workload import Workload

import sarek as sk

#: The seconds of warming up. The peer has nothing to tune.
WARM_S, PEER_WARM_S = 1.5, 0.5
HEADER = (
    f"{'workload':<12}{'sarek':>9}{'peer':>9}{'speed-up':>10}{'kernels':>9}"
    f"{'launches':>9}{'1st sarek':>10}{'1st peer':>9}{'error':>9}"
)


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


def compare(work: Workload, device: str, small: bool, scale: float) -> dict[str, Any]:
    sizes = work.sizes(
        "small" if small else "gpu" if device == "cuda" else "cpu", scale
    )
    data = work.data(sizes)
    row: dict[str, Any] = {"name": work.name, "sizes": vars(sizes)}

    peer = (Cuda if device == "cuda" else OpenMp)(work, sizes, data)
    row["peer_first"], row["peer"] = peer.measure(0 if small else PEER_WARM_S)
    expected = peer.results()
    del peer

    ours = Sarek(work, sizes, data)
    row["first"], row["sarek"] = ours.measure(0 if small else WARM_S)
    results = ours.results()
    row["error"] = max(find_error(results[name], expected[name]) for name in results)
    row["right"] = row["error"] <= work.tolerance

    ours.reset()
    with sk.profile() as profile:
        ours.run()
        ours.synchronize()
    row["launches"] = len(profile.launches)
    row["by_kernel"] = collections.defaultdict(float)
    for launch in profile.launches:
        row["by_kernel"][launch.name] += launch.ms
    return row


def show(row: dict[str, Any]) -> None:
    print(
        f"{row['name']:<12}{row['sarek']:9.2f}{row['peer']:9.2f}"
        f"{row['peer'] / row['sarek']:9.2f}x{sum(row['by_kernel'].values()):9.2f}"
        f"{row['launches']:9}{row['first']:10.0f}{row['peer_first']:9.0f}"
        f"{row['error']:9.0e}  {'ok' if row['right'] else 'MISMATCH'}",
        flush=True,
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench apps", description=__doc__)
    add = parser.add_argument
    add("--device", choices=["cpu", "cuda"], default="cpu")
    add("--small", action="store_true", help="tiny sizes, to check the results")
    add("--only", help="some of: " + ",".join(workloads.ALL))
    add("--scale", type=float, default=1.0, help="multiplies the work")
    add("--goal", type=float, default=0.0, help="the least geometric mean that passes")
    add("--json", type=Path, help="a file for the rows, with each kernel's time")
    options = parser.parse_args()
    names = options.only.split(",") if options.only else list(workloads.ALL)
    if unknown := [name for name in names if name not in workloads.ALL]:
        parser.error(f"there is no workload {unknown[0]}")
    try:
        device = sk.device(options.device)
    except sk.Error as error:
        sys.exit(str(error))
    threads = sk.device("cpu").capabilities.multiprocessor_count
    os.environ.setdefault("OMP_NUM_THREADS", str(threads))

    peer = "CUDA C" if options.device == "cuda" else f"OpenMP, with {threads} threads"
    print(f"Sarek on {device.name} against {peer}. Times are in ms.\n{HEADER}")
    rows = []
    with device:
        for name in names:
            work = workloads.ALL[name]
            rows.append(compare(work, options.device, options.small, options.scale))
            show(rows[-1])
    if options.json:
        options.json.write_text(json.dumps(rows, indent=1))

    ratios = {row["name"]: row["peer"] / row["sarek"] for row in rows}
    mean, worst = statistics.geometric_mean(ratios.values()), min(ratios.values())
    slowest = next(name for name in ratios if ratios[name] == worst)
    print(f"geometric mean: {mean:.2f}x; worst: {slowest}, {worst:.2f}x")
    return int(mean < options.goal or not all(row["right"] for row in rows))


if __name__ == "__main__":
    sys.exit(main())
