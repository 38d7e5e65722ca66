"""The SAMUEL half: advice compiled into rules, and refined by a genetic algorithm."""
