"""The trace, cut into runs and made ready to learn from."""
