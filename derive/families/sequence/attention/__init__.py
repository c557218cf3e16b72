"""Self-attention with one head."""
