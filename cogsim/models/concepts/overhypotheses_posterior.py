"""Overhypotheses: learning from some bags of marbles what bags are like, and so what one marble says of a new one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np

from cogsim.data.domains import tuples
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.params import Control, Params, Scale
from cogsim.engine.protocol import Coordinates, Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, plural
from cogsim.models.base import decisions
from cogsim.models.base.one_pass import OnePass, Seen, Taken
from cogsim.models.concepts.marbles import ONE, Bags

MOST_MARBLES, MOST_COLOURS, MOST_BAGS = 10_000, 100, 500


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
            found.append((mean_of_a(state.bags), state.bags.joint.log_evidence))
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
            "log_evidence": Result(lambda: bags.joint.log_evidence),
        }

    def coordinates(self) -> Coordinates:
        return {"colour": self.data.column_names}

    def exact_draws(self, state: Opened, rng: np.random.Generator, count: int) -> Arrays:
        a, b = zip(*(state.bags.drawn(rng) for _ in range(count)), strict=True)
        return {"a": np.array(a), "b": np.array(b)}

    def replicas(self, state: Opened, sample: Sample, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """New bags of the same sizes."""
        while True:
            a, b = state.bags.drawn(rng)
            yield rng.multinomial(self.counts.sum(1), rng.dirichlet(a * b + 1e-300, len(self.counts))).astype(float)


def mean_of_a(bags: Bags) -> float:
    return float(bags.joint.a @ bags.joint.chances.sum(1))
