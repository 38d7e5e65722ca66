"""What an agent or a trace holds: `knomic show`, and what `explain` and the pages share with it."""
