"""Measures what checked indices cost: default settings against SAREK_CHECK=0.

The two take turns on the same data, and must give the same results. A ratio over 1
means that the default is slower. The suite `kernels` needs sarek-bench on the PATH.
"""

import argparse
import copy
import dataclasses
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import sarek as sk

sys.path += [str(Path(__file__).with_name(name)) for name in ("apps", "python")]

#: A workload's name, and a figure for each contender.
Row = tuple[str, dict[str, float]]
#: Runs a workload once, and gives its time.
Timer = Callable[[], float]

DEFAULT, UNCHECKED, MLIR = "default", "unchecked", "MLIR"
#: As in `scripts/bench apps`.
WARM_S, WARM_RUNS = 1.5, 6


def choose_settings(contender: str) -> None:
    """A kernel reads the variable when it is loaded, which is at its first launch."""
    if contender == UNCHECKED:
        os.environ["SAREK_CHECK"] = "0"
    else:
        os.environ.pop("SAREK_CHECK", None)


def renew(kernel: sk.Kernel) -> sk.Kernel:
    """The same kernel, which will be loaded with the settings of its next launch."""
    return sk.Kernel(kernel.definition)


def confirm_settings() -> None:
    """Makes sure that the two contenders differ."""

    @sk.kernel
    def overrun(x: Any) -> None:
        x[sk.global_id.x] = 1

    for contender in (DEFAULT, UNCHECKED):
        choose_settings(contender)
        try:
            # The element after the view's end is the vector's own.
            renew(overrun)[1, 2](sk.zeros(2)[:1])
            sk.synchronize()
            faults = False
        except sk.KernelError:
            faults = True
        if faults != (contender == DEFAULT):
            sys.exit(f"checks.py: error: the {contender} kernel's settings are ignored")


def take_turns(
    timers: dict[str, Timer], rounds: int, pick: Callable[[list[float]], float]
) -> dict[str, float]:
    """The order is reversed in every other round, so that none is always first."""
    times: dict[str, list[float]] = {contender: [] for contender in timers}
    for turn in range(rounds):
        for contender in list(timers)[:: -1 if turn % 2 else 1]:
            choose_settings(contender)
            times[contender].append(timers[contender]())
    return {contender: pick(own) for contender, own in times.items()}


def require_same(name: str, are_same: bool) -> None:
    if not are_same:
        sys.exit(f"checks.py: error: the results of {name} differ")


