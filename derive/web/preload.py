"""Imported by the fork server, so that every worker process starts with the modules of a first request loaded."""

from pathlib import Path

from derive.web.rendering import TaskContext
from derive.web.tasks import simulator
from derive.web.workspace import Workspace

simulator.solve_problem(TaskContext(Workspace(Path.cwd()), "en"), {"data": {"gate": "AND"}})
