"""From what was found out to a program, with its evidence."""
