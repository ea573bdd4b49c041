"""Data that are already in memory: pandas' frames and series, and whatever NumPy can make an array of."""

from typing import Any

import numpy as np

from cogsim.data.cells import to_text, to_texts
from cogsim.data.io import arrays
from cogsim.data.io.grid import Grid, table_of
from cogsim.data.io.options import Options
from cogsim.data.io.report import ReadReport
from cogsim.data.table import Table
from cogsim.errors import InputError


def table_in(data: Any) -> Table:
    report = ReadReport("the array")
    if hasattr(data, "iloc"):
        return from_frame(data.to_frame() if data.ndim == 1 else data)
    if hasattr(data, "columns"):  # as an array it would lose its headings
        raise InputError("Of data frames, cogsim takes those of pandas. Convert this one, as with to_pandas().")
    if hasattr(data, "toarray"):
        arrays.check_shape(data.shape, report.source)
        data = data.toarray()
    if np.ma.isMaskedArray(data) and data.dtype.names:
        return table_of(Grid(to_texts(np.array(data.tolist(), object)), data.dtype.names), report)
    try:
        array = np.ma.filled(data.astype(float), np.nan) if np.ma.isMaskedArray(data) else np.asarray(data)
    except ValueError as error:
        raise InputError(f"The data are not a rectangular array: {error}") from error
    return arrays.table_of_array(array, report)


def from_frame(frame: Any) -> Table:
    """Typed as its CSV file would be. Its index names the rows."""
    source = "the data frame"
    arrays.check_shape(frame.shape, source)
    if not frame.size:
        raise InputError("The data frame has no cells.")
    categories = [kind.name == "category" for kind in frame.dtypes]
    if all(kind.kind in "biuf" for kind in frame.dtypes) and not any(categories):
        cells = frame.to_numpy(float, na_value=np.nan)
    else:
        cells = to_texts(frame.astype(object).where(frame.notna(), None).to_numpy())
    numbered = list(frame.index) == list(range(len(frame)))
    grid = Grid(cells, texts_of(frame.columns))
    roles = {label: "categorical" for label, category in zip(grid.labels, categories, strict=True) if category}
    if not numbered and (frame.index.dtype.kind not in "iu" or "name" not in grid.roles(roles).values()):
        grid = Grid(cells, grid.headings, texts_of(frame.index))
    return table_of(grid, ReadReport(source, Options.parse({"columns": roles})))


def texts_of(index: Any) -> list[str]:
    """Several levels are joined, as a file's header rows and columns of names are."""
    return [" ".join(filter(None, map(to_text, key if index.nlevels > 1 else [key]))) for key in index]