class Suites:
    """Each public method is a suite, which gives a row for each of its workloads."""

    def __init__(self, device: Any, options: argparse.Namespace) -> None:
        self._device, self._options = device, options
        self._is_cpu = device.capabilities.is_cpu
        # Other processes can only slow a CPU down.
        self._pick = min if self._is_cpu else statistics.median

    def _select(self, names: list[str]) -> list[str]:
        parts = self._options.only.split(",")
        return [name for name in names if any(part in name for part in parts)]

    def kernels(self) -> Iterator[Row]:
        import ports

        stems = {path.name.partition(".")[0] for path in ports.PORTS.glob("*.mlir")}
        if not (names := self._select(sorted(stems - {"limits"}))):
            return
        choose_settings(DEFAULT)
        with tempfile.NamedTemporaryFile("r") as file:
            command = ["sarek-bench", "--against-unchecked", f"--json={file.name}"]
            command += [f"--device={self._device.id}", f"--kernel={','.join(names)}"]
            command += [f"--rounds={self._options.rounds}"]
            command += ["--quick"] * self._options.quick
            try:
                done = subprocess.run(command, capture_output=True, text=True)
            except FileNotFoundError:
                sys.exit("checks.py: error: sarek-bench is not on the PATH")
            if done.returncode != 0:
                sys.exit(done.stderr)
            (results,) = json.loads(Path(file.name).read_text())
        for group in ("yardstick", "others"):
            for kernel in results.get(group, {}).get("kernels", []):
                ms = kernel["ms"]
                yield kernel["name"], {DEFAULT: ms["Sarek"], UNCHECKED: ms[UNCHECKED]}

    def ports(self) -> Iterator[Row]:
        import ports

        os.environ["SAREK_TUNE"] = "eager"
        data = ports.Data(0 if self._options.quick else 1 if self._is_cpu else 2)
        for name in self._select(ports.list_kernels()):
            yield name, self._time_port(name, *data.workload(name))

    def _time_port(
        self, name: str, grid: Any, block: Any, given: list[Any]
    ) -> dict[str, float]:
        import ports
        import yardstick

        def measure(launch: Any) -> float:
            # The launch before it hides the latency of the one that counts.
            with sk.profile() as profile:
                launch(*arguments)
                launch(*arguments)
            return float(profile.launches[-1].ms)

        arguments = [sk.to_device(a) if isinstance(a, np.ndarray) else a for a in given]
        start = arguments[0].copy()
        timers: dict[str, Timer] = {}
        results = []
        for contender in (DEFAULT, UNCHECKED, MLIR):
            choose_settings(contender)
            if contender == MLIR:
                launch = sk.load(ports.PORTS / f"{name}.mlir")[name][grid, block]
            else:
                launch = renew(getattr(yardstick, name))[grid, block]
            for _ in range(ports.SETTLING_LAUNCHES):
                launch(*arguments)
                sk.synchronize()
            arguments[0].copy_from(start)
            launch(*arguments)
            results.append(arguments[0].numpy().view(np.int32))
            timers[contender] = partial(measure, launch)
        require_same(name, all(np.array_equal(results[0], r) for r in results[1:]))
        return take_turns(timers, self._options.rounds, self._pick)

    def apps(self) -> Iterator[Row]:
        import workloads

        os.environ.pop("SAREK_TUNE", None)
        for name in self._select(list(workloads.ALL)):
            yield name, self._time_app(workloads.ALL[name])

    def _time_app(self, work: Any) -> dict[str, float]:
        from apps import find_error
        from sides import Sarek

        is_quick = self._options.quick
        sizes = work.sizes("small" if is_quick else "cpu" if self._is_cpu else "gpu", 1)
        placed = Sarek(work, sizes, work.data(sizes))
        timers: dict[str, Timer] = {}
        results = []
        for contender in (DEFAULT, UNCHECKED):
            choose_settings(contender)
            side = copy.copy(placed)
            side.work = dataclasses.replace(work, kernels=[*map(renew, work.kernels)])
            side.kernels = copy.copy(placed.kernels)
            side.time_ms(is_first=True)
            start, runs = time.perf_counter(), 0
            while not is_quick and (
                runs < WARM_RUNS or time.perf_counter() - start < WARM_S
            ):
                side.time_ms()
                runs += 1
            results.append(side.results())
            timers[contender] = side.time_ms
        # The order of atomics may change a sum of floats.
        errors = [find_error(results[0][key], results[1][key]) for key in results[0]]
        require_same(work.name, max(errors) <= work.tolerance)
        return take_turns(timers, self._options.rounds, self._pick)

    def launch(self) -> Iterator[Row]:
        import launch

        def measure(kernel: Any, y: Any, x: Any, counts: list[int]) -> float:
            start = time.perf_counter()
            for n in counts:
                kernel[1, launch.SIZE](y, x, 2.0, n)
            sk.synchronize()
            return (time.perf_counter() - start) / len(counts) * 1e6

        os.environ.pop("SAREK_TUNE", None)
        launches = 20 if self._options.quick else launch.LAUNCHES
        changing = [launch.SIZE + more for more in range(launches)]
        arrays = [np.ones(changing[-1], np.float32) for _ in "yx"]
        vectors, same = [sk.to_device(one) for one in arrays], [launch.SIZE] * launches
        cases: dict[str, Any] = {"vectors": (vectors, same)}
        if self._device.backend == "cpu":
            cases["NumPy arrays"] = (arrays, same)
        # This comes last, as the engine remembers that the integer has changed.
        cases["changing integer"] = (vectors, changing)
        for name, ((y, x), counts) in cases.items():
            timers: dict[str, Timer] = {
                contender: partial(measure, launch.make_kernel(), y, x, counts)
                for contender in (DEFAULT, UNCHECKED)
            }
            take_turns(timers, 2, min)
            yield name, take_turns(timers, 4 * self._options.rounds, statistics.median)


