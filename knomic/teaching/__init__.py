"""Learning while the demonstrations are still being given, and asking an expert for them."""
