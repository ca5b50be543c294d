"""Layer 1: the MLIR text that is emitted, and the values that stand for its parts."""
