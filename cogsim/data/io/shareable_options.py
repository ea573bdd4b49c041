"""The options of a reading, in a form that a figure's recipe can carry without giving away any of the file.

An option such as drop = { participant = ["Ann"] } names a cell. In this form it gives that cell's row and column.
"""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from cogsim.data.cells import as_texts, to_text
from cogsim.data.io.grid import Grid
from cogsim.data.io.options import Options
from cogsim.data.io.recoding import spellings_of
from cogsim.data.io.report import ReadReport

PLACE = re.compile(r"\0cell (\d+),(\d+)")  # no text of the user's has that first character
ONLY_A_SUFFIX = re.compile(r"\*(\.\w+)?")


def shareable_options(report: ReadReport, grid: Grid | None = None) -> dict[str, Any]:
    options = report.options if grid is None else with_places_for_texts(report.options, grid)
    shareable = options.as_written()
    if options.sheet and options.sheet in report.choices:
        shareable["sheet"] = list(report.choices).index(options.sheet) + 1
    if options.files and not ONLY_A_SUFFIX.fullmatch(options.files):
        del shareable["files"]
    if report.found.get("lines"):  # which may have been guessed from the model that was at hand
        shareable["lines"] = True
    return shareable


def with_places_for_texts(options: Options, grid: Grid) -> Options:
    options = with_only_codes_that_occur(options, grid)
    wanted = {text for values in (*options.keep.values(), *options.drop.values()) for text in values}
    wanted |= {text for meanings in options.codes.values() for pair in meanings.items() for text in pair}
    wanted, places = wanted - {""}, dict[str, str]()
    named = [at for at, label in enumerate(grid.labels) if label in (*options.keep, *options.drop, *options.codes)]
    others = range(len(grid.labels)) if options.codes and grid.cells.dtype == object else ()  # for a code's meaning
    for column in dict.fromkeys([*named, *others]):
        cells = as_texts(grid.cells[:, column])
        for text in wanted.intersection(cells) - places.keys():
            places[text] = f"\0cell {np.argmax(cells == text)},{column}"
    return with_values_changed(options, lambda text: places.get(text, text))


def with_only_codes_that_occur(options: Options, grid: Grid) -> Options:
    """One list of codes may serve many files, and so name people who are not in this one."""
    codes = dict(options.codes)
    for heading in codes.keys() & set(grid.labels):
        texts = set(as_texts(grid.cells[:, grid.labels.index(heading)]))
        codes[heading] = {code: meaning for code, meaning in codes[heading].items() if spellings_of(code, texts)}
    return options.model_copy(update={"codes": codes})


def with_texts_for_places(options: Options, grid: Grid) -> Options:
    def text_at(value: str) -> str:
        place = PLACE.fullmatch(value)
        if place and int(place[1]) < len(grid.cells) and int(place[2]) < grid.cells.shape[1]:
            return to_text(grid.cells[int(place[1]), int(place[2])])
        return value

    return with_values_changed(options, text_at)


def with_values_changed(options: Options, change: Callable[[str], str]) -> Options:
    keep, drop = (
        {heading: tuple(map(change, values)) for heading, values in rows.items()}
        for rows in (options.keep, options.drop)
    )
    codes = {
        heading: {change(code): change(meaning) for code, meaning in meanings.items()}
        for heading, meanings in options.codes.items()
    }
    return options.model_copy(update={"keep": keep, "drop": drop, "codes": codes})
