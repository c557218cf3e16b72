"""Word files with native equations."""
