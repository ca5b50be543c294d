"""The launches of one kernel, whose arguments are chosen as the kernel is written."""

import math
import random
from dataclasses import dataclass

import numpy as np
from guards import make_poison
from launch import BasicLaunch


@dataclass(frozen=True)
class Fault:
    """An op that faults."""

    # The number of threads in which it does.
    threads: int
    # Devices word the fault of a subview in their own way.
    is_of_view: bool


@dataclass(frozen=True)
class Buffer:
    """An array argument."""

    contents: np.ndarray
    layout: str
    is_written: bool
    # The elements that come before it, to spoil its alignment.
    lead: int

    def select(self, whole):
        """The view of the array's own elements."""
        shape = self.contents.shape
        whole = whole[self.lead :]
        if self.layout == "sparse":
            whole = whole[::3]
        elif self.layout == "reversed":
            whole = whole[::-1]
        elif self.layout == "columns":
            return whole.reshape(shape[::-1]).T
        elif self.layout == "padded":
            return whole.reshape((*shape[:-1], shape[-1] + 2))[..., 1:-1]
        return whole.reshape(shape)

    def place(self, name, memory):
        *outer, last = self.contents.shape
        count = math.prod(outer) * (last + 2 * (self.layout == "padded"))
        count = max(3 * count - 2, 0) if self.layout == "sparse" else count
        whole = make_poison(self.lead + count, self.contents.dtype)
        self.select(whole)[...] = self.contents
        constant = np.ones(len(whole), bool)
        self.select(constant)[...] = not self.is_written
        return self.select(memory.place(name, whole, constant))

    def __str__(self):
        return f"{self.layout} {list(self.contents.shape)}"


@dataclass(frozen=True)
class Broadcast:
    """An array of one repeated element, whose size can pass 2^32 at no cost."""

    element: np.ndarray
    size: int

    def place(self, name, memory):
        whole = memory.place(name, self.element, constant=True, on_host=True)
        return np.broadcast_to(whole, self.size)

    def __str__(self):
        return f"broadcast [{self.size}]"


class Launch(BasicLaunch):
    """Each thread owns a column of `%out`, which has a row for each recorded value."""

    def __init__(self, seed, variation):
        super().__init__(seed)
        # Launches of the same variation differ only in what makes one of them fault.
        self.variation = variation
        chance = random.Random(f"grid {seed}")
        axes = chance.choice([1, 1, 2, 2, 3])
        limits = [(9, 1, 1), (5, 4, 1), (3, 3, 3)][axes - 1]
        chance = random.Random(f"grid {seed} {variation}")
        self.grid = tuple(chance.randint(1, limit) for limit in limits)
        self.total = self.threads * math.prod(self.grid)
        self.slots = 0
        # Those after `%out`, by name. Each is a number, a Buffer or a Broadcast.
        self.arguments = {}
        self.faults = []

    def describe(self):
        arguments = ", ".join(f"{n} = {value}" for n, value in self.arguments.items())
        fate = "faults" if self.faults else "runs"
        return f"{fate} with {super().describe()}: {arguments}"

    def make_arguments(self, memory):
        out = Buffer(np.zeros((self.slots, self.total), np.int64), "dense", True, 0)
        return [
            value if isinstance(value, int) else value.place(name, memory)
            for name, value in {"%out": out, **self.arguments}.items()
        ]


def make_launches(seed):
    chance = random.Random(f"launches {seed}")
    variations = chance.choice([(0, 0), (0, 0), (0, 1), (0, 0, 0), (0, 1, 0)])
    return [Launch(seed, variation) for variation in variations]
