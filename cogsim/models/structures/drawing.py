"""Pieces of figure that the composite models share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cogsim.figures import Line, Matrix, Text


def segments(x0: ArrayLike, y0: ArrayLike, x1: ArrayLike, y1: ArrayLike, **style: Any) -> Line:
    """A separate stroke from each (x0, y0) to its (x1, y1)."""
    x0, y0, x1, y1, lift = np.broadcast_arrays(x0, y0, x1, y1, np.nan)
    return Line(np.ravel([x0, x1, lift], "F"), np.ravel([y0, y1, lift], "F"), **style)


def strip(ids: np.ndarray, left: float, width: float, top: float, bottom: float) -> Matrix:
    """The colour of each row's cluster, just outside a matrix's left edge."""
    return Matrix(ids[:, None].astype(float), "ids", extent=(left - width, left - width / 4, top, bottom))


def labels(placed: list[tuple[float, float, str]], **style: Any) -> Text:
    """As one mark, so that all have the same size of type."""
    x, y = np.reshape([each[:2] for each in placed], (-1, 2)).T
    return Text(x, y, [text for *_, text in placed], **style)
