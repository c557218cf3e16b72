"""The Family interface, the step interpreter, and what every family shares."""
