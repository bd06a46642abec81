"""Statistics that every method shares: row structure, serial dependence, invariance tests, multiplicity."""
