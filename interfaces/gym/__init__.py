"""Gymnasium's environments as domains, and domains as Gymnasium environments."""
