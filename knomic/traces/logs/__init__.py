"""The one reader of logs: CSV traces, and whatever `knomic import` takes."""
