"""Which objects the expert goes by. What is found becomes sensors, from which the rest is learned."""
