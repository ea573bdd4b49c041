"""CSV, TSV and pasted text, down to lines of cells."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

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
NOT_ASCII = re.compile(r"\w{0,12}[^\0-\x7f]\w{0,12}")
PADDING = re.compile("^ +$", re.MULTILINE)
DECLARED = re.compile("sep=(.)$", re.MULTILINE)  # a first line that is meant for Excel
REMARKS = re.compile(r"\A(# .*\n)+(?=.+\n.)")  # above the table, where their commas are no separators
CHUNK = 2**22  # bytes
# A number, by its decimal mark. The other mark may group its thousands.
NUMBERS = {
    mark: re.compile(rf"[+−-]?([1-9]\d{{0,2}}([{group}]\d{{3}})+|\d*)([{mark}]\d+)?([eE][+-]?\d+)?")
    for mark, group in (".,", ",.")
}


def text_in(path: Path, account: Account) -> str:
    account.takes("encoding")
    check_size(path)
    return decoded(path.read_bytes(), account)


def read_text(text: str, account: Account) -> Grid:
    return grid_of(lines_of(text, account), account)


def check_size(path: Path) -> None:
    """By counting line ends and separators, which is a hundred times as fast as reading the cells."""
    size, lines, gaps = path.stat().st_size, 0, 0
    limits.check_bytes(path.name, size, limits.MOST_BYTES, "Save a part of it, and open that.")
    if size < limits.MOST_ROWS:
        return
    with path.open("rb") as file:
        chunks = unquoted(iter(partial(file.read, CHUNK), b""))
        first = next(chunks)
        end, gap = max((b"\n", b"\r"), key=first.count), max((b" ", b",", b";", b"\t", b"|"), key=first.count)
        aligned = gap == b" " and b"  " in first  # so that counting spaces would not count cells
        for chunk in chain([first], chunks):
            lines, gaps = lines + chunk.count(end), gaps + (0 if aligned else chunk.count(gap))
    limits.check_cells(path.name, max(lines, 1), 1 + gaps // max(lines, 1))


def unquoted(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """With what is between quotation marks made zero."""
    inside = False
    for chunk in chunks:
        if inside or b'"' in chunk:
            codes = np.frombuffer(chunk, np.uint8)
            quoted = np.logical_xor.accumulate(codes == ord('"')) ^ inside
            chunk, inside = (codes * ~quoted).tobytes(), bool(quoted[-1])
        yield chunk


def decoded(content: bytes, account: Account) -> str:
    import charset_normalizer

    encoding = account.options.encoding
    if encoding is None:
        matches = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=1.0)
        encoding = min((match.encoding for match in matches), key=ENCODINGS.index, default="utf_8")
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(
            f"{account.source} is not text in {account.options.encoding or 'UTF-8, UTF-16 or Windows-1252'}. "
            f"Save it as CSV in UTF-8, or give its encoding.",
            "encoding",
        )
    account.found["encoding"] = encoding
    if not account.options.encoding and encoding == "cp1252" and (word := NOT_ASCII.search(text)):
        account.doubts.append(f"Read as Windows-1252. If '{word[0]}' is not as typed, give the encoding.")
    return text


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
    sample = REMARKS.sub("", sample)
    heading, *below = sample.strip().split("\n")
    commas = "," in sample and not any(mark in heading for mark in ",;\t|")
    if commas and all(NUMBERS[","].fullmatch(cell) or is_missing(cell) for cell in below):
        account.doubts.append("It was read as one column of numbers with decimal commas (option separator).")
        return ";"
    spaced = '" ' in sample or all(" " in line.strip() for line in (heading, *below[len(below) // 2 :][:1]))
    # Spaces are tried last, or those in titles and names would outvote the real separator.
    for candidates in [[each for each in separators if each != " "]] + [[" "]] * spaced:
        dialect = clevercsv.Detector().detect(re.sub(" +", " ", sample), delimiters=candidates)
        if dialect and dialect.delimiter:
            return str(dialect.delimiter)
    return "\t"  # one column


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
    if account.found["separator"] == "," and only_commas:  # where "1,2" is more likely a list or a pair
        if only_points:
            return "."
        account.doubts.append(f"The comma in '{min(only_commas)}' was taken to mark decimals (option decimal).")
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
    if any("." in cell and "," in cell for cell in only_commas):
        return ","
    if account.found["separator"] == ";" and not only_points and not any("." in cell for cell in either):
        account.doubts.append(f"The comma in '{commas[0]}' was taken to mark decimals, not thousands (option decimal).")
        return ","
    unclear = next(cell for cell in either if ("." if only_commas else ",") in cell)
    raise InputError(
        f"In {account.source}, the mark in '{unclear}' could be for decimals or thousands. "
        "Say which mark is the decimal (option decimal)."
    )
