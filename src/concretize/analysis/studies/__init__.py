"""The two studies: which puzzle is harder, and the quality audit."""
