"""HTML reports, built from saved results only."""
