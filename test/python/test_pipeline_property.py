"""Random pipelines do what their undecorated functions do with NumPy alone.

The functions mix launches with reads and writes by the host, on arguments, globals,
lists, dictionaries and objects that share memory in random ways.

SAREK_TEST_SEEDS sets the number of functions on each device.
"""

import contextlib
import itertools
import linecache
import os
import random
import traceback
from types import SimpleNamespace

import numpy as np

import sarek as sk

SEEDS = os.environ.get("SAREK_TEST_SEEDS")
N = 8


@sk.kernel
def add(out, x, k):
    i = sk.global_id.x
    if i < len(out):
        out[i] += x[i] * k


def mix(a, b):
    return a * 3 - b


HEAD = """
def helper(out, x):
    add.over(len(out))(out, x, 2)
    return out

def peek():
    return int(G[1]) % 5

@pipeline
def inner(out, x):
    add[1, 8](out, sk.map(mix, x, x), 1)

def main(a, b, c, both, pair, table, box, log):
    k = 1
    t = u = sk.map(mix, a, b)
"""
#: X and Y become any arrays, Z an argument, C another, T a variable, and I an index.
LAUNCHES = [
    "add.over(8)(X, Y, k)",
    "add[2, 4](X, Y, k=3)",
    "T = sk.map(mix, X, Y)",
    "sk.map(mix, X, Y, out=X)",
    "T = sk.scan('add', X)",
    "sk.scan('add', X, out=Y)",
    "T = helper(X, Y)",
    "inner(X, Y)",
    "T = temp(8, np.int64); sk.map(mix, Z, b, out=T)",
    "T = np.zeros(8, np.int64)",
    "T = X",
    "k = k + 1",
]
OTHERS = [
    "X[I] = k",
    "X.fill(k)",
    "X[1:] = Y[:-1]",
    "X[::2] = k",
    "X[2:6] = Y[I]",
    "T = X.copy()",
    "T = X.reshape(2, 4).T.reshape(-1)",
    "T = np.array(X) + 1",
    "T = share(X); T += k",
    "view = share(Z); add[1, 8](Z, Z, 1); log.append(int(view[I]))",
    "add[1, 8](Z, Z, 1); log.append(int(C[I]))",
    "add[1, 8](t, Z, 1); C[I] = k",
    "T = sk.to_device(X)",
    "k = int(X[I]) % 5",
    "k = int(np.asarray(X).sum()) % 5",
    "k = int(sk.reduce('add', X)) % 5",
    "k = peek()",
    "add.over(8)(X, Y, sk.reduce('max', Y))",
    "log.append([int(v) for v in X])",
    "log.append(X)",
    "log.append((X is Y, k))",
    "pair[0], pair[1] = pair[1], pair[0]",
    "pair[I % 2] = X",
    "table['x'] = X",
    "box.u, box.v = box.v, X",
    "globals_.H = X",
    "sk.synchronize()",
    "with sk.device('interpreter'): add[1, 8](X, Y, 1)",
    "if k == 2: raise ValueError(k)",
]
ARGUMENTS = ["a", "b", "c", "both[0]", "both[1]", "t", "u"]
CAPTURED = ["G", "globals_.H", "pair[0]", "pair[1]", "table['x']", "box.u", "box.v"]


def generate(choose):
    """The lines of `main`. Each seed keeps to a few kinds, so that many can fuse."""
    forms = LAUNCHES + choose.sample(OTHERS, choose.choice([0, 1, 2, 4, 4, 12]))
    arrays = ARGUMENTS + choose.sample(CAPTURED, choose.choice([0, 0, 1, 3, 7]))

    def statement():
        line = choose.choice(forms if choose.random() < 0.6 else forms[-4:])
        line = line.replace("I", str(choose.randrange(N)))
        line = line.replace(".T.", ".@.").replace("T", choose.choice("tu"))
        for name, names in [
            ("Z", "abc"),
            ("C", CAPTURED),
            ("X", arrays),
            ("Y", arrays),
        ]:
            view = choose.choice(["", "", "", "", "[::-1]", "[:]"])
            line = line.replace(name, choose.choice(names) + view)
        return line.replace("@", "T")

    lines = []
    for _ in range(choose.randint(2, 9)):
        head = choose.choice([""] * 6 + ["for _ in range(2):", "if k % 2:"])
        body = [statement() for _ in range(choose.randint(1, 3) if head else 1)]
        lines += [head, *(f"    {line}" for line in body)] if head else body
    return [*lines, f"return {choose.choice(['None', 't', '(t, t[::2], a)', '[u]'])}"]


class Race(Exception):
    """The threads of a launch would write what others read."""


class PlainAdd:
    def __getitem__(self, size):
        return self

    over = __getitem__

    def __call__(self, out, x, k):
        same = (out.ctypes.data, out.strides) == (x.ctypes.data, x.strides)
        if np.shares_memory(out, x) and not same:
            raise Race
        out += x * k


