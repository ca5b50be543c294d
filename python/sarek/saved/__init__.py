"""Python kernels in bundles. They keep their parameters in a section of JSON."""

import os
from collections.abc import Sequence

#: The kind of the section, whose name is the kernel's.
SECTION = "python"

Path = str | os.PathLike[str]
Block = int | Sequence[int] | None
