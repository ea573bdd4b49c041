"""What a figure carries so that it can be made again: data alone, never code. See docs/saved-files.md."""

import hashlib
import io
import warnings
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from cogsim import progress
from cogsim.data.table import Table
from cogsim.engine.archive import Archive, Json
from cogsim.engine.lines import actions_of
from cogsim.engine.project import Entry, setup_to_json, table_to_json
from cogsim.engine.protocol import Algorithm
from cogsim.engine.summary import Summary
from cogsim.errors import InputError
from cogsim.figures.page import Page

RECIPE = Archive("cogsim recipe", "recipe.json", version=2)
MOST_BYTES = 6 * 10**6  # as text it is a third longer, and XML readers stop at ten million
TOLERANCE = 1e-6  # another machine's arithmetic differs in the last digits
Packer = Callable[[Page], bytes]
Sketches = dict[str, list[float]]


def packer(contents: Callable[[Callable[[Table], Json]], Json]) -> Packer:
    """`contents` is told how to write a table: whole, or only so that it can be recognised."""

    def pack(page: Page) -> bytes:
        file = io.BytesIO()
        RECIPE.pack(file, {"page": asdict(page), **contents(table_to_json if page.data else left_out)})
        if page.data and file.tell() > MOST_BYTES:
            warnings.warn("The data are too large for the figure's recipe, and were left out of it.", stacklevel=2)
            return pack(replace(page, data=False))
        return file.getvalue()

    return pack


def of_run(entry: Entry, algorithm: Algorithm[Any], summary: Summary | None, layout: Json) -> Packer:
    return packer(lambda written: contents_of(entry, algorithm, summary, written) | {"layout": layout})


def contents_of(
    entry: Entry, algorithm: Algorithm[Any], summary: Summary | None, written: Callable[[Table], Json]
) -> Json:
    setup = replace(entry.setup, params=entry.legs[0].params)
    tables = {"data": written(setup.data), "inputs": {role: written(each) for role, each in setup.inputs.items()}}
    return {
        "run": setup_to_json(setup) | tables,
        "actions": actions_of(entry, algorithm.one_pass),
        "results": sketches_of(entry, algorithm, summary),
    }


def left_out(table: Table) -> Json:
    if not table.values.size:
        return table_to_json(table)
    columns = [
        {"kind": each.kind, "role": each.role, "kind_is_declared": each.kind_is_declared} for each in table.columns
    ]
    # A table of responses is only some of its file's columns, which are found again by their headings.
    headings = {"headings": table.column_names} if table.columns_with("response") else {}
    return {"source": table.source, "digest": digest(table), "columns": columns, **headings}


def digest(table: Table) -> str:
    """Of the cells alone."""
    cells = np.where(np.isnan(table.values), np.inf, table.values + 0.0)
    return hashlib.sha256(repr(cells.shape).encode() + cells.astype("<f8").tobytes()).hexdigest()


def sketches_of(entry: Entry, algorithm: Algorithm[Any], summary: Summary | None) -> Sketches:
    """Of every result, and of the sample on show."""
    state = entry.legs[-1].chains[entry.shown].saved
    drawn = [name for name in algorithm.dimensions if state and name in state.core]
    found = {f"current {name}": sketch(state.core[name]) for name in drawn if state}
    for key, result in summary.results.items() if summary else ():
        progress.report("Noting the results")
        with suppress(InputError):  # not every result exists at every point of a run
            if summary and not result.large:
                found[key] = sketch(summary[key])
    return found


def sketch(value: Any) -> list[float]:
    """A few sums that almost any change would move: the count, the gaps, the size, and three projections."""
    numbers = flattened(value)
    finite = np.isfinite(numbers)
    known, places = numbers[finite], np.flatnonzero(finite) + 1
    projections = (float(known @ np.cos(places * frequency)) for frequency in (1.0, 2**0.5, 5**0.5))
    return [len(numbers), len(numbers) - len(known), float(np.abs(known).sum()), *projections]


def flattened(value: Any) -> np.ndarray:
    if isinstance(value, str):
        return np.array([zlib.crc32(value.encode(errors="replace")) % 1009], float)
    if isinstance(value, Mapping | list | tuple):
        parts = value.values() if isinstance(value, Mapping) else value
        return np.concatenate([np.empty(0), *map(flattened, parts)])
    return np.asarray(value, dtype=float).ravel()


def differing(recorded: Sketches, found: Sketches) -> list[str]:
    """A result that was not recorded, as a later release may add, is no difference."""

    def agree(ours: list[float], theirs: list[float]) -> bool:
        gaps = np.abs(np.subtract(ours[2:], theirs[2:]))
        return ours[:2] == theirs[:2] and bool((gaps <= TOLERANCE * theirs[2] / np.sqrt(theirs[0] or 1)).all())

    return [key for key, theirs in recorded.items() if key not in found or not agree(found[key], theirs)]
