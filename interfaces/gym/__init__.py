"""Gymnasium's environments as domains."""
