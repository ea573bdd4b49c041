"""Marking the differences between two runs' figures."""

import numpy as np
import pytest

from cogsim.data.reading import as_table
from cogsim.figures import Axis, Bars, Figure, Matrix
from cogsim.figures.highlighting import DIFFERS_LABEL, with_differences
from cogsim.models.drawing.pictures import gallery


def test_figures_side_by_side_share_their_limits():
    low, high = (
        Figure("", Axis("k", (0, 2 + top)), Axis("p", (0, top)), [Bars(np.ones(1), np.array([top]))])
        for top in (0.4, 0.9)
    )
    for compared in (with_differences(low, high), with_differences(high, low)):
        assert (compared.x.limits, compared.y.limits) == (high.x.limits, high.y.limits)


def marked(figure, other):
    return sum(len(mark.x) for mark in with_differences(figure, other).marks if mark.label == DIFFERS_LABEL)


@pytest.mark.parametrize("shape", [(3, 3), (9,)], ids=["pictures", "rows"])
def test_the_same_features_in_another_order_do_not_differ(shape):
    parts = np.repeat(np.eye(3), 3, axis=1)
    data, more = as_table(parts.reshape(3, *shape)), np.vstack([np.eye(9)[0], parts[::-1]])
    more[1, 0] = 1
    ours, turned, theirs = (
        gallery(data, each[:, None], list("abcd")[: len(each)], [0] * len(each), "feature")
        for each in (parts, parts[[1, 2, 0]], more)
    )
    assert (marked(ours, turned), marked(ours, theirs), marked(theirs, ours)) == (0, 1, 2)
    items = [gallery(data, each[:, None], list("abc"), [0] * 3, "item", np.arange(3)) for each in (parts, parts[::-1])]
    assert marked(*items) == 12  # each is set beside itself


def test_cells_are_compared_only_where_they_mean_the_same():
    first, same, other = (
        Figure("", Axis("cluster", (-0.5, 0.5), [(0, name)]), Axis("y", (0, 1)), [Matrix(np.full((1, 1), value))])
        for name, value in (("1", 0.0), ("1", 1.0), ("7", 1.0))
    )
    assert (marked(first, same), marked(first, other)) == (1, 0)
