"""Views of how the mixture is approximated: its particles, and any algorithm beside the exact posterior."""

from collections import Counter
from dataclasses import replace
from functools import lru_cache
from string import ascii_lowercase
from typing import Any

import numpy as np

from cogsim.analysis.partitions import evenly_spaced, relabel_by_first_appearance
from cogsim.engine.protocol import ModelView, Need, Scene
from cogsim.engine.summary import cached_on_summary
from cogsim.errors import InputError
from cogsim.figures import Axis, Bars, Figure, Line, Mark, Matrix, Shapes, Text
from cogsim.figures.marks import boxes
from cogsim.models.clusters.exact import ExactMixture, Sums
from cogsim.models.drawing.pictures import message_figure
from cogsim.models.drawing.shared_views import grouped_bars, line_segments, named_axis, summary_caption

MOST_PARTICLES = 30
MOST_ITEMS = 12  # for the exact posterior to be at hand at once
MOST_PARTITIONS, MOST_DRAWS, EXACT_DRAWS = 6, 4000, 400


def particles(scene: Scene) -> Figure:
    """From the left: each particle's weight at the last item, where its copies went, and the partitions now."""
    swarm, seen, names = scene.state.swarm, scene.state.seen, scene.algorithm.data.row_names
    count, unit = min(len(swarm.shares), MOST_PARTICLES), len(names) / 4
    rows, shares, parents = np.arange(count), swarm.shares[:count], swarm.parents[:count]
    cells = np.full((count, len(names)), np.nan)
    cells[:, :seen] = swarm.assignment[:count, :seen]
    start, end, base = -0.5 - 0.9 * unit, -0.5 - 0.05 * unit, -0.5 - unit
    bars = boxes(base - unit * shares / shares.max(initial=1e-300), rows - 0.4, np.array(base), rows + 0.4)
    lived, traced = np.isin(rows, swarm.parents), rows[parents < count]
    marks: list[Mark] = [
        Matrix(cells, "ids"),
        Line(*line_segments(-0.5, rows[1:] - 0.5, len(names) - 0.5, rows[1:] - 0.5), tone="paper"),
        Shapes(bars[lived], edge=False, tone="accent", label="weight"),
        Shapes(bars[~lived], 0.35, edge=False, tone="muted", label="died" * (not lived.all())),
        Line(*line_segments(start, parents[traced], end, traced), tone="muted", label="copied to"),
    ]
    if count * seen <= 160:
        row, column = np.indices((count, seen)).reshape(2, -1)
        marks.append(
            Text(column, row, [str(int(k) + 1) for k in cells[row, column]], max_size=(0.9, 0.9), tone="paper")
        )
    some = f" ({count} of {len(swarm.shares):,})" if count < len(swarm.shares) else ""
    x = named_axis("item, coloured by its cluster", names, before=2.05 * unit)
    y = named_axis(f"particle{some}", [str(row + 1) for row in rows], downward=True)
    return Figure("Particles", x, y, marks, scene.caption)


@lru_cache(maxsize=2)
def exact_twin(algorithm: Any) -> tuple[ExactMixture, Sums]:
    params = algorithm.params.changed({"algorithm": "exact", "blocks": 1, "shuffle": 0})
    exact = ExactMixture(algorithm.data, {}, params)
    return exact, exact.restore({"seen": np.array(0)})


def beside_exact(scene: Scene) -> Figure:
    return cached_on_summary(scene.summary, beside_exact, lambda: likeliest_partitions(scene))


def likeliest_partitions(scene: Scene) -> Figure:
    title, name = "Beside the exact posterior", scene.algorithm.params.algorithm
    try:
        exact, sums = exact_twin(scene.algorithm)
    except InputError as error:
        return replace(message_figure("There is no exact posterior."), title=title, caption=str(error))
    draws = scene.algorithm.partitions(scene)
    posterior, ours = exact.posterior(sums, draws.shape[1]), Counter[tuple[int, ...]]()
    found, copies = np.unique(evenly_spaced(draws, MOST_DRAWS), axis=0, return_counts=True)
    for draw, count in zip(found, copies.tolist(), strict=True):
        ours[tuple(relabel_by_first_appearance(draw).tolist())] += count
    likely = posterior.draws(np.random.default_rng(0), EXACT_DRAWS).tolist()
    candidates = sorted({*map(tuple, likely), *(each for each, _ in ours.most_common(MOST_PARTITIONS))} - {()})
    truth = {each: np.exp(posterior.log_chance(np.array(each))) for each in candidates}
    shown = sorted(candidates, key=lambda each: -max(truth[each], ours[each] / ours.total()))[:MOST_PARTITIONS]
    name += f", {ours.total():,} draws" * (ours.total() > 1)
    series = {"exact": [truth[each] for each in shown], name: [ours[each] / ours.total() for each in shown]}
    x = Axis("probability", (0, 1.08 * np.max(list(series.values()), initial=0) or 1.0))
    y = named_axis("cluster of each item", ["".join(ascii_lowercase[k] for k in p) for p in shown], downward=True)
    bars = [each.as_shapes() for each in grouped_bars(series, ("muted", "accent")) if isinstance(each, Bars)]
    marks = [replace(each, outlines=each.outlines[..., ::-1]) for each in bars]  # on their sides, so the letters fit
    marks[0] = replace(marks[0], opacity=0.45)
    return Figure(title, x, y, marks, summary_caption(scene))


PARTICLES = ModelView(
    "particles", "Particles", particles, Need("algorithm=particle", lambda setup: setup.params.algorithm == "particle")
)
BESIDE_EXACT = ModelView(
    "exact",
    "Beside exact",
    beside_exact,
    Need(
        f"at most {MOST_ITEMS} items, and another algorithm than exact",
        lambda setup: len(setup.data) * setup.params.blocks <= MOST_ITEMS and setup.params.algorithm != "exact",
    ),
)
