"""Compares devices with the interpreter on kernels whose warps take their own paths."""

import argparse
import itertools
import math
import random
import sys

import numpy as np

import sarek as sk

BLOCKS = [(8, 1, 1), (33, 1, 1), (64, 1, 1), (100, 1, 1), (7, 5, 3), (16, 6, 1)]
ARRAY = "memref<?xi32>"


class Writer:
    """Threads one i32 through random statements. Each takes it, and gives the next."""

    def __init__(self, seed):
        self.random, self.lines = random.Random(seed), []
        self.names = (f"%v{i}" for i in itertools.count())

    def emit(self, text):
        self.lines.append(f"{(name := next(self.names))} = {text}")
        return name

    def op(self, name, a, b):
        if isinstance(b, int):
            b = self.emit(f"arith.constant {b} : i32")
        return self.emit(f"arith.{name} {a}, {b} : i32")

    def choose(self, value, level):
        """A number below 4, and the group in which all threads agree on it."""
        own = self.random.choice(["block", "warp", "warp", "lane"])
        source = {"block": "%block", "warp": "%warp", "lane": value}[own]
        if own == "warp" and level != "lane" and self.random.random() < 0.4:
            source = self.emit(f"sarek.warp_reduce xor {value} : i32")
        number = self.op("andi", self.op("addi", source, self.random.randrange(4)), 3)
        return number, max(level, own, key=["block", "warp", "lane"].index)

    def region(self, value, level, depth):
        self.lines.append(f"scf.yield {self.body(value, level, depth + 1)} : i32")

    def branch(self, value, level, depth):
        number, level = self.choose(value, level)
        result = self.emit(f"scf.if {self.op('cmpi ult,', number, 2)} -> i32 {{")
        self.region(value, level, depth)
        self.lines.append("} else {")
        self.region(value, level, depth + self.random.randrange(3))
        self.lines.append("}")
        return result

    def loop(self, value, level, depth):
        trips, level = self.choose(value, level)
        counter, carried = next(self.names), next(self.names)
        result = self.emit(
            f"scf.for {counter} = %zero to {trips} step %one "
            f"iter_args({carried} = {value}) -> i32 : i32 {{"
        )
        self.region(self.op("addi", carried, counter), level, depth)
        self.lines.append("}")
        return result

    def shuffle(self, value, level, depth):
        mode = self.random.choice(["idx", "up", "down", "xor"])
        other = self.emit(f"sarek.shuffle {mode} {value}, {value} : i32")
        return self.op("addi", self.op("muli", value, 69069), other)

    def ballot(self, value, level, depth):
        lanes = self.emit(f"sarek.ballot {self.op('cmpi slt,', value, 0)}")
        return self.op("xori", value, self.emit(f"arith.trunci {lanes} : i64 to i32"))

    def store(self, value, level, depth):
        old = self.emit(f"memref.load %out[%g] : {ARRAY}")
        self.lines.append(f"memref.store {value}, %out[%g] : {ARRAY}")
        return self.op("addi", self.op("muli", old, 40503), value)

    def barrier(self, value, level, depth):
        self.lines.append("sarek.barrier" if level == "block" else "sarek.warp_barrier")
        return value

    def body(self, value, level, depth):
        offers = [self.store] + [self.branch, self.loop] * (depth < 3)
        if level != "lane":
            offers += [self.shuffle, self.ballot, self.barrier]
        for _ in range(self.random.randint(1, 2) if depth else 3):
            value = self.random.choice(offers)(value, level, depth)
        return value


def generate(seed):
    writer = Writer(seed)
    x, y, z = block = writer.random.choice(BLOCKS)
    last = writer.body("%first", "block", 0)
    body = "\n".join(writer.lines)
    return block, (
        f"""sarek.kernel @paths(%out: {ARRAY}, %in: {ARRAY}) {{
        %zero = arith.constant 0 : i32
        %one = arith.constant 1 : i32
        %size = arith.constant 32 : i32
        %threads = arith.constant {x * y * z} : i32
        %block = sarek.block_id x : i32
        %warp = sarek.warp_id : i32
        %lane = sarek.lane_id : i32
        %start = arith.muli %block, %threads : i32
        %before = arith.muli %warp, %size : i32
        %thread = arith.addi %before, %lane : i32
        %place = arith.addi %start, %thread : i32
        %g = arith.index_cast %place : i32 to index
        %first = memref.load %in[%g] : {ARRAY}
        {body}
        memref.store {last}, %out[%g] : {ARRAY}
        }}"""
    )


def agrees(seed, devices):
    block, text = generate(seed)
    # The checks of indices add exits, which whole warps take together.
    module = sk.Module(text, "paths.mlir", checked=seed % 4 == 0)
    values = np.random.default_rng(seed).integers(2**32, size=4 * math.prod(block))
    results = {}
    for device in ["interpreter", *devices]:
        results[device] = np.ones(len(values), np.int32)
        with sk.device(device):
            module[4, block](results[device], values.astype(np.int32))
    wrong = [
        each for each in devices if (results[each] != results["interpreter"]).any()
    ]
    if wrong:
        print(f"seed {seed}: wrong on", *wrong, flush=True)
    return not wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int)
    parser.add_argument("devices", nargs="+")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.count)
    good = sum(agrees(seed, options.devices) for seed in seeds)
    print(f"{good} of {len(seeds)} kernels agree")
    sys.exit(good != len(seeds))


if __name__ == "__main__":
    main()
