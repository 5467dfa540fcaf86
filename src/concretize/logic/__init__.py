"""Templates, generators, Z3 code in and out, matching and solving. No I/O."""
