"""Deciding whether a text file marks decimals with points or commas, and rewriting its numbers in one form."""

import re
from collections.abc import Sequence

from cogsim.data.io.layout import SourceLine
from cogsim.data.io.report import ReadReport
from cogsim.errors import InputError

# For each decimal mark, the pattern of a number that uses it. The other mark may group the number's thousands.
NUMBER_PATTERNS = {
    mark: re.compile(rf"[+−-]?([1-9]\d{{0,2}}([{group}]\d{{3}})+|\d*)([{mark}]\d+)?([eE][+-]?\d+)?")
    for mark, group in (".,", ",.")
}


def rewrite_numbers(lines: Sequence[SourceLine], report: ReadReport) -> None:
    """Rewrite the numbers in these lines, in place, with decimal points and without thousands separators."""
    marked = {cell for line in lines for cell in line.cells if "," in cell or "." in cell}
    fitting = {mark: set(filter(pattern.fullmatch, marked)) for mark, pattern in NUMBER_PATTERNS.items()}
    decimal = report.found["decimal"] = report.options.decimal or decimal_mark(fitting, report)
    group = "," if decimal == "." else "."
    plain = {cell: cell.replace(group, "").replace(",", ".") for cell in fitting[decimal]}
    if any(cell != number for cell, number in plain.items()):
        for line in lines:
            line.cells[:] = [plain.get(cell, cell) for cell in line.cells]


def decimal_mark(fitting: dict[str, set[str]], report: ReadReport) -> str:
    """Infer whether a file's decimal mark is "." or ",", and raise an InputError if its numbers leave that unclear.

    `fitting` gives, for each of the two marks, the cells that are valid numbers if it is the decimal mark.
    """
    commas = sorted(cell for cells in fitting.values() for cell in cells if "," in cell)
    only_points = fitting["."] - fitting[","]
    only_commas = fitting[","] - fitting["."]
    if not commas:
        return "."
    if report.found["separator"] == "," and only_commas:  # in such a file, "1,2" may well be a list or a pair
        if only_points:
            return "."
        report.doubts.append(f"The comma in '{min(only_commas)}' was taken to mark decimals (option decimal).")
    if only_points and only_commas:
        raise InputError(
            f"{report.source} has both '{min(only_points)}' and '{min(only_commas)}'. "
            f"Say which mark is the decimal, or correct the cells."
        )
    # A number with three digits after its mark, such as 1,234, fits either reading.
    either = sorted(fitting["."] & fitting[","])
    if only_commas and not any("." in cell and "," not in cell for cell in either):
        return ","
    if only_points and any("," in cell for cell in only_points):
        return "."
    if any("." in cell and "," in cell for cell in only_commas):
        return ","
    # A file usually separates its cells by semicolons because its commas mark decimals.
    if report.found["separator"] == ";" and not only_points and not any("." in cell for cell in either):
        report.doubts.append(f"The comma in '{commas[0]}' was taken to mark decimals, not thousands (option decimal).")
        return ","
    unclear = next(cell for cell in either if ("." if only_commas else ",") in cell)
    raise InputError(
        f"In {report.source}, the mark in '{unclear}' could be for decimals or thousands. "
        "Say which mark is the decimal (option decimal)."
    )
