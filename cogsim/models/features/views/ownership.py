"""Views of which items own which features, of how many features there are, and of the test rows' probabilities."""

from typing import Any, Protocol, TypeVar, cast

import numpy as np

from cogsim.data.table import Table
from cogsim.engine.protocol import Algorithm, Scene
from cogsim.engine.series import Arrays
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points, Shapes, Text, padded_limits
from cogsim.figures.marks import discs
from cogsim.models.drawing.shared_views import (
    box_outlines,
    count_figure,
    item_areas,
    line_segments,
    named_axis,
    page_of_rows,
    summary_caption,
)
from cogsim.models.features.transformed import TransformedFeatures
from cogsim.models.features.views.galleries import FeatureScene

CUSTOMERS_SHOWN = 8
# The axis of log probability reaches this far beyond the points, so that a trivial difference does not fill it.
MIN_MARGIN = 3.0
TEXT_SIZE = (0.8, 0.8)  # the width and height that the text in one cell of the buffet may fill

State = TypeVar("State")
ShownState = TypeVar("ShownState", contravariant=True)


class HasOwnership(Protocol[ShownState]):
    """An algorithm that has a feature matrix Z to show: a sampler, a particle filter, or draws from the prior alone."""

    data: Table
    noun: str  # the word for an item

    def current(self, state: ShownState) -> Arrays:
        """Return the sample that is on show. Its "ownership" is Z, which may cover only the first rows of the data."""


def as_algorithm(scene: Scene[HasOwnership[State], State]) -> Scene[Algorithm[Any], State]:
    """Return `scene`, the run being plotted, unchanged, telling the type checker that its algorithm is an `Algorithm`.

    The plotting functions that models share need that type, and the protocol `HasOwnership` cannot declare it.
    """
    return cast("Scene[Algorithm[Any], State]", scene)


def current_ownership(scene: Scene[HasOwnership[State], State]) -> tuple[np.ndarray, np.ndarray]:
    """Return the ids of the features in the sample on show, and their columns of Z, with a row for every item."""
    z = scene.algorithm.current(scene.state)["ownership"]
    ids = np.flatnonzero(z.any(0))
    unseen_rows = len(scene.algorithm.data) - len(z)
    return ids, np.pad(z[:, ids], ((0, unseen_rows), (0, 0))).astype(bool)


def count(scene: Scene[HasOwnership[State], State]) -> Figure:
    """Draw the posterior on the number of features, and mark the number in the sample that is on show."""
    ids, _ = current_ownership(scene)
    general = as_algorithm(scene)
    return count_figure(general, f"{general.algorithm.component_noun}s", len(ids))


def ownership(scene: Scene[HasOwnership[State], State]) -> Figure:
    """Draw the current matrix Z of items × features, and outline the part that the sampler's last step concerned."""
    ids, z = current_ownership(scene)
    data = scene.algorithm.data
    rows = scene.items
    columns = np.flatnonzero(np.isin(ids, scene.decision.features if scene.decision else ()))
    # A decision about no particular feature spans every column, and one about only features spans every row.
    left, right = (columns - 0.5, columns + 0.5) if len(columns) else (-0.5, len(ids) - 0.5)
    top, bottom = (-0.5, len(z) - 0.5) if len(columns) and not len(rows) else (rows - 0.5, rows + 0.5)
    tiles = [np.s_[:, k : k + 1] for k in range(len(ids))]
    marks: list[Mark] = [
        Matrix(np.zeros(z.shape), row_items=np.arange(len(z)), column_features=ids, tiles=tiles, hover_values=z),
        Matrix(np.where(z, ids, np.nan), "ids"),
        Line(*box_outlines(left, top, right, bottom), width=2, tone="focus"),
    ]
    x = named_axis("feature" if len(ids) else "no features", [str(k + 1) for k in ids])
    y = named_axis(scene.algorithm.noun, data.row_names, downward=True)
    return Figure("Ownership", x, y, marks, scene.caption, names=data.row_names)


