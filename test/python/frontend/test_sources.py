"""Kernels never run stale code, and they carry their source to other processes."""

import builtins
import collections
import dataclasses
import enum
import functools
import importlib
import os
import pickle
import sys
import types

import numpy as np
import pytest
from support import define, run

import sarek as sk


def launch(kernel):
    out = np.zeros(1)
    kernel[1, 1](out)
    return out[0]


PAIR = "@dataclass(order=True)\nclass C:\n n: int\nA, B = C(1), C(0)"


@pytest.mark.parametrize(
    "setup, expression, change",
    [
        ("N = 1", "N", "N = 2"),
        ("N = -0.0", "1.5 + math.copysign(0.5, N)", "N = 0.0"),
        ("N = True", "1 if isinstance(N, bool) else 2", "N = 1"),
        ("N = np.float32(1)", "N", "N = np.int8(2)"),
        ("L = [0, [1]]", "L[1][0]", "L[1][0] = 2"),
        ("L = [0]", "len(L)", "L.append(0)"),
        ("D = {'k': 1}", "D['k']", "D['k'] = 2"),
        ("S = {1}", "1 + (2 in S)", "S.add(2)"),
        ("A = np.ones(3)", "A[1]", "A[1] = 2"),
        ("C = types.SimpleNamespace(n=1)", "C.n", "C.n = 2"),
        (
            "class C:\n k = 1.0\n n = property(lambda c: c.k * 1)\nc = C()",
            "c.n",
            "C.k = 2.0",
        ),
        ("class C:\n k = 1\n def get(s): return s.k\nc = C()", "c.get()", "c.k = 2"),
        ("@sk.record\nclass R:\n n: sk.i32\nr = R(1)", "r.n", "r.n = 2"),
        ("E = enum.IntEnum('E', 'a b'); e = E.a", "e", "e = E.b"),
        ("T = sk.u8", "1 + (T(sk.i32(256)) > 0)", "T = sk.i16"),
        ("", "abs(-1)", "def abs(x): return 2"),
        ("@sk.func\ndef f(): return 1", "f()", "@sk.func\ndef f(): return 2"),
        ("N = 1\ndef g(): return N\ndef f(): return g()", "f()", "N = 2"),
        ("def f(n=1): return n", "f()", "f.__defaults__ = (2,)"),
        ("def f(a=0, n=1): return n", "f()", "f.__defaults__ = (0, 0, 2)"),
        ("def f(*, a=0, n=1): return n", "f()", "f.__kwdefaults__ = dict(n=2, a=0)"),
        ("def f(n=1): return n\np = partial(f)", "p()", "p.keywords['n'] = 2"),
        ("def f(n): return n\np = partial(f, n=1)", "p()", "p.keywords['n'] = 2"),
        (
            "P = namedtuple('P', 'n', defaults=[1])",
            "P().n",
            "P.__new__.__defaults__ = 2,",
        ),
        ("A, B = {'k': 1}, {'k': 0}", "1 + (A == B)", "B['k'] = 1"),
        (PAIR, "1 + (A == B)", "B.n = 1"),
        (PAIR, "1 + (A <= B)", "B.n = 1"),
        (PAIR, "1 + (A in (B,))", "B.n = 1"),
        (PAIR, "1 + ((A, 0) == (B, 0))", "B.n = 1"),
        (PAIR, "1 + (f'{A}' == f'{B!r}')", "B.n = 1"),
        (f"{PAIR}\nC.__bool__ = lambda c: c.n > 0", "2 if B else 1", "B.n = 1"),
        (f"{PAIR}\nC.__getitem__ = lambda c, k: c.n", "A[0]", "A.n = 2"),
        (f"{PAIR}\nC.__class_getitem__ = lambda k: A.n", "C[0]", "A.n = 2"),
        ("D = {}", "2 if D else 1", "D[0] = 0"),
        ("E = enum.Enum('E', 'a'); E.a.n = 1", "E.a.n", "E.a.n = 2"),
        (
            "@sk.record\nclass R:\n n: sk.i32\ndef yes(a, b): return True",
            "1 + (R(1) == R(2))",
            "R.__eq__ = yes",
        ),
        *(
            (f"{names}\ndef f(a{written}): return a", "1 + (f(0.1) == TENTH)", change)
            for names, written, change in [
                ("", ": sk.f32", "f.__annotations__['a'] = sk.f64"),
                ("", ": sk.f32", "f.__annotations__ = {'a': sk.f64}"),
                ("T = sk.f32", ": 'T'", "T = sk.f64"),
                ("class C: T = sk.f32", ": 'C.T'", "C.T = sk.f64"),
                ("D = [sk.f32]", ": 'D[0]'", "D[0] = sk.f64"),
            ]
        ),
        ("def f(): return 1\ndef g(): return 2", "f()", "f.__code__ = g.__code__"),
    ],
)
def test_a_change_is_seen_by_the_next_launch(cpu, setup, expression, change):
    source = f"{setup}\n@sk.kernel\ndef k(out):\n    out[0] = {expression}"
    names = {"partial": functools.partial, "namedtuple": collections.namedtuple}
    names |= {"dataclass": dataclasses.dataclass, "TENTH": np.float64(0.1)}
    scope = define(source, types=types, enum=enum, **names)
    assert [launch(scope["k"]), launch(scope["k"])] == [1, 1]
    define(change, scope)
    assert launch(scope["k"]) == 2


