"""Assignments whose sheets cannot be made."""

import pytest

import derive


def test_an_undefined_value_is_an_input_error(tmp_path):
    layer = {"query": [["1e30"]], "key": [[1]], "value": [[1]]}
    with pytest.raises(derive.InputError, match="undefined"):
        derive.homework({"rule": "attention", "data": {"inputs": [[1], [2]]}, "layer": [layer]}, copies=1, out=tmp_path)


def test_an_oversized_sheet_is_refused_at_its_first_variant(tmp_path):
    totals = []
    with pytest.raises(derive.InputError, match="1,500 values"):
        derive.homework(
            {"worked_steps": "all", "data": {"gate": "AND"}, "vary": {}},
            copies=2,
            out=tmp_path,
            progress=lambda _, total: totals.append(total),
        )
    assert totals == []
