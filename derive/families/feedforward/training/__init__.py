"""The worked steps, the generated loop that continues them, and the proven outcome."""
