"""The algorithm of the overhypotheses model, which takes in one bag of marbles at a time and reports its predictions.

The integrals behind the posterior are in overhypotheses_integration.py.
"""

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

MOST_MARBLES = 10_000
MOST_COLOURS = 100
MOST_BAGS = 500


class BagParams(Params):
    """The priors on the overhypothesis: the mean of the concentration a, and the c of b ~ Dirichlet(c)."""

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
    """The number of bags seen so far, and the posterior that they give."""

    bags: Bags


class Overhypotheses(OnePass[Opened]):
    """Updates the posterior over what bags are like. Each row of the data counts one bag's marbles by colour."""

    noun = unit = "bag"
    method = "The shares b were integrated out exactly, and a by quadrature."

    def __init__(self, data: Table, inputs: Inputs, params: BagParams) -> None:
        super().__init__(data, inputs, params)
        if data.columns[0].name.casefold() == "bag":  # this column names the bags, even if it holds numbers
            names = tuple(data.text(row, 0) for row in range(len(data)))
            self.data = data = replace(data.without_columns([0]), names=names)
        counts = tuples.counts_in(data, slice(None), "overhypotheses")
        self.params = params
        if not 2 <= len(data.columns) <= MOST_COLOURS or np.nansum(counts) > MOST_MARBLES or len(data) > MOST_BAGS:
            raise InputError(
                f"overhypotheses takes up to {MOST_BAGS:,} rows of bags, 2 to {MOST_COLOURS} columns of colours and "
                f"{MOST_MARBLES:,} marbles, but {data.source} has {len(data):,}, {len(data.columns):,} and "
                f"{np.nansum(counts):,.0f}."
            )
        self.counts = np.nan_to_num(counts).astype(int)
        if np.isnan(counts).any():
            self.notes.append("An empty cell counts as no marbles.")
        self.traces = {"a": "mean of a", "log_evidence": "log evidence"}
        self.dimensions = {"a": (), "b": ("colour",)}

    @cached_property
    def prior(self) -> Bags:
        """The distribution over the overhypothesis before any bag has been seen."""
        return Bags(self.params.mean, self.params.evenness, (ONE,) * len(self.data.columns))

    def restore(self, core: Arrays) -> Opened:
        state = Opened(self.seen_in(core), self.prior)
        for counts in self.counts[: state.seen].tolist():
            state.bags = state.bags.with_bag(counts)
        return state

    def take_in(self, state: Opened, first: int, rng: np.random.Generator) -> Taken:
        trace_values = []
        for counts in self.counts[first : state.seen].tolist():
            before = state.bags
            state.bags = state.bags.with_bag(counts)
            trace_values.append((mean_of_a(state.bags), state.bags.joint.log_evidence))
        row = state.seen - 1
        after = state.bags
        return dict(zip(self.traces, np.transpose(trace_values), strict=True)), lambda: self.explain(row, before, after)

    def explain(self, row: int, before: Bags, after: Bags) -> Decision:
        """Describe how the bag in `row` changed the predictions, given the posteriors before and after it."""
        counts = self.counts[[row]]
        size = int(self.counts[row].sum())
        match_probability = after.same_again() @ after.next_marble(0 * counts)[0]
        return Decision(
            f"Take in {self.data.item(row, 'bag')} ({plural(size, 'marble')})",
            self.data.column_names,
            ("expected", "seen", "next"),
            np.vstack([before.next_marble(0 * counts), counts, after.next_marble(counts)]).T,
            None,
            f"The mean of a went from {mean_of_a(before):.3g} to {mean_of_a(after):.3g}. A new bag's second marble "
            f"now matches its first with a chance of {decisions.percent(match_probability)}.",
            legend="Expected: the chance of its first marble. Next: of one more from this bag.",
            items=(row,),
        )

    def summarise(self, state: Opened, sample: Sample) -> Mapping[str, Result]:
        posterior = state.bags
        counts = self.counts[: state.seen]
        colours = self.data.column_names
        return {
            "predictions": Result(lambda: posterior.next_marble(counts), ("bag", self.data.row_names), ("P", colours)),
            "new_bag": Result(lambda: posterior.next_marble(0 * self.counts[:1])[0], ("colour", colours)),
            "after_one": Result(posterior.same_again, ("colour", colours)),
            "a": Result(lambda: mean_of_a(posterior)),
            "log_evidence": Result(lambda: posterior.joint.log_evidence),
        }

    def coordinates(self) -> Coordinates:
        return {"colour": self.data.column_names}

    def exact_draws(self, state: Opened, rng: np.random.Generator, count: int) -> Arrays:
        a, b = zip(*(state.bags.drawn(rng) for _ in range(count)), strict=True)
        return {"a": np.array(a), "b": np.array(b)}

    def replicas(self, state: Opened, sample: Sample, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Yield replicated data sets: new bags, of the sizes observed, from a posterior draw of a and b."""
        while True:
            a, b = state.bags.drawn(rng)
            yield rng.multinomial(self.counts.sum(1), rng.dirichlet(a * b + 1e-300, len(self.counts))).astype(float)


def mean_of_a(posterior: Bags) -> float:
    """Return the posterior mean of the concentration a, which is small if each bag tends to be of one colour."""
    return float(posterior.joint.a @ posterior.joint.chances.sum(1))
