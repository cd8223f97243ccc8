"""`make compare`: every method on the same data."""
