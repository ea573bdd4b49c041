"""Notations for the stimuli that are quickest to type: coin flips, numbers, conditioning designs, arguments, text."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.domains import arguments
from cogsim.data.domains.trials import design_notation
from cogsim.data.io.formats import running_text
from cogsim.data.table import Table
from cogsim.errors import InputError

FLIP_VALUES = {"h": 1.0, "head": 1.0, "heads": 1.0, "1": 1.0, "t": 0.0, "tail": 0.0, "tails": 0.0, "0": 0.0, "": np.nan}
LARGEST_NUMBER = 100


@dataclass(frozen=True)
class Notation:
    """A way of typing one kind of stimuli as text, with the functions that convert it to and from a table.

    The editor shows `title` and `hint`. `sample` is an example of the notation.
    """

    title: str
    hint: str
    sample: str
    parse: Callable[[str], Table]
    write: Callable[[Table], str | None]  # returns None if the notation cannot express the whole table
    buttons: Mapping[str, str] = field(default_factory=dict)  # maps each button's label to the text that it types


def only_column(data: Table, contents: str) -> list[str]:
    """Return the cells of a one-column table as texts. `contents` says what they should be, for the error message."""
    if len(data.columns) != 1:
        raise InputError(
            f"{data.source} has {len(data.columns)} columns. Give one, of {contents}, and ignore the others."
        )
    return data.texts(0)


def flips_in(data: Table) -> np.ndarray:
    """Return the coin flips in a one-column table: 1 for heads, 0 for tails and NaN for a flip that was not seen."""
    texts = only_column(data, "flips")
    for row, text in enumerate(texts):
        if text.lower() not in FLIP_VALUES:
            raise InputError(f"{data.cell_name(row, 0)} holds '{text}', but a flip is H or T, or else 1 or 0.")
    return np.array([FLIP_VALUES[text.lower()] for text in texts])


def numbers_in(data: Table) -> np.ndarray:
    """Return the number game's examples from a one-column table: whole numbers from 1 to 100, or NaN if missing."""
    texts = only_column(data, "examples")
    for row, text in enumerate(texts):
        if text and not is_valid_number(text):
            raise InputError(f"{data.cell_name(row, 0)} holds '{text}', but an example is a whole number, 1 to 100.")
    return np.array([float(text or "nan") for text in texts])


def is_valid_number(text: str) -> bool:
    """True if the text is a whole number from 1 to 100."""
    return bool(re.fullmatch("[0-9]{1,9}", text)) and 1 <= int(text) <= LARGEST_NUMBER


def parse_flips(text: str) -> Table:
    """Parse typed coin flips, such as "HHT" or "heads, tails", into a table with a row for each flip."""
    sides = re.findall(r"heads?|tails?|[^\s,;]", text, re.IGNORECASE)
    for side in sides:
        if side.lower() not in FLIP_VALUES:
            raise InputError(f"'{side}' is not a flip. Type H or T.")
    flips = np.reshape([FLIP_VALUES[side.lower()] for side in sides], (-1, 1))
    return Table(flips, (Column("flip", "categorical", levels=("T", "H")),), source="your flips")


def parse_numbers(text: str) -> Table:
    """Parse typed examples for the number game, such as "16 8 2 64", into a table with a row for each."""
    words = re.findall(r"[^\s,;]+", text)
    for word in words:
        if not is_valid_number(word):
            raise InputError(f"'{word}' is not a whole number from 1 to {LARGEST_NUMBER}.")
    return Table(np.reshape(list(map(float, words)), (-1, 1)), (Column("example"),), source="your examples")


def make_writer(values_in: Callable[[Table], np.ndarray], word: Callable[[int], str]) -> Callable[[Table], str | None]:
    """Return a function that writes a one-column table as words with spaces between, for a `Notation`.

    `values_in` reads the table's values, and `word` spells one. The function returns None if any is missing or invalid.
    """

    def write(data: Table) -> str | None:
        try:
            values = values_in(data)
        except InputError:
            return None
        return None if np.isnan(values).any() else " ".join(word(int(value)) for value in values)

    return write


NOTATIONS = {
    "flips": Notation(
        "Enter flips",
        "Click the buttons, or type H and T.",
        "H H T H",
        parse_flips,
        make_writer(flips_in, "TH".__getitem__),
        {"Heads": "H", "Tails": "T"},
    ),
    "numbers": Notation(
        "Type examples",
        "Numbers from 1 to 100 that fit the concept.",
        "16 8 2 64",
        parse_numbers,
        make_writer(numbers_in, str),
    ),
    "trials": Notation(
        "Type a design",
        "Write one line for each group, such as  ABA: 5 A+ in X; 5 (A-, B+) in Y; wait 24; test A",
        "renewal: 20 A+ in X; 50 A- in Y; test A in X",
        design_notation.parse,
        design_notation.write,
    ),
    "arguments": Notation(
        "Type arguments",
        "Write one argument on each line, such as  cow, not seal -> all",
        "cow, chimp -> horse\ncow, not seal -> all",
        arguments.parse,
        arguments.write,
    ),
    "documents": Notation(
        "Type documents",
        "Type or paste one document a line.",
        "owl wing night\nfern moss leaf",
        running_text.parse,
        running_text.write,
    ),
    "utterances": Notation(
        "Type utterances",
        "Type or paste one a line. The model never sees the spaces.",
        "look at the dog\nthe dog is big",
        running_text.parse,
        running_text.write,
    ),
}
