"""Reading Excel workbooks."""

from datetime import date

import numpy as np
import openpyxl
import pytest

import cogsim

ROWS = [
    ["name", "size", "ok", "day"],
    ["Élan", 1 / 4, True, date(2024, 1, 2)],
    [],
    [7, "#N/A", False],
    ["c", " 3 ", True],
]


@pytest.fixture
def book(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.title = "blank"
    for title, rows in (
        ("hidden", [[1], [2]]),
        ("notes", [["made in", 2024]]),
        ("pilot", [["A title"], [], *ROWS]),
        ("1", [["x"], [1.5], [None], [2.5]]),
    ):
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append([None, *row])
    workbook["hidden"].sheet_state = "hidden"
    workbook["pilot"].merge_cells("B1:E1")
    workbook.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


def test_the_first_sheet_with_numbers_on_show_is_read_and_the_others_are_named(book):
    table = cogsim.read(book)
    np.testing.assert_array_equal(table.values, [[0.25, 1, 0], [np.nan, 0, np.nan], [3, 1, np.nan]])
    assert (table.names, table.columns[2].levels) == (("Élan", "7", "c"), ("2024-01-02",))
    assert (table.reading["sheet"], table.reading["skip"]) == ("pilot", 2)
    assert "There is also '1'" in table.doubts()[0]


def test_a_sheet_is_chosen_by_name_or_else_by_number(book):
    np.testing.assert_array_equal(cogsim.read(book, sheet="1").values.ravel(), [1.5, np.nan, 2.5])
    assert cogsim.read(book, sheet=4).reading["sheet"] == "pilot"
    for sheet, named in (("pilto", "Did you mean 'pilot'"), (0, "Counting from 1"), ("blank", "is empty")):
        with pytest.raises(cogsim.InputError, match=named):
            cogsim.read(book, sheet=sheet)