def store(values, out):
    if out is None:
        return values
    out[...] = values
    return out


PLAIN = {
    "add": PlainAdd(),
    "pipeline": lambda function: function,
    "temp": np.empty,
    "share": lambda array: array[:],
    "sk": SimpleNamespace(
        map=lambda function, *inputs, out=None: store(function(*inputs), out),
        scan=lambda _, x, out=None: store(np.cumsum(x), out),
        reduce=lambda name, x: x.sum() if name == "add" else x.max(),
        to_device=np.array,
        synchronize=lambda: None,
        device=contextlib.nullcontext,
    ),
}


def run(source, seed, names, kinds):
    """Calls `main` twice in a new world. Returns all that can be seen afterwards."""
    choose = random.Random(seed)
    rows = [np.arange(N + 2, dtype=np.int64) * row - 5 for row in range(1, 11)]
    # Each row is one memory, as arrays of one kind or of two.
    rows = [choose.choice(kinds)(row) for row in rows]
    rows = [one for row in rows for one in row]
    if choose.random() < 0.5:
        arrays = [row[:N] for row in rows[::2] + rows[1:4:2]]
    else:
        arrays = [choose.choice(rows)[at : at + N] for at in [0] * 9 + [1, 2, 2]]
        arrays[choose.randrange(12)] = choose.choice(arrays)
    choose.shuffle(arrays)
    if choose.random() < 0.3:
        arrays[5:] = [arrays[choose.randrange(3)][:] for _ in arrays[5:]]
    a, b, c, d, e, f, g, h, u, v, first, second = arrays
    captured = SimpleNamespace(H=second)
    scope = {"np": np, "mix": mix, "G": first, "globals_": captured, **names}
    file = f"<pipeline {seed}>"
    linecache.cache[file] = (0, None, source.splitlines(keepends=True), file)
    exec(compile(source, file, "exec"), scope)
    main = names["pipeline"](scope["main"])
    pair, table, box, log = [f, g], {"x": h}, SimpleNamespace(u=u, v=v), []
    for _ in range(2):
        try:
            log.append(main(a, b, c, (d, e), pair, table, box, log))
        except ValueError as error:
            log.append(str(error))
    return [rows, arrays, pair, table["x"], box.u, box.v, captured.H, log]


def list_leaves(value):
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in list_leaves(item)]
    return [value]


def observe(world):
    """The values, which arrays are one object, and what a write to each changes."""
    leaves = list_leaves(world)
    arrays = [leaf for leaf in leaves if type(leaf) in (np.ndarray, sk.Vector)]
    seen = [np.asarray(leaf).tolist() for leaf in leaves]
    seen.append([a is b for a, b in itertools.combinations(arrays, 2)])
    for number, array in enumerate(arrays):
        array[number % 4] = 1000 + number
    return [*seen, [np.asarray(array).tolist() for array in arrays]]


def on_host(row):
    return row, row[:]


def on_device(row):
    vector = sk.to_device(row)
    return vector, vector[:]


def exported(row):
    vector = sk.to_device(row, "cpu")
    return np.from_dlpack(vector), vector


def test_random_pipelines(device):
    count = int(SEEDS or {"interpreter": 300, "cpu": 12}.get(device.backend, 3))
    first = 100_000 * sk.devices().index(device)
    names = {
        "add": add,
        "sk": sk,
        "pipeline": sk.pipeline(fuse="always"),
        "temp": sk.temp,
        # NumPy cannot share a CUDA device's memory.
        "share": lambda x: np.from_dlpack(x.to("cpu") if type(x) is sk.Vector else x),
    }
    for seed in range(first, first + count):
        choose = random.Random(seed)
        lines = generate(choose)
        kinds = [on_host, on_device, exported]
        kinds = choose.choice([kinds[:1], kinds[:1], kinds[1:2], kinds[2:], kinds])
        while True:
            source = HEAD + "".join(f"    {line}\n" for line in lines)
            try:
                with np.errstate(over="ignore"):
                    expected = run(source, seed, PLAIN, [on_host] * len(kinds))
                break
            except Race as race:
                frames = traceback.extract_tb(race.__traceback__)
                line = next(one.lineno for one in frames if one.name == "main")
                at = line - HEAD.count("\n") - 1
                lines[at] = lines[at].removesuffix(lines[at].lstrip()) + "pass"
        story = f"seed {seed}:\n{source}"
        try:
            got = run(source, seed, names, kinds)
        except Exception as error:
            error.add_note(story)
            raise
        if kinds == [on_host] and "to_device" not in source:
            kinds = [[type(leaf) for leaf in list_leaves(x)] for x in (got, expected)]
            assert kinds[0] == kinds[1], story
        assert observe(got) == observe(expected), story
