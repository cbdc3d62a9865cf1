"""Trees from aligned sequences."""
