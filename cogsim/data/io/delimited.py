"""CSV, TSV and pasted text, down to lines of cells."""

import csv
import io
import re
from collections.abc import Sequence

from cogsim import progress
from cogsim.data import limits
from cogsim.data.cells import is_missing
from cogsim.data.io.decimals import NUMBERS, rewrite_numbers
from cogsim.data.io.decoding import normalised
from cogsim.data.io.grid import Grid
from cogsim.data.io.layout import Line, grid_of
from cogsim.data.io.options import SEPARATORS
from cogsim.data.io.report import ROWS_SHOWN, ReadReport
from cogsim.errors import InputError

SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat")
ANY_SEPARATOR = tuple(SEPARATORS.values())
SAMPLE_LINES, SAMPLE_CHARACTERS = 50, 30_000
MARKS = [separator for separator in ANY_SEPARATOR if separator != " "]
PADDING = re.compile("^ +$", re.MULTILINE)
DECLARED = re.compile("sep=(.)$", re.MULTILINE)  # a first line that is meant for Excel


def read_text(text: str, report: ReadReport) -> Grid:
    return grid_of(lines_of(text, report), report)


def read_pasted(text: str, report: ReadReport) -> Grid:
    """Spreadsheets copy cells with tabs between them."""
    limits.check_cells(report.source, text.count("\n"), text.count("\t") // (1 + text.count("\n")))
    return grid_of(lines_of(text, report, ("\t",) if "\t" in text else ANY_SEPARATOR), report)


def lines_of(text: str, report: ReadReport, separators: Sequence[str] = ANY_SEPARATOR) -> list[Line]:
    report.takes("separator", "decimal")
    text = normalised(text)
    text, declared = PADDING.sub("", text), DECLARED.match(text)
    if declared:
        text, separators = text[declared.end() :], (declared[1],)
    separator = report.options.separator or detected_separator(text, separators, report)
    report.found["separator"] = separator
    lines = split(text, separator, report.source)
    report.above = [line.cells for line in lines[:ROWS_SHOWN]]
    if report.options.decimal or ("," in text and (separator != "," or '"' in text)):
        rewrite_numbers([line for line in lines if line.number > (report.options.skip or 0)], report)
    report.found.setdefault("decimal", ".")
    return lines


def detected_separator(text: str, separators: Sequence[str], report: ReadReport) -> str:
    """CleverCSV chooses. It always finds several columns if it can, so a table of one is known beforehand."""
    if len(separators) == 1:
        return separators[0]
    import clevercsv

    skip = report.options.skip or 0
    lines = [line for line in text.split("\n", skip + SAMPLE_LINES)[skip:][:SAMPLE_LINES] if line[:2] != "# "]
    heading, *below = "\n".join(lines).strip().split("\n")
    if "," not in heading and below and all(NUMBERS[","].fullmatch(line) or is_missing(line) for line in below):
        if "," in "".join(below):
            report.doubts.append("It was read as one column of numbers with decimal commas (option separator).")
        return ";"
    sample = re.sub(" +", " ", "\n".join(lines))[:SAMPLE_CHARACTERS]
    if all(";" in line or "\t" in line for line in below):  # where decimal commas would pass for separators
        sample = re.sub(r"(?<=\d),(?=\d)", ".", sample)
    # Spaces are tried last, or those in titles and names would outvote the real separator.
    has_spaces = all(" " in line.strip() for line in (heading, *below[len(below) // 2 :][:1]))
    for candidates in (MARKS, [" "] if has_spaces else []):
        if candidates and (dialect := clevercsv.Detector().detect(sample, delimiters=candidates)) and dialect.delimiter:
            return str(dialect.delimiter)
    return "\t"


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
