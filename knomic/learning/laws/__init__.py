"""Learning actions: their timing, their laws, and which law holds when."""
