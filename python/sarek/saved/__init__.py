"""Python kernels in bundles. They keep their parameters in a section of JSON."""

#: The kind of the section, whose name is the kernel's.
SECTION = "python"
