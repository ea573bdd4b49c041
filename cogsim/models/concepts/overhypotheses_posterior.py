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
from cogsim.engine.decision import Decision, percent
from cogsim.engine.params import Control, Params, Scale
from cogsim.engine.protocol import Coordinates, Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, plural
from cogsim.models.base.one_pass import OnePass, OnePassState, TracesAndDecision
from cogsim.models.concepts.overhypotheses_integration import UNIT_POLYNOMIAL, OverhypothesisPosterior

MAX_MARBLES = 10_000
MAX_COLOURS = 100
MAX_BAGS = 500


class OverhypothesesParams(Params):
    """The priors on the overhypothesis: the mean of the concentration a, and the c of b ~ Dirichlet(c)."""

    mean: Annotated[
        Scale,
        Control(
            "mean of a",
            "The mean of a's exponential prior. With a small a, each bag is of one colour.",
            "",
            (0.01, 100),
        ),
    ] = 1.0
    evenness: Annotated[
        Scale,
        Control("evenness of b", "The colours' overall shares b have a Dirichlet(c) prior.", "c", (0.01, 100)),
    ] = 1.0


@dataclass
class OverhypothesesState(OnePassState):
    """The number of bags seen so far, and the posterior that they give."""

    posterior: OverhypothesisPosterior


class OverhypothesesLearner(OnePass[OverhypothesesState]):
    """Updates the posterior over what bags are like. Each row of the data counts one bag's marbles by colour."""

    noun = unit = "bag"
    method = "The shares b were integrated out exactly, and a by quadrature."

    def __init__(self, data: Table, inputs: Inputs, params: OverhypothesesParams) -> None:
        super().__init__(data, inputs, params)
        if data.columns[0].name.casefold() == "bag":  # this column names the bags, even if it holds numbers
            names = tuple(data.texts(0))
            self.data = data = replace(data.without_columns([0]), names=names)
        counts = tuples.counts_in(data, slice(None), "overhypotheses")
        self.params = params
        if not 2 <= len(data.columns) <= MAX_COLOURS or np.nansum(counts) > MAX_MARBLES or len(data) > MAX_BAGS:
            raise InputError(
                f"overhypotheses takes up to {MAX_BAGS:,} rows of bags, 2 to {MAX_COLOURS} columns of colours and "
                f"{MAX_MARBLES:,} marbles, but {data.source} has {len(data):,}, {len(data.columns):,} and "
                f"{np.nansum(counts):,.0f}."
            )
        self.counts = np.nan_to_num(counts).astype(int)
        if np.isnan(counts).any():
            self.notes.append("An empty cell counts as no marbles.")
        self.traces = {"a": "mean of a", "log_evidence": "log evidence"}
        self.dimensions = {"a": (), "b": ("colour",)}

    @cached_property
    def prior(self) -> OverhypothesisPosterior:
        """The distribution over the overhypothesis before any bag has been seen."""
        return OverhypothesisPosterior(
            self.params.mean, self.params.evenness, (UNIT_POLYNOMIAL,) * len(self.data.columns)
        )

    def restore(self, latent_state: Arrays) -> OverhypothesesState:
        state = OverhypothesesState(self.rows_seen_in(latent_state), self.prior)
        for counts in self.counts[: state.seen].tolist():
            state.posterior = state.posterior.with_bag(counts)
        return state

    def observe_rows(self, state: OverhypothesesState, first: int, rng: np.random.Generator) -> TracesAndDecision:
        trace_values = []
        for counts in self.counts[first : state.seen].tolist():
            before = state.posterior
            state.posterior = state.posterior.with_bag(counts)
            trace_values.append((posterior_mean_of_a(state.posterior), state.posterior.joint_posterior.log_evidence))
        row = state.seen - 1
        after = state.posterior
        return dict(zip(self.traces, np.transpose(trace_values), strict=True)), lambda: self.explain(row, before, after)

    def explain(self, row: int, before: OverhypothesisPosterior, after: OverhypothesisPosterior) -> Decision:
        """Describe how the bag in `row` changed the predictions, given the posteriors before and after it."""
        counts = self.counts[[row]]
        size = int(self.counts[row].sum())
        match_probability = after.predict_second_matches_first() @ after.predict_next_marble(0 * counts)[0]
        return Decision(
            f"Take in {self.data.item(row, 'bag')} ({plural(size, 'marble')})",
            self.data.column_names,
            ("expected", "seen", "next"),
            np.vstack([before.predict_next_marble(0 * counts), counts, after.predict_next_marble(counts)]).T,
            None,
            f"The mean of a went from {posterior_mean_of_a(before):.3g} to "
            f"{posterior_mean_of_a(after):.3g}. A new bag's second marble "
            f"now matches its first with a chance of {percent(match_probability)}.",
            bars=("expected", "seen", "next"),
            legend="Expected: the chance of its first marble. Next: of one more from this bag.",
            items=(row,),
        )

    def summarise(self, state: OverhypothesesState, sample: Sample) -> Mapping[str, Result]:
        posterior = state.posterior
        counts = self.counts[: state.seen]
        colours = self.data.column_names
        return {
            "predictions": Result(
                lambda: posterior.predict_next_marble(counts), ("bag", self.data.row_names), ("P", colours)
            ),
            "new_bag": Result(lambda: posterior.predict_next_marble(0 * self.counts[:1])[0], ("colour", colours)),
            "after_one": Result(posterior.predict_second_matches_first, ("colour", colours)),
            "a": Result(lambda: posterior_mean_of_a(posterior)),
            "log_evidence": Result(lambda: posterior.joint_posterior.log_evidence),
        }

    def coordinates(self) -> Coordinates:
        return {"colour": self.data.column_names}

    def exact_draws(self, state: OverhypothesesState, rng: np.random.Generator, count: int) -> Arrays:
        a, b = zip(*(state.posterior.sample_a_and_b(rng) for _ in range(count)), strict=True)
        return {"a": np.array(a), "b": np.array(b)}

    def posterior_predictive(
        self, state: OverhypothesesState, sample: Sample, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Yield replicated data sets: new bags, of the sizes observed, from a posterior draw of a and b."""
        while True:
            a, b = state.posterior.sample_a_and_b(rng)
            yield rng.multinomial(self.counts.sum(1), rng.dirichlet(a * b + 1e-300, len(self.counts))).astype(float)


def posterior_mean_of_a(posterior: OverhypothesisPosterior) -> float:
    """Return the posterior mean of the concentration a, which is small if each bag tends to be of one colour."""
    return float(posterior.joint_posterior.a @ posterior.joint_posterior.probabilities.sum(1))
