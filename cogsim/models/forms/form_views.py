"""Each form's graph, laid out to suit it; the forms ranked; and the data in the graph's order."""

from textwrap import wrap

import numpy as np

from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points, Text
from cogsim.figures.figure import shortened
from cogsim.models import networks
from cogsim.models.forms.diffusion import Diffusion
from cogsim.models.forms.discovery import GROWING, Discovery
from cogsim.models.forms.evidence import Fit
from cogsim.models.forms.shapes import FORMS, Hierarchy, Lattice, Tree, one_cluster
from cogsim.models.networks import down_the_page
from cogsim.models.pictures import words_alone
from cogsim.models.views import labelled_bars, listed_axis

LINES, NO_BREAK = 18, "\u00a0"  # of type that a pane has room for


def in_hand(scene: Scene) -> tuple[str, Fit]:
    """The graph that is growing or, in the end, the best."""
    model, state = scene.algorithm, scene.state
    if not state.fits:
        return "", Fit(one_cluster(len(model.data)), np.zeros(1), np.zeros(1))
    if state.done == len(model.forms):
        return (name := next(iter(model.ranked(state)))), state.fits[name]
    return [form.name for form in model.forms if form.name in state.fits][-1], state.fits[GROWING]


def wrapped(names: list[str], letters: int, lines: int) -> list[str]:
    """As many as fit, and how many do not."""
    words = [shortened(name, max(letters - 4, 9)).replace(" ", NO_BREAK) for name in names]
    for kept in range(len(words), 0, -1):
        text = ", ".join(words[:kept]) + f"{NO_BREAK}+{len(words) - kept}" * (kept < len(words))
        if len(found := wrap(text, letters, break_long_words=False, break_on_hyphens=False)) <= lines:
            return found
    return []


def captions(
    places: np.ndarray,
    names: list[list[str]],
    letters: int,
    lines: int,
    height: float,
    width: float,
    under: bool = False,
) -> Text:
    """Each node's names, in a block of this height and width that is level with it, or under it."""
    blocks = [wrapped(own, letters, lines) for own in names]
    pitch = min(height / max([1, *map(len, blocks)]), 1.15 / 14)
    drops = [(np.arange(len(block)) + (0.65 if under else (1 - len(block)) / 2)) * pitch for block in blocks]
    x, y = np.repeat(places, list(map(len, blocks)), axis=0).T
    return Text(
        x,
        y - np.concatenate([[], *drops]),
        [line for block in blocks for line in block],
        "right",
        (width, 0.95 * pitch),
    )


def elbows(places: np.ndarray, pairs: np.ndarray) -> Line:
    """From each parent, down or up and then across."""
    (x, y), (right, level) = places[pairs[:, 0]].T, places[pairs[:, 1]].T
    return Line(np.ravel([x, x, right, x * np.nan], "F"), np.ravel([y, level, level, y], "F"), 1.3, tone="muted")


