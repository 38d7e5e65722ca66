"""What every layer may use, and what knows nothing of agents: users' files, and how the package loads."""
