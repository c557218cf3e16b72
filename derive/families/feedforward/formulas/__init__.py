"""The formulas of each rule, and what is derived from them."""
