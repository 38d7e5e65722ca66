"""What comes before and after the search: hints, runs, alignment, dissent, and drafting the program."""
