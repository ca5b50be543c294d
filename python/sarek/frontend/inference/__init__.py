"""Layer 3: a function's variables, and the inference of their types."""