def test_a_name_among_the_builtins(cpu, monkeypatch):
    kernel = define("@sk.kernel\ndef k(out): out[0] = EVERYWHERE")["k"]
    for value in 1, 2:
        monkeypatch.setattr(builtins, "EVERYWHERE", value, raising=False)
        assert launch(kernel) == value


def test_text_that_a_kernel_shows(cpu, capsys):
    state = types.SimpleNamespace(step=1)

    @sk.kernel
    def k(out):
        print(state)
        assert out[0], state

    for state.step in 1, 2:
        with pytest.raises(sk.KernelError, match=f"step={state.step}"):
            launch(k)
        assert capsys.readouterr().out == f"{state}\n"


def test_closures(cpu):
    def make(n):
        @sk.kernel
        def k(out):
            out[0] = n * scale

        return k

    scale = 1
    first, second = make(2), make(3)
    assert (launch(first), launch(second)) == (2, 3)
    scale = 10
    assert (launch(first), launch(second)) == (20, 30)


def test_unchanged_globals_translate_once(cpu, monkeypatch):
    scope = define("""
    L, A = [1.5], np.ones(2)
    class C:
        n = property(lambda self: 0.5 * len(L))
        def get(self): return self.n
    c = C()
    import collections.abc, functools
    def same(a: "sk.f64", b: "L[0]"): return a
    late = functools.partial(same, b=0)
    @sk.kernel
    def k(out):
        f: collections.abc.Iterable[int] = late
        out[0] = f(L[0]) + A[1] + c.get() + np.finfo(out.dtype).eps
    """)
    assert launch(scope["k"]) == 3
    monkeypatch.setattr("sarek.specializations.translate", None)
    assert launch(scope["k"]) == 3


HELPER = "import sarek as sk\n{}\ndef value():\n    return {}\n"


