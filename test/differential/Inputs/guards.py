"""Surrounds the arrays of a launch with guards, which show an access outside them."""

import ctypes
import mmap

import numpy as np

# The elements on each side of an array. They keep its alignment.
GUARD = 1024
# Every byte of a guard has this value.
POISON = 0x5A


class GuardError(Exception):
    pass


def flatten(name, array):
    """The bits of each number in the array, with one pattern for all NaNs."""
    if array.dtype.names:
        fields = [flatten(f"{name}.{at}", array[at]) for at in array.dtype.names]
        return {path: bits for field in fields for path, bits in field.items()}
    if array.dtype.kind == "f":
        array = np.where(np.isnan(array), array.dtype.type("nan"), array)
    return {name: np.ascontiguousarray(array).view(f"u{array.itemsize}").ravel()}


def make_poison(count, dtype):
    return np.full(count * dtype.itemsize, POISON, np.uint8).view(dtype)


def fence(array, at_end):
    """Copies an array to where one of its ends touches a page that cannot be read."""
    page = mmap.PAGESIZE
    size = -(-array.nbytes // page) * page
    pages = np.frombuffer(mmap.mmap(-1, size + 2 * page), np.uint8)
    for start in (0, page + size):
        address = ctypes.c_void_p(pages.ctypes.data + start)
        if ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(page), 0) != 0:
            raise OSError("cannot protect a page")
    copy = pages[page + (size - array.nbytes) * at_end :][: array.nbytes]
    copy[...] = array.view(np.uint8)
    return copy.view(array.dtype)


class Memory:
    """Holds the arrays of one launch.

    `where` is "host" or "device", or else "start" or "end" for arrays on the host
    whose guard at that end is an unreadable page. A device with memory of its own
    gets the guards only with "device".
    """

    def __init__(self, where="host"):
        self.where = where
        self.arrays = {}

    def place(self, name, array, constant=None, on_host=False):
        """Gives a guarded copy of an array of rank 1.

        `constant` marks the elements that must not change, even in a launch that
        faults.
        """
        import sarek as sk

        before, after = (GUARD * (self.where != end) for end in ("start", "end"))
        inside = slice(before, before + len(array))
        initial = make_poison(inside.stop + after, array.dtype)
        initial[inside].view(np.uint8)[...] = array.view(np.uint8)
        guarded = np.ones(len(initial), bool)
        guarded[inside] = False if constant is None else constant
        if self.where in ("start", "end"):
            whole = fence(initial, self.where == "end")
        elif self.where == "device" and not on_host:
            whole = sk.to_device(initial)
        else:
            whole = initial.view(np.uint8).copy().view(array.dtype)
        self.arrays[name] = whole, inside, initial, guarded
        return whole[inside]

    def collect(self):
        """Gives the bits of every array, or raises if a guard has changed."""
        bits = {}
        for name, (whole, inside, initial, guarded) in self.arrays.items():
            whole = np.asarray(whole)
            changed = whole.view(np.uint8) != initial.view(np.uint8)
            changed = changed.reshape(-1, whole.itemsize).any(axis=1)
            (places,) = np.nonzero(changed & guarded)
            if len(places):
                raise GuardError(
                    f"{len(places)} elements changed around {name}, "
                    f"first at {places[0] - inside.start}"
                )
            bits |= flatten(name, whole[inside])
        return bits
