"""Runs generated tile kernels on devices, and compares them with a NumPy oracle.

On small whole numbers the results must be exact, and on random data within the bounds
that intervals.py derives. On one device, the baseline, the specialized variant and
every plan must give the same bits. A kernel whose tiles do not fit in a device's
shared memory or stack counts as refused, and not as a failure.
"""

import argparse
import linecache
import multiprocessing
import os
import random
import re
import sys
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from tile_arrays import decode, encode
from tile_generator import generate

import sarek as sk

PLANS = ["stages=2", "stages=3", "band=1", "band=4"]
_PRELUDE = """
def own(count):
    size, at = sk.block_dim, sk.thread_id
    first = (at.z * size.y + at.y) * size.x + at.x
    return range(first, count, size.x * size.y * size.z)
"""


def list_plans(seed, program, device, count):
    """The empty plan is the baseline. Any other also specializes the kernel."""
    if device.startswith("interpreter"):
        return [""]
    plans = PLANS if program.has_product_loop else PLANS[2:]
    return ["", "plain", *random.Random(seed).sample(plans, min(count, len(plans)))]


def launch(seed, program, plan):
    """Runs the kernel on the current device, and gives the bytes of all its arrays."""
    file, text = f"<seed {seed}>", program.source + _PRELUDE
    linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
    names = {"__name__": "__main__", "np": np, "sk": sk, "tile": sk.tile}
    exec(compile(text, file, "exec"), names)
    # Each new kernel reads these as it compiles.
    os.environ.update(SAREK_TUNE="off", SAREK_PLAN=plan)
    vectors = {}
    for name, contents in program.before.items():
        # The private methods move bytes, since NumPy alone has no bf16.
        vectors[name] = sk.empty(contents.shape, getattr(sk, contents.type))
        vectors[name]._store(encode(contents.low, contents.type))
    sk.kernel(names["kernel"])[program.grid, program.block](*program.bind(vectors))
    return {name: vector._read_raw() for name, vector in vectors.items()}


def find_wrong_value(program, results):
    for name, right in program.after.items():
        found = decode(results[name], right.type)
        wrong = np.argwhere(~((right.low <= found) & (found <= right.high)))
        if len(wrong):
            at = tuple(wrong[0].tolist())
            bounds = " to ".join(
                map(str, dict.fromkeys([right.low[at], right.high[at]]))
            )
            return (
                f"{name}{list(at)} is {found[at]}, not {bounds}; {len(wrong)} of "
                f"{found.size} are wrong, the last at {wrong[-1].tolist()}"
            )
    return None


def find_other_bits(baseline, results):
    for name, raw in results.items():
        if raw.tobytes() != baseline[name].tobytes():
            return f"{name} has other bits than in the baseline"
    return None


def check(seed, program, device, plan_count, announce=lambda plan: None):
    """Gives "agrees", "refused", or else what is wrong."""
    baseline = None
    for plan in list_plans(seed, program, device, plan_count):
        announce(plan)
        try:
            with sk.device(device):
                results = launch(seed, program, plan)
        except sk.Error as error:
            is_full = isinstance(error, sk.CompileError) and re.search(
                "shared memory|tiles need", str(error)
            )
            if is_full and not baseline:
                return "refused"
            return f"{plan or 'baseline'}: {type(error).__name__}: {str(error)[:800]}"
        baseline = baseline or results
        problem = find_wrong_value(program, results) or find_other_bits(
            baseline, results
        )
        if problem:
            return f"{plan or 'baseline'}: {problem}"
    return "agrees"


def _serve(pipe, plan_count):
    """Answers each seed and device with notes of its progress, and then its outcome."""
    last = program = None
    while True:
        seed, device = pipe.recv()
        try:
            if seed != last:
                last, program = seed, generate(seed)
            pipe.send(("source", str(program)))
            outcome = check(
                seed, program, device, plan_count, lambda x: pipe.send(("plan", x))
            )
        except Exception:
            outcome = traceback.format_exc()
        pipe.send(("outcome", outcome))


class Worker:
    """A process that checks seeds. It is replaced after a fault may have harmed it."""

    def __init__(self, options):
        self.options, self.process = options, None

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.join()
        self.process = None

    def check(self, seed, device):
        """Gives the outcome and the kernel's source."""
        if not self.process:
            context = multiprocessing.get_context("spawn")
            self.pipe, other = context.Pipe()
            arguments = other, self.options.plans
            self.process = context.Process(target=_serve, args=arguments, daemon=True)
            self.process.start()
            other.close()
        notes, reason = {"source": "", "plan": ""}, "takes too long"
        try:
            self.pipe.send((seed, device))
            while "outcome" not in notes and self.pipe.poll(self.options.timeout):
                notes.update([self.pipe.recv()])
        except (EOFError, OSError):
            self.process.join()
            reason = f"crashes with the exit code {self.process.exitcode}"
        outcome = notes.get("outcome") or f"{notes['plan'] or 'baseline'}: {reason}"
        if outcome not in ("agrees", "refused") and "CompileError" not in outcome:
            self.stop()
        return outcome, notes["source"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int)
    parser.add_argument("devices", help="their names, with commas between them")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--plans", type=int, default=2, help=f"how many of {PLANS}")
    parser.add_argument("--timeout", type=float, default=60, help="seconds per launch")
    parser.add_argument("--brief", action="store_true", help="print no sources")
    options = parser.parse_args()
    devices = options.devices.split(",")
    seeds, outcomes = iter(range(options.first, options.first + options.count)), []
    # The jobs fill the cores, so the oracle's products need no threads of their own.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"

    def work():
        worker = Worker(options)
        for seed in seeds:
            report = ""
            for device in devices:
                outcome, source = worker.check(seed, device)
                if outcome not in ("agrees", "refused"):
                    report += f"seed {seed}: {device}: {outcome}\n"
                    outcome = "fails"
                outcomes.append((device, outcome))
            if report:
                print(report + ("" if options.brief else source), end="", flush=True)
        worker.stop()

    with ThreadPoolExecutor(options.jobs) as pool:
        for job in [pool.submit(work) for _ in range(options.jobs)]:
            job.result()
    counts = Counter(outcomes)
    for device in devices:
        agree, refused, fail = (
            counts[device, x] for x in ("agrees", "refused", "fails")
        )
        print(f"{device}: {agree} kernels agree, {refused} are refused, {fail} fail")
    sys.exit(any(outcome == "fails" for _, outcome in outcomes))


if __name__ == "__main__":
    main()
