"""The views of structural form: a form's graph, the forms ranked by score, and the data in the graph's order."""

from dataclasses import replace

import numpy as np

from cogsim.engine.params import as_text
from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Matrix, Points, Text
from cogsim.models.drawing import networks
from cogsim.models.drawing.pictures import message_figure
from cogsim.models.drawing.shared_views import labelled_bars, named_axis
from cogsim.models.forms.discovery import GROWING, DiscoveryState, FormDiscovery
from cogsim.models.forms.feature_likelihood import FeatureScorer
from cogsim.models.forms.relation_likelihood import RelationScorer
from cogsim.models.forms.scoring import FittedGraph
from cogsim.models.forms.structural_forms import FORMS, LatticeForm, one_cluster
from cogsim.models.forms.views.layouts import layout_for_form


def graph_to_show(scene: Scene[FormDiscovery, DiscoveryState]) -> tuple[str, FittedGraph]:
    """Return the form's name and the graph to show: the one being grown or, once the search is over, the best.

    Before the first step, the name is empty and the graph is a single cluster.
    """
    algorithm, state = scene.algorithm, scene.state
    if not state.fits:
        return "", FittedGraph(one_cluster(len(algorithm.data)), np.zeros(1), np.zeros(1))
    if state.forms_done == len(algorithm.forms):
        best = next(iter(algorithm.ranked_scores(state)))
        return best, state.fits[best]
    started = [form.name for form in algorithm.forms if form.name in state.fits]
    return started[-1], state.fits[GROWING]


def draw_graph(scene: Scene[FormDiscovery, DiscoveryState], name: str, fit: FittedGraph, title: str) -> Figure:
    """Draw a fitted graph of the named form, with each cluster's objects listed beside its node."""
    graph = fit.graph
    data = scene.algorithm.data
    form = FORMS[name or "partition"]
    names = [[data.row_names[row] for row in np.flatnonzero(graph.assignments == node)] for node in range(graph.nodes)]
    positions, marks, label_positions, label_room = layout_for_form(form, fit, names)
    if isinstance(scene.algorithm.scorer, FeatureScorer) and len(graph.edges):
        lengths = [as_text(float(length), 2) for length in fit.lengths[len(data) :]]
        marks[0] = replace(marks[0], label="an edge, with its length")
        marks.append(Text(label_positions[:, 0], label_positions[:, 1], lengths, max_size=label_room, tone="muted"))
    if isinstance(form, LatticeForm):
        marks.append(networks.dots_at(positions[graph.sizes == 0], size=4, tone="muted"))
    occupied = np.flatnonzero(graph.sizes)
    x, y = positions[graph.assignments].T
    marks += [
        networks.dots_at(
            positions[occupied], size=6, tone="accent", hover_texts=[", ".join(names[node]) for node in occupied]
        ),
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


def current_graph(scene: Scene[FormDiscovery, DiscoveryState]) -> Figure:
    """Draw the graph that is being grown or, once the search is over, the best graph of all."""
    return draw_graph(scene, *graph_to_show(scene), "Graph")


def best_of_form(name: str, scene: Scene[FormDiscovery, DiscoveryState]) -> Figure:
    """Draw the best graph of the named form so far, or say why there is none."""
    title = f"The best {name}"
    if name in scene.state.fits:
        return draw_graph(scene, name, scene.state.fits[name], title)
    is_to_come = FORMS[name] in scene.algorithm.forms
    why = f"Play, and the search will come to the {name}." if is_to_come else f"The given graph is no {name}."
    return replace(message_figure(why), title=title, caption=scene.caption)


def ranking(scene: Scene[FormDiscovery, DiscoveryState]) -> Figure:
    """Draw a bar for each form's best score. The axis is log(1 + distance behind the best), so small leads show."""
    scores = scene.algorithm.ranked_scores(scene.state)
    names = [*scores, *(form.name for form in scene.algorithm.forms if form.name not in scores)]
    behind = max(scores.values(), default=0) - np.array(list(scores.values()))
    end = max(np.log10(1 + behind.max(initial=0)), 1) * 1.1  # the length of the best form's bar
    marks = labelled_bars(end - np.log10(1 + behind), [f"{score:.1f}" for score in scores.values()], beyond=True)
    untried = np.arange(len(scores), len(names))
    texts = ["not yet tried"] * len(untried)
    marks.append(Text(np.zeros_like(untried), untried, texts, "right", (end, 0.9), tone="muted"))
    ticks = [(end - np.log10(1 + gap), f"{gap:g}") for gap in (*10 ** np.arange(int(end), -1, -1), 0)]
    x = Axis("log score behind the best", (0, 1.3 * end), [tick for tick in ticks if tick[0] >= 0])
    return Figure("Forms ranked", x, named_axis("form", names, downward=True), marks, scene.caption)


def sorted_data(scene: Scene[FormDiscovery, DiscoveryState]) -> Figure:
    """Draw the objects' covariance, similarity or relation as a matrix, in the order of a walk over the graph."""
    algorithm = scene.algorithm
    graph = graph_to_show(scene)[1].graph
    walk = list(dict.fromkeys([*networks.depth_first_parents(graph.neighbours, 0), *range(graph.nodes)]))
    order = np.argsort(np.argsort(walk)[graph.assignments], kind="stable")
    scorer = algorithm.scorer
    if isinstance(scorer, FeatureScorer):
        shared = np.tensordot(scorer.scatter.counts, scorer.masks[:, 0], 1)  # the features observed for each pair
        cells = np.tensordot(scorer.scatter.counts, scorer.scatter.products, 1) / np.where(shared, shared, np.nan)
    else:
        assert isinstance(scorer, RelationScorer)
        cells = np.where(scorer.observed, scorer.cells, np.nan)
    label = {"features": "covariance", "similarities": "similarity", "relations": "relation"}[algorithm.kind]
    limits = np.nanmin(cells, initial=0), np.nanmax(cells, initial=0) or 1
    names = [algorithm.data.row_names[row] for row in order]
    marks = [Matrix(cells[np.ix_(order, order)], limits=limits, row_items=order, column_items=order, label=label)]
    axes = named_axis("object", names), named_axis("object", names, downward=True)
    return Figure("The data, in its order", *axes, marks, scene.caption, names=algorithm.data.row_names)
