"""Property induction's views: the property over the graph, each argument's strength, and people's."""

from functools import partial

import numpy as np

from cogsim.data.domains import arguments
from cogsim.data.domains.choices import plainly
from cogsim.data.table import Table
from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Mark, Points, padded
from cogsim.figures.short_names import shortened_apart
from cogsim.models.drawing import networks
from cogsim.models.drawing.shared_views import labelled_bars, page_of
from cogsim.models.forms.induction_posterior import RIVALS, Induction

ROOM = 10  # arguments
HAS, LACKS = 2, 5


def clicked(row: int, name: str, data: Table) -> Table:
    """From no premise to 'has it', to 'lacks it', and back."""
    old = [premise for each in arguments.arguments_in(data)[row : row + 1] for premise in each.premises]
    has, lacks = plainly(name), plainly(arguments.NOT + name)
    stated = set(map(plainly, old))
    new = [] if lacks in stated else [arguments.NOT + name] if has in stated else [name]
    return arguments.with_premises(data, row, (*(each for each in old if plainly(each) not in (has, lacks)), *new))


def spread(scene: Scene) -> Figure:
    """Of the argument that is selected, or was last judged. A disc's area is the thing's chance."""
    model: Induction = scene.algorithm
    row, places = min(scene.near, len(model.data) - 1), networks.laid_out(model.graph)
    premises, chances, size = model.premises[row], model.implied(row).chances, networks.dot_size(model.graph)
    numbers = ["" if thing in premises else f": {chance:.2f}" for thing, chance in enumerate(chances)]
    marks, (x, y) = networks.skeleton(model.graph, places, model.directed, numbers), places[model.graph.things].T
    about = [f"{name}: {chance:.3f}. Click for a premise." for name, chance in zip(model.names, chances, strict=True)]
    marks += [
        Points(x, y, size=size, tone="paper"),
        Points(
            x,
            y,
            size=size,
            hollow=True,
            tone="muted",
            about=about,
            edits=[partial(clicked, row, name) for name in model.names],
        ),
        *(
            Points(x[[at]], y[[at]], size=size * chances[at] ** 0.5, tone="accent")
            for at in np.flatnonzero(chances > 0.01)
        ),
    ]
    marks.append(Points(x[:0], y[:0], tone="accent", label="area: its chance"))
    for has, tone, label in ((True, HAS, "has it"), (False, LACKS, "lacks it")):
        if own := [thing for thing, stated in premises.items() if stated == has]:
            marks.append(Points(x[own], y[own], size=size, tone=tone, label=label))
    strength = model.judged(model.implied(row), row)
    caption = (
        f"P = {strength:.3g} for {model.arguments[row]}" if premises else "With no premise. Click things to make some."
    )
    if model.conclusions[row] is None and not all(premises.values()):
        caption = f"Given {', '.join(model.arguments[row].premises)}"
    return Figure("The property's spread", *networks.AXES, marks, caption)


def strengths(scene: Scene) -> Figure:
    assert scene.summary is not None
    model, (rows, which) = scene.algorithm, page_of(scene, ROOM)
    values = np.append(scene.summary["strengths"], np.full(len(model.data), np.nan))[rows]
    numbers = ["" if np.isnan(value) else f": {value:.2f}" for value in values]
    arguments = shortened_apart(map(str, model.arguments), 44)
    texts = [arguments[row] + number for row, number in zip(rows, numbers, strict=True)]
    marks = labelled_bars(values, texts, rows)
    x, y = Axis("P(conclusion | premises)", (0, 1)), Axis("", (max(len(rows), 5) - 0.5, -0.5))
    return Figure("Strengths", x, y, marks, scene.caption + which, names=model.data.row_names)


def people(scene: Scene) -> Figure:
    assert scene.summary is not None
    model, summary, marks = scene.algorithm, scene.summary, list[Mark]()
    ratings, about = model.ratings[: scene.state.seen], [str(each) for each in model.arguments]
    for tone, (key, name) in enumerate({"model": "model", **RIVALS}.items()):
        values = summary.get("strengths" if key == "model" else key, np.nan * ratings)
        if len(rows := np.flatnonzero(~np.isnan(values + ratings))):
            r, told = summary["correlations"][key], [about[row] for row in rows]
            label = name if np.isnan(r) else f"{name}, r = {r:.2f}"
            marks.append(Points(values[rows], ratings[rows], None, rows, 6, bool(tone), told, tone=tone, label=label))
    x = Axis("predicted strength", padded(np.concatenate([[], *(m.x for m in marks if isinstance(m, Points))])))
    y = Axis("people's strength", padded(model.ratings))
    return Figure("Beside people", x, y, marks, scene.caption, names=model.data.row_names)
