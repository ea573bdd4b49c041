"""Views of how the mixture's posterior is approximated: the particles, and a comparison with the exact posterior."""

from collections import Counter
from dataclasses import replace
from functools import lru_cache
from string import ascii_lowercase
from typing import Any

import numpy as np

from cogsim.analysis.draws_used import draws_to_average
from cogsim.analysis.partitions import relabel_by_first_appearance
from cogsim.engine.protocol import ModelView, Need, Scene
from cogsim.engine.summary import cached_on_summary
from cogsim.errors import InputError
from cogsim.figures import Axis, Bars, Figure, Line, Mark, Matrix, Shapes, Text
from cogsim.figures.marks import boxes
from cogsim.models.clusters.exact import ExactMixture, ExactState
from cogsim.models.clusters.exact_posterior import PartitionPosterior
from cogsim.models.clusters.gibbs import GibbsMixture
from cogsim.models.clusters.sequential import SequentialMixture, SequentialMixtureState
from cogsim.models.drawing.pictures import message_figure
from cogsim.models.drawing.shared_views import grouped_bars, line_segments, named_axis, summary_caption

MAX_PARTICLES = 30  # how many particles are drawn
MAX_NUMBERED_CELLS = 160  # up to this many particles × items, each cell shows its cluster's number
MAX_ITEMS = 12  # with more, the exact posterior would take too long to compute for a view
MAX_PARTITIONS = 6  # how many partitions are compared
MAX_DRAWS = 4000  # how many of the approximate algorithm's draws are counted
EXACT_DRAWS = 400  # how many draws are taken from the exact posterior, to find its likeliest partitions

ApproximateMixture = GibbsMixture | SequentialMixture
PartitionKey = tuple[int, ...]  # each item's cluster, with the clusters numbered by first appearance


def particles(scene: Scene[SequentialMixture, SequentialMixtureState]) -> Figure:
    """Draw the particle filter with a row for each particle.

    From the left are a bar for its weight at the last item, lines to the copies that resampling made of it, and its
    present partition, in which each item is coloured by its cluster.
    """
    history = scene.state.history
    seen = scene.state.seen
    names = scene.algorithm.data.row_names
    count = min(len(history.weights), MAX_PARTICLES)
    rows = np.arange(count)
    weights, ancestors = history.weights[:count], history.ancestors[:count]
    cells = np.full((count, len(names)), np.nan)
    cells[:, :seen] = scene.state.particles.assignment[:count, :seen]

    panel_width = len(names) / 4  # of the bars, and of the lines
    bars_end = -0.5 - panel_width
    lines_start, lines_end = -0.5 - 0.9 * panel_width, -0.5 - 0.05 * panel_width
    bar_lengths = panel_width * weights / weights.max(initial=1e-300)
    bars = boxes(bars_end - bar_lengths, rows - 0.4, np.array(bars_end), rows + 0.4)
    survived = np.isin(rows, history.ancestors)
    copies = rows[ancestors < count]  # the particles whose ancestor is among those drawn
    marks: list[Mark] = [
        Matrix(cells, "ids"),
        Line(*line_segments(-0.5, rows[1:] - 0.5, len(names) - 0.5, rows[1:] - 0.5), tone="paper"),
        Shapes(bars[survived], edge=False, tone="accent", label="weight"),
        Shapes(bars[~survived], 0.35, edge=False, tone="muted", label="" if survived.all() else "died"),
        Line(*line_segments(lines_start, ancestors[copies], lines_end, copies), tone="muted", label="copied to"),
    ]
    if count * seen <= MAX_NUMBERED_CELLS:
        row, column = np.indices((count, seen)).reshape(2, -1)
        numbers = [str(int(k) + 1) for k in cells[row, column]]
        marks.append(Text(column, row, numbers, max_size=(0.9, 0.9), tone="paper"))
    subset_note = f" ({count} of {len(history.weights):,})" if count < len(history.weights) else ""
    x = named_axis("item, coloured by its cluster", names, before=2.05 * panel_width)
    y = named_axis(f"particle{subset_note}", [str(row + 1) for row in rows], downward=True)
    return Figure("Particles", x, y, marks, scene.caption)


