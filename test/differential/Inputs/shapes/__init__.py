"""Generates kernels in the shapes that real programs have, which the optimizer
reshapes: flat ids, stencils, products, triangles, histograms and shared tiles."""

from .blocks import Blocks


class Shapes(Blocks):
    def generate(self):
        """Gives the kernel's outermost statement."""
        kernel, body = self.current, []
        with self.writing(body):
            if self.chance(0.25):
                self.block_kernel()
            else:
                self.free_kernel()
        parameters = ", ".join(f"{a.name}: {a.type}" for a in self.launch.arrays)
        kernel.lines += [f"sarek.kernel @generated({parameters}) {{", *body, "}"]
        return kernel
