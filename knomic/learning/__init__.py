"""From demonstrations to knowledge."""
