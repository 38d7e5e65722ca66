"""Playing a domain's episodes: to score an agent, to record an expert, or to check the domain."""
