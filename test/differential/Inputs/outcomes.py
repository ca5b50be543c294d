"""Compares what a launch did on a target with what it did on the interpreter."""

import re

import numpy as np
from guards import POISON

REPORT = re.compile(
    r":(?P<line>\d+):\d+: error: (?P<cause>.*), in kernel '\w+', "
    r"(?P<thread>block \(.*\), thread \(.*\))"
)
# Any other report of the interpreter, such as a race, is the generator's mistake.
CAUSES = re.compile(r"index -?\d+ is outside axis|integer division by zero")
# What an i32 and an i64 give if they are loaded from a guard.
POISONS = [int.from_bytes(bytes([POISON] * size)) for size in (4, 8)]


def find_surprise(launches, outcomes, exact=False):
    """Describes a fault of the interpreter that the generator has not planned.

    With `exact`, a planned fault that is missing is a surprise too.
    """
    for at, (launch, outcome) in enumerate(zip(launches, outcomes, strict=True)):
        if outcome.fault and not (launch.faults and CAUSES.search(outcome.fault)):
            return f"Surprise: in launch {at}: {outcome.fault}"
        if exact and launch.faults and not outcome.fault:
            return f"Surprise: launch {at} does not fault"
    return None


def compare_values(expected, found):
    for name, bits in expected.items():
        (places,) = np.nonzero(bits != found[name])
        if len(places):
            at = places[0]
            return (
                f"Values: {len(places)} differ in {name}, first at {at}: "
                f"found {found[name][at]:#x}, expected {bits[at]:#x}"
            )
    return None


def compare_reports(faults, expected, found, keeps_lines):
    """Any thread may fault first, so only what all faults share must agree."""
    wanted, given = REPORT.search(expected), REPORT.search(found)
    parts = []
    if len(faults) == 1:
        (fault,) = faults
        parts += ["line"] * keeps_lines + ["thread"] * (fault.threads == 1)
        parts += ["cause"] * (fault.threads == 1 and not fault.is_of_view)
    if given and all(given[part] == wanted[part] for part in parts):
        return None
    return f"Report: found '{given[0] if given else found}', expected '{wanted[0]}'"


def find_difference(launch, expected, found, keeps_lines):
    if not expected.fault:
        if found.fault:
            return f"False fault: {found.fault}"
        return compare_values(expected.bits, found.bits)
    if not found.fault:
        return f"Missed fault: {expected.fault}"
    # The values are unspecified, but none may come from outside an array.
    if np.isin(found.bits["%out"], POISONS).any():
        return "Read: %out has a value from a guard"
    return compare_reports(launch.faults, expected.fault, found.fault, keeps_lines)