@pytest.fixture
def write_helper(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield lambda *parts: (tmp_path / "edited.py").write_text(HELPER.format(*parts))
    sys.modules.pop("edited", None)


def test_an_edited_helper_runs_once_it_is_reloaded(cpu, write_helper):
    write_helper("@sk.func", 1)
    module = importlib.import_module("edited")

    @sk.kernel
    def k(out):
        out[0] = module.value()

    write_helper("\n\n@sk.func", 22)
    assert launch(k) == module.value() == 1
    importlib.reload(module)
    assert launch(k) == 22


def test_a_plain_function_whose_file_has_changed_is_refused(cpu, write_helper):
    write_helper("", 1)
    module = importlib.import_module("edited")
    write_helper("", 22)

    def k(out):
        out[0] = module.value()

    with pytest.raises(sk.CompileError, match="changed since 'value' was defined"):
        run(k, np.zeros(1))
    with pytest.raises(sk.CompileError, match="changed since 'value' was defined"):
        run(module.value)


def test_the_next_process_sees_an_edited_helper(write_helper, run_python):
    script = """
    import numpy as np, sarek as sk
    from edited import value

    @sk.kernel
    def k(out):
        out[0] = value()

    k[1, 1](out := np.zeros(1, int))
    print(out[0])
    """
    for number in (1, 2):
        write_helper("@sk.func", number)
        assert run_python(script, PYTHONDONTWRITEBYTECODE="1").stdout == f"{number}\n"


def test_files_as_people_save_them(cpu, tmp_path, monkeypatch):
    text = (
        "# -*- coding: latin-1 -*-\r\nimport sarek as sk\r\nif True:\r\n"
        "\t@sk.kernel(\r\n"
        '\t\tfma=False)\r\n\tdef k(out):\r\n\t\t"""é\r\nunindented"""\r\n# comment\r\n'
        "\t\tout[0] = 1 + \\\r\n  2"
    )
    folder = tmp_path / 'a "folder" é'
    folder.mkdir()
    (folder / "saved.py").write_bytes(text.encode("latin-1"))
    monkeypatch.syspath_prepend(folder)
    assert launch(importlib.import_module("saved").k) == 3
    del sys.modules["saved"]


SENDER = """
from __future__ import annotations
import math, os.path, pickle, sys
import numpy as np, sarek as sk
from test_helpers import twice

SCALE, TABLE = 3, np.int32([5, 6])

@sk.record
class Point:
    x: sk.f32
    def shifted(self): return Point(self.x + SCALE)
    @property
    def root(self): return math.sqrt(self.x)

@sk.variant
class Maybe:
    some: Point
    none: None

def plain(n): return 0 if n == 0 else other(n - 1)
@sk.func
def other(n): return plain(n)

def make(offset, T=sk.i32):
    add = lambda v: v + offset
    @sk.kernel(fma=False)
    def k(out, points: sk.Array[Point], maybe, n: T = 2):
        assert n < 5, "too many"
        match maybe:
            case Maybe.some(p):
                out[0] = add(p.shifted().root) + twice(TABLE[1]) + plain(n)
        out[0] += points[0].x
    return k

sent = make(100), Point, Maybe.some(Point(13)), other
data = __import__(sys.argv[1]).dumps(sent)
assert pickle.loads(data)[1:3] == sent[1:3]
open("sent.pickle", "wb").write(data)
"""


@pytest.mark.parametrize("pickler", ["pickle", "cloudpickle"])
def test_all_from_main_pickles_with_its_source(cpu, run_python, tmp_path, pickler):
    pytest.importorskip(pickler)
    path = os.pathsep.join([os.path.dirname(__file__), *sys.path])
    run_python(SENDER, pickler, PYTHONPATH=path)
    (tmp_path / "script.py").unlink()
    data = (tmp_path / "sent.pickle").read_bytes()
    # A worker may pass on what it has received.
    kernel, point, maybe, other = pickle.loads(pickle.dumps(pickle.loads(data)))
    out, points = np.zeros(1), sk.encode([point(0.5)], point)
    kernel[1, 1](out, points, maybe)
    assert (out[0], other(3), maybe.value.shifted()) == (116.5, 0, point(16))
    with pytest.raises(sk.KernelError, match='assert n < 5, "too many"'):
        kernel[1, 1](out, points, maybe, 7)


def test_what_can_be_imported_pickles_by_name():
    from test_aggregates import Shape, Vec
    from test_helpers import gcd

    for thing in (gcd, Vec, Shape.Box, sk.f32, sk.bool, sk.thread_id, sk.barrier):
        assert pickle.loads(pickle.dumps(thing)) is thing
