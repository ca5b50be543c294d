"""One way to compute a case, and how several are warmed up and timed in turns."""

import contextlib
import dataclasses
import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple


class Operands(NamedTuple):
    """NumPy's arrays or PyTorch's: a, b and perhaps a bias; or q, k and v."""

    inputs: list[Any]
    #: Gives a new array of zeros, with the result's shape and type.
    make_output: Callable[[], Any]


@dataclasses.dataclass(eq=False)
class Candidate:
    """A side, such as Sarek or Triton, has a candidate for each shape of its tiles."""

    side: str
    #: Starts the work, and gives the array that will hold the result.
    launch: Callable[[], Any]
    synchronize: Callable[[], None]
    label: str = ""
    #: Launches run inside this context, which is entered before the clock starts.
    scope: Callable[[], contextlib.AbstractContextManager[Any]] = contextlib.nullcontext
    #: The time of one launch, by the latest measurement.
    seconds: float = 0.0

    def compute(self) -> Any:
        """The result of one launch, as an array like the operands."""
        with self.scope():
            return self.launch()

    def settle(self, limit_s: float) -> str:
        """Launches until its code is final. Gives a description of that code."""
        return ""

    def measure(self, duration_s: float) -> float:
        """Times launches back to back, for about so long, and gives the time of one."""
        count = max(1, round(duration_s / self.seconds)) if self.seconds else 1
        launch = self.launch
        with self.scope():
            self.synchronize()
            start = time.perf_counter()
            for _ in range(count):
                launch()
            self.synchronize()
            self.seconds = (time.perf_counter() - start) / count
        return self.seconds


def time_in_turns(
    candidates: list[Candidate], rounds: int, turn_s: float, pause_s: float
) -> dict[Candidate, float]:
    """The median time of each. The order rotates, since a GPU slows as it warms."""
    times: dict[Candidate, list[float]] = {one: [] for one in candidates}
    previous = None
    for number in range(rounds):
        first = number % len(candidates)
        for one in candidates[first:] + candidates[:first]:
            if one.side != previous:
                time.sleep(pause_s)
            previous = one.side
            times[one].append(one.measure(turn_s))
    return {one: statistics.median(found) for one, found in times.items()}
