"""The parts of `benchmarks.generator`: a world, goals, action laws and the hierarchy that joins them."""
