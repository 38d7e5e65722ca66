"""The paper's method alone."""
