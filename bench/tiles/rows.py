"""Measures one case on one device: tries the candidates, and times each side's best."""

import argparse
from typing import Any

import sarek_side
from candidates import Candidate, time_in_turns
from cases import TOLERANCES, Case, list_shapes
from hosts import Host, NumPy

import sarek as sk

#: What is known of one case on one device.
Row = dict[str, Any]


def classify(device: sk.Device) -> str:
    """The device's word in `Case.runs_on`."""
    if device.capabilities.is_cpu:
        return "cpu"
    return "cuda" if device.backend == "cuda" else "gpu"


def open_host(device: sk.Device) -> Host:
    if device.capabilities.is_cpu:
        return NumPy()
    from torch_host import Torch

    return Torch()


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".strip()


class Comparison:
    def __init__(
        self, case: Case, device: sk.Device, host: Host, options: argparse.Namespace
    ) -> None:
        self.case, self.device, self.host, self.options = case, device, host, options
        self.operands = host.make_operands(case)
        self.reference = host.compute_reference(case, self.operands)
        #: An entry for each candidate, and for each peer that has none.
        self.entries: list[Row] = []
        self.running: dict[Candidate, Row] = {}

    def list_candidates(self) -> list[Candidate]:
        target, wanted = classify(self.device), self.options.peers
        shapes = self.options.shapes or list_shapes(self.case, target)
        found = sarek_side.list_candidates(
            self.case, self.operands, self.device, shapes, self.host.adopt
        )
        for side, peer in self.host.list_peers(self.case, self.operands):
            is_usual = target == "cuda" or side != "Triton"
            if is_usual if wanted is None else side.lower() in wanted:
                try:
                    found += peer()
                except Exception as error:
                    self.add_entry(side, "")["skipped"] = describe(error)
        return found

    def add_entry(self, side: str, label: str) -> Row:
        self.entries.append({"side": side, "label": label})
        return self.entries[-1]

    def check(self, result: Any, entry: Row) -> None:
        error = self.host.find_error(result, self.reference)
        entry["error"] = max(error, entry.get("error", 0.0))
        entry["right"] = entry["error"] <= TOLERANCES[self.case.dtype]

    def start(self, one: Candidate) -> None:
        """Checks the first launch. A candidate that cannot start is skipped."""
        entry = self.add_entry(one.side, one.label)
        refusals = (
            (sk.CompileError, sk.LaunchError) if one.side == "Sarek" else Exception
        )
        try:
            result = one.compute()
        except refusals as error:
            entry["skipped"] = describe(error)
            return
        self.check(result, entry)
        self.running[one] = entry

    def time(self, candidates: list[Candidate], rounds: int, share: float) -> None:
        """`share` is the part of the host's usual turn that each of these gets."""
        scale = 0 if self.options.small else 1
        turn_s, pause_s = self.host.turn_s * share * scale, self.host.pause_s * scale
        for one, seconds in time_in_turns(candidates, rounds, turn_s, pause_s).items():
            self.running[one]["ms"] = seconds * 1e3

    def run(self) -> Row:
        for one in self.list_candidates():
            self.start(one)
        sides: dict[str, list[Candidate]] = {}
        for one in self.running:
            sides.setdefault(one.side, []).append(one)
        if "Sarek" not in sides:
            refusal = next(one for one in self.entries if one["side"] == "Sarek")
            return {"candidates": self.entries, "failure": refusal["skipped"]}

        # Sarek's candidates are compared once they are specialized, and only the best
        # is tuned.
        self.time(list(self.running), 2, 0.25)
        sk.wait_for_compiles()
        self.time(list(self.running), min(3, self.options.rounds), 0.25)
        best = [
            min(group, key=lambda one: self.running[one]["ms"])
            for group in sides.values()
        ]
        for one in best:
            self.running[one]["plan"] = one.settle(self.options.warm)
        self.time(best, self.options.rounds, 1)
        # Tuning may have changed the code since its first launch.
        for one in best:
            self.check(one.compute(), self.running[one])
        return {
            "candidates": self.entries,
            "best": {one.side: self.running[one] for one in best},
        }
