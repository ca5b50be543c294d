"""Which functions let a launch on a captured NumPy array wait until they end.

Each body follows a launch that doubles `a`. A body that can tell whether that has
run must see its result, and one that cannot must leave it waiting.
"""

import linecache
import textwrap

import numpy as np
import pytest

import sarek as sk

PRELUDE = """
import math

@sk.kernel
def add(out, x):
    i = sk.global_id.x
    if i < len(out):
        out[i] += x[i]

class Box:
    size = 4

    def __init__(self):
        self.u, self.n = a, 0

    @property
    def first(self):
        return int(a[0])

    def launch(self, x, count=4):
        add.over(count)(x, self.u)
        return x

class Nosy(Box):
    def __setattr__(self, name, value):
        log.append(int(a[0]))

    def __len__(self):
        return int(a[0])

def launch(kernel, out, *others):
    kernel[math.ceil(len(out) / 2), 2](out, *others)

def negative(x):
    return -x

a, b, zero_d, log = np.ones(4, np.int32), np.ones(4, np.int32), np.array(4), []
box, nosy, items, table = Box(), Nosy(), [a, b], {"n": 4, "a": a}
log.clear()

def main(x):
    k = 1
    add[1, 4](a, a)
"""

ONLY_LAUNCH = [
    "pass",
    "return a, x",
    "add[1, 4](b[::-1], a.T)",
    "x[1:] = a[1:]; x.fill(k)",
    "launch(add, x, a)",
    "box.launch(box.launch(x), count=box.size)",
    "box.u, box.n = b, box.n + 1",
    "items[0], items[1] = items[1], items[0]",
    "for one in items: add.over(table['n'])(x, one)",
    "while k < a.shape[0]:\n    k *= 2\n    if k: sk.map(lambda v: -v, a, out=b)",
    "t = np.zeros(len(a), a.dtype); add[1, 4](t, a); return t",
]
CAN_TELL = [
    "return int(a[0])",
    "a[0] = 7",
    "a[:] = b",
    "return a + 1",
    "return a[[0, 1]]",
    "return a[(0, 1), ...]",
    "return a.copy()",
    "return a[::-1].reshape(2, 2).T.reshape(-1)",
    "return negative(a)",
    "return max(a)",
    "return np.full(4, a)",
    "return f'{a}'",
    "for v in a: k = v\nreturn k",
    "k, _, _, _ = a\nreturn k",
    "k += a\nreturn k",
    "return 1 if a[:1] == 2 else 0",
    "return box.first",
    "nosy.n = 1",
    "return len(nosy)",
    "box.u[0] = 7",
    "return table['a'][0]",
    "return (lambda: a[0])()",
    "t = x\nfor _ in range(2):\n    t[1:] = 7\n    t = a",
    "items[1] = x\nitems[0][0] = 7",
    "box.n = a\nreturn box.n + 1",
    "t = sk.map(negative, x, out=a)\nt[0] = 7",
    "return box.launch(a)[0]",
    "add[1, 1](zero_d[None], a[:1])\nadd[1, zero_d](x, x)\nreturn x + zero_d",
]


def load(body):
    source = PRELUDE + textwrap.indent(body, "    ") + "\n"
    file = f"<pipeline {body}>"
    linecache.cache[file] = (0, None, source.splitlines(keepends=True), file)
    scope = {"np": np, "sk": sk, "__name__": "example"}
    exec(compile(source, file, "exec"), scope)
    return scope


@pytest.fixture(autouse=True)
def interpreter():
    with sk.device("interpreter"):
        yield


@pytest.mark.parametrize("body", ONLY_LAUNCH + CAN_TELL)
def test_the_results_are_the_functions(body):
    seen = []
    for decorate in sk.pipeline, lambda function: function:
        scope, x = load(body), np.ones(4, np.int32)
        result = decorate(scope["main"])(x)
        seen.append(repr([result, x, scope["a"], scope["b"], scope["log"]]))
    assert seen[0] == seen[1]


@pytest.mark.parametrize("body", ONLY_LAUNCH)
def test_the_launch_waits(body):
    explanation = sk.pipeline(load(body)["main"]).explain(np.ones(4, np.int32))
    assert "start here" not in explanation
