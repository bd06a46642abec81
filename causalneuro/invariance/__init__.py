"""Methods that look for relations that stay the same across environments."""
