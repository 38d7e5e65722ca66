"""Saving an agent in any of its forms."""
