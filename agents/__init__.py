"""Data for the built-in domains: hand-coded Soar experts and advice."""
