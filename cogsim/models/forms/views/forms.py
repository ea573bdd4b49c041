"""The graph of any form, the forms ranked, and the data in the graph's order."""

from dataclasses import replace

import numpy as np

from cogsim.engine.params import as_text
from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Matrix, Points, Text
from cogsim.models.drawing import networks
from cogsim.models.drawing.pictures import words_alone
from cogsim.models.drawing.shared_views import labelled_bars, listed_axis
from cogsim.models.forms.diffusion import Diffusion
from cogsim.models.forms.discovery import GROWING, Discovery
from cogsim.models.forms.evidence import Fit
from cogsim.models.forms.shapes import FORMS, Lattice, one_cluster
from cogsim.models.forms.views.layouts import laid_out


def in_hand(scene: Scene) -> tuple[str, Fit]:
    """The graph that is growing or, in the end, the best."""
    model, state = scene.algorithm, scene.state
    if not state.fits:
        return "", Fit(one_cluster(len(model.data)), np.zeros(1), np.zeros(1))
    if state.done == len(model.forms):
        return (name := next(iter(model.ranked(state)))), state.fits[name]
    return [form.name for form in model.forms if form.name in state.fits][-1], state.fits[GROWING]


def drawing(scene: Scene, name: str, fit: Fit, title: str) -> Figure:
    shape, data, form = fit.shape, scene.algorithm.data, FORMS[name or "partition"]
    names = [[data.row_names[at] for at in np.flatnonzero(shape.owner == node)] for node in range(shape.nodes)]
    places, marks, beside, room = laid_out(form, fit, names)
    if isinstance(scene.algorithm.evidence, Diffusion) and len(shape.edges):
        lengths = [as_text(float(length), 2) for length in fit.lengths[len(data) :]]
        marks[0] = replace(marks[0], label="an edge, with its length")
        marks.append(Text(beside[:, 0], beside[:, 1], lengths, room=room, tone="muted"))
    flat = " of one line" * (name in ("grid", "cylinder") and shape.rows in (1, shape.nodes))
    used, (x, y) = np.flatnonzero(shape.sizes), places[shape.owner].T
    if isinstance(form, Lattice):
        marks.append(networks.dots(places[shape.sizes == 0], size=4, tone="muted"))
    marks += [
        networks.dots(places[used], size=6, tone="accent", about=[", ".join(names[node]) for node in used]),
        Points(x, y, items=np.arange(len(x)), size=6, tone="accent"),
        Points(x[scene.items], y[scene.items], size=11, hollow=True, tone="focus"),
    ]
    caption = (
        f"{name.capitalize()}{flat}, log score {fit.score:.1f}. {scene.caption}"
        if name
        else "All in one cluster. Step or Play, and a graph grows."
    )
    return Figure(title, Axis("", (0, 1)), Axis("", (-0.01, 1.01)), marks, caption, names=data.row_names)


def graph(scene: Scene) -> Figure:
    return drawing(scene, *in_hand(scene), "Graph")


def best_of(name: str, scene: Scene) -> Figure:
    title = f"The best {name}"
    if name in scene.state.fits:
        return drawing(scene, name, scene.state.fits[name], title)
    to_come = FORMS[name] in scene.algorithm.forms
    why = f"Play, and the search will come to the {name}." if to_come else f"The given graph is no {name}."
    return replace(words_alone(why), title=title, caption=scene.caption)


def ranking(scene: Scene) -> Figure:
    """On a scale that gives room to small gaps."""
    model: Discovery = scene.algorithm
    scores = model.ranked(scene.state)
    names = [*scores, *(form.name for form in model.forms if form.name not in scores)]
    behind = max(scores.values(), default=0) - np.array(list(scores.values()))
    end = max(np.log10(1 + behind.max(initial=0)), 1) * 1.1
    marks = labelled_bars(end - np.log10(1 + behind), [f"{score:.1f}" for score in scores.values()], beyond=True)
    waiting = np.arange(len(scores), len(names))
    marks.append(Text(0 * waiting, waiting, ["not yet tried"] * len(waiting), "right", (end, 0.9), tone="muted"))
    ticks = [(end - np.log10(1 + gap), f"{gap:g}") for gap in (*10 ** np.arange(int(end), -1, -1), 0)]
    x = Axis("log score behind the best", (0, 1.3 * end), [tick for tick in ticks if tick[0] >= 0])
    return Figure("Forms ranked", x, listed_axis("form", names, True), marks, scene.caption)


def sorted_data(scene: Scene) -> Figure:
    model, shape = scene.algorithm, in_hand(scene)[1].shape
    path = list(dict.fromkeys([*networks.descent(shape.neighbours, 0), *range(shape.nodes)]))
    order = np.argsort(np.argsort(path)[shape.owner], kind="stable")
    if isinstance(evidence := model.evidence, Diffusion):
        weights = np.tensordot(evidence.scatter.counts, evidence.masks[:, 0], 1)
        cells = np.tensordot(evidence.scatter.counts, evidence.scatter.products, 1) / np.where(weights, weights, np.nan)
    else:
        cells = np.where(evidence.seen, evidence.cells, np.nan)
    label = {"features": "covariance", "similarities": "similarity", "relations": "relation"}[model.kind]
    limits = np.nanmin(cells, initial=0), np.nanmax(cells, initial=0) or 1
    names = [model.data.row_names[at] for at in order]
    marks = [Matrix(cells[np.ix_(order, order)], limits=limits, row_items=order, column_items=order, label=label)]
    axes = listed_axis("object", names), listed_axis("object", names, True)
    return Figure("The data, in its order", *axes, marks, scene.caption, names=model.data.row_names)
