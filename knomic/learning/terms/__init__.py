"""The terms that tests and laws are made of: what they cost, and their values on a trace."""
