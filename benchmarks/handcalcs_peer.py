"""What an instructor would write instead: handcalcs derives each step, and XeLaTeX sets the document.

    python handcalcs_peer.py TEMPLATE.tex RATE WEIGHT WEIGHT BIAS

TEMPLATE.tex is the whole document, with a placeholder for the equations of each step.
"""

import subprocess
import sys
from itertools import cycle
from pathlib import Path

from handcalcs.decorator import handcalc

PLACEHOLDER = r"\textenglish{STEP}"
XOR_ROWS = [(0, 0, 0), (0, 1, 1), (1, 0, 1), (1, 1, 0)]


def f(total):  # handcalcs prints this name
    return int(total > 0)


@handcalc(precision=1)
def derive_error(w_1, w_2, b, x_1, x_2, t):
    S = w_1 * x_1 + w_2 * x_2 + b
    y = f(S)
    e = t - y
    return e  # noqa: RET504 (handcalcs prints assignments only)


@handcalc(precision=1)
def derive_update(w_1, w_2, b, x_1, x_2, e, eta):
    v_1 = w_1 + eta * e * x_1
    v_2 = w_2 + eta * e * x_2
    c = b + eta * e
    return v_1, v_2, c


def main(template_path, rate, *weights):
    preamble, *following_parts = Path(template_path).read_text("utf-8").split(PLACEHOLDER)
    weights, parts = tuple(map(float, weights)), [preamble]
    for (x_1, x_2, t), text in zip(cycle(XOR_ROWS), following_parts):
        lines, error = derive_error(*weights, x_1, x_2, t)
        if error:
            update_lines, weights = derive_update(*weights, x_1, x_2, error, float(rate))
            lines += update_lines
        parts += [lines, text]
    Path("handcalcs.tex").write_text("".join(parts), "utf-8")
    subprocess.run(["xelatex", "-halt-on-error", "-interaction=batchmode", "handcalcs.tex"], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
