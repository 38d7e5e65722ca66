"""Soar itself: writing a program as rules, parsing rules, and running them in the kernel."""
