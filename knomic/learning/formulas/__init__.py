"""Formulas of any shape for a number: sums of products of powers, grown a part at a time."""