def buffet(scene: Scene[HasOwnership[State], State]) -> Figure:
    """Draw Z as the Indian buffet, in which items are customers and features are dishes.

    The dishes are in the order that they were first taken. A disc shows that a customer took a dish, and the fraction
    m/n is the prior probability that customer n takes a dish that m earlier customers took. Source: Austerweil,
    Gershman, Tenenbaum & Griffiths (2015), Fig. 9.3.
    """
    ids, z = current_ownership(scene)
    data = scene.algorithm.data
    rows, page_note = page_of_rows(as_algorithm(scene), CUSTOMERS_SHOWN)
    first_takers = z.argmax(0)
    order = np.argsort(first_takers, kind="stable")
    order = order[first_takers[order] <= rows[-1]]  # leave out the dishes that only later pages reach
    ids, z = ids[order], z[:, order]
    width = max(len(order), 3)

    marks: list[Mark] = []
    for position, k in enumerate(ids.tolist()):
        takers = np.flatnonzero(z[rows, position])
        marks.append(Shapes(discs(np.full(len(takers), position), takers, 0.42), opacity=0.35, tone=k))

    earlier_takers = (np.cumsum(z, 0) - z)[rows]
    line, dish = np.nonzero(earlier_takers)
    taken = z[rows][line, dish]
    beta = float(scene.algorithm.current(scene.state).get("beta", 1.0))
    denominators = [f"{row + round(beta, 1):g}" for row in rows.tolist()]
    fractions = np.array([f"{earlier_takers[i, k]}/{denominators[i]}" for i, k in zip(line, dish, strict=True)])
    key = f"taken; {'m/n' if beta == 1 else 'm/(β + n − 1)'} is the prior chance of taking it"
    new_line, new_dish = np.nonzero(z[rows] & (earlier_takers == 0))
    marks += [
        Text(dish[taken], line[taken], fractions[taken].tolist(), max_size=TEXT_SIZE),
        Text(dish[~taken], line[~taken], fractions[~taken].tolist(), max_size=TEXT_SIZE, tone="muted"),
        Text(new_dish, new_line, ["new"] * len(new_dish), max_size=TEXT_SIZE),
        Shapes(np.empty((0, 3, 2)), opacity=0.35, tone="muted", label=key),
        item_areas(rows, -0.5, np.arange(len(rows)) - 0.5, width - 0.5, np.arange(len(rows)) + 0.5),
    ]
    in_focus = np.flatnonzero(np.isin(rows, scene.items))
    marks.append(Points(np.full(len(in_focus), -0.62), in_focus, items=rows[in_focus], tone="focus"))
    x = Axis("dish (feature), as first tasted", (-0.75, width - 0.4), [(i, str(k + 1)) for i, k in enumerate(ids)])
    y = named_axis(f"customer{page_note}", [data.row_names[row] for row in rows], downward=True)
    return Figure("Buffet", x, y, marks, scene.caption, names=data.row_names)


def probabilities_of_test_rows(scene: FeatureScene) -> Figure:
    """Plot the log posterior predictive probability of each test row. A low one is surprising to the model."""
    algorithm = scene.algorithm
    test = algorithm.test if isinstance(algorithm, TransformedFeatures) else algorithm.modalities.test
    assert test is not None
    log_probabilities = scene.summary["log_predictive"] if scene.summary else np.empty(0)
    positions = np.arange(len(log_probabilities))
    reach = np.r_[log_probabilities - MIN_MARGIN, log_probabilities + MIN_MARGIN]
    y = Axis("log probability", padded_limits(reach, 0.12))
    text_heights = log_probabilities + 0.025 * (y.limits[1] - y.limits[0])
    marks = [
        Line(*line_segments(positions, y.limits[0], positions, log_probabilities), tone="muted"),
        Points(positions, log_probabilities, size=7, tone="accent"),
        Text(positions, text_heights, [f"{each:.1f}" for each in log_probabilities], "above", (1, np.inf)),
    ]
    return Figure("Test rows", named_axis("test row", test.row_names), y, marks, summary_caption(scene))
