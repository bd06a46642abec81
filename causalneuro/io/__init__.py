"""Finding and reading recordings."""
