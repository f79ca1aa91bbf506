"""Effects fitted city by city, and what the cities have in common."""
