"""Whether what was learned holds on demonstrations that it was not learned from."""
