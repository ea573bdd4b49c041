"""Hypothesis strategies that generate random tables, with names as awkward as people make them."""

import unicodedata

import numpy as np
from hypothesis import strategies as st

from cogsim.data.cells import FORMATTED_NUMBER, is_word
from cogsim.data.columns import Column
from cogsim.data.headings import normalised_heading
from cogsim.data.io.summary_rows import SUMMARY_NAMES
from cogsim.data.table import Table

AWKWARD = ["$x$", "<b>é</b>", "=1+1", "'=A1", "@a", "-x", 'say "no"', "a,b", "a;b", "a\tb", "a\nb", "猫", "قط", "../up"]
LETTERS = st.characters(categories=["L", "N", "P", "S"], include_characters=" ")
TEXTS = st.one_of(st.sampled_from(AWKWARD), st.text(LETTERS, min_size=1, max_size=8)).map(
    lambda text: unicodedata.normalize("NFC", text).strip()
)
WORDS = TEXTS.filter(
    lambda text: is_word(text) and not FORMATTED_NUMBER.fullmatch(text) and any(map(str.isalpha, text))
).filter(lambda text: normalised_heading(text) not in SUMMARY_NAMES)  # a row with one may be taken for a summary
NUMBERS = st.one_of(st.floats(allow_infinity=False), st.integers(-3, 3).map(float))


@st.composite
def tables(draw, numbers=NUMBERS):
    rows = draw(st.integers(1, 6))
    columns, cells = [], []
    for heading in draw(st.lists(WORDS.filter(lambda text: text != "name"), min_size=1, max_size=4, unique=True)):
        if draw(st.booleans()):
            texts = draw(st.lists(st.none() | WORDS, min_size=rows, max_size=rows))
            levels = tuple(sorted(set(texts) - {None}))
            values = np.array([np.nan if text is None else levels.index(text) for text in texts], dtype=float)
        else:
            levels, values = (), np.array(draw(st.lists(numbers, min_size=rows, max_size=rows)))
        columns.append(Column.of(heading, values, levels))
        cells.append(values)
    names = draw(st.just(()) | st.lists(WORDS, min_size=rows, max_size=rows).map(tuple))
    return Table(np.column_stack(cells), tuple(columns), names)


def contents(table):
    """Return a table's row names, headings, kinds or roles, and cells, in a form that can be compared exactly."""
    cells = [[table.text(row, column) for column in range(len(table.columns))] for row in range(len(table))]
    numbers = [table.values[:, index] for index, column in enumerate(table.columns) if not column.levels]
    exact = [[value.hex() for value in values.tolist()] for values in numbers]
    return table.row_names, [(column.name, column.role_or_kind) for column in table.columns], cells, exact