@lru_cache(maxsize=2)
def exact_counterpart(algorithm: ApproximateMixture) -> tuple[ExactMixture, ExactState]:
    """Return the exact algorithm for the same trials and parameters as this one, and a state that caches its sums."""
    covariance = algorithm.likelihood.gaussian.covariance
    params = algorithm.params.changed({"algorithm": "exact", "covariance": covariance, "blocks": 1, "shuffle": 0})
    exact = ExactMixture(algorithm.data, {}, params)
    return exact, exact.restore({"seen": np.array(0)})


def beside_exact(scene: Scene[ApproximateMixture, Any]) -> Figure:
    """Draw the approximate and exact probabilities of the likeliest partitions, redrawing only for new results."""
    return cached_on_summary(scene.summary, beside_exact, lambda: likeliest_partitions(scene))


def likeliest_partitions(scene: Scene[ApproximateMixture, Any]) -> Figure:
    """Draw two bars for each of the likeliest partitions: its exact probability, and its frequency among the draws."""
    title = "Beside the exact posterior"
    try:
        exact, sums = exact_counterpart(scene.algorithm)
    except InputError as error:
        return replace(message_figure("There is no exact posterior."), title=title, caption=str(error))
    draws = scene.algorithm.partitions(scene)
    counts = count_partitions(draws_to_average(draws, MAX_DRAWS))
    total = counts.total()
    probabilities = probabilities_of_candidates(exact.posterior(sums, draws.shape[1]), counts)
    shown = sorted(probabilities, key=lambda each: -max(probabilities[each], counts[each] / total))[:MAX_PARTITIONS]

    name: str = scene.algorithm.params.algorithm
    if total > 1:
        name += f", {total:,} draws"
    series = {"exact": [probabilities[each] for each in shown], name: [counts[each] / total for each in shown]}
    x = Axis("probability", (0, 1.08 * np.max(list(series.values()), initial=0) or 1.0))
    spelled = ["".join(ascii_lowercase[k] for k in partition) for partition in shown]
    y = named_axis("cluster of each item", spelled, downward=True)
    bars = [each.as_shapes() for each in grouped_bars(series, ("muted", "accent")) if isinstance(each, Bars)]
    marks = [replace(each, outlines=each.outlines[..., ::-1]) for each in bars]  # horizontal, so that the letters fit
    marks[0] = replace(marks[0], opacity=0.45)
    return Figure(title, x, y, marks, summary_caption(scene))


def count_partitions(draws: np.ndarray) -> Counter[PartitionKey]:
    """Count how often each partition occurs among the draws (draws × items), however its clusters are numbered."""
    counts = Counter[PartitionKey]()
    distinct, copies = np.unique(draws, axis=0, return_counts=True)
    for draw, count in zip(distinct, copies.tolist(), strict=True):
        counts[tuple(relabel_by_first_appearance(draw).tolist())] += count
    return counts


def probabilities_of_candidates(
    posterior: PartitionPosterior, counts: Counter[PartitionKey]
) -> dict[PartitionKey, float]:
    """Return the exact probability of each partition that is common in `counts` or under the exact posterior."""
    candidates = set(map(tuple, posterior.draws(np.random.default_rng(0), EXACT_DRAWS).tolist()))
    candidates |= {partition for partition, _ in counts.most_common(MAX_PARTITIONS)}
    candidates.discard(())  # the partition of no items, before a learner's first trial
    return {partition: np.exp(posterior.log_probability(np.array(partition))) for partition in sorted(candidates)}


PARTICLES = ModelView(
    "particles", "Particles", particles, Need("algorithm=particle", lambda setup: setup.params.algorithm == "particle")
)
BESIDE_EXACT = ModelView(
    "exact",
    "Beside exact",
    beside_exact,
    Need(
        f"at most {MAX_ITEMS} items, and another algorithm than exact",
        lambda setup: len(setup.data) * setup.params.blocks <= MAX_ITEMS and setup.params.algorithm != "exact",
    ),
)
