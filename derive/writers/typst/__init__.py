"""PDF through Typst."""
