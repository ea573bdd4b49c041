"""CSV, TSV and pasted text, down to lines of cells."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from cogsim import progress
from cogsim.data import limits
from cogsim.data.account import ROWS_SHOWN, Account
from cogsim.data.cells import is_missing
from cogsim.data.grid import Grid
from cogsim.data.layout import Line, grid_of
from cogsim.data.options import SEPARATORS
from cogsim.errors import InputError

SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat")
# The strictest first. A short file fits dozens of code pages, so any other must be named.
ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252"]
ANY_SEPARATOR = tuple(SEPARATORS.values())
SAMPLE_LINES, SAMPLE_CHARACTERS = 50, 30_000
SPACED = re.compile(r'[\d"] +[-+.\d"]|\S +[-+]?\d*\.\d')  # unlike a single column of phrases
PADDING = re.compile("^ +$", re.MULTILINE)
DECLARED = re.compile("sep=(.)$", re.MULTILINE)  # a first line that is meant for Excel
CHUNK = 2**22  # bytes
# A number, by its decimal mark. The other mark may group its thousands.
NUMBERS = {
    mark: re.compile(rf"[+−-]?([1-9]\d{{0,2}}([{group}]\d{{3}})+|\d*)([{mark}]\d+)?([eE][+-]?\d+)?")
    for mark, group in (".,", ",.")
}


def read_file(path: Path, account: Account) -> Grid:
    account.takes("encoding")
    check_size(path)
    return grid_of(lines_of(decoded(path.read_bytes(), account), account), account)


def check_size(path: Path) -> None:
    """By counting line ends and separators, which is a hundred times as fast as reading the cells."""
    size, lines, gaps = path.stat().st_size, 0, 0
    limits.check_bytes(path.name, size, limits.MOST_BYTES, "Save a part of it, and open that.")
    if size < limits.MOST_ROWS:
        return
    with path.open("rb") as file:
        chunk = file.read(CHUNK)
        end, gap = max((b"\n", b"\r"), key=chunk.count), max((b" ", b",", b";", b"\t", b"|"), key=chunk.count)
        run = gap * 2 if gap == b" " else b"never"  # spaces that align columns do not add any
        while chunk:
            lines, gaps = lines + chunk.count(end), gaps + (0 if run in chunk[:1000] else chunk.count(gap))
            chunk = file.read(CHUNK)
    limits.check_cells(path.name, max(lines, 1), 1 + gaps // max(lines, 1))


def decoded(content: bytes, account: Account) -> str:
    import charset_normalizer

    named = account.options.encoding
    matches = charset_normalizer.from_bytes(content, cp_isolation=[named] if named else ENCODINGS, threshold=1.0)
    match = min(matches, key=lambda match: 0 if named else ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in str(match):
        raise InputError(
            f"{account.source} is not text in {named or 'UTF-8, UTF-16 or Windows-1252'}. "
            f"Save it as CSV in UTF-8, or give its encoding.",
            "encoding",
        )
    account.found["encoding"] = match.encoding
    if not named and match.encoding == "cp1252" and (word := re.search(r"\w{0,12}[^\0-\x7f]\w{0,12}", str(match))):
        account.doubts.append(f"Read as Windows-1252. If '{word[0]}' is not as typed, give the encoding.")
    return str(match)


def read_pasted(text: str, account: Account) -> Grid:
    """Spreadsheets copy cells with tabs between them."""
    limits.check_cells(account.source, text.count("\n"), text.count("\t") // (1 + text.count("\n")))
    return grid_of(lines_of(text, account, ("\t",) if "\t" in text else ANY_SEPARATOR), account)


def lines_of(text: str, account: Account, separators: Sequence[str] = ANY_SEPARATOR) -> list[Line]:
    account.takes("separator", "decimal")
    text = io.StringIO(unicodedata.normalize("NFC", text), newline=None).read()
    text, declared = PADDING.sub("", text), DECLARED.match(text)
    if declared:
        text, separators = text[declared.end() :], (declared[1],)
    separator = account.options.separator or detected_separator(text, separators, account)
    account.found["separator"] = separator
    lines = split(text, separator, account.source)
    account.above = [line.cells for line in lines[:ROWS_SHOWN]]
    if account.options.decimal or ("," in text and (separator != "," or '"' in text)):
        rewrite_numbers([line for line in lines if line.number > (account.options.skip or 0)], account)
    account.found.setdefault("decimal", ".")
    return lines


def detected_separator(text: str, separators: Sequence[str], account: Account) -> str:
    if len(separators) == 1:
        return separators[0]
    import clevercsv

    skip = account.options.skip or 0
    sample = "\n".join(text.split("\n", skip + SAMPLE_LINES)[skip : skip + SAMPLE_LINES])[:SAMPLE_CHARACTERS]
    heading, *below = sample.strip().split("\n")
    commas = "," in sample and not any(mark in heading for mark in ",;\t|")
    if commas and all(NUMBERS[","].fullmatch(cell) or is_missing(cell) for cell in below):
        account.doubts.append("It was read as one column of numbers with decimal commas (option separator).")
        return ";"
    # Spaces are tried last, or those in titles and names would outvote the real separator.
    for candidates in [[each for each in separators if each != " "]] + [[" "]] * bool(SPACED.search(sample)):
        dialect = clevercsv.Detector().detect(re.sub(" +", " ", sample), delimiters=candidates)
        if dialect and dialect.delimiter:
            return str(dialect.delimiter)
    return next(each for each in ("\t", ";", "|", ",") if each not in sample or each == ",")


def split(text: str, separator: str, source: str) -> list[Line]:
    csv.field_size_limit(limits.MOST_BYTES)  # jsPsych puts whole pages and recordings in one cell
    reader = csv.reader(io.StringIO(f"{text}\n\n"), delimiter=separator, skipinitialspace=True)
    lines: list[Line] = []
    for row in reader:
        if len(lines) % 4096 == 0:
            progress.report("Reading lines")
        lines.append(Line(reader.line_num, [cell.strip() for cell in row]))
    if lines[-1].cells:  # the empty line that was added is inside a cell
        start = lines[-2].number + 1 if lines[1:] else 1
        raise InputError(f"Line {start} of {source} opens a quotation mark that is never closed.")
    return lines[:-1]


def rewrite_numbers(lines: Sequence[Line], account: Account) -> None:
    """With decimal points and no thousands marks, in place."""
    marked = {cell for line in lines for cell in line.cells if "," in cell or "." in cell}
    fitting = {mark: set(filter(pattern.fullmatch, marked)) for mark, pattern in NUMBERS.items()}
    decimal = account.found["decimal"] = account.options.decimal or decimal_mark(fitting, account)
    group = "," if decimal == "." else "."
    plain = {cell: cell.replace(group, "").replace(",", ".") for cell in fitting[decimal]}
    if any(cell != number for cell, number in plain.items()):
        for line in lines:
            line.cells[:] = [plain.get(cell, cell) for cell in line.cells]


def decimal_mark(fitting: dict[str, set[str]], account: Account) -> str:
    commas = sorted(cell for cells in fitting.values() for cell in cells if "," in cell)
    only_points, only_commas = fitting["."] - fitting[","], fitting[","] - fitting["."]
    if not commas:
        return "."
    if only_points and only_commas:
        raise InputError(
            f"{account.source} has both '{min(only_points)}' and '{min(only_commas)}'. "
            f"Say which mark is the decimal, or correct the cells."
        )
    # Three digits after every mark fit either reading. Decimal commas are why a file has semicolons.
    either = sorted(fitting["."] & fitting[","])
    if only_commas and not any("." in cell and "," not in cell for cell in either):
        return ","
    if only_points and any("," in cell for cell in only_points):
        return "."
    if account.found["separator"] == ";" and not only_points and not any("." in cell for cell in either):
        account.doubts.append(f"The comma in '{commas[0]}' was taken to mark decimals, not thousands (option decimal).")
        return ","
    unclear = next(cell for cell in either if ("." if only_commas else ",") in cell)
    raise InputError(
        f"In {account.source}, the mark in '{unclear}' could be for decimals or thousands. "
        f"Say which mark is the decimal: read with decimal=. or decimal=,"
    )
