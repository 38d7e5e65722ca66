"""A program as Soar productions."""
