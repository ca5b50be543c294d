"""Layer 6: one handler for each built-in function and each intrinsic."""
