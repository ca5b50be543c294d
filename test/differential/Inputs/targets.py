"""Runs a generated kernel on a target, in a process that may crash or hang."""

import multiprocessing
import os
import subprocess
import tempfile
from typing import NamedTuple

from guards import GuardError, Memory

SECONDS = 120
# The interpreter can run what these leave.
PASSES = [
    "sarek-monomorphize",
    "sarek-tail-recursion-to-loop",
    "sarek-structure-exits",
    "canonicalize",
    "cse",
]


class Outcome(NamedTuple):
    # The report of the launch's fault, or None.
    fault: str | None
    # The bits of every array after the launch, by name.
    bits: dict


def transform(text, seed):
    """Applies the first few of the passes."""
    flags = [f"--{name}" for name in PASSES[: 1 + seed % len(PASSES)]]
    done = subprocess.run(
        ["sarek-opt", *flags], input=text, capture_output=True, text=True
    )
    if done.returncode != 0:
        raise RuntimeError(f"sarek-opt {' '.join(flags)}: {done.stderr}")
    return done.stdout


def choose_memory(device, seed):
    """On the CPU, protected pages show reads that are outside an array too."""
    if device == "cpu":
        return Memory(["end", "device", "start", "end", "host"][seed % 5])
    return Memory("host" if seed % 5 == 0 else "device")


def perform(kernel, launch, device):
    import sarek as sk

    memory = choose_memory(device, launch.seed)
    arguments = launch.make_arguments(memory)
    fault = None
    try:
        kernel[launch.grid, launch.block](*arguments)
        sk.synchronize()
    except sk.KernelError as error:
        fault = str(error)
    return Outcome(fault, memory.collect())


def bundle(kernel, launch, arch):
    """Gives the kernel from a bundle, with the variants that it has run."""
    import sarek as sk

    kernel.specialize(*launch.make_arguments(Memory()))
    with tempfile.TemporaryDirectory() as folder:
        kernel.save(f"{folder}/generated.sarek", arch=arch, block=launch.block)
        return sk.load(f"{folder}/generated.sarek").kernel()


def run(text, launches, target):
    """Gives the outcome of each launch of one kernel, or else an error's text."""
    import sarek as sk

    device, *options = target.split("+")
    device, _, arch = device.partition("/")
    first = launches[0]
    os.environ["SAREK_CPU_ARCH"] = arch
    os.environ["SAREK_PLAN"] = first.choose_plan() if "plan" in options else ""
    os.environ["SAREK_TUNE"] = "eager" if "eager" in options else ""
    settings = {} if first.is_checked else {"checked": False}
    try:
        text = transform(text, first.seed) if "passes" in options else text
        kernel = sk.Module(text, "generated.mlir", **settings).kernel()
        with sk.device(device):
            if "bundle" in options:
                if "plan" in options:
                    perform(kernel, first, device)
                kernel = bundle(kernel, first, arch or device)
            return [perform(kernel, launch, device) for launch in launches]
    except (sk.Error, GuardError, RuntimeError) as error:
        return f"{type(error).__name__}: {error}"


def serve(connection):
    os.environ.update(SAREK_CACHE_SIZE="0", SAREK_THREADS="1", POCL_KERNEL_CACHE="0")
    while request := connection.recv():
        connection.send(run(*request))


class Worker:
    def __init__(self):
        self.process = None

    def __enter__(self):
        return self

    def __exit__(self, *details):
        if self.process:
            self.connection.send(None)
            self.process.join()

    def run(self, text, launches, target):
        if not self.process:
            context = multiprocessing.get_context("spawn")
            self.connection, theirs = context.Pipe()
            self.process = context.Process(target=serve, args=[theirs], daemon=True)
            self.process.start()
            theirs.close()
        self.connection.send((text, launches, target))
        problem = f"Hang: no result in {SECONDS} s"
        if self.connection.poll(SECONDS):
            try:
                return self.connection.recv()
            except (EOFError, ConnectionError):
                self.process.join()
                problem = f"Crash: exit status {self.process.exitcode}"
        self.process.kill()
        self.process.join()
        self.process = None
        return problem
