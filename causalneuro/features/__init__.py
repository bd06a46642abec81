"""From signals to variables."""
