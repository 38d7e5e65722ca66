"""A reader for each kind of log. Each gives a `Log`, and leaves the meaning of its columns to others."""
