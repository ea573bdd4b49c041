import numpy as np

from cogsim.figures import Axis, Bars, Figure
from cogsim.figures.pointing import with_differences


def test_figures_side_by_side_share_their_limits():
    low, high = (
        Figure("", Axis("k", (0, 2 + top)), Axis("p", (0, top)), [Bars(np.ones(1), np.array([top]))])
        for top in (0.4, 0.9)
    )
    for compared in (with_differences(low, high), with_differences(high, low)):
        assert (compared.x.limits, compared.y.limits) == (high.x.limits, high.y.limits)
