"""Layer 2: operations on numbers, arrays and records. They know no Python syntax."""
