"""The views of the model of hypothesis spaces."""

import numpy as np

from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points, padded
from cogsim.models.base.one_pass import Seen
from cogsim.models.concepts.hypothesis_spaces_posterior import SPACES, Spaces
from cogsim.models.drawing.shared_views import chance_axis, focus_rings, labelled_bars, listed_axis

GRID = 90
ANGLES_DRAWN = 60
CONTOURS = (0.5, 0.25, 0.1)
MOST_NAMED = 9


def shading(scene: Scene[Spaces, Seen], examples: np.ndarray, axes: tuple[Axis, Axis], label: str) -> Matrix:
    """Return a mark that shades the plane by the probability of being in the concept that has these `examples`."""
    model = scene.algorithm
    x, y = (axis.centres(GRID) / model.sigma for axis in axes)
    probabilities = model.generalised(scene.state.seen, examples, (x + 1j * y[:, None]).ravel(), ANGLES_DRAWN)
    return Matrix(probabilities.reshape(GRID, GRID), "wash", extent=(*axes[0].limits, *axes[1].limits), label=label)


def concepts(scene: Scene[Spaces, Seen]) -> Figure:
    """Plot the examples, coloured by concept, and shade the generalisation of the selected or latest concept."""
    model = scene.algorithm
    seen = scene.state.seen
    x, y = model.places.real, model.places.imag
    x_column, y_column = (model.data.columns[column] for column in model.axes)
    axes = Axis(x_column.name, padded(x, 0.25, x_column.span)), Axis(y_column.name, padded(y, 0.25, y_column.span))
    marks: list[Mark] = []
    is_selected = (scene.near or scene.decision) and scene.near < seen and model.whole[scene.near]
    shaded = int(model.concepts[scene.near]) if is_selected else model.last_concept(seen)
    if shaded is not None:
        label = f"P(in {model.concept_name(shaded) or 'the concept'})"
        marks.append(shading(scene, model.examples(shaded, seen), axes, label))
    known = model.whole & (np.arange(len(x)) < seen)
    for concept in np.unique(model.concepts[known]).tolist():
        rows = np.flatnonzero(known & (model.concepts == concept))
        label = model.concept_name(concept) if concept < MOST_NAMED else ""
        marks.append(Points(x[rows], y[rows], items=rows, size=6, tone=concept, label=label))
    marks += [
        Points(x[~known], y[~known], items=np.flatnonzero(~known), size=6, hollow=True, tone="muted"),
        *focus_rings(scene, x, y),
    ]
    canvas = model.axes[0], model.axes[1]
    return Figure("Concepts", *axes, marks, scene.caption, names=model.data.row_names, canvas=canvas)


def new_concept(scene: Scene[Spaces, Seen]) -> Figure:
    """Plot generalisation from one example of a new concept, whose contours lie between a diamond and a circle."""
    model = scene.algorithm
    x_axis, y_axis = (
        Axis(f"{model.data.columns[column].name}, from it", (-2.6 * model.sigma, 2.6 * model.sigma))
        for column in model.axes
    )
    marks: list[Mark] = [shading(scene, np.zeros(1), (x_axis, y_axis), "P(in the concept)")]
    directions = np.exp(1j * np.linspace(0, 2 * np.pi, 65))
    for probability in CONTOURS:
        contour = model.sigma * directions * model.reach(scene.state.seen, directions, probability)
        if probability == 0.5:
            marks.append(Line(contour.real, contour.imag, 2, tone="accent", label="P = .5, .25 and .1"))
        else:
            marks.append(Line(contour.real, contour.imag, 1, tone="accent"))
    marks.append(Points(np.zeros(1), np.zeros(1), size=7, label="one example"))
    return Figure("A new concept", x_axis, y_axis, marks, scene.caption, square=True)


def spaces(scene: Scene[Spaces, Seen]) -> Figure:
    """Plot the posterior probabilities of the two hypothesis spaces as bars."""
    probabilities = np.exp(scene.algorithm.log_belief(scene.state.seen))
    marks = labelled_bars(probabilities, [f"{probability:.3f}" for probability in probabilities], beyond=True)
    return Figure(
        "Which space", chance_axis("posterior", 1.3), listed_axis("concepts lie", SPACES, True), marks, scene.caption
    )
