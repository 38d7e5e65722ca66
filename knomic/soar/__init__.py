"""Soar rule files: writing, running, reading and comparing them."""
