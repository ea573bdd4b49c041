"""The views of structural form: a form's graph, the forms ranked by score, and the data in the graph's order."""

from dataclasses import replace

import numpy as np

from cogsim.engine.params import as_text
from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Matrix, Points, Text
from cogsim.models.drawing import networks
from cogsim.models.drawing.pictures import words_alone
from cogsim.models.drawing.shared_views import labelled_bars, listed_axis
from cogsim.models.forms.diffusion import Diffusion
from cogsim.models.forms.discovery import GROWING, Discovery, Grown
from cogsim.models.forms.evidence import Fit
from cogsim.models.forms.linking import Linking
from cogsim.models.forms.shapes import FORMS, Lattice, one_cluster
from cogsim.models.forms.views.layouts import laid_out


def in_hand(scene: Scene[Discovery, Grown]) -> tuple[str, Fit]:
    """Return the form's name and the graph to show: the one being grown or, once the search is over, the best.

    Before the first step, the name is empty and the graph is a single cluster.
    """
    algorithm, state = scene.algorithm, scene.state
    if not state.fits:
        return "", Fit(one_cluster(len(algorithm.data)), np.zeros(1), np.zeros(1))
    if state.done == len(algorithm.forms):
        best = next(iter(algorithm.ranked(state)))
        return best, state.fits[best]
    started = [form.name for form in algorithm.forms if form.name in state.fits]
    return started[-1], state.fits[GROWING]


def drawing(scene: Scene[Discovery, Grown], name: str, fit: Fit, title: str) -> Figure:
    """Draw a fitted graph of the named form, with each cluster's objects listed beside its node."""
    graph = fit.shape
    data = scene.algorithm.data
    form = FORMS[name or "partition"]
    names = [[data.row_names[row] for row in np.flatnonzero(graph.owner == node)] for node in range(graph.nodes)]
    positions, marks, label_positions, label_room = laid_out(form, fit, names)
    if isinstance(scene.algorithm.evidence, Diffusion) and len(graph.edges):
        lengths = [as_text(float(length), 2) for length in fit.lengths[len(data) :]]
        marks[0] = replace(marks[0], label="an edge, with its length")
        marks.append(Text(label_positions[:, 0], label_positions[:, 1], lengths, room=label_room, tone="muted"))
    if isinstance(form, Lattice):
        marks.append(networks.dots(positions[graph.sizes == 0], size=4, tone="muted"))
    occupied = np.flatnonzero(graph.sizes)
    x, y = positions[graph.owner].T
    marks += [
        networks.dots(positions[occupied], size=6, tone="accent", about=[", ".join(names[node]) for node in occupied]),
        Points(x, y, items=np.arange(len(x)), size=6, tone="accent"),
        Points(x[scene.items], y[scene.items], size=11, hollow=True, tone="focus"),
    ]
    if name:
        described = name.capitalize()
        if name in ("grid", "cylinder") and graph.rows in (1, graph.nodes):
            described += " of one line"
        caption = f"{described}, log score {fit.score:.1f}. {scene.caption}"
    else:
        caption = "All in one cluster. Step or Play, and a graph grows."
    return Figure(title, Axis("", (0, 1)), Axis("", (-0.01, 1.01)), marks, caption, names=data.row_names)


def graph(scene: Scene[Discovery, Grown]) -> Figure:
    """Draw the graph that is being grown or, once the search is over, the best graph of all."""
    return drawing(scene, *in_hand(scene), "Graph")


def best_of(name: str, scene: Scene[Discovery, Grown]) -> Figure:
    """Draw the best graph of the named form so far, or say why there is none."""
    title = f"The best {name}"
    if name in scene.state.fits:
        return drawing(scene, name, scene.state.fits[name], title)
    is_to_come = FORMS[name] in scene.algorithm.forms
    why = f"Play, and the search will come to the {name}." if is_to_come else f"The given graph is no {name}."
    return replace(words_alone(why), title=title, caption=scene.caption)


def ranking(scene: Scene[Discovery, Grown]) -> Figure:
    """Draw a bar for each form's best score. The axis is log(1 + distance behind the best), so small leads show."""
    scores = scene.algorithm.ranked(scene.state)
    names = [*scores, *(form.name for form in scene.algorithm.forms if form.name not in scores)]
    behind = max(scores.values(), default=0) - np.array(list(scores.values()))
    end = max(np.log10(1 + behind.max(initial=0)), 1) * 1.1  # the length of the best form's bar
    marks = labelled_bars(end - np.log10(1 + behind), [f"{score:.1f}" for score in scores.values()], beyond=True)
    untried = np.arange(len(scores), len(names))
    texts = ["not yet tried"] * len(untried)
    marks.append(Text(np.zeros_like(untried), untried, texts, "right", (end, 0.9), tone="muted"))
    ticks = [(end - np.log10(1 + gap), f"{gap:g}") for gap in (*10 ** np.arange(int(end), -1, -1), 0)]
    x = Axis("log score behind the best", (0, 1.3 * end), [tick for tick in ticks if tick[0] >= 0])
    return Figure("Forms ranked", x, listed_axis("form", names, downward=True), marks, scene.caption)


def sorted_data(scene: Scene[Discovery, Grown]) -> Figure:
    """Draw the objects' covariance, similarity or relation as a matrix, in the order of a walk over the graph."""
    algorithm = scene.algorithm
    graph = in_hand(scene)[1].shape
    walk = list(dict.fromkeys([*networks.descent(graph.neighbours, 0), *range(graph.nodes)]))
    order = np.argsort(np.argsort(walk)[graph.owner], kind="stable")
    scorer = algorithm.evidence
    if isinstance(scorer, Diffusion):
        shared = np.tensordot(scorer.scatter.counts, scorer.masks[:, 0], 1)  # the features observed for each pair
        cells = np.tensordot(scorer.scatter.counts, scorer.scatter.products, 1) / np.where(shared, shared, np.nan)
    else:
        assert isinstance(scorer, Linking)
        cells = np.where(scorer.seen, scorer.cells, np.nan)
    label = {"features": "covariance", "similarities": "similarity", "relations": "relation"}[algorithm.kind]
    limits = np.nanmin(cells, initial=0), np.nanmax(cells, initial=0) or 1
    names = [algorithm.data.row_names[row] for row in order]
    marks = [Matrix(cells[np.ix_(order, order)], limits=limits, row_items=order, column_items=order, label=label)]
    axes = listed_axis("object", names), listed_axis("object", names, downward=True)
    return Figure("The data, in its order", *axes, marks, scene.caption, names=algorithm.data.row_names)
