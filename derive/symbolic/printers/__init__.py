"""Printers from a formula to calculator syntax, Python, NumPy and LaTeX. An unsupported node raises."""
