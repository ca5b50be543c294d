"""Measures rows in a child process, so that a crash or a hang costs only one row."""

import argparse
import multiprocessing
import traceback
from multiprocessing.connection import Connection

from cases import Case
from rows import Comparison, Row, describe, open_host

import sarek as sk


def serve(pipe: Connection, options: argparse.Namespace) -> None:
    while True:
        request = pipe.recv()
        case, device = request[0], sk.device(request[1])
        if device.name != request[2]:
            pipe.send({"failure": f"{device.id} is {device.name} in a child process"})
            continue
        try:
            host = open_host(device)
        except ImportError as error:
            pipe.send({"skipped": describe(error)})
            continue
        try:
            pipe.send(Comparison(case, device, host, options).run())
        except Exception as error:
            traceback.print_exc()
            pipe.send({"failure": describe(error)})


class Worker:
    """One process serves many rows, since PyTorch takes seconds to start."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.process: multiprocessing.context.SpawnProcess | None = None

    def measure(self, case: Case, device: sk.Device) -> Row:
        if self.process is None:
            context = multiprocessing.get_context("spawn")
            self.pipe, other = context.Pipe()
            self.process = context.Process(target=serve, args=(other, self.options))
            self.process.start()
            other.close()
        row: Row = {"failure": f"no result in {self.options.limit:g} s"}
        try:
            self.pipe.send((case, device.id, device.name))
            if self.pipe.poll(self.options.limit):
                row = self.pipe.recv()
        except (EOFError, ConnectionError):
            self.process.join()
            row = {"failure": f"the process ended with status {self.process.exitcode}"}
        # An error may have left the GPU's context unusable. A refused shape has not.
        if "failure" in row and "candidates" not in row:
            self.stop()
        return row

    def stop(self) -> None:
        if self.process is not None:
            self.process.kill()
            self.process.join()
            self.process = None
