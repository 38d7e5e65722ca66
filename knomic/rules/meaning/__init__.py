"""Two agents compared by what their operators mean: when each starts, when it ends and what it commands."""
