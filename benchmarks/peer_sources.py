"""Write a solution as XeLaTeX and Typst source, so that the peers typeset the same content as derive."""

from dataclasses import replace
from pathlib import Path

import derive
from derive.document.nodes import Block, Direction, EquationBlock, EquationGroup, Panel, Text
from derive.writers.formats import DocumentFormat, write_document
from derive.writers.typst.writer import generate_source


def _replace_equations(block: Block) -> Block:
    """Replace the equations of a step by the placeholder that handcalcs_peer.py fills. Keep its remarks."""
    if isinstance(block, Panel):
        return replace(block, blocks=list(map(_replace_equations, block.blocks)))
    if not isinstance(block, EquationBlock):
        return block
    remarks = [EquationGroup(remark=group.remark) for group in block.groups if group.remark]
    return replace(block, groups=[EquationGroup(remark=(Text("STEP", Direction.LTR),)), *remarks])


def write_peer_sources(problem_path: Path, has_placeholders: bool = False) -> str:
    """Write the Arabic solution as <stem>.typ and <stem>.tex in the current directory, and return the stem."""
    solution, stem = derive.solve(problem_path), problem_path.stem
    localizer = solution.create_localizer("ar")
    document = solution.build_document(localizer)
    Path(f"{stem}.typ").write_text(generate_source(document, localizer), "utf-8")
    if has_placeholders:
        document = replace(document, blocks=list(map(_replace_equations, document.blocks)))
    Path(f"{stem}.tex").write_bytes(write_document(document, DocumentFormat.TEX, localizer))
    return stem
