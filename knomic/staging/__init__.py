"""Giving demonstrations that have no annotation their stages, where that makes a better agent."""
