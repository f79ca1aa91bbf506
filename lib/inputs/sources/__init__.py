"""Open sources, one module each. A source turns an area and years into an ordinary layer."""
