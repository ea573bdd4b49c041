"""CSV and TSV files, down to a clean grid of text."""

import csv
import io
import re
import unicodedata
from pathlib import Path
from typing import Any

from cogsim.data.cells import to_number
from cogsim.errors import InputError

DECIMAL_COMMA = re.compile(r"[+−-]?\d*,\d+([eE][+-]?\d+)?")
THOUSANDS = re.compile(r"[+−-]?[1-9]\d{0,2},\d{3}")
# Those that spreadsheets write, the strictest first. Left open, a short file fits dozens of code pages.
ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252"]


def read_grid(path: Path) -> tuple[list[list[str]], dict[str, Any]]:
    """The cells, and how they were found."""
    import charset_normalizer
    import clevercsv

    matches = charset_normalizer.from_bytes(path.read_bytes(), cp_isolation=ENCODINGS, threshold=1.0)
    decoded = min(matches, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if decoded is None or "\0" in str(decoded):
        raise InputError(f"{path.name} is not a text file that cogsim can read. Save it as CSV in UTF-8.")
    text = io.StringIO(unicodedata.normalize("NFC", str(decoded)), newline=None).read()
    sample = "\n".join(text.split("\n", 50)[:50])
    dialect = clevercsv.Detector().detect(sample, delimiters=[",", ";", "\t", "|"])
    separator = (dialect.delimiter if dialect else "") or ","
    try:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        lines = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise InputError(f"{path.name} cannot be read as a table: {error}.") from error
    rows, skipped = rectangle(lines, path.name)
    decimal = "," if replace_decimal_commas(rows, path.name) else "."
    reading = {"encoding": decoded.encoding, "separator": separator, "decimal": decimal, "title_rows": skipped}
    return rows, reading | {"empty_rows": len(lines) - len(rows) - skipped}


def rectangle(lines: list[tuple[int, list[str]]], source: str) -> tuple[list[list[str]], int]:
    """Drop titles and empty rows and columns. Also returns the number of title rows."""
    lines = [(number, row) for number, row in lines if any(row)]
    if not lines:
        raise InputError(f"{source} is empty.")
    filled = [[cell for cell in row if cell] for _, row in lines]
    skipped = 0
    if len(lines) > 2 and lines[1][0] > lines[0][0] + 1 and all(to_number(c) is None for c in filled[0] + filled[1]):
        skipped = int(any(to_number(cell) is not None for cell in filled[2]))  # words, a gap, then the headings
    if any(len(cells) > 1 for cells in filled[skipped:]):
        while is_title(lines[skipped][1], filled[skipped], filled[skipped + 1 : skipped + 2]):
            skipped += 1
    lines = lines[skipped:]
    if len(lines) > 1 and all(len(row) == len(lines[0][1]) + 1 and row[-1] for _, row in lines[1:]):
        lines[0][1].insert(0, "")  # R's write.table gives the row names no heading
    width = len(lines[0][1])
    used = max(index for index, cell in enumerate(lines[0][1]) if cell) + 1
    for number, row in lines:
        if len(row) < used or any(row[width:]):
            raise InputError(
                f"Line {number} of {source} has {len(row)} cells, but line {lines[0][0]} has {width}. "
                f"Give every line the same number of cells."
            )
    rows = [row[:width] + [""] * (width - len(row)) for _, row in lines]
    kept = [index for index in range(width) if any(row[index] for row in rows)]
    return [[row[index] for index in kept] for row in rows], skipped


def is_title(row: list[str], filled: list[str], following: list[list[str]]) -> bool:
    """A lone phrase, unless it is the only heading of a column beside unheaded row names."""
    if len(filled) != 1 or to_number(filled[0]) is not None:
        return False
    above_data = bool(following) and any(to_number(cell) is not None for cell in following[0])
    return bool(row[0]) or not above_data


def replace_decimal_commas(rows: list[list[str]], source: str) -> bool:
    """Rewrite 1,5 as 1.5, in place, and say whether there were any."""
    found = [cell for row in rows for cell in row if "," in cell and DECIMAL_COMMA.fullmatch(cell)]
    if not found:
        return False
    points = any("." in cell and cell != "." and to_number(cell) is not None for row in rows for cell in row)
    if points or all(THOUSANDS.fullmatch(cell) for cell in found):
        raise InputError(
            f"In {source}, the comma in '{found[0]}' could mark decimals or thousands. "
            f"Save the numbers with decimal points and no thousands separators."
        )
    for row in rows:
        row[:] = [cell.replace(",", ".") if DECIMAL_COMMA.fullmatch(cell) else cell for cell in row]
    return True
