"""Searching for tests: the causes of switches, and small trees."""
