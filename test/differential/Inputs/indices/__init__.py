"""Generates kernels whose indices reach the edges of their arrays, or pass them.

The generator runs each op as it writes it, for every thread and trip of two or three
launches. So it knows the least and greatest value of an index, and gives each access
an array that is just large enough. In about half of the launches it then makes one
access or division fault, mostly by an error of one.
"""

from source import Statement

from .cooperation import Cooperation


class Indices(Cooperation):
    def generate(self):
        """Gives the kernel's outermost statement."""
        kernel, body = self.current, []
        with self.writing(body):
            scope = self.open_scope()
            body.append(Statement(self.prologue))
            while self.sites > 0:
                self.statement(scope)
            with self.grouping():
                self.record(scope, self.expression(scope))
            for finish in self.epilogue:
                with self.grouping():
                    finish(scope)
        parameters = ", ".join(f"{n}: {t}" for n, t in self.parameters.items())
        kernel.lines += [f"sarek.kernel @generated({parameters}) {{", *body, "}"]
        for launch in self.launches:
            launch.slots = self.slots
        return kernel
