"""The model of hypothesis spaces, and its views."""

import numpy as np

from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points, padded
from cogsim.models.concepts.hypothesis_spaces_posterior import SPACES, Spaces
from cogsim.models.drawing.shared_views import chance_axis, focus_rings, labelled_bars, listed_axis

GRID, ANGLES_DRAWN, CONTOURS, MOST_NAMED = 90, 60, (0.5, 0.25, 0.1), 9


def shading(scene: Scene, examples: np.ndarray, axes: tuple[Axis, Axis], label: str) -> Matrix:
    model: Spaces = scene.algorithm
    x, y = (axis.centres(GRID) / model.sigma for axis in axes)
    chances = model.generalised(scene.state.seen, examples, (x + 1j * y[:, None]).ravel(), ANGLES_DRAWN)
    return Matrix(chances.reshape(GRID, GRID), "wash", extent=(*axes[0].limits, *axes[1].limits), label=label)


def concepts(scene: Scene) -> Figure:
    """Shaded for the concept that is selected, or was last seen."""
    model: Spaces = scene.algorithm
    seen, (x, y), marks = scene.state.seen, (model.places.real, model.places.imag), list[Mark]()
    across, up = (model.data.columns[at] for at in model.axes)
    axes = Axis(across.name, padded(x, 0.25, across.span)), Axis(up.name, padded(y, 0.25, up.span))
    chosen = (scene.near or scene.decision) and scene.near < seen and model.whole[scene.near]
    if (concept := int(model.concepts[scene.near]) if chosen else model.last_concept(seen)) is not None:
        label = f"P(in {model.concept_name(concept) or 'the concept'})"
        marks.append(shading(scene, model.examples(concept, seen), axes, label))
    known = model.whole & (np.arange(len(x)) < seen)
    for each in np.unique(model.concepts[known]).tolist():
        own = np.flatnonzero(known & (model.concepts == each))
        marks.append(
            Points(x[own], y[own], items=own, size=6, tone=each, label=model.concept_name(each) * (each < MOST_NAMED))
        )
    marks += [
        Points(x[~known], y[~known], items=np.flatnonzero(~known), size=6, hollow=True, tone="muted"),
        *focus_rings(scene, x, y),
    ]
    canvas = model.axes[0], model.axes[1]
    return Figure("Concepts", *axes, marks, scene.caption, names=model.data.row_names, canvas=canvas)


def new_concept(scene: Scene) -> Figure:
    model: Spaces = scene.algorithm
    across, up = (
        Axis(f"{model.data.columns[at].name}, from it", (-2.6 * model.sigma, 2.6 * model.sigma)) for at in model.axes
    )
    marks: list[Mark] = [shading(scene, np.zeros(1), (across, up), "P(in the concept)")]
    directions = np.exp(1j * np.linspace(0, 2 * np.pi, 65))
    for chance in CONTOURS:
        contour, half = model.sigma * directions * model.reach(scene.state.seen, directions, chance), chance == 0.5
        marks.append(Line(contour.real, contour.imag, 1 + half, tone="accent", label="P = .5, .25 and .1" * half))
    marks.append(Points(np.zeros(1), np.zeros(1), size=7, label="one example"))
    return Figure("A new concept", across, up, marks, scene.caption, square=True)


def spaces(scene: Scene) -> Figure:
    chances = np.exp(scene.algorithm.log_belief(scene.state.seen))
    marks = labelled_bars(chances, [f"{chance:.3f}" for chance in chances], beyond=True)
    return Figure(
        "Which space", chance_axis("posterior", 1.3), listed_axis("concepts lie", SPACES, True), marks, scene.caption
    )
