"""Random operations on vectors do what they do on NumPy arrays.

Every vector has a twin, and all twins are compared after each step. A write through
each new view shows whether it shares memory with just the same others.

SAREK_TEST_SEEDS sets the number of sequences on each device.
"""

import math
import os
import pickle
import random

import numpy as np

import sarek as sk

SEEDS = os.environ.get("SAREK_TEST_SEEDS")
DTYPES = [np.int32] * 4 + [np.uint8, np.int16, np.float32, np.int64, np.complex128]


def mix(a, b):
    return a + b + b


class Twins:
    def __init__(self, seed):
        self.choose = choose = random.Random(seed)
        self.dtype = choose.choice(DTYPES)
        self.story = [f"seed {seed}, {self.dtype.__name__}"]
        self.pairs = []
        for _ in range(2):
            shape = [
                choose.choice([1, 2, 3, 4, 6]) for _ in range(choose.randint(1, 3))
            ]
            array = self.make_values(shape)
            self.story.append(f"new {shape}")
            self.pairs.append((sk.to_device(array), array))

    def make_values(self, shape):
        values = self.choose.choices(range(100), k=math.prod(shape))
        return np.array(values, self.dtype).reshape(shape)

    def make_index(self, shape):
        choose, items = self.choose, []
        for size in shape[: choose.randint(0, len(shape))]:
            ends = [choose.choice([None, None, choose.randint(-7, 7)]) for _ in "ab"]
            step = choose.choice([None, None, 1, 2, -1, -2, 3])
            is_one = choose.random() < 0.25
            items.append(choose.randint(-size, size) if is_one else slice(*ends, step))
        for extra in None, ...:
            if choose.random() < 0.15:
                items.insert(choose.randint(0, len(items)), extra)
        return items[0] if len(items) == 1 else tuple(items)

    def make_shape(self, size):
        shape = []
        for _ in range(self.choose.randint(0, 3)):
            shape.append(self.choose.choice([n for n in range(1, 9) if size % n == 0]))
            size //= shape[-1]
        shape += [self.choose.choice([size, size, -1, size + 1])]
        return tuple(self.choose.sample(shape, len(shape)))

    def find_source(self, shape):
        """A twin, or a corner of one, that broadcasts to `shape`; or new values."""
        for at in self.choose.sample(range(len(self.pairs)), len(self.pairs)):
            pair = self.pairs[at]
            if pair[1].ndim <= len(shape) and self.choose.random() < 0.8:
                sizes = shape[len(shape) - pair[1].ndim :]
                index = (*(slice(-size, None) for size in sizes), ...)
                if all(
                    own in (1, size)
                    for own, size in zip(pair[1][index].shape, sizes, strict=True)
                ):
                    return f"#{at}[{index}]", [one[index] for one in pair]
        values = self.make_values([self.choose.choice([1, n, n]) for n in shape])
        return f"values {values.shape}", [values, values]

    def attempt(self, text, at, operation):
        """Both twins give a result, or both raise the same error."""
        self.story.append(f"#{at}: {text}")
        results = []
        for one in self.pairs[at]:
            try:
                results.append(operation(one))
            except (IndexError, ValueError, TypeError) as error:
                results.append(type(error))
        if isinstance(results[1], np.ndarray):
            self.story[-1] += f" is #{len(self.pairs)}"
            self.pairs.append(results)
            self.compare()
            values = self.make_values(results[1].shape)
            results[0][...] = results[1][...] = values
        else:
            assert type(results[0]) is type(results[1]) and results[0] == results[1]

    def view(self, at):
        choose, array = self.choose, self.pairs[at][1]
        index, shape = self.make_index(array.shape), self.make_shape(array.size)
        text, operation = choose.choice(
            [(f"[{index}]", lambda x: x[index])] * 5
            + [(f"reshape{shape}", lambda x: x.reshape(shape))] * 4
            + [
                ("T", lambda x: x.T),
                ("T", lambda x: x.T),
                ("ravel", lambda x: x.ravel()),
                ("copy", lambda x: x.copy()),
                ("pickle", lambda x: pickle.loads(pickle.dumps(x)).copy()),
                ("in", lambda x: 7 in x),
                ("len", lambda x: (x.ndim, x.size, x.nbytes, len(x))),
                ("rows", lambda x: [np.asarray(row).tolist() for row in x]),
            ]
        )
        self.attempt(text, at, operation)

    def export(self, at):
        vector, array = self.pairs[at]
        if isinstance(vector, sk.Vector):
            self.story.append(f"#{at}: export is #{len(self.pairs)}")
            self.pairs.append((np.from_dlpack(vector.to("cpu")), array[...]))

    def fill(self, at):
        value = self.choose.randrange(100)
        self.story.append(f"#{at}: fill {value}")
        for one in self.pairs[at]:
            one.fill(value)

    def assign(self, at):
        vector, array = self.pairs[at]
        index = self.make_index(array.shape)
        try:
            shape = array[index].shape
        except IndexError:
            return
        text, sources = self.find_source(shape)
        self.story.append(f"#{at}[{index}] = {text}")
        # NumPy's own assignment misses some overlaps of arrays with one axis.
        array[index] = sources[1].copy()
        is_numpy = isinstance(vector, np.ndarray)
        vector[index] = np.array(sources[0]) if is_numpy else sources[0]

    def add_while_iterating(self, at):
        if self.pairs[at][1].ndim == 1:
            self.story.append(f"#{at}: running sum")
            for one in self.pairs[at]:
                for position, value in enumerate(one[:-1]):
                    one[position + 1] = value + one[position + 1]

    def launch(self, at):
        vector, array = self.pairs[at]
        if array.ndim <= 3:
            texts, sources = zip(
                *(self.find_source(array.shape) for _ in "ab"), strict=True
            )
            self.story.append(f"#{at}: map of {texts}")
            array[...] = mix(sources[0][1], sources[1][1])
            sk.map(mix, sources[0][0], sources[1][0], out=vector)

    def move(self, at):
        if isinstance(vector := self.pairs[at][0], sk.Vector):
            self.story.append(f"#{at}: move")
            vector.to(self.choose.choice(["cpu", sk.device()]))

    def compare(self):
        for vector, array in self.pairs:
            assert (vector.shape, vector.dtype) == (array.shape, array.dtype)
            assert np.asarray(vector).tobytes() == array.tobytes()


def test_random_operations(device):
    count = int(SEEDS or {"interpreter": 100, "cpu": 10}.get(device.backend, 2))
    first = 100_000 * sk.devices().index(device)
    for seed in range(first, first + count):
        twins = Twins(seed)
        steps = [twins.view] * 8 + [twins.assign] * 3 + [twins.launch] * 2
        steps += [twins.fill, twins.add_while_iterating, twins.move]
        steps += [twins.export] * (seed % 3 == 0)
        try:
            with np.errstate(over="ignore"):
                for _ in range(30):
                    size = len(twins.pairs)
                    at = max(twins.choose.randrange(size) for _ in "ab")
                    twins.choose.choice(steps)(at)
                    # A read makes the host's copy current, which could hide a fault.
                    if twins.choose.random() < 0.5:
                        twins.compare()
                twins.compare()
        except Exception as error:
            error.add_note("\n".join(twins.story))
            raise
