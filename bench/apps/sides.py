"""The three ways to run a workload: in Sarek, in CUDA C and with OpenMP."""

import ctypes
import functools
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from workload import Arrays, Names, Workload

import sarek as sk

CXX = ["g++", "-O3", "-march=native", "-fopenmp", "-shared", "-fPIC"]
_C_TYPES: dict[str, Any] = {
    "float": np.float32,
    "int": np.int32,
    "unsigned char": np.uint8,
}
_CACHE_LINE = 64


class Parameter(NamedTuple):
    name: str
    type: type[np.generic]
    is_pointer: bool


def read_parameters(source: str, function: str) -> list[Parameter]:
    found = re.search(rf"\b{function}\(([^)]*)\)\s*{{", source)
    assert found, function
    parameters = []
    for text in found.group(1).split(","):
        *type, name = re.sub(r"\*|\b(const|RS|__restrict__)\b", " ", text).split()
        parameters.append(Parameter(name, _C_TYPES[" ".join(type)], "*" in text))
    return parameters


def declare_sizes(sizes: Names) -> str:
    return "".join(
        f"constexpr int {name} = {value};\n"
        if isinstance(value, int)
        else f"constexpr float {name} = {value!r}f;\n"
        for name, value in vars(sizes).items()
    )


class Side:
    """A workload with its arrays in place. By default they are in host memory."""

    def __init__(self, work: Workload, sizes: Names, data: Arrays) -> None:
        self.work, self.sizes = work, sizes
        self.kernels = Names(read=self.download)
        self.arrays = Names(**{name: self.upload(one) for name, one in data.items()})
        changed = f"{work.outputs} {work.resets}".split()
        self.saved = {name: getattr(self.arrays, name).copy() for name in changed}

    def upload(self, array: NDArray[Any]) -> Any:
        raw = np.empty(array.nbytes + _CACHE_LINE, np.uint8)
        start = -raw.ctypes.data % _CACHE_LINE
        aligned = np.ndarray(array.shape, array.dtype, raw, start)
        aligned[...] = array
        return aligned

    def download(self, array: Any) -> Any:
        return array

    def copy(self, target: Any, source: Any) -> None:
        target[...] = source

    def synchronize(self) -> None:
        """Waits for all launches."""

    def build(self) -> None:
        """Compiles. It counts towards the first run."""

    def run(self) -> None:
        self.work.host(self.kernels, self.arrays, self.sizes)

    def reset(self) -> None:
        for name, saved in self.saved.items():
            self.copy(getattr(self.arrays, name), saved)
        self.synchronize()

    def time_ms(self, *, is_first: bool = False) -> float:
        self.reset()
        start = time.perf_counter()
        if is_first:
            self.build()
        self.run()
        self.synchronize()
        return (time.perf_counter() - start) * 1e3

    def measure(self, warm_s: float) -> tuple[float, float]:
        """The time of the first run, and the median of five after warming up."""
        first = self.time_ms(is_first=True)
        start, runs = time.perf_counter(), 0
        while runs < 6 or time.perf_counter() - start < warm_s:
            self.time_ms()
            runs += 1
        return first, statistics.median(self.time_ms() for _ in range(5))

    def results(self) -> Arrays:
        names = self.work.outputs.split()
        return {name: self.download(getattr(self.arrays, name)) for name in names}


class Sarek(Side):
    def upload(self, array: NDArray[Any]) -> Any:
        return sk.to_device(array)

    def download(self, array: Any) -> Any:
        return array.numpy()

    def copy(self, target: Any, source: Any) -> None:
        target.copy_from(source)

    def synchronize(self) -> None:
        sk.synchronize()

    def build(self) -> None:
        def launch(kernel: sk.Kernel, grid: Any, block: Any, *arguments: Any) -> None:
            kernel[grid, block](*arguments)

        for kernel in self.work.kernels:
            setattr(self.kernels, kernel.__name__, functools.partial(launch, kernel))


def _bind(function: Any, parameters: list[Parameter]) -> Callable[..., None]:
    """Gives numbers their C types. It is written out, so a launch pays for no loop."""
    formal = ", ".join(one.name for one in parameters)
    actual = "".join(
        f"{one.name}, " if one.is_pointer else f"{one.type.__name__}({one.name}), "
        for one in parameters
    )
    scope = {"launch": function} | {one.type.__name__: one.type for one in parameters}
    text = f"lambda grid, block, {formal}: launch(grid, block, ({actual}))"
    bound: Callable[..., None] = eval(text, scope)
    return bound


class Cuda(Side):
    """CuPy compiles the kernels with NVRTC."""

    def __init__(self, work: Workload, sizes: Names, data: Arrays) -> None:
        import cupy

        self.cupy = cupy
        super().__init__(work, sizes, data)

    def upload(self, array: NDArray[Any]) -> Any:
        return self.cupy.asarray(array)

    def download(self, array: Any) -> Any:
        return array.get()

    def synchronize(self) -> None:
        self.cupy.cuda.runtime.deviceSynchronize()

    def build(self) -> None:
        head = '#define KERNEL extern "C" __global__ void\n'
        source = head + declare_sizes(self.sizes) + self.work.cuda
        self.module = self.cupy.RawModule(code=source)
        for name in (kernel.__name__ for kernel in self.work.kernels):
            function = self.module.get_function(name)
            setattr(self.kernels, name, _bind(function, read_parameters(source, name)))


class OpenMp(Side):
    def build(self) -> None:
        headers = ("algorithm", "cmath", "cstdint", "vector")
        source = "".join(f"#include <{header}>\n" for header in headers)
        source += "#define RS __restrict\n" + declare_sizes(self.sizes)
        source += self.work.openmp.replace("void run(", 'extern "C" void run(')
        with tempfile.TemporaryDirectory() as folder:
            library = f"{folder}/{self.work.name}.so"
            command = [*CXX, *self.work.flags.split(), "-x", "c++", "-", "-o", library]
            subprocess.run(command, input=source, text=True, check=True)
            self.function = ctypes.CDLL(library).run
        self.function.restype, self.pointers = None, []
        for parameter in read_parameters(source, "run"):
            array = getattr(self.arrays, parameter.name)
            assert array.dtype == parameter.type, parameter.name
            self.pointers.append(ctypes.c_void_p(array.ctypes.data))

    def run(self) -> None:
        self.function(*self.pointers)
