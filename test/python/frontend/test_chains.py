"""Types pass along chains of variables in linear time, as whole passes find them."""

import numpy as np
import pytest
from chain_generator import HEAD, LINKS, generate, write
from support import define

import sarek as sk
from sarek.frontend.inference.frame import Frame
from sarek.frontend.kernels import kernel as translator

ARGUMENTS = (*(np.zeros(8, code) for code in "dfidB"), 5)


def translate(function):
    return sk.kernel(function).show("mlir", *ARGUMENTS)


def write_shift(length):
    names = [f"v{at}" for at in range(length)]
    lines = [f"{' = '.join(names)} = 0", "for i in range(m):"]
    lines += [f"    {', '.join(names)} = {', '.join(names[1:])}, x[i]", "out[0] = v0"]
    return HEAD + "".join(f"    {line}\n" for line in lines)


def write_widths(length):
    """Each sum has an f64 operand, and so needs its other one in f64."""
    lines = [f"v{at} = t * 0.1" for at in range(length + 1)] + ["d[0] = v0"]
    lines += [f"x[0] = v{at} + v{at + 1}" for at in range(length)]
    return HEAD + "".join(f"    {line}\n" for line in lines)


def write_helper(length):
    helper = write(["0.0"] * (length + 1), ["{a} += {b}"] * length, "d[i]")
    caller = "def chain(out, x, w, d, b, m):\n    long(out, x, w, d, b, m)\n"
    return helper.replace("def chain", "def long") + caller


def count_evaluations(monkeypatch, source):
    nodes, evaluate = [], Frame.evaluate
    with monkeypatch.context() as patch:
        patch.setattr(Frame, "evaluate", lambda f, n: nodes.append(n) or evaluate(f, n))
        translate(define(source)["chain"])
    return len(nodes)


def assert_is_linear(monkeypatch, write_source):
    monkeypatch.setattr(translator, "_PLAIN_PASSES", 4)
    short, long = (count_evaluations(monkeypatch, write_source(n)) for n in (12, 36))
    assert long < 3.5 * short


@pytest.mark.parametrize("link", [link for link in LINKS if "{c}" not in link])
@pytest.mark.parametrize(("start", "source"), [("0", "w[i]"), ("0.0", "d[i]")])
def test_work_grows_linearly_in_a_loop(monkeypatch, link, start, source):
    assert_is_linear(
        monkeypatch, lambda n: write([start] * (n + 1), [link] * n, source)
    )


@pytest.mark.parametrize("write_source", [write_shift, write_widths, write_helper])
def test_work_grows_linearly_in_other_chains(monkeypatch, write_source):
    assert_is_linear(monkeypatch, write_source)


@pytest.mark.parametrize("plain_passes", [4, translator._PLAIN_PASSES])
def test_a_replay_gives_the_code_that_whole_passes_give(monkeypatch, plain_passes):
    sources = [generate(seed, 8 + plain_passes) for seed in range(10)]
    for source in [*sources, write_shift(20), write_widths(20), write_helper(30)]:
        function = define(source)["chain"]
        monkeypatch.setattr(translator, "_PLAIN_PASSES", plain_passes)
        replayed = translate(function)
        monkeypatch.setattr(translator, "_PLAIN_PASSES", translator._MAX_PASSES)
        assert replayed == translate(function), source
