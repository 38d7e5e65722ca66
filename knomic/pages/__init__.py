"""Self-contained HTML pages about agents, their differences and their demonstrations."""
