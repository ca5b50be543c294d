"""Tries the convergence check on kernels that have barriers anywhere.

One that it accepts must not diverge in the interpreter. One that it refuses runs
with its barriers replaced by marks, to see whether it would have diverged.
"""

import argparse
import sys
from collections import Counter
from dataclasses import replace

from emitter import Abilities
from generator import Generator
from launch import BUFFER
from targets import Worker

REFUSALS = ["may not be reached", "recursion with max_depth cannot synchronize"]


class Careless(Generator):
    """Its barriers pass no data, so it is free of races without them."""

    def __init__(self, seed, marks):
        super().__init__(seed, Abilities())
        self.marks, self.barriers = marks, 0
        self.wanted = self.random.randint(1, 2)

    def offer(self, scope):
        choices = super().offer(replace(scope, converged=False))
        return choices + [self.anywhere] * 8 * (self.barriers < self.wanted)

    def pick(self, scope, uniform=False):
        """Mostly uniform values, or the check would refuse nearly every kernel."""
        return super().pick(scope, uniform or self.chance(0.6))

    def anywhere(self, scope):
        self.barriers += 1
        if not self.marks:
            return self.barrier()
        old = self.load("%trail", BUFFER, "%own")
        self.store(
            self.op("addi", self.op("muli", old, 31), self.barriers),
            "%trail",
            BUFFER,
            "%own",
        )

    def fill(self, scope):
        scope = replace(scope, converged=False, may_return=True)
        for _ in range(self.random.randint(1, 5)):
            self.statement(scope)
        if not self.barriers:
            self.anywhere(scope)


def interpret(worker, generator):
    """Gives the bits of every array, or else the text of an error or a fault."""
    text = generator.generate().render()
    outcomes = worker.run(text, generator.launches, "interpreter")
    if isinstance(outcomes, str):
        return outcomes
    return outcomes[0].fault or outcomes[0].bits


def judge(worker, seed):
    plain, marked = (Careless(seed, marks) for marks in (False, True))
    result = interpret(worker, plain)
    refused = isinstance(result, str) and any(cause in result for cause in REFUSALS)
    if isinstance(result, str) and not refused:
        print(f"seed {seed}: {result[:400]}", flush=True)
        return "wrong"
    result = interpret(worker, marked)
    if isinstance(result, str):
        print(f"seed {seed}, with marks: {result[:400]}", flush=True)
        return "wrong"
    trails = result["%trail"].reshape(-1, plain.launch.threads)
    agree = (trails == trails[:, :1]).all()
    if not refused and not agree:
        print(f"seed {seed}: accepted, but threads pass other barriers", flush=True)
        return "wrong"
    return "accepted" if not refused else "harmless" if agree else "divergent"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int)
    options = parser.parse_args()
    with Worker() as worker:
        seeds = range(options.first, options.first + options.count)
        counts = Counter(judge(worker, seed) for seed in seeds)
    print(f"{counts['accepted']} accepted, and converge")
    print(f"{counts['divergent']} refused, and diverge")
    print(f"{counts['harmless']} refused, but converge in this launch")
    print(f"{counts['wrong']} wrong")
    sys.exit(1 if counts["wrong"] else 0)


if __name__ == "__main__":
    main()
