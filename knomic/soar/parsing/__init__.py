"""Soar rule files as parsed rules. No command in them is run."""
