"""Neural networks worked by hand, in Arabic and English.

import derive
solution = derive.solve("AND", rate="0.1")
solution.write("output")
"""

from derive.errors import DeriveError, InputError
lazy from derive.api import Solution, load, solve
lazy from derive.assessment.gradebook.command import gradebook
lazy from derive.assessment.homework_api import homework
lazy from derive.assessment.marking.command import mark
lazy from derive.document.style import Style

__all__ = ["DeriveError", "InputError", "Solution", "Style", "gradebook", "homework", "load", "mark", "solve"]
