"""Arrays of intervals, which hold every value that a correct device may compute.

This is the arithmetic of the oracle for tiles, and uses nothing of Sarek. Integers are
exact, and so is an operation on floats whose result its type holds. Any other result
may be either of its two neighbours in the type.

The order of a sum belongs to the device. A sum of n terms takes fewer than n additions.
Each may lose a whole last place, 2^-23 of the partial sum in f32, as tensor cores
truncate. The products together lose as much as one addition. No partial sum exceeds
S, the sum of the terms' magnitudes, so to first order the error is n * 2^-23 * S.
Twice that covers the higher orders and the oracle's own rounding:

    |sum - reference| <= n * 2^-22 * S in f32, and n * 2^-51 * S in f64.

For a product n is K + 1, and S is |total| + sum |a||b|. If all terms are whole numbers
and S is at most 2^22, no partial sum is rounded, and the result must be exact.
"""

import numpy as np

#: For each float type: its significant bits, and its least and greatest exponent.
FLOATS = {
    "f16": (11, -14, 15),
    "bf16": (8, -126, 127),
    "f32": (24, -126, 127),
    "f64": (53, -1022, 1023),
}
INTEGERS = {f"{k}{8 * n}": np.dtype(f"{k}{n}") for k in "iu" for n in (1, 2, 4, 8)}
#: The error of `exp`, relative to its result. It is 8 units in the last place of f32.
_EXP_ERROR = 2.0**-20


class Unpredictable(Exception):
    """The oracle cannot say what a program gives, so another must be drawn."""


def storage_of(type):
    """The NumPy type in which the oracle holds numbers of a type."""
    return np.dtype(float) if type in FLOATS else INTEGERS.get(type, np.dtype(bool))


def round_to(x, type, direction=np.rint):
    digits, least, greatest = FLOATS[type]
    if not np.abs(x).max(initial=0) < 2.0**greatest:
        raise Unpredictable("a float overflows")
    if type == "f64":
        return x
    unit = np.ldexp(1.0, np.maximum(np.frexp(x)[1], least + 1) - digits)
    return direction(x / unit) * unit


def _is_whole(*values):
    return all(x.is_exact and (x.low == np.rint(x.low)).all() for x in values)


def _sum_error(terms, type):
    return terms * (2.0**-51 if type == "f64" else 2.0**-22)


