"""Evolving the numbers of a Soar agent, and leaving the rest of it alone."""
