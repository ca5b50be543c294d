"""Layer 4: calls, and the attributes, subscripts and iterables that lead to them."""
