"""Overhypotheses: learning from some bags of marbles what bags are like, and so what one marble says of a new one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field

from cogsim.data import tuples
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.params import Control, Params
from cogsim.engine.protocol import Inputs, Model, Scene, View
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, plural
from cogsim.figures import Axis, Band, Figure, Line, Mark, Shapes
from cogsim.figures.marks import boxes
from cogsim.models import decisions
from cogsim.models.concepts.marbles import LOGS, ONE, SPACING, Bags
from cogsim.models.one_pass import OnePass, Seen, Taken
from cogsim.models.views import frames, grouped_bars, item_areas, listed_axis, page_of

MOST_MARBLES, MOST_COLOURS, MOST_BAGS = 10_000, 100, 2000
ROOM = 16  # bags
Scale = Annotated[float, Field(ge=1e-3, le=1e3)]


class BagParams(Params):
    mean: Annotated[
        Scale,
        Control("mean of a", "Of its exponential prior. With a small a, each bag is of one colour.", "", (0.01, 100)),
    ] = 1.0
    evenness: Annotated[
        Scale,
        Control("evenness of b", "The colours' overall shares b have a Dirichlet(c) prior.", "c", (0.01, 100)),
    ] = 1.0


@dataclass
class Opened(Seen):
    bags: Bags


class Overhypotheses(OnePass[Opened]):
    noun = unit = "bag"
    method = "The shares b were integrated out exactly, and a by quadrature."

    def __init__(self, data: Table, inputs: Inputs, params: BagParams) -> None:
        super().__init__(data, inputs, params)
        if data.columns[0].name.casefold() == "bag":  # numbers there are no colour's count
            names = tuple(data.text(row, 0) for row in range(len(data)))
            self.data = data = replace(data.without_columns([0]), names=names)
        counts, self.params = tuples.counts_in(data, slice(None), "overhypotheses"), params
        if not 2 <= len(data.columns) <= MOST_COLOURS or np.nansum(counts) > MOST_MARBLES or len(data) > MOST_BAGS:
            raise InputError(
                f"overhypotheses takes up to {MOST_BAGS:,} rows of bags, 2 to {MOST_COLOURS} columns of colours and "
                f"{MOST_MARBLES:,} marbles, but {data.source} has {len(data):,}, {len(data.columns):,} and "
                f"{np.nansum(counts):,.0f}."
            )
        self.counts = np.nan_to_num(counts).astype(int)
        self.notes += ["An empty cell counts as no marbles."] * bool(np.isnan(counts).any())
        self.traces = {"a": "mean of a", "log_evidence": "log evidence"}
        self.dimensions = {"a": (), "b": ("colour",)}

    @cached_property
    def prior(self) -> Bags:
        return Bags(self.params.mean, self.params.evenness, (ONE,) * len(self.data.columns))

    def restore(self, core: Arrays) -> Opened:
        state = Opened(self.seen_in(core), self.prior)
        for counts in self.counts[: state.seen].tolist():
            state.bags = state.bags.with_bag(counts)
        return state

    def take_in(self, state: Opened, first: int, rng: np.random.Generator) -> Taken:
        found = []
        for counts in self.counts[first : state.seen].tolist():
            before, state.bags = state.bags, state.bags.with_bag(counts)
            found.append((mean_of_a(state.bags), state.bags.joint[3]))
        row, after = state.seen - 1, state.bags
        return dict(zip(self.traces, np.transpose(found), strict=True)), lambda: self.explain(row, before, after)

    def explain(self, row: int, before: Bags, after: Bags) -> Decision:
        counts, size = self.counts[[row]], int(self.counts[row].sum())
        alike = after.same_again() @ after.next_marble(0 * counts)[0]
        return Decision(
            f"Take in {self.data.item(row, 'bag')} ({plural(size, 'marble')})",
            self.data.column_names,
            ("expected", "seen", "next"),
            np.vstack([before.next_marble(0 * counts), counts, after.next_marble(counts)]).T,
            None,
            f"The mean of a went from {mean_of_a(before):.3g} to {mean_of_a(after):.3g}. A new bag's second marble "
            f"now matches its first with a chance of {decisions.percent(alike)}.",
            legend="Expected: the chance of its first marble. Next: of one more from this bag.",
            items=(row,),
        )

    def summarise(self, state: Opened, sample: Sample) -> Mapping[str, Result]:
        bags, counts, colours = state.bags, self.counts[: state.seen], self.data.column_names
        return {
            "predictions": Result(lambda: bags.next_marble(counts), ("bag", self.data.row_names), ("P", colours)),
            "new_bag": Result(lambda: bags.next_marble(0 * self.counts[:1])[0], ("colour", colours)),
            "after_one": Result(bags.same_again, ("colour", colours)),
            "a": Result(lambda: mean_of_a(bags)),
            "log_evidence": Result(lambda: bags.joint[3]),
        }

    def exact_draws(self, state: Opened, rng: np.random.Generator, count: int) -> Arrays:
        a, b = zip(*(state.bags.drawn(rng) for _ in range(count)), strict=True)
        return {"a": np.array(a), "b": np.array(b)}

    def replicas(self, state: Opened, sample: Sample, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """New bags of the same sizes."""
        while True:
            a, b = state.bags.drawn(rng)
            yield rng.multinomial(self.counts.sum(1), rng.dirichlet(a * b + 1e-300, len(self.counts))).astype(float)


def mean_of_a(bags: Bags) -> float:
    return float(bags.joint[0] @ bags.joint[2].sum(1))


def bags(scene: Scene) -> Figure:
    """A bar for each, cut by the chance of its next marble, and under it the marbles that were drawn."""
    assert scene.summary is not None
    model, (rows, which), marks = scene.algorithm, page_of(scene, ROOM), list[Mark]()
    seen, counts = rows[rows < scene.state.seen], model.counts[rows]
    for shares, top, bottom, opacity in (
        (scene.summary["predictions"][seen], -0.42, 0.16, 1.0),
        (counts / np.maximum(counts.sum(1, keepdims=True), 1), 0.2, 0.38, 0.45),
    ):
        ends, y = shares.cumsum(1), np.arange(len(shares))
        for colour, name in enumerate(model.data.column_names):
            outlines = boxes(ends[:, colour] - shares[:, colour], y + top, ends[:, colour], y + bottom)
            marks.append(Shapes(outlines, opacity, False, tone=colour, label=name * (top < 0 and colour < 9)))
    at = np.arange(len(rows))
    marks += [
        Line(*frames(0 * at, at - 0.42, 0 * at + 1, at + 0.38), tone="faint"),
        item_areas(rows, 0, at - 0.5, 1, at + 0.5),
    ]
    names = [f"{model.data.row_names[row]} ({total:,})" for row, total in zip(rows, counts.sum(1), strict=True)]
    x, y_axis = Axis("next marble, and under it those drawn", (0, 1)), listed_axis(f"bag (marbles){which}", names, True)
    return Figure("Bags", x, y_axis, marks, scene.caption, names=model.data.row_names)


def new_bag(scene: Scene) -> Figure:
    assert scene.summary is not None
    model = scene.algorithm
    series = {
        "the first marble": scene.summary["new_bag"],
        "a second like it": scene.summary["after_one"],
        "the same, with no bags seen": model.prior.same_again(),
    }
    marks = grouped_bars(series, ("muted", "accent", "faint"))
    return Figure(
        "A new bag",
        listed_axis("colour", model.data.column_names),
        Axis("probability", (0, 1.02)),
        marks,
        scene.caption,
    )


def uniformity(scene: Scene) -> Figure:
    a, _, chances, _ = scene.state.bags.joint
    x, heights, per_decade = np.log10(a), chances.sum(1) * np.log(10) / SPACING, np.log(10)
    prior_x = np.log10(scene.algorithm.params.mean) + LOGS / per_decade
    low, high = (round(np.log10(scene.algorithm.params.mean)) + side for side in (-3, 2))
    high = max(high, int(x[heights > 0.01 * heights.max()].max()) + 1)
    marks = [
        Band(x, 0 * heights, heights, tone="accent"),
        Line(x, heights, 2, tone="accent", label="posterior"),
        Line(prior_x, per_decade * np.exp(LOGS - np.exp(LOGS)), dashed=True, tone="muted", label="prior"),
    ]
    axis = Axis(
        "a: from one colour a bag, to bags all alike",
        (low - 0.3, high + 0.3),
        [(at, f"{10.0**at:g}") for at in range(low, high + 1)],
    )
    return Figure(
        "What bags are like",
        axis,
        Axis("density of log₁₀ a", (0, 1.08 * max(heights.max(), 0.85))),
        marks,
        scene.caption,
    )


OVERHYPOTHESES = Model(
    name="overhypotheses",
    title="Overhypotheses",
    family="Concepts",
    about="Learns from some bags of marbles how much one marble tells of a new bag.",
    assumes="Each bag's shares of the colours were Dirichlet(a·b), with an exponential prior on a and a symmetric "
    "Dirichlet prior on b.",
    citation="Kemp, Perfors & Tenenbaum (2007), Developmental Science 10, 307-321",
    stimuli="bags",
    params=BagParams,
    build=Overhypotheses,
    views=(View("bags", "Bags", bags), View("new", "A new bag", new_bag), View("a", "What bags are like", uniformity)),
)
