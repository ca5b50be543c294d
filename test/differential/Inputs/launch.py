"""The shape of a generated kernel's launch, and its arguments."""

import math
import random

import numpy as np
from kinds import HOST_NUMBERS, Number, choose_aggregate

INPUT_SIZE = 4096
EDGES = 256
PLANES = 3
COUNTERS = 16
BLOCKS = [
    (1, 1, 1), (3, 1, 1), (17, 1, 1), (32, 1, 1), (64, 1, 1), (100, 1, 1), (128, 1, 1),
    (8, 4, 1), (16, 4, 1), (16, 8, 1), (32, 2, 1), (5, 3, 2), (12, 8, 1), (1, 32, 1),
    (20, 4, 1), (4, 4, 4),
]  # fmt: skip
BUFFER = "memref<?xi32>"
CELLS = ["%numbers", "%records"]


def fill(array, kind, chance):
    if isinstance(kind, Number):
        edges = [kind.choose_bits(chance) for _ in range(min(array.size, EDGES))]
        bits = np.array(edges, f"u{kind.size}")
        array[...] = np.resize(bits, array.shape).view(kind.dtype)
    elif kind.dtype.names is None:
        fill(array, kind.members[0][1], chance)
    else:
        for name, (_, member) in zip(kind.dtype.names, kind.members, strict=True):
            fill(array[name], member, chance)


class BasicLaunch:
    """What all launches of generated kernels have, besides a `grid`."""

    # The faults that the generator expects, each an `indices.launches.Fault`.
    faults = ()

    def __init__(self, seed):
        self.seed = seed
        self.is_checked = seed % 8 != 0
        self.block = random.Random(f"launch {seed}").choice(BLOCKS)
        self.threads = math.prod(self.block)

    def describe(self):
        return f"grid {self.grid}, block {self.block}"

    def choose_plan(self):
        chance = random.Random(f"plan {self.seed}")
        factors = {"blocks": [1, 1], "threads": [1, 1], "neighbours": [1, 1]}
        room = list(self.block)
        for _ in range(chance.randint(1, 3)):
            name, axis = chance.choice(list(factors)), chance.choice([0, 0, 1])
            if room[axis] % 2 != 0:
                name = "blocks"
            room[axis] //= 1 if name == "blocks" else 2
            factors[name][axis] *= 2
        fields = [f"{name}={x}x{y}" for name, (x, y) in factors.items()]
        on_cpu = ["plain", "stream", "scalar", "vectors=2+stream", "vectors=4"]
        on_cpu += ["serial"]
        fields = fields if chance.random() < 0.7 else []
        reshaping = self.choose_reshaping(chance, 0.3)
        return "+".join([*fields, chance.choice(on_cpu), *reshaping])

    @staticmethod
    def choose_reshaping(chance, probability):
        values = {
            "regroup": "8 16 32 64 16x4 16x16 32x2 32x8 4x4",
            "jam": "2 4 8",
            "tile": "4 8 16",
            "gather": "2 4 16",
            "unroll": "4 16",
        }
        return [
            f"{name}={chance.choice(texts.split())}"
            for name, texts in values.items()
            if chance.random() < probability
        ]


class Launch(BasicLaunch):
    """Each thread owns a cell of every plane of `%out` and `%mirror`, which may
    overlap, a row of each of `CELLS`, which may be strided, and a cell of `%trail`."""

    def __init__(self, seed):
        super().__init__(seed)
        chance = random.Random(f"grid {seed}")
        self.grid = (chance.randint(1, 5), chance.randint(1, 4), 1)
        if chance.random() < 0.15:
            self.grid = (chance.randint(1, 3), chance.randint(1, 2), 3)
        self.total = self.threads * math.prod(self.grid)
        self.mirror_plane = chance.choice([0, 1, PLANES, PLANES])
        self.misalignment = chance.choice([0, 0, 1, 2])
        self.kinds = {
            "%numbers": chance.choice(HOST_NUMBERS),
            "%records": choose_aggregate(chance, on_host=True),
            "%edges": chance.choice(HOST_NUMBERS),
        }
        self.layouts = {
            name: chance.choice(["dense", "dense", "columns", "reversed", "sparse"])
            for name in CELLS
        }
        self.parameters = dict.fromkeys(
            ["%out", "%mirror", "%counts", "%in", "%trail"], BUFFER
        )
        for name, layout in self.layouts.items():
            strides = "" if layout == "dense" else ", strided<[?, ?], offset: ?>"
            self.parameters[name] = f"memref<?x2x{self.kinds[name].text}{strides}>"
        self.parameters["%edges"] = f"memref<?x{self.kinds['%edges'].text}>"
        self.parameters["%n"] = "i32"

    def make_arguments(self, memory):
        chance = random.Random(f"arguments {self.seed}")
        numbers = np.random.default_rng(self.seed)
        size = PLANES * self.total
        wholes = {
            "%out": np.zeros(2 * size + 2, np.int32),
            "%trail": np.zeros(self.total, np.int32),
            "%counts": np.zeros(COUNTERS, np.int32),
            "%in": numbers.integers(-50, 50, INPUT_SIZE, dtype=np.int32),
        }
        for name, kind in self.kinds.items():
            count = 6 * self.total if name in CELLS else EDGES
            wholes[name] = np.zeros(count, kind.dtype)
            fill(wholes[name], kind, chance)
        wholes = {name: memory.place(name, array) for name, array in wholes.items()}
        out = wholes["%out"][self.misalignment :]
        views = {**wholes, "%out": out[:size], "%n": 6}
        views["%mirror"] = out[self.mirror_plane * self.total :][:size]
        for name, layout in self.layouts.items():
            part = wholes[name][self.misalignment :][: 2 * self.total]
            views[name] = {
                "dense": part.reshape(-1, 2),
                "columns": part.reshape(2, -1).T,
                "reversed": part[::-1].reshape(-1, 2),
                "sparse": wholes[name].reshape(-1, 6)[:, 1::3],
            }[layout]
        return [views[name] for name in self.parameters]
