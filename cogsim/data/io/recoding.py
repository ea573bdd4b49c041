"""The options that change a grid's cells before its columns are parsed: keep, drop, codes, sort and split."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from cogsim.data.cells import as_texts, is_missing, is_number, numbers_in, to_number, to_texts
from cogsim.data.io.grid import CellGrid
from cogsim.data.io.report import ReadReport
from cogsim.errors import InputError, unknown_name_error

FEATURE_SEPARATOR = re.compile(r"[\s,;_|/-]+")


def spellings_of(value: str, texts: Collection[str]) -> list[str]:
    """Return those of a column's `texts` that match a value which the user gave in an option.

    An exact match wins. Failing that, a missing value matches every spelling of missing, and a number matches every
    spelling of that number.
    """
    if value in texts:
        return [value]
    if is_missing(value):
        return [text for text in texts if is_missing(text)]
    return [text for text in texts if is_number(value) and to_number(text) == to_number(value)]


def wanted_row_mask(grid: CellGrid, report: ReadReport) -> np.ndarray:
    """Return a mask of the rows that remain after the options `keep` and `drop`.

    A value that matches no cell is probably a typo, so it raises an InputError.
    """
    wanted = np.ones(len(grid.cells), dtype=bool)
    for option, choices in (("keep", report.options.keep), ("drop", report.options.drop)):
        for heading in [heading for heading in choices if heading in grid.unique_headings]:
            cells = as_texts(grid.cells[:, grid.unique_headings.index(heading)])
            texts = set(cells)
            chosen: set[str] = set()
            for value in choices[heading]:
                if not (spellings := spellings_of(value, texts)):
                    raise unknown_name_error(f"value of '{heading}' to {option}", value, sorted(texts))
                chosen.update(spellings)
            unwanted = np.array([(cell in chosen) == (option == "drop") for cell in cells])
            grid.report_left_out(unwanted & wanted, f"by '{heading}', as asked", report)
            wanted &= ~unwanted
    if not wanted.any():
        raise InputError(f"With these rows kept and dropped, none of {report.source} is left.")
    return wanted


def with_codes_mapped(grid: CellGrid, report: ReadReport) -> CellGrid:
    """Return the grid with each code that the option `codes` lists replaced by its meaning, such as 1 by "left"."""
    headings = [heading for heading in report.options.codes if heading in grid.unique_headings]
    if not headings:
        return grid
    cells = grid.cells.copy() if grid.cells.dtype == object else to_texts(grid.cells)
    for heading in headings:
        column = cells[:, grid.unique_headings.index(heading)]
        texts = set(column)
        meanings: dict[str, str] = {}
        for code, meaning in report.options.codes[heading].items():
            if not (spellings := spellings_of(code, texts)):
                report.doubts.append(f"Column '{heading}' has no '{code}', so that code changed nothing.")
            meanings |= dict.fromkeys(spellings, meaning)
        column[:] = [meanings.get(cell, cell) for cell in column]
    return replace(grid, cells=cells)


def with_rows_sorted(grid: CellGrid, report: ReadReport) -> CellGrid:
    """Return the grid sorted by the numbers in the columns that the option `sort` names. Ties keep their order."""
    keys = []
    for heading in [heading for heading in report.options.sort if heading in grid.unique_headings]:
        values = numbers_in(grid.cells[:, grid.unique_headings.index(heading)], report.options.missing)
        if values is None or np.isnan(values).any():
            raise InputError(f"To sort {report.source} by '{heading}', every row needs a number there.")
        keys.append(values)
    return grid.with_rows(np.lexsort(keys[::-1])) if keys else grid


def with_columns_split(grid: CellGrid, report: ReadReport) -> tuple[CellGrid, Mapping[str, list[str]]]:
    """Split each column that the option `split` names into one column for each feature.

    A column "stimulus" with cells such as 011 becomes "stimulus 1" to "stimulus 3". Returns the new grid, and a mapping
    from each heading that was split to its new headings.
    """
    parts: dict[str, list[str]] = {}
    for heading in [heading for heading in dict.fromkeys(report.options.split) if heading in grid.unique_headings]:
        index = grid.unique_headings.index(heading)
        cells = as_texts(grid.cells)
        features = features_in(cells[:, index], grid, heading, report)
        added = [f"{heading} {number + 1}" for number in range(features.shape[1])]
        grid = replace(
            grid,
            cells=np.hstack([cells[:, :index], features, cells[:, index + 1 :]]),
            headings=[*grid.unique_headings[:index], *added, *grid.unique_headings[index + 1 :]],
        )
        parts[heading] = grid.unique_headings[index : index + len(added)]
    return grid, parts


def features_in(cells: np.ndarray, grid: CellGrid, heading: str, report: ReadReport) -> np.ndarray:
    """Split each cell of one column into features, and return them as an array of rows × features.

    A feature is a character or, in cells such as red_large, a word. Every cell that is not missing must have the same
    number of them.
    """
    texts = [text for text in dict.fromkeys(cells) if not (is_missing(text) or text in report.options.missing)]
    if not texts:
        raise InputError(f"Column '{heading}' of {report.source} is empty, so it cannot be split.")
    if any(map(FEATURE_SEPARATOR.search, texts)):
        features = {text: words_in(text) for text in texts}
    elif set("".join(texts)) == {"0", "1"}:
        width = max(map(len, texts))
        features = {text: list(text.zfill(width)) for text in texts}  # a spreadsheet saves 011 as 11
    else:
        features = {text: list(text) for text in texts}
    width = len(features[texts[0]])
    mismatched = [text for text in texts if len(features[text]) != width]
    if mismatched:
        text = mismatched[0]
        place = grid.place_of(cells.tolist().index(text))
        raise InputError(
            f"Column '{heading}' of {report.source} cannot be split: '{texts[0]}' has {width} features, "
            f"but '{text}' in {place} has {len(features[text])}."
        )
    return np.array([features.get(cell, [""] * width) for cell in cells], dtype=object)


def words_in(text: str) -> list[str]:
    """Split a cell such as "red_large" or "[1, -2]" into its words.

    A hyphen separates words only if nothing else does, since it may be a minus sign.
    """
    inside = text.strip("[]() ")
    words = re.split(r"[\s,;_|/]+", inside)
    return words if len(words) > 1 else inside.split("-")
