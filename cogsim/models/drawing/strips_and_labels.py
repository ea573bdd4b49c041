"""Coloured strips and labels for figures made of blocks, such as tables sorted by cluster or lists of words."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cogsim.figures import Matrix, Text


def cluster_strip(ids: np.ndarray, left: float, width: float, top: float, bottom: float) -> Matrix:
    """Return a strip that colours each row by its cluster's id, just outside a matrix whose left edge is at `left`."""
    return Matrix(ids[:, None].astype(float), "ids", extent=(left - width, left - width / 4, top, bottom))


def labels_mark(placed: Sequence[tuple[float, float, str]], **style: Any) -> Text:
    """Combine labels, each given as (x, y, text), into one `Text` to draw, so that they all have the same font size."""
    x, y = np.reshape([each[:2] for each in placed], (-1, 2)).T
    return Text(x, y, [text for *_, text in placed], **style)
