"""A program in the forms that need no Soar: Python and C."""
