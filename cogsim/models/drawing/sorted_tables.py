"""Pieces of figure that the composite models share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cogsim.figures import Matrix, Text


def strip(ids: np.ndarray, left: float, width: float, top: float, bottom: float) -> Matrix:
    """The colour of each row's cluster, just outside a matrix's left edge."""
    return Matrix(ids[:, None].astype(float), "ids", extent=(left - width, left - width / 4, top, bottom))


def labels(placed: Sequence[tuple[float, float, str]], **style: Any) -> Text:
    """As one mark, so that all have the same size of type."""
    x, y = np.reshape([each[:2] for each in placed], (-1, 2)).T
    return Text(x, y, [text for *_, text in placed], **style)
