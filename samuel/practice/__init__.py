"""Improving a program by practice: an evolution strategy for its numbers, and races for its structure."""
