"""The genetic algorithm: selection, the operators that change rules, and the run itself."""
