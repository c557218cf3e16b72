"""The optimizers, each written once for every family that descends a gradient."""
