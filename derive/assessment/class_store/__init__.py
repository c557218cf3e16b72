"""The class directory: its manifest, lock and build cache."""
