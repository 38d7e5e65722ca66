"""Learning while the demonstrations are still being given."""