SUITES = [name for name in vars(Suites) if not name.startswith("_")]


def summarize(title: str, rows: dict[str, dict[str, float]], other: str) -> None:
    ratios = {name: row[DEFAULT] / row[other] for name, row in rows.items()}
    mean = statistics.geometric_mean(ratios.values())
    worst = max(ratios, key=ratios.__getitem__)
    print(f"{title}: geometric mean {mean:.3f}; worst {worst}, {ratios[worst]:.3f}")


def show_row(suite: str, name: str, row: dict[str, float]) -> None:
    text = f"{name:<18}{row[DEFAULT]:10.3f}{row[UNCHECKED]:10.3f}"
    if suite == "launch":
        text += f"{row[DEFAULT] - row[UNCHECKED]:+10.3f}"
    else:
        text += f"{row[DEFAULT] / row[UNCHECKED]:10.3f}"
    if MLIR in row:
        text += f"{row[MLIR]:10.3f}{row[DEFAULT] / row[MLIR]:10.3f}"
    print(text, flush=True)


def run_suite(suites: Suites, suite: str) -> dict[str, dict[str, float]]:
    columns = [DEFAULT, UNCHECKED, "more" if suite == "launch" else "ratio"]
    columns += [MLIR, "ratio"] * (suite == "ports")
    title = f"{suite}, {'µs' if suite == 'launch' else 'ms'}"
    rows: dict[str, dict[str, float]] = {}
    start = time.perf_counter()
    print(f"\n{title:<18}" + "".join(f"{text:>10}" for text in columns), flush=True)
    for name, row in getattr(suites, suite)():
        rows[name] = row
        show_row(suite, name, row)
    if rows and suite != "launch":
        summarize(suite, rows, UNCHECKED)
    if rows and suite == "ports":
        summarize("Python against MLIR", rows, MLIR)
    print(f"({time.perf_counter() - start:.0f} s)", flush=True)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench checks", description=__doc__)
    add = parser.add_argument
    add("--device", help="by default the best one")
    add("--suite", default=",".join(SUITES), help="some of %(default)s")
    add("--only", default="", help="parts of the workloads' names, with commas")
    add("--rounds", type=int, default=11, help="the turns of each contender")
    add("--quick", action="store_true", help="small sizes, to check the results")
    add("--json", type=Path, help="writes the times there too")
    options = parser.parse_args()
    chosen = options.suite.split(",")
    if unknown := [name for name in chosen if name not in SUITES]:
        parser.error(f"there is no suite {unknown[0]}")
    if options.rounds < 1:
        parser.error("there are no rounds")
    # Tuning must owe nothing to an earlier run.
    os.environ["SAREK_CACHE_SIZE"] = "0"
    try:
        device = sk.device(options.device)
    except sk.Error as error:
        parser.error(str(error))
    print(f"Default settings against SAREK_CHECK=0 on {device.id}, {device.name}")
    results = {}
    with device:
        confirm_settings()
        for suite in chosen:
            results[suite] = run_suite(Suites(device, options), suite)
            if options.json:
                options.json.write_text(json.dumps(results, indent=2) + "\n")
    everything = {
        f"{name} in {suite}": row
        for suite, rows in results.items()
        for name, row in rows.items()
        if suite != "launch"
    }
    if everything:
        print()
        summarize("all", everything, UNCHECKED)
    elif "launch" not in chosen:
        sys.exit(f"checks.py: error: no workload's name has '{options.only}'")


if __name__ == "__main__":
    main()
