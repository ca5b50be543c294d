"""Measures how compile time grows with a kernel, at ten times its size."""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

BUFFER = "memref<?xf32>"
SHARED = "memref<256xf32, #gpu.address_space<workgroup>>"
TARGETS = {"cpu": ["--sarek-to-object"], "cuda": ["--sarek-to-ptx", "--arch=sm_90"]}


def update(n: int) -> str:
    return f"""
      %d{n} = arith.constant {n * 1000} : index
      %i{n} = arith.addi %i, %d{n} : index
      %a{n} = memref.load %in[%i{n}] : {BUFFER}
      %b{n} = math.fma %a{n}, %v{n}, %a{n} : f32
      memref.store %b{n}, %out[%i{n}] : {BUFFER}"""


def straight(n: int) -> str:
    return f"{update(n)}\n%v{n + 1} = arith.addf %b{n}, %v{n} : f32"


def branches(n: int) -> str:
    return f"""
      %c{n} = arith.cmpf olt, %v{n}, %v0 : f32
      %v{n + 1} = scf.if %c{n} -> f32 {{ {update(n)}
        scf.yield %b{n} : f32
      }} else {{ scf.yield %v0 : f32 }}"""


def loops(n: int) -> str:
    return f"""
      %v{n + 1} = scf.for %k{n} = %zero to %n step %one
          iter_args(%s{n} = %v{n}) -> f32 {{
        %a{n} = memref.load %in[%k{n}] : {BUFFER}
        %b{n} = math.fma %a{n}, %s{n}, %v0 : f32
        scf.yield %b{n} : f32
      }}"""


def barriers(n: int) -> str:
    return f"""
      memref.store %v{n}, %tile[%t] : {SHARED}
      sarek.barrier
      %a{n} = memref.load %tile[%other] : {SHARED}
      %v{n + 1} = arith.addf %a{n}, %v{n} : f32
      sarek.barrier"""


def write_kernel(step: Callable[[int], str], count: int) -> str:
    return f"""
    sarek.kernel @grown(%out: {BUFFER}, %in: {BUFFER}, %n: index) block [256, 1, 1] {{
      %tile = sarek.shared : {SHARED}
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %t = sarek.thread_id x
      %other = arith.xori %t, %one : index
      %i = sarek.global_id x
      %v0 = memref.load %in[%i] : {BUFFER}
      {"".join(step(n) for n in range(count))}
      memref.store %v{count}, %out[%i] : {BUFFER}
    }}"""


def measure(tool: Path, source: str, flags: list[str]) -> float:
    """The least of three times, in milliseconds."""
    times = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "kernel.mlir"
        path.write_text(source)
        for _ in range(3):
            begin = time.perf_counter()
            subprocess.run(
                [tool, *flags, path, "-o", Path(folder) / "code"], check=True
            )
            times.append(time.perf_counter() - begin)
    return 1000 * min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", type=Path, help="the path of sarek-translate")
    parser.add_argument("--steps", type=int, default=10, help="of the small kernel")
    options = parser.parse_args()
    print(f"{'kernel':10}{'target':8}{'small, ms':>12}{'10x, ms':>12}{'growth':>9}")
    for step in (straight, branches, loops, barriers):
        for target, flags in TARGETS.items():
            small, large = (
                measure(options.tool, write_kernel(step, size * options.steps), flags)
                for size in (1, 10)
            )
            figures = f"{small:12.0f}{large:12.0f}{large / small:8.1f}x"
            print(f"{step.__name__:10}{target:8}{figures}")


if __name__ == "__main__":
    main()
