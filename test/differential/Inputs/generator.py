"""Generates a whole kernel, free of races, from a seed."""

from dataclasses import replace

from emitter import LOCAL, SHARED
from patterns import Patterns


class Generator(Patterns):
    def generate(self):
        """Gives the kernel's outermost statement."""
        parameters = ", ".join(f"{n}: {t}" for n, t in self.launch.parameters.items())
        self.lines.append(f"sarek.kernel @generated({parameters}) {{")
        self.lines.append(f"%shared = sarek.shared : {SHARED}")
        self.lines.append(f"%local = sarek.local : {LOCAL}")
        for at in range(4):
            self.store("%n", "%local", LOCAL, self.constant(at))
        self.fill(self.open_scope())
        self.lines.append("}")
        return self.current

    def fill(self, scope):
        for _ in range(self.random.randint(0, 6)):
            self.statement(scope)
        # Threads may return once no barrier follows.
        scope = replace(scope, converged=False, may_return=True)
        self.body(scope)
        for _ in range(3):
            self.record(scope)
