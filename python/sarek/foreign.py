"""How to take the arrays of other libraries by DLPack, and find their streams."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from .errors import LaunchError
from .introspection import package_of


class Producer(NamedTuple):
    #: From an array to its DLPack capsule.
    export: Callable[[Any], object]
    #: From a CUDA ordinal to the handle of the library's current stream. The launch
    #: waits for that stream, and the stream for the launch. Without it, `export`
    #: orders the legacy default stream, and the launch ends before it returns.
    current_stream: Callable[[int], int] | None = None
    immutable: bool = False
    #: Raises LaunchError if no launch may run with the array.
    admit: Callable[[Any], None] | None = None
    #: Tells the library that a launch writes to the array.
    note_write: Callable[[Any], None] | None = None


def _export(array: Any) -> object:
    try:
        return array.__dlpack__(max_version=(1, 0))
    except TypeError:
        return array.__dlpack__()


def _pytorch(torch: Any) -> Producer:
    # Unlike `__dlpack__`, this takes the tensors that an autograd function is given.
    to_dlpack = torch.utils.dlpack.to_dlpack

    def export(tensor: Any) -> object:
        if tensor.is_conj() or tensor.is_neg():
            raise BufferError("it is a lazy view; call resolve_conj().resolve_neg()")
        return to_dlpack(tensor)

    forward_mode = torch.autograd.forward_ad

    def admit(tensor: Any) -> None:
        if (tensor.requires_grad and torch.is_grad_enabled()) or (
            forward_mode._current_level >= 0
            and forward_mode.unpack_dual(tensor).tangent is not None
        ):
            raise LaunchError(
                "the tensor requires a gradient, but autograd cannot see into a "
                "kernel; launch it in a torch.autograd.Function or under "
                "torch.no_grad(), or pass tensor.detach()"
            )

    def current_stream(ordinal: int) -> int:
        return int(torch.cuda.current_stream(ordinal).cuda_stream)

    # The private function gives the same, without making a Stream object.
    quick = getattr(torch._C, "_cuda_getCurrentRawStream", None)
    note_write = torch.autograd.graph.increment_version
    return Producer(export, quick or current_stream, False, admit, note_write)


def _cupy(cupy: Any) -> Producer:
    get_stream = cupy.cuda.get_current_stream
    return Producer(
        lambda array: array.__dlpack__(stream=-1),
        lambda ordinal: get_stream(ordinal).ptr,
    )


def find_producer(array_class: type) -> Producer:
    libraries = {package_of(base.__module__) for base in array_class.__mro__}
    if "torch" in libraries:
        return _pytorch(sys.modules["torch"])
    if "cupy" in libraries:
        return _cupy(sys.modules["cupy"])
    return Producer(_export, immutable=not libraries.isdisjoint({"jax", "jaxlib"}))
