"""Runs a generated kernel on a target, in a process that may crash or hang."""

import multiprocessing
import os
import subprocess

from launch import Launch, flatten

SECONDS = 120
# The interpreter can run what these leave.
PASSES = [
    "sarek-monomorphize",
    "sarek-tail-recursion-to-loop",
    "sarek-structure-exits",
    "canonicalize",
    "cse",
]


def transform(text, seed):
    """Applies the first few of the passes."""
    flags = [f"--{name}" for name in PASSES[: 1 + seed % len(PASSES)]]
    done = subprocess.run(
        ["sarek-opt", *flags], input=text, capture_output=True, text=True
    )
    if done.returncode != 0:
        raise RuntimeError(f"sarek-opt {' '.join(flags)}: {done.stderr}")
    return done.stdout


def run(text, seed, target):
    """Gives the bits of every array after the launch, or else an error's text."""
    import sarek as sk

    device, *options = target.split("+")
    device, _, arch = device.partition("/")
    launch = Launch(seed)
    os.environ["SAREK_CPU_ARCH"] = arch
    os.environ["SAREK_PLAN"] = launch.choose_plan() if "plan" in options else ""
    arguments, arrays = launch.make_arguments()
    try:
        text = transform(text, seed) if "passes" in options else text
        module = sk.Module(text, "generated.mlir", checked=seed % 8 == 0)
        with sk.device(device):
            module[launch.grid, launch.block](*arguments)
    except (sk.Error, RuntimeError) as error:
        return f"{type(error).__name__}: {error}"
    parts = [flatten(name, array) for name, array in arrays.items()]
    return {path: bits for part in parts for path, bits in part.items()}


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

    def run(self, text, seed, target):
        if not self.process:
            context = multiprocessing.get_context("spawn")
            self.connection, theirs = context.Pipe()
            self.process = context.Process(target=serve, args=[theirs], daemon=True)
            self.process.start()
            theirs.close()
        self.connection.send((text, seed, target))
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
