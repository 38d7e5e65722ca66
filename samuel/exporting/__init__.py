"""A plan as a Soar agent."""
