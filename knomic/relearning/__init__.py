"""Learning again, and keeping what a person changed in the program."""
