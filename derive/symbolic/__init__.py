"""Quantities, indexed SymPy formulas, and the printers that compile them."""
