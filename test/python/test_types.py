"""The table of number types and the layout of aggregates, against NumPy and C."""

import ctypes
import itertools
import math
import random
from typing import Any, NamedTuple

import numpy as np
import pytest

import sarek as sk
from sarek.frontend import types

FLOATS = [one for one in types.SCALARS.values() if one.kind == "f"]


@pytest.mark.parametrize("scalar", types.SCALARS.values(), ids=str)
def test_a_row_agrees_with_numpy_and_has_a_public_name(scalar):
    assert getattr(sk, scalar.name) is getattr(types, scalar.name.upper()) is scalar
    if scalar.kind == "f":
        assert 1 + scalar.row.exponent_bits + scalar.row.fraction_bits == scalar.bits
    if scalar.is_in_numpy:
        dtype = scalar.dtype
        assert (dtype.kind, dtype.itemsize) == (scalar.kind, scalar.size)
        assert dtype.alignment == scalar.alignment
        np.testing.assert_array_equal(
            np.from_dlpack(sk.to_device(np.ones(2, dtype), "cpu")),
            np.ones(2, dtype),
            strict=True,
        )


@pytest.mark.parametrize("scalar", FLOATS, ids=str)
def test_floats_decode_as_numpy_does(scalar):
    # A float that NumPy lacks is the upper part of one that it has.
    wide = next(
        one
        for one in FLOATS
        if one.is_in_numpy and one.row.exponent_bits == scalar.row.exponent_bits
    )
    generator = random.Random(0)
    patterns = list(range(1 << min(scalar.bits, 16)))
    patterns += [generator.getrandbits(scalar.bits) for _ in range(10_000)]
    moved = np.array(patterns, f"u{wide.size}") << wide.bits - scalar.bits
    with np.errstate(invalid="ignore"):
        expected = moved.view(wide.dtype).astype(np.float64)
    found = np.array([scalar.row.decode(bits) for bits in patterns])
    np.testing.assert_array_equal(found, expected)
    for bits, value in zip(patterns, found, strict=True):
        assert math.isnan(value) or scalar.row.encode(value) == bits


@pytest.mark.parametrize("scalar", [one for one in FLOATS if one.bits < 64], ids=str)
def test_floats_round_to_nearest_and_ties_to_even(scalar):
    encode, decode = scalar.row.encode, scalar.row.decode
    infinity = encode(math.inf)
    for low in [*range(0, infinity, 1 + (infinity >> 15)), infinity - 1]:
        # The number past the largest is as far from it as the one before.
        step = decode(low + 1) - decode(low)
        step = step if low + 1 < infinity else decode(low) - decode(low - 1)
        tie = decode(low) + step / 2
        assert encode(math.nextafter(tie, 0)) == low
        assert encode(tie) == low + low % 2
        assert encode(math.nextafter(tie, math.inf)) == low + 1
    assert encode(1e300) == infinity and encode(5e-324) == 0
    assert math.isnan(decode(encode(math.nan)))


class Sample(NamedTuple):
    """One type in each of its forms, and one value of it."""

    python: types.Type
    mlir: str
    c: Any
    #: The name of the value in the kernel.
    value: str
    #: The numbers in the value, each with the offset and the type that C gives it.
    numbers: list[tuple[int, Any, int]]

    def moved(self, offset):
        return [(offset + at, c, number) for at, c, number in self.numbers]


def c_aggregate(base, members):
    fields = [(f"m{i}", member) for i, member in enumerate(members)]
    made = type("Made", (base,), {"_fields_": fields})
    return made, [getattr(made, name).offset for name, _ in fields]


