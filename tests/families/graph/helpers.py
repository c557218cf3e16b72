"""Helpers that the tests of the convolution family and of the optimizers use too."""

from fractions import Fraction

import derive


def convert_to_floats(texts):
    if isinstance(texts, dict):
        return {name: convert_to_floats(text) for name, text in texts.items()}
    return list(map(convert_to_floats, texts)) if isinstance(texts, list) else float(Fraction(texts))


def render_html(keys, language="en", **overrides):
    return derive.solve(keys, **overrides).render("html", language).decode()
