"""Reading CSV, TSV and pasted text: detecting the separator, and splitting the text into lines of cells."""

import csv
import io
import re
from collections.abc import Sequence

from cogsim import progress
from cogsim.data import limits
from cogsim.data.cells import is_missing, is_number
from cogsim.data.io.decimals import NUMBER_PATTERNS, rewrite_numbers
from cogsim.data.io.decoding import normalised
from cogsim.data.io.grid import CellGrid
from cogsim.data.io.layout import SourceLine, grid_of_lines
from cogsim.data.io.options import SEPARATORS
from cogsim.data.io.report import ROWS_SHOWN, ReadReport
from cogsim.errors import InputError

SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat")
ANY_SEPARATOR = tuple(SEPARATORS.values())
SAMPLE_LINES = 50
SAMPLE_CHARACTERS = 30_000
NON_SPACE_SEPARATORS = [separator for separator in ANY_SEPARATOR if separator != " "]
DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
DECIMALS_IN_A_ROW = re.compile(r"\d,\d+ -?\d")
QUOTED = re.compile('("[^"]*")+')
LINE_OF_SPACES = re.compile("^ +$", re.MULTILINE)
SEPARATOR_DECLARATION = re.compile("sep=(.)$", re.MULTILINE)  # a first line that tells Excel the separator


def read_text(text: str, report: ReadReport) -> CellGrid:
    return grid_of_lines(lines_of(text, report), report)


def read_pasted(text: str, report: ReadReport) -> CellGrid:
    """Read pasted text as a grid. If it has any tabs they are the separator, since spreadsheets copy cells that way."""
    limits.check_cells(report.source, text.count("\n"), text.count("\t") // (1 + text.count("\n")))
    return grid_of_lines(lines_of(text, report, ("\t",) if "\t" in text else ANY_SEPARATOR), report)


def lines_of(text: str, report: ReadReport, separators: Sequence[str] = ANY_SEPARATOR) -> list[SourceLine]:
    """Split delimited text into lines of cells, with any decimal commas rewritten as points.

    Unless the options or a first line such as "sep=;" give the separator, it is detected from the text. If `separators`
    holds only one, that one is used without detection.
    """
    report.accept_options("separator", "decimal")
    text = normalised(text)
    declared = SEPARATOR_DECLARATION.match(text)
    text = LINE_OF_SPACES.sub("", text)
    if declared:
        text = text[declared.end() :]
        separators = (declared[1],)
    separator = report.options.separator or detected_separator(text, separators, report)
    report.found["separator"] = separator
    lines = split_into_lines(text, separator, report.source)
    report.above = [line.cells for line in lines[:ROWS_SHOWN]]
    if report.options.decimal or ("," in text and (separator != "," or '"' in text)):
        rewrite_numbers([line for line in lines if line.number > (report.options.skip or 0)], report)
    report.found.setdefault("decimal", ".")
    return lines


def detected_separator(text: str, separators: Sequence[str], report: ReadReport) -> str:
    """Return the character that separates the text's cells, as the CleverCSV library detects it from the first lines.

    Spaces are tried last, because those in titles and names would otherwise outnumber the real separator.
    """
    if len(separators) == 1:
        return separators[0]
    import clevercsv

    lines = sample_of(text, report.options.skip or 0)
    marks = separators_on_every_line(lines) or separators_on_every_line(lines[1:])  # the first may be a title
    has_spaces = " " in lines[-1] and (" " in lines[0] or all(map(is_number, lines[-1].split())))
    attempts = [marks or NON_SPACE_SEPARATORS]
    if has_spaces:
        attempts.append([" "])
    for candidates in attempts:
        dialect = clevercsv.Detector().detect("\n".join(lines), delimiters=candidates)
        if dialect and dialect.delimiter:
            return str(dialect.delimiter)
    if DECIMAL_COMMA.search(text[:SAMPLE_CHARACTERS]) and is_number(lines[-1]):
        report.doubts.append("It was read as one column of numbers with decimal commas (option separator).")
        return ";"  # the usual separator where commas mark decimals
    return "\t"


def separators_on_every_line(lines: Sequence[str]) -> list[str]:
    """Return the possible separators, other than space, that occur on every line.

    Lines that have none at all are ignored, as they are titles or notes.
    """
    marked = [line for line in lines if any(mark in line for mark in NON_SPACE_SEPARATORS)]
    return [mark for mark in NON_SPACE_SEPARATORS if all(mark in line for line in marked)]


def sample_of(text: str, skip: int) -> list[str]:
    """Return the first lines after `skip`, cleaned of whatever would mislead the detection of the separator.

    Comments are dropped, quoted texts are replaced, and commas that can only mark decimals become points.
    """
    sample = QUOTED.sub("text", "\n".join(text.split("\n", skip + SAMPLE_LINES)[skip:][:SAMPLE_LINES]))
    lines = [" ".join(filter(None, line.split(" "))) for line in sample[:SAMPLE_CHARACTERS].split("\n")]
    heading, *below = [line for line in lines if line and line[:2] != "# "] or [""]
    only_numbers = all(
        NUMBER_PATTERNS[","].fullmatch(cell) or is_missing(cell) for line in below for cell in line.split(" ")
    )
    has_other_marks = all(";" in line or "\t" in line for line in below)
    if below and (has_other_marks or (only_numbers and ("," not in heading or DECIMALS_IN_A_ROW.search(heading)))):
        return [DECIMAL_COMMA.sub(".", line) for line in (heading, *below)]
    return [heading, *below]


def split_into_lines(text: str, separator: str, source: str) -> list[SourceLine]:
    """Parse delimited text into numbered lines of stripped cells. An unclosed quotation mark raises an InputError."""
    csv.field_size_limit(limits.MAX_BYTES)  # jsPsych puts whole pages and recordings in one cell
    reader = csv.reader(io.StringIO(f"{text}\n\n"), delimiter=separator, skipinitialspace=True)
    lines: list[SourceLine] = []
    for row in reader:
        if len(lines) % 4096 == 0:
            progress.report("Reading lines")
        line_breaks = reader.line_num - (lines[-1].number if lines else 0) - 1
        lines.append(SourceLine(reader.line_num, list(map(str.strip, row)), line_breaks))
    if lines[-1].cells:  # the empty line that was appended above ended up inside a quoted cell
        start = lines[-2].number + 1 if lines[1:] else 1
        raise InputError(f"Line {start} of {source} opens a quotation mark that is never closed.")
    return lines[:-1]
