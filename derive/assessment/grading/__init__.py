"""Grade a student's worked values, for any family of network."""
