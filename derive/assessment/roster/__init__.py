"""Class lists, and the IDs and names in them."""
