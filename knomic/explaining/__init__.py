"""Why an agent selected what it did, at one step of a trace."""
