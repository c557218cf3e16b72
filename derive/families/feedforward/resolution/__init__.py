"""From the keys of a problem file to a problem with every default resolved."""