class Numbers:
    """A tile, an array or a single number. For bools, `low` means "certainly true"."""

    __array_ufunc__ = None

    def __init__(self, type, low, high=None):
        self.type, self.low = type, np.asarray(low, storage_of(type))
        self.high = np.array(self.low) if high is None else np.asarray(high)
        self.shape = self.low.shape
        #: If it is a matrix product: its terms, which a sum with it may join.
        self.product = None
        #: If it is a product of elements: its bounds before rounding, for an fma.
        self.unrounded = None

    @property
    def is_exact(self):
        return np.array_equal(self.low, self.high)

    @property
    def magnitude(self):
        return np.maximum(np.abs(self.low), np.abs(self.high))

    @property
    def T(self):
        return self.move(np.transpose)

    def move(self, function):
        """Applies a function that only moves elements, or that never decreases."""
        return Numbers(self.type, function(self.low), function(self.high))

    def __getitem__(self, index):
        return self.move(lambda x: x[index])

    def __setitem__(self, index, value):
        value = value.astype(self.type)
        self.low[index], self.high[index] = value.low, value.high

    def lift(self, other):
        """A Python number takes the type of what it meets."""
        if isinstance(other, Numbers):
            assert other.type == self.type, (self.type, other.type)
            return other
        return constant(other, self.type)

    def _outward(self, low, high):
        rounded = round_to(low, self.type, np.floor), round_to(high, self.type, np.ceil)
        return Numbers(self.type, *rounded)

    def _wrap(self, function, other):
        if not (self.is_exact and other.is_exact):
            raise Unpredictable("an integer depends on rounding")
        return Numbers(self.type, function(self.low, other.low))

    def astype(self, type):
        if type == self.type:
            return self
        if type == "bool":
            return Numbers(type, self._wrap(lambda x, _: x, self).low != 0)
        if type in FLOATS:
            low, high = self.low.astype(float), self.high.astype(float)
            if self.type in INTEGERS and np.abs(low).max(initial=0) > 2**53:
                raise Unpredictable("the oracle would round twice")
            return Numbers(type, round_to(low, type), round_to(high, type))
        if self.type in FLOATS:
            if self.magnitude.max(initial=0) > 2**53:
                raise Unpredictable("the oracle would round an integer's limit")
            limits = np.iinfo(INTEGERS[type])
            whole = self.move(lambda x: np.trunc(x).clip(limits.min, limits.max))
        else:
            whole = self
        if not whole.is_exact:
            raise Unpredictable("an integer depends on rounding")
        return Numbers(type, whole.low.astype(INTEGERS[type]))

    def __add__(self, other):
        other = self.lift(other)
        if self.type not in FLOATS:
            return self._wrap(np.add, other)
        # The compiler may fuse the sum with a product on either side.
        first, second = (x.unrounded or (x.low, x.high) for x in (self, other))
        low = np.minimum(first[0], self.low) + np.minimum(second[0], other.low)
        high = np.maximum(first[1], self.high) + np.maximum(second[1], other.high)
        for product, total in ((self, other), (other, self)):
            if product.product and not _is_whole(product, total):
                terms, size = product.product
                slack = _sum_error(terms, self.type) * (size + total.magnitude)
                low, high = low - slack, high + slack
            elif product.product and total.magnitude.max() > 2**22:
                raise Unpredictable("a sum of whole numbers may be rounded")
        return self._outward(low, high)

    def __neg__(self):
        if self.type not in FLOATS:
            return Numbers(self.type, -self.low)
        made = Numbers(self.type, -self.high, -self.low)
        made.unrounded = self.unrounded and (-self.unrounded[1], -self.unrounded[0])
        return made

    def __sub__(self, other):
        return self + -self.lift(other)

    def _corners(self, function, other):
        ends = [(x.low,) if x.is_exact else (x.low, x.high) for x in (self, other)]
        corners = [function(x, y) for x in ends[0] for y in ends[1]]
        return np.minimum.reduce(corners), np.maximum.reduce(corners)

    def __mul__(self, other):
        other = self.lift(other)
        if self.type not in FLOATS:
            return self._wrap(np.multiply, other)
        low, high = self._corners(np.multiply, other)
        made = self._outward(low, high)
        if self.type == "f64" and not _is_whole(self, other):
            made.unrounded = np.nextafter(low, -np.inf), np.nextafter(high, np.inf)
        return made

    def __truediv__(self, other):
        other = self.lift(other)
        if ((other.low <= 0) & (other.high >= 0)).any():
            raise Unpredictable("a divisor may be zero")
        return self._outward(*self._corners(np.divide, other))

    def __mod__(self, modulus):
        if self.type in FLOATS and not _is_whole(self):
            raise Unpredictable("a remainder depends on rounding")
        return self._wrap(np.mod, self.lift(modulus))

    def __xor__(self, other):
        return self._wrap(np.bitwise_xor, self.lift(other))

    def __and__(self, other):
        if self.type == "bool":
            return Numbers("bool", self.low & other.low, self.high & other.high)
        return self._wrap(np.bitwise_and, self.lift(other))

    def __invert__(self):
        return Numbers(self.type, ~self.high, ~self.low)

    def __abs__(self):
        if self.type not in FLOATS:
            return Numbers(self.type, np.abs(self.low))
        least = np.maximum(np.maximum(self.low, -self.high), 0)
        return Numbers(self.type, least, self.magnitude)

    def __lt__(self, other):
        other = self.lift(other)
        return Numbers("bool", self.high < other.low, self.low < other.high)

    def __gt__(self, other):
        return self.lift(other) < self

    def __ge__(self, other):
        return ~(self < other)

    def __matmul__(self, other):
        return matmul(self, other)

    def exp(self):
        low, high = np.exp(self.low), np.exp(self.high)
        # A device may flush the tiniest results to zero.
        tiny = 2.0**-126
        low = np.where(low < tiny, 0, low * (1 - _EXP_ERROR))
        return self._outward(low, high * (1 + _EXP_ERROR) + tiny)


def constant(value, type):
    return Numbers(type, round_to(float(value), type) if type in FLOATS else value)


def extreme(function, x, y):
    y = x.lift(y)
    return Numbers(x.type, function(x.low, y.low), function(x.high, y.high))


def where(mask, x, y):
    y = x.lift(y)
    is_sure = mask.low == mask.high
    low, high = np.where(mask.low, x.low, y.low), np.where(mask.low, x.high, y.high)
    low = np.where(is_sure, low, np.minimum(x.low, y.low))
    return Numbers(x.type, low, np.where(is_sure, high, np.maximum(x.high, y.high)))


def matmul(a, b, total=None):
    type = "f64" if a.type == "f64" else "f32" if a.type in FLOATS else "i32"
    first = constant(0, type) if total is None else total
    if type == "i32":
        # BLAS is fast, and f64 holds these sums exactly.
        exact = (a.low.astype(float) @ b.low.astype(float)).astype(np.int64)
        return Numbers(type, exact.astype(np.int32)) + first
    (x, dx), (y, dy), (z, dz) = (
        ((t.low + t.high) / 2, (t.high - t.low) / 2) for t in (a, b, first)
    )
    middle, size = x @ y + z, a.magnitude @ b.magnitude + first.magnitude
    terms, slack = a.shape[1] + 1, 0
    if not _is_whole(a, b, first) or size.max() > 2**22:
        slack = dx @ b.magnitude + np.abs(x) @ dy + dz + _sum_error(terms, type) * size
    made = Numbers(type, middle - slack, middle + slack)
    made.product = terms, size
    return made


def reduce(t, op, axis):
    function = {"add": np.add, "min": np.minimum, "max": np.maximum}.get(op)
    function = function or getattr(np, f"bitwise_{op}")

    def combine(x):
        return function.reduce(x, axis, keepdims=True)

    if op != "add":
        return t.move(combine)
    if t.type not in FLOATS:
        return t.astype("u64" if t.type == "u64" else "i64").move(combine)
    size, slack = combine(t.magnitude), 0
    if not _is_whole(t) or size.max() > 2**22:
        slack = _sum_error(t.shape[axis], t.type) * size
    low, high = combine(t.low) - slack, combine(t.high) + slack
    return Numbers(t.type, round_to(low, t.type), round_to(high, t.type))