class Sampler:
    """Makes random types, and the MLIR that builds a value of each."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.counter = itertools.count(1)
        self.lines = []

    def emit(self, text, mlir):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {text} : {mlir}")
        return name

    def make_number(self):
        scalar = self.random.choice([sk.i8, sk.i16, sk.i32, sk.i64, sk.f32, sk.f64])
        c = np.ctypeslib.as_ctypes_type(scalar.dtype)
        number = 1 + next(self.counter) % 127
        literal = f"{number}.0" if scalar.kind == "f" else number
        value = self.emit(f"arith.constant {literal}", scalar.name)
        return Sample(scalar, scalar.name, c, value, [(0, c, number)])

    def make_array(self, element, count):
        mlir = f"!sarek.array<{count} x {element.mlir}>"
        value = self.emit(f"sarek.pack {', '.join([element.value] * count)}", mlir)
        step = ctypes.sizeof(element.c)
        numbers = [one for i in range(count) for one in element.moved(i * step)]
        python = types.FixedArrayType(element.python, count)
        return Sample(python, mlir, element.c * count, value, numbers)

    def make_tuple(self, members):
        mlir = f"!sarek.tuple<{', '.join(one.mlir for one in members)}>"
        value = self.emit(f"sarek.pack {', '.join(m.value for m in members)}", mlir)
        c, offsets = c_aggregate(ctypes.Structure, [one.c for one in members])
        python = types.tuple_type(one.python for one in members)
        assert python.offsets == offsets
        numbers = [*itertools.chain(*map(Sample.moved, members, offsets))]
        return Sample(python, mlir, c, value, numbers)

    def make_variant(self, members):
        names = [f"case{i}" for i in range(len(members))]
        cases = [f"{name}: {m.mlir}" for name, m in zip(names, members, strict=True)]
        mlir = f"!sarek.variant<V, {', '.join(cases)}, empty>"
        tag = self.random.randrange(len(members))
        value = self.emit(f"sarek.wrap case{tag}({members[tag].value})", mlir)
        union, _ = c_aggregate(ctypes.Union, [one.c for one in members])
        c, (_, offset) = c_aggregate(ctypes.Structure, [ctypes.c_int32, union])
        payloads = [one.python for one in members]
        python = types.VariantType([*names, "empty"], [*payloads, None])
        assert set(python.offsets) == {offset}
        numbers = [(0, ctypes.c_int32, tag), *members[tag].moved(offset)]
        return Sample(python, mlir, c, value, numbers)

    def make(self, depth):
        kind = self.random.randrange(4) if depth else 0
        if kind == 0:
            return self.make_number()
        members = [self.make(depth - 1) for _ in range(self.random.randint(1, 3))]
        if kind == 1:
            return self.make_array(members[0], len(members))
        return self.make_tuple(members) if kind == 2 else self.make_variant(members)


def size_in_runtime(text):
    runtime, parsed = ctypes.CDLL(sk._native.__file__), ctypes.c_void_p()
    assert not runtime.sarekTypeParse(text.encode(), ctypes.byref(parsed))
    return runtime.sarekTypeSize(parsed)


@pytest.mark.parametrize("backend", ["interpreter", "cpu"])
@pytest.mark.parametrize("seed", range(12))
def test_everything_lays_out_aggregates_as_c_does(backend, seed):
    sampler = Sampler(seed)
    sample = sampler.make_tuple([sampler.make(3) for _ in range(3)])
    size = ctypes.sizeof(sample.c)
    assert sample.python.size == size_in_runtime(sample.python.text) == size
    assert sample.python.alignment == ctypes.alignment(sample.c)

    body, array = "\n".join(sampler.lines), f"memref<2x{sample.mlir}>"
    module = sk.Module(f"""
        sarek.kernel @store(%out: {array}) {{
          {body}
          %second = arith.constant 1 : index
          memref.store {sample.value}, %out[%second] : {array}
        }}""")
    out = np.zeros(2, sample.python.dtype)
    with sk.device(backend):
        module.store[1, 1](out)
    for offset, c, number in sample.moved(size):
        assert c.from_buffer_copy(out.tobytes(), offset).value == number


def test_a_type_too_large_to_lay_out_is_refused():
    with pytest.raises(TypeError, match="fewer than 2\\^62 bytes"):
        sk.FixedArray[sk.f32, 2**31, 2**31]
