"""Sarek: GPU-style kernels, written once, for CUDA, Vulkan, OpenCL and the CPU."""

# NumPy comes first: in conda it brings the newer libstdc++ that PyTorch will need.
import numpy as _numpy  # noqa: F401

from . import _native, exits, language, tile  # noqa: F401
from .algorithms import map, reduce, scan
from .errors import CompileError, Error, KernelError, LaunchError
from .kernels import Kernel, kernel, save
from .language import *  # noqa: F403
from .modules import Module, load
from .pipelines import Pipeline, pipeline
from .profiling import (
    Profile,
    cache_statistics,
    clear_cache,
    profile,
    wait_for_compiles,
)
from .scopes import Device, Event, Stream, device, devices, synchronize
from .tracing import temp
from .vectors import Vector, empty, to_device, zeros

__version__: str = _native.version

__all__ = [
    "CompileError", "Device", "Error", "Event", "Kernel", "KernelError", "LaunchError",
    "Module", "Profile", "Stream", "Vector", "cache_statistics", "clear_cache",
    "device", "devices", "empty", "kernel", "load", "map", "profile", "reduce", "save",
    "scan", "synchronize", "to_device", "wait_for_compiles", "zeros",
    "Pipeline", "pipeline", "temp", "tile",
]  # fmt: skip
__all__ += language.__all__
