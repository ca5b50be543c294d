"""Devices, streams and events. A `with` chooses one for its thread or task."""

from __future__ import annotations

from typing import Any, NamedTuple, Self

from . import _native
from .errors import Error, LaunchError


class Capabilities(NamedTuple):
    """A device's limits and features. Zero is a figure that its driver hides."""

    max_threads_per_block: int
    max_block_dims: tuple[int, int, int]
    #: Larger grids work too: the runtime splits them.
    max_grid_dims: tuple[int, int, int]
    shared_mem_per_block: int
    total_global_mem: int
    warp_size: int
    multiprocessor_count: int
    supports_fp64: bool
    supports_atomics: bool
    is_cpu: bool
    #: Whether its kernels work on NumPy arrays in place.
    shares_host_memory: bool
    compute_capability: tuple[int, int]
    max_registers_per_block: int
    clock_rate_khz: int


class MemoryStatistics(NamedTuple):
    """A device's memory, and all copies between it and the host."""

    bytes_in_use: int
    peak_bytes_in_use: int
    bytes_pooled: int
    pool_hits: int
    pool_misses: int
    bytes_to_device: int
    bytes_from_device: int


class Device(_native.Device):
    """Something that runs kernels. `sk.device` and `sk.devices` give them."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        fields = self._describe()
        #: Such as "cuda:0", whose `backend` is "cuda"; `name` is the hardware's.
        self.id: str = fields.pop("id")
        self.backend: str = fields.pop("backend")
        self.name: str = fields.pop("name")
        self.arch: str = fields.pop("arch")
        self.driver: str = fields.pop("driver")
        self.capabilities = Capabilities(**fields)

    def synchronize(self) -> None:
        """Waits for all its streams, shows their prints, and raises the first fault."""
        self._synchronize()

    def memory_statistics(self) -> MemoryStatistics:
        return MemoryStatistics(**self._describe_memory())

    def __enter__(self) -> Self:
        self._enter()
        return self

    def __exit__(self, *exception: object) -> None:
        _native.leave()

    def __repr__(self) -> str:
        return f"<sarek device {self.id}: {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return device, (self.id,)


#: By each name that has been asked for, so that a device is always one object.
_devices: dict[str, Device] = {}


def device(name: str | Device | None = None) -> Device:
    """The device with a name such as "cpu" or "cuda:1", or else the current one.

    Within `with sk.device(name):`, launches and new vectors go to it.
    """
    if isinstance(name, Device):
        return name
    if name is None:
        name = _native.current_device_id()
    if not isinstance(name, str) or not name.isprintable():
        raise LaunchError(
            f"a device has a name such as 'cpu' or 'cuda:1', not {name!r}"
        )
    if name not in _devices:
        found = Device(name)
        _devices[name] = _devices.setdefault(found.id, found)
    return _devices[name]


def devices() -> list[Device]:
    """Every device of this machine, the best first."""
    return [device(name) for name in _native.device_ids()]


def synchronize() -> None:
    """Waits for launches, shows what they printed, and raises the first fault.

    Within `with sk.device(...)` it waits for that device, and elsewhere for all.
    """
    errors = []
    for name in _native.active_device_ids():
        try:
            device(name).synchronize()
        except Error as error:
            errors.append(error)
    if errors:
        for other in errors[1:]:
            errors[0].add_note(f"on another device: {other}")
        raise errors[0].with_traceback(None)


_find_device = device


class Stream(_native.Stream):
    """A queue of launches and copies, which may overlap with other streams.

    Within `with stream:`, they go to it and to its device. `wrap` is another
    library's CUDA stream, or its handle, to use in place of a new one.
    """

    def __init__(self, device: str | Device | None = None, *, wrap: Any = None) -> None:
        if wrap is None:
            self.device = _find_device(device)
            super().__init__(self.device)
            return
        self.device = _find_device(device or "cuda")
        handle = getattr(wrap, "cuda_stream", getattr(wrap, "ptr", wrap))
        if hasattr(wrap, "__cuda_stream__"):
            handle = wrap.__cuda_stream__()[1]
        if not isinstance(handle, int) or handle < 0 or self.device.backend != "cuda":
            raise LaunchError(f"{wrap!r} is not a CUDA stream of {self.device.id}")
        super().__init__(self.device, handle, wrap)

    @property
    def handle(self) -> int:
        """On CUDA, the CUstream, as `torch.cuda.ExternalStream` takes it."""
        return self._handle()

    def synchronize(self) -> None:
        """Waits for its work, shows the prints, and raises the first fault."""
        self._synchronize()

    def wait(self, other: Stream | Event) -> None:
        """Makes its later work wait for an event, or for another stream's work."""
        self._wait(other)

    def record(self) -> Event:
        """An event that is done when the stream's work so far is."""
        return Event(self.device).record(self)

    def __enter__(self) -> Self:
        self._enter()
        return self

    def __exit__(self, *exception: object) -> None:
        _native.leave()

    def __repr__(self) -> str:
        return f"<sarek stream on {self.device.id}>"


class Event(_native.Event):
    """A point in a device's work, for ordering and timing it."""

    def __init__(self, device: str | Device | None = None) -> None:
        self.device = _find_device(device)
        super().__init__(self.device)

    def record(self, stream: Stream | None = None) -> Self:
        """Marks the end of the work so far, by default on the current stream."""
        if stream is None:
            self._record()
        else:
            self._record(stream)
        return self

    @property
    def done(self) -> bool:
        return self._query()

    def synchronize(self) -> None:
        self._synchronize()

    def elapsed_ms(self, end: Event) -> float:
        """The device's time from this event to `end`. Waits for both."""
        return self._elapsed(end)
