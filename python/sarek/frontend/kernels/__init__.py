"""Layer 7: translates a whole kernel, and repeats that until its types settle."""