def in_rows(name: str, fit: Fit, names: list[list[str]]) -> tuple[np.ndarray, list[Mark]]:
    """A row for each cluster, with its names on the right."""
    form, shape = FORMS[name], fit.shape
    rows = shape.clusters
    places = np.column_stack([np.full(shape.nodes, 0.06), down_the_page(shape.nodes)])
    if isinstance(form, Tree | Hierarchy) and shape.nodes > 1:
        hops = networks.hops(shape.edges, shape.nodes)
        root = 0 if fit.directed else int(hops.max(1).argmin())
        parents = networks.descent(shape.neighbours, root)
        if isinstance(form, Tree):
            places = networks.in_unit_square(networks.dendrogram(shape.edges, shape.nodes))
            places = (
                places * (0.36, 1 - 1 / rows) + (0.02, 0.5 / rows)
                if rows > 2
                else np.column_stack([[0.38] * 2, down_the_page(2)])
            )
        else:
            places[list(parents), 1], places[:, 0] = (
                down_the_page(rows),
                0.02 + hops[root] * min(0.07, 0.36 / hops[root].max()),
            )
        marks: list[Mark] = [
            elbows(places, np.array([(parent, node) for node, parent in parents.items() if node != root]))
        ]
    else:
        marks = networks.links(places, shape.edges, fit.directed, (0.7, 0.8))
    width = 0.95 - places[:, 0].max()
    return places, [
        *marks,
        captions(places, names, int(62 * width), max(1, LINES // rows), 0.95 / rows, width),
    ]


def in_a_ring(fit: Fit, names: list[list[str]]) -> tuple[np.ndarray, list[Mark]]:
    places, rows = networks.round_the_page(len(names)) * (0.3, 1) + (0.5, 0), (len(names) + 1) // 2
    lines = captions(places, names, 20, max(1, LINES // rows), 0.95 / rows, 0.32)
    beside, texts = np.column_stack([lines.x, lines.y]), np.array(lines.texts, object)
    marks = networks.links(places, fit.shape.edges, fit.directed, (0.7, 0.8))
    return places, [*marks, *networks.either_side(beside, texts, lines.x < 0.5, lines.room or (0, 0))]


def in_a_lattice(fit: Fit, names: list[list[str]]) -> tuple[np.ndarray, list[Mark]]:
    """Its longer axis runs down. An edge that closes a ring leaves at one side, dashed, and returns at the other."""
    shape = fit.shape
    cells = np.column_stack(np.divmod(np.arange(shape.nodes), shape.nodes // shape.rows))
    cells = cells if shape.rows**2 <= shape.nodes else cells[:, ::-1]
    sides = cells.max(0) + 1
    places = np.add(cells, (0.08, 0.15)) / sides * (1, -1) + (0.02, 1)
    closing = np.abs(np.diff(cells[shape.edges], axis=1)).sum((1, 2)) > 1
    marks = networks.links(places, shape.edges[~closing], False)
    for first, second in places[shape.edges[closing]]:
        stub = np.sign(first - second) * np.minimum(0.6 / sides, 0.5)
        marks.append(
            networks.path(
                np.array([first, first + stub, stub * np.nan, second, second - stub]), dashed=True, tone="muted"
            )
        )
    lines, pitch = max(1, LINES // sides[1] - 1), 1 / sides[1]
    return places, [
        *marks,
        captions(places - (0.01, 0), names, int(58 / sides[0]), lines, 0.8 * pitch, 0.85 / sides[0], True),
    ]


def drawing(scene: Scene, name: str, fit: Fit, title: str) -> Figure:
    shape, data, form = fit.shape, scene.algorithm.data, FORMS[name or "partition"]
    names = [[data.row_names[at] for at in np.flatnonzero(shape.owner == node)] for node in range(shape.nodes)]
    if isinstance(form, Lattice) and 1 < shape.rows < shape.nodes:
        places, marks = in_a_lattice(fit, names)
    elif isinstance(form, Lattice) and len(shape.edges) == shape.nodes:
        places, marks = in_a_ring(fit, names)
    else:
        places, marks = in_rows(form.name, fit, names)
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
        else "One cluster. Step or Play, and it grows."
    )
    return Figure(title, Axis("", (0, 1)), Axis("", (-0.01, 1.01)), marks, caption, names=data.row_names)


def graph(scene: Scene) -> Figure:
    return drawing(scene, *in_hand(scene), "Graph")


def best_of(name: str, scene: Scene) -> Figure:
    if name not in scene.state.fits:
        return titled(words_alone(f"No {name} has been found."), f"The best {name}", scene)
    return drawing(scene, name, scene.state.fits[name], f"The best {name}")


def titled(figure: Figure, title: str, scene: Scene) -> Figure:
    return Figure(title, figure.x, figure.y, figure.marks, scene.caption)


def ranking(scene: Scene) -> Figure:
    """On a scale that gives room to small gaps."""
    model: Discovery = scene.algorithm
    scores = model.ranked(scene.state)
    names = [*scores, *(form.name for form in model.forms if form.name not in scores)]
    behind = max(scores.values(), default=0) - np.array(list(scores.values()))
    end = max(np.log10(1 + behind.max(initial=0)), 1) * 1.1
    marks = labelled_bars(end - np.log10(1 + behind), [f"{score:.1f}" for score in scores.values()], beyond=True)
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
    limits, names = (
        (np.nanmin(cells, initial=0), np.nanmax(cells, initial=0) or 1),
        [model.data.row_names[at] for at in order],
    )
    marks = [Matrix(cells[np.ix_(order, order)], limits=limits, row_items=order, column_items=order, label=label)]
    axes = listed_axis("object", names), listed_axis("object", names, True)
    return Figure("The data, in its order", *axes, marks, scene.caption, names=model.data.row_names)
