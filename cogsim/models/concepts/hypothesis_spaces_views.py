"""The views of the model of hypothesis spaces."""

import numpy as np

from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points, padded_limits
from cogsim.models.base.one_pass import OnePassState
from cogsim.models.concepts.hypothesis_spaces_posterior import SPACE_NAMES, HypothesisSpaceLearner
from cogsim.models.drawing.shared_views import focus_rings, labelled_bars, named_axis, probability_axis

GRID_CELLS = 90
ANGLES_DRAWN = 60
CONTOUR_PROBABILITIES = (0.5, 0.25, 0.1)
MAX_CONCEPTS_IN_LEGEND = 9


def generalisation_shading(
    scene: Scene[HypothesisSpaceLearner, OnePassState], examples: np.ndarray, axes: tuple[Axis, Axis], label: str
) -> Matrix:
    """Return a heat map of the probability that each point of the plane is in the concept with these `examples`."""
    model = scene.algorithm
    x, y = (axis.centres(GRID_CELLS) / model.sigma for axis in axes)
    probabilities = model.generalisation_probability(
        scene.state.seen, examples, (x + 1j * y[:, None]).ravel(), ANGLES_DRAWN
    )
    return Matrix(
        probabilities.reshape(GRID_CELLS, GRID_CELLS), "wash", extent=(*axes[0].limits, *axes[1].limits), label=label
    )


def concepts_figure(scene: Scene[HypothesisSpaceLearner, OnePassState]) -> Figure:
    """Plot the examples, coloured by concept, and shade the generalisation of the selected or latest concept."""
    model = scene.algorithm
    seen = scene.state.seen
    x, y = model.points.real, model.points.imag
    x_column, y_column = (model.data.columns[column] for column in model.coordinate_columns)
    axes = (
        Axis(x_column.name, padded_limits(x, 0.25, x_column.span)),
        Axis(y_column.name, padded_limits(y, 0.25, y_column.span)),
    )
    marks: list[Mark] = []
    is_selected = (
        (scene.row_in_view or scene.decision) and scene.row_in_view < seen and model.is_complete[scene.row_in_view]
    )
    shaded = int(model.concepts[scene.row_in_view]) if is_selected else model.last_concept(seen)
    if shaded is not None:
        label = f"P(in {model.concept_name(shaded) or 'the concept'})"
        marks.append(generalisation_shading(scene, model.examples(shaded, seen), axes, label))
    known = model.is_complete & (np.arange(len(x)) < seen)
    for concept in np.unique(model.concepts[known]).tolist():
        rows = np.flatnonzero(known & (model.concepts == concept))
        label = model.concept_name(concept) if concept < MAX_CONCEPTS_IN_LEGEND else ""
        marks.append(Points(x[rows], y[rows], items=rows, size=6, tone=concept, label=label))
    marks += [
        Points(x[~known], y[~known], items=np.flatnonzero(~known), size=6, hollow=True, tone="muted"),
        *focus_rings(scene, x, y),
    ]
    canvas = model.coordinate_columns[0], model.coordinate_columns[1]
    return Figure("Concepts", *axes, marks, scene.caption, names=model.data.row_names, canvas=canvas)


def new_concept_figure(scene: Scene[HypothesisSpaceLearner, OnePassState]) -> Figure:
    """Plot generalisation from one example of a new concept, whose contours lie between a diamond and a circle."""
    model = scene.algorithm
    x_axis, y_axis = (
        Axis(f"{model.data.columns[column].name}, from it", (-2.6 * model.sigma, 2.6 * model.sigma))
        for column in model.coordinate_columns
    )
    marks: list[Mark] = [generalisation_shading(scene, np.zeros(1), (x_axis, y_axis), "P(in the concept)")]
    directions = np.exp(1j * np.linspace(0, 2 * np.pi, 65))
    for probability in CONTOUR_PROBABILITIES:
        contour = model.sigma * directions * model.generalisation_distance(scene.state.seen, directions, probability)
        if probability == 0.5:
            marks.append(Line(contour.real, contour.imag, 2, tone="accent", label="P = .5, .25 and .1"))
        else:
            marks.append(Line(contour.real, contour.imag, 1, tone="accent"))
    marks.append(Points(np.zeros(1), np.zeros(1), size=7, label="one example"))
    return Figure("A new concept", x_axis, y_axis, marks, scene.caption, square=True)


def space_posterior_figure(scene: Scene[HypothesisSpaceLearner, OnePassState]) -> Figure:
    """Plot the posterior probabilities of the two hypothesis spaces as bars."""
    probabilities = np.exp(scene.algorithm.log_posterior_over_spaces(scene.state.seen))
    marks = labelled_bars(probabilities, [f"{probability:.3f}" for probability in probabilities], beyond=True)
    return Figure(
        "Which space",
        probability_axis("posterior", 1.3),
        named_axis("concepts lie", SPACE_NAMES, True),
        marks,
        scene.caption,
    )
