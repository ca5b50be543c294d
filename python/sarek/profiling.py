"""What launches took, and how the compiler and its cache are doing."""

import math
import os
import time
from typing import NamedTuple, Self

from . import _native
from .errors import Error


class Record(NamedTuple):
    """One launch, copy or compilation."""

    name: str
    #: A device's id, or "host".
    device: str
    #: As the device measured it.
    ms: float
    start_ms: float
    grid: tuple[int, int, int]
    block: tuple[int, int, int]
    bytes: int


class Profile:
    """Records what its thread or task starts. Reading it waits for that work."""

    def __init__(self) -> None:
        self._profile: _native.Profile | None = None

    def __enter__(self) -> Self:
        if self._profile:
            raise Error("a profile is entered once; make another with sk.profile()")
        self._profile = _native.Profile()
        self._profile.enter()
        return self

    def __exit__(self, *exception: object) -> None:
        _native.leave()

    def _select(self, activity: str) -> list[Record]:
        rows = self._profile.records() if self._profile else []
        return [Record(*row[1:]) for row in rows if row[0] == activity]

    @property
    def launches(self) -> list[Record]:
        return self._select("launch")

    @property
    def transfers(self) -> list[Record]:
        return self._select("transfer")

    @property
    def compiles(self) -> list[Record]:
        return self._select("host")

    def save_trace(self, path: str | os.PathLike[str]) -> None:
        """Writes Chrome's trace format, which Perfetto opens."""
        (self._profile or _native.Profile()).write_trace(os.fsencode(path))

    def __str__(self) -> str:
        """A table of totals, the longest first."""
        times: dict[tuple[str, str], list[float]] = {}
        for record in self.launches + self.transfers + self.compiles:
            times.setdefault((record.name, record.device), []).append(record.ms)
        lines = [f"{'total ms':>10} {'count':>7}  {'device':<14} name"]
        for (name, device), ms in sorted(times.items(), key=lambda row: -sum(row[1])):
            lines.append(f"{sum(ms):10.3f} {len(ms):7}  {device:<14} {name}")
        return "\n".join(lines)


def profile() -> Profile:
    """`with sk.profile() as p:` records launches in `p.launches`."""
    return Profile()


class CacheStatistics(NamedTuple):
    """Counts for this process. A launch whose code is loaded asks no cache."""

    hits: int
    #: The hits that needed no file.
    memory_hits: int
    misses: int
    puts: int
    #: Damaged entries, and files that could not be written.
    errors: int
    hit_rate: float


def cache_statistics() -> CacheStatistics:
    return CacheStatistics(**_native.describe_cache())


def clear_cache(*, disk: bool = False) -> None:
    """Forgets the cache's counts and its entries in memory, or on disk too."""
    _native.clear_cache(disk)


def wait_for_compiles(timeout: float | None = None) -> bool:
    """Waits until nothing is being compiled in the background, for any kernel.

    It returns False if that takes longer than `timeout` seconds.
    """
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    # The waits are short, so that Ctrl-C and another thread's fork get their turn.
    while not _native.wait_for_compiles(min(deadline - time.monotonic(), 0.05) * 1e3):
        if time.monotonic() >= deadline:
            return False
    return True
