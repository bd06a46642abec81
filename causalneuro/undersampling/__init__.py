"""Networks from recordings that are slower than the system they measure."""
