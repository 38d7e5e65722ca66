"""Marking operators in traces that were recorded without them."""
