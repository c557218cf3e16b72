"""Tables that are wider than the page."""

from derive.document.nodes import Latex
from derive.document.tables import PAGE_WIDTH, Column, build_tables


def test_split_tables_repeat_the_key_column_and_keep_the_order_of_the_others():
    columns = [Column(Latex(f"w_{{{index}}}"), [Latex(1000 + index)]) for index in range(40)]
    tables = build_tables(Column(Latex("n"), [Latex(1)]), columns)
    rows = [[cell.content[0].latex for cell in table.body_rows[0]] for table in tables]
    assert len(tables) > 1 and all(table.width <= PAGE_WIDTH + 1 for table in tables)
    assert {row[0] for row in rows} == {"1"}
    assert [int(latex) for row in rows for latex in row[1:]] == list(range(1000, 1040))
