"""The figures that replications share."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cogsim.figures import Axis, Figure, Mark, Tone
from cogsim.models.views import grouped_bars, listed_axis


def side_by_side(
    title: str, x: str, names: Sequence[str], y: str, series: Mapping[str, Any], caption: str, theirs: bool = True
) -> Figure:
    """With `theirs`, the first series is people's or a paper's, and is grey."""
    tones: list[Tone] = ["muted"] * theirs
    marks: list[Mark] = grouped_bars(series, [*tones, *range(len(series))])
    if len(marks) == 1:  # the title says whose it is
        marks = [replace(marks[0], label="")]
    top = 1.08 * np.nanmax(np.array(list(series.values()), float))
    return Figure(title, listed_axis(x, list(names)), Axis(y, (0, top)), marks, caption)
