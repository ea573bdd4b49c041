"""The views of property induction: the property over the graph, the arguments' strengths, and people's ratings."""

from functools import partial

import numpy as np

from cogsim.data.domains import arguments
from cogsim.data.domains.choices import normalise_name
from cogsim.data.table import Table
from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Mark, Points, padded_limits
from cogsim.figures.short_names import shortened_distinctly
from cogsim.models.base.one_pass import OnePassState
from cogsim.models.drawing import networks
from cogsim.models.drawing.shared_views import labelled_bars, page_of_rows
from cogsim.models.forms.induction_posterior import BASELINES, PropertyInduction

ARGUMENTS_PER_PAGE = 10  # how many arguments the view of strengths shows at once
HAS_TONE = 2  # the colour of a thing that, by a premise, has the property
LACKS_TONE = 5  # the colour of one that lacks it


def cycle_premise(row: int, name: str, data: Table) -> Table:
    """Return the arguments as they are after a click on the named thing, which edits the argument in this row.

    Successive clicks make it a premise that the thing has the property, then that it lacks it, and then no premise.
    """
    existing = arguments.arguments_in(data)
    old = existing[row].premises if row < len(existing) else ()
    has = normalise_name(name)
    lacks = normalise_name(arguments.NOT + name)
    stated = set(map(normalise_name, old))
    premises = [each for each in old if normalise_name(each) not in (has, lacks)]
    if lacks not in stated:
        premises.append(arguments.NOT + name if has in stated else name)
    return arguments.with_premises(data, row, tuple(premises))


def spread(scene: Scene[PropertyInduction, OnePassState]) -> Figure:
    """Draw the graph, with a disc on each thing whose area is the probability that the thing has the property.

    The premises are those of the selected argument or, if none is selected, of the last one that was judged.
    """
    algorithm = scene.algorithm
    row = min(scene.row_in_view, len(algorithm.data) - 1)
    premises = algorithm.premises[row]
    probabilities = algorithm.posterior_for(row).probabilities
    positions = networks.node_positions(algorithm.graph)
    x, y = positions[algorithm.graph.is_object].T
    size = networks.dot_size(algorithm.graph)

    suffixes = ["" if thing in premises else f": {p:.2f}" for thing, p in enumerate(probabilities)]
    about = [f"{name}: {p:.3f}. Click for a premise." for name, p in zip(algorithm.names, probabilities, strict=True)]
    edits = [partial(cycle_premise, row, name) for name in algorithm.names]
    marks = networks.graph_marks(algorithm.graph, positions, algorithm.directed, suffixes)
    marks.append(Points(x, y, size=size, tone="paper"))
    marks.append(Points(x, y, size=size, hollow=True, tone="muted", hover_texts=about, edits=edits))
    for thing in np.flatnonzero(probabilities > 0.01):
        marks.append(Points(x[[thing]], y[[thing]], size=size * probabilities[thing] ** 0.5, tone="accent"))
    marks.append(Points(x[:0], y[:0], tone="accent", label="area: its chance"))  # only an entry in the key
    for has, tone, label in ((True, HAS_TONE, "has it"), (False, LACKS_TONE, "lacks it")):
        if things := [thing for thing, stated in premises.items() if stated == has]:
            marks.append(Points(x[things], y[things], size=size, tone=tone, label=label))

    if not premises:
        caption = "With no premise. Click things to make some."
    elif algorithm.conclusions[row] is None and not all(premises.values()):
        caption = f"Given {', '.join(algorithm.arguments[row].premises)}"
    else:
        caption = f"P = {algorithm.strength(algorithm.posterior_for(row), row):.3g} for {algorithm.arguments[row]}"
    return Figure("The property's spread", *networks.AXES, marks, caption)


def strengths(scene: Scene[PropertyInduction, OnePassState]) -> Figure:
    """Draw a bar for the strength of each argument that has been judged, showing one page of arguments at a time."""
    assert scene.summary is not None
    algorithm = scene.algorithm
    rows, page_note = page_of_rows(scene, ARGUMENTS_PER_PAGE)
    values = np.append(scene.summary["strengths"], np.full(len(algorithm.data), np.nan))[rows]
    suffixes = ["" if np.isnan(value) else f": {value:.2f}" for value in values]
    short_arguments = shortened_distinctly(map(str, algorithm.arguments), 44)
    texts = [short_arguments[row] + suffix for row, suffix in zip(rows, suffixes, strict=True)]
    marks = labelled_bars(values, texts, rows)
    x = Axis("P(conclusion | premises)", (0, 1))
    y = Axis("", (max(len(rows), 5) - 0.5, -0.5))
    return Figure("Strengths", x, y, marks, scene.caption + page_note, names=algorithm.data.row_names)


def against_people(scene: Scene[PropertyInduction, OnePassState]) -> Figure:
    """Plot people's ratings of the arguments against the predictions of the model and of the similarity baselines."""
    assert scene.summary is not None
    algorithm, summary = scene.algorithm, scene.summary
    ratings = algorithm.ratings[: scene.state.seen]
    marks: list[Mark] = []
    for tone, (key, name) in enumerate({"model": "model", **BASELINES}.items()):
        is_baseline = key != "model"
        values = summary.get(key if is_baseline else "strengths", np.nan * ratings)
        rows = np.flatnonzero(~np.isnan(values + ratings))
        if len(rows):
            r = summary["correlations"][key]
            about = [str(algorithm.arguments[row]) for row in rows]
            label = name if np.isnan(r) else f"{name}, r = {r:.2f}"
            marks.append(
                Points(
                    values[rows],
                    ratings[rows],
                    items=rows,
                    size=6,
                    hollow=is_baseline,
                    hover_texts=about,
                    tone=tone,
                    label=label,
                )
            )
    x = Axis("predicted strength", padded_limits(np.concatenate([[], *(m.x for m in marks if isinstance(m, Points))])))
    y = Axis("people's strength", padded_limits(algorithm.ratings))
    return Figure("Beside people", x, y, marks, scene.caption, names=algorithm.data.row_names)
