"""One package for each family of network. Only derive/registry.py imports them."""
