"""Several runs' figures side by side, overlaid, or as differences."""

import numpy as np
import pytest

from cogsim.data.reading import as_table
from cogsim.figures import Axis, Bars, Figure, Line, Matrix, Points, comparing
from cogsim.figures.view_options import ViewOptions
from cogsim.models.clusters.views.stimuli import density_axis
from cogsim.models.drawing.pictures import gallery


def bars(top):
    marks = [
        Bars(np.array([1, 2]), np.array([top, 1 - top]), tone="accent"),
        Line(np.ones(2) * top, np.arange(2), dashed=True),
    ]
    return Figure("", Axis("k", (0, 2 + top)), Axis("p", (0, top)), marks)


def clusters(*groups):
    x = np.arange(len(groups), dtype=float)
    outlines = [Line(x, x + group, tone=group) for group in sorted(set(groups))]
    return Figure(
        "", Axis("x", (0, 9)), Axis("y", (0, 9)), [Points(x, x, np.array(groups), np.arange(len(x))), *outlines]
    )


def test_figures_side_by_side_share_their_limits():
    for shared in comparing.on_shared_scales([bars(0.4), bars(0.9)]):
        assert (shared.x.limits, shared.y.limits) == (bars(0.9).x.limits, bars(0.9).y.limits)


def test_densities_side_by_side_share_the_axis_of_the_highest():
    figures = [Figure("", Axis("x", (0, 1)), density_axis(top), []) for top in (0.33, 1.9)]
    assert [figure.y for figure in comparing.on_shared_scales(figures)] == [density_axis(1.9)] * 2


def test_clusters_take_the_colours_of_the_likest_in_the_first_run_and_others_get_unused_ones():
    first, other = clusters(0, 0, 0, 2, 2, 2), clusters(1, 1, 2, 0, 0, 0)
    matched = comparing.recoloured(other, comparing.matching_colours(other, first))
    assert matched.marks[0].groups.tolist() == [0, 0, 1, 2, 2, 2]
    assert [mark.tone for mark in matched.marks[1:]] == [2, 0, 1]
    rings = comparing.difference(matched, first, "the first").marks[-1]
    assert rings.x.tolist() == [2] and rings.tone == "alert"


def test_overlaid_bars_keep_their_heights_and_stand_beside_one_another():
    low, high = comparing.overlaid({"low": bars(0.4), "high": bars(0.9)}).marks
    assert (low.label, high.label, low.heights.tolist()) == ("low", "high", [0.4, 0.6]) and low.tone != high.tone
    assert (low.x, high.x, low.width) == (pytest.approx([0.8, 1.8]), pytest.approx([1.2, 2.2]), 0.4)


def test_runs_with_the_same_curve_are_each_drawn_and_their_data_once():
    data, curve = Points(np.ones(1), np.ones(1), label="data"), Line(np.arange(2), np.arange(2), 2, label="mean")
    figure = Figure("", Axis("x", (0, 1)), Axis("y", (0, 1)), [curve, data])
    assert [mark.label for mark in comparing.overlaid({"a": figure, "b": figure}).legend] == ["a", "b", "data"]


def cells_that_differ(figure, other):
    changed = comparing.difference(other, figure, "")
    return changed and np.count_nonzero(np.nan_to_num(changed.marks[0].values))


@pytest.mark.parametrize("shape", [(3, 3), (9,)], ids=["pictures", "rows"])
def test_the_same_features_in_another_order_do_not_differ(shape):
    parts = np.repeat(np.eye(3), 3, axis=1)
    data, more = as_table(parts.reshape(3, *shape)), np.vstack([np.eye(9)[0], parts[::-1]])
    more[1, 0] = 1
    ours, turned, theirs = (
        gallery(data, each[:, None], list("abcd")[: len(each)], [0] * len(each), "feature")
        for each in (parts, parts[[1, 2, 0]], more)
    )
    assert [cells_that_differ(*pair) for pair in ((ours, turned), (ours, theirs), (theirs, ours))] == [0, 1, 2]
    items = [gallery(data, each[:, None], list("abc"), [0] * 3, "item", np.arange(3)) for each in (parts, parts[::-1])]
    assert cells_that_differ(*items) == 12  # each is set beside itself


def test_cells_are_compared_only_where_they_mean_the_same():
    first, same, other = (
        Figure("", Axis("cluster", (-0.5, 0.5), [(0, name)]), Axis("y", (0, 1)), [Matrix(np.full((1, 1), value))])
        for name, value in (("1", 0.25), ("1", 1.0), ("7", 1.0))
    )
    assert comparing.difference(same, first, "").marks[0].values.tolist() == [[0.75]]
    assert comparing.difference(other, first, "") is None


def test_options_set_limits_and_hide_layers():
    marks = [Line(np.arange(2), np.arange(2), label="mean"), Points(np.ones(1), np.ones(1), layer="mean")]
    figure = Figure("", Axis("k", (0, 3), [(1, "1"), (2, "2")]), Axis("depth", (1, 0)), marks)
    changed = ViewOptions((3.5, 5.5), (0, 2), ("mean",)).applied_to(figure)
    assert (changed.x.ticks, changed.y.limits, changed.marks) == ([(4, "4"), (5, "5")], (2, 0), [])
