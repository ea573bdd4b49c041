"""A Gaussian process that takes in one point at a time."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, listed, plural
from cogsim.models import decisions
from cogsim.models.functions import learning
from cogsim.models.functions.params import ProcessParams
from cogsim.models.functions.posterior import Posterior, Prior
from cogsim.models.functions.settings import Settings
from cogsim.models.one_pass import OnePass, Seen, Taken
from cogsim.models.probes import matched
from cogsim.models.sampler import checked

MOST_POINTS = 10_000  # the kernel matrix alone is then 800 MB


@dataclass
class Fit(Seen):
    values: np.ndarray  # of the hyperparameters
    prior: Prior
    root: np.ndarray  # a cache, filled in its first `done` rows, as is the next
    white: np.ndarray
    done: int = 0


class ExactProcess(OnePass[Fit]):
    noun = "point"

    def __init__(self, data: Table, inputs: Inputs, params: ProcessParams) -> None:
        super().__init__(data, inputs, params)
        cells, self.params = data.numbers("gp"), params
        outcomes = [index for index, column in enumerate(data.columns) if column.role == "outcome"]
        if len(data.columns) < 2 or len(outcomes) > 1:
            raise InputError(f"gp needs one or more columns of inputs and then one of y; {data.source} has not.")
        if len(data) > MOST_POINTS:
            raise InputError(
                f"gp takes up to {MOST_POINTS:,} points, and {data.source} has {len(data):,}. "
                "Use a sample of them, or average repeated x values."
            )
        self.output = outcomes[0] if outcomes else len(data.columns) - 1
        others = [index for index in range(len(data.columns)) if index != self.output]
        self.inputs = [index for index in others if not np.isnan(cells[:, index]).all()] or others
        if empty := [data.columns[index].name for index in others if index not in self.inputs]:
            self.notes.append(f"Empty, and so not an input: {listed(empty)}.")
        self.rows = np.flatnonzero(~np.isnan(cells[:, self.output]))
        self.x, self.y = complete(data, self.rows, self.inputs), cells[self.rows, self.output]
        self.settings = Settings(params, self.x, self.y)
        self.test, self.test_names = self._test_rows(inputs.get("test"))
        self.traces = {"log_evidence": "log evidence"}
        self.dimensions = {"f": ("test_row",)}
        if len(self.rows) < len(data):
            self.notes.append(f"{plural(len(data) - len(self.rows), 'row')} with no y: predicted, not learnt from.")
        if params.mean == "auto":
            self.notes.append(f"The prior mean is the mean of y, {self.settings.first[0]:.6g}.")
        if learnt := dict.fromkeys(
            each.name for each in self.settings.listed if self.settings.learnt[each.entries].any()
        ):
            self.notes.append(f"Learnt from all the points at once, then held: {', '.join(learnt)}.")

    def _test_rows(self, test: Table | None) -> tuple[np.ndarray, tuple[str, ...]]:
        if test is None:
            return np.array(self.data.values[:, self.inputs], order="C"), self.data.row_names
        test = matched(test, self.data, self.inputs, self.notes)
        return complete(test, np.arange(len(test)), list(range(len(self.inputs)))), test.row_names

    def start(self, rng: np.random.Generator) -> Arrays:
        values = learning.learn(self.settings)
        Prior(self.settings, values)  # refuses now what it would refuse later
        return {"seen": np.array(0), "hyperparameters": values}

    def restore(self, core: Arrays) -> Fit:
        values = checked(core, "hyperparameters", self.settings.first.shape, -np.inf, np.inf).astype(float)
        scales = values[self.settings.learnt & ~self.settings.named("mean")]
        checked({"hyperparameters": scales}, "hyperparameters", (None,), np.finfo(float).tiny, np.inf)
        seen, points = self.seen_in(core), len(self.y)
        return Fit(seen, values, Prior(self.settings, values), np.zeros((points, points)), np.zeros(points))

    def core(self, state: Fit) -> Arrays:
        return {"seen": np.array(state.seen), "hyperparameters": state.values.copy()}

    def points_in(self, rows: int) -> int:
        return int(np.searchsorted(self.rows, rows))

    def posterior(self, state: Fit) -> Posterior:
        """One more point extends the factor; many call LAPACK. Rows that are filled are never written again."""
        count, prior = self.points_in(state.seen), state.prior
        if count == state.done + 1:
            prior.extend(self.x[:count], self.y[state.done], state.root, state.white)
        elif count > state.done:
            state.root, state.white = np.zeros(state.root.shape), np.zeros(state.white.shape)
            state.white[:count] = prior.given(self.x[:count], self.y[:count], state.root).white
        state.done = count
        return Posterior(prior, self.x[:count], state.root[:count, :count], state.white[:count])

    def take_in(self, state: Fit, first: int, rng: np.random.Generator) -> Taken:
        posterior, last = self.posterior(state), state.seen
        running = np.r_[0.0, np.cumsum(posterior.log_predictives)]
        traces = {"log_evidence": running[np.searchsorted(self.rows, np.arange(first, last) + 1)]}
        return traces, lambda: self._explain(posterior, last - 1)

    def _explain(self, posterior: Posterior, row: int) -> Decision:
        subject = f"Take in {self.data.item(row, 'point')}"
        if row not in self.rows:
            return decisions.idle(subject, "It has no y, so nothing changes.", items=(row,))
        y, total, noise = self.y[len(posterior.x) - 1], posterior.root[-1, -1] ** 2, posterior.prior.variance
        error, variance = posterior.white[-1] * np.sqrt(total), max(total - noise, 0.0)
        gain = variance / total
        table = [[y - error, np.sqrt(variance)], [y, np.sqrt(noise)], [y - (1 - gain) * error, np.sqrt(gain * noise)]]
        return Decision(
            subject,
            ("predicted", "observed", "updated"),
            ("y", "sd"),
            np.array(table),
            None,
            f"The error was {error:.3g} and the gain {gain:.3g}, so the mean here moved by {gain * error:.3g}. "
            f"The log evidence changed by {posterior.log_predictives[-1]:.3g}.",
            legend="The function at this point's x. Gain: the predicted variance ÷ (itself + the noise's).",
            items=(row,),
        )

    def resolved(self, state: Fit) -> dict[str, Any]:
        found = self.settings.by_parameter(state.values)
        plain = len(self.settings.factors) == 1 and not self.settings.factors[0].given
        return found if plain else found | {"kernel": self.settings.written_out(state.values)}

    def warnings(self, state: Fit) -> list[str]:
        said = [
            f"The learnt {name} is at the edge of what its prior allows. Hold it to go further."
            for name in learning.at_the_edge(self.settings, state.values)
        ]
        if len(self.settings.factors) > 1:
            said.append(f"In full, the kernel is {self.settings.written_out(state.values, 3)}.")
        if state.prior.jitter:
            said.append(f"A jitter of {state.prior.jitter:.3g} was added to the noise variance, for stability.")
        return said

    def summarise(self, state: Fit, sample: Sample) -> Mapping[str, Result]:
        posterior, rows = self.posterior(state), ("row", self.test_names)
        predicted = cache(lambda: posterior.at(self.test))
        return {
            "mean": Result(lambda: predicted()[0], rows),
            "sd": Result(lambda: predicted()[1], rows),
            "log_evidence": Result(lambda: posterior.log_evidence),
        }

    def exact_draws(self, state: Fit, rng: np.random.Generator, count: int) -> Arrays:
        if len(self.test) > MOST_POINTS:
            raise InputError(
                f"Functions are drawn at up to {MOST_POINTS:,} test rows, not {len(self.test):,}. Use fewer."
            )
        known, drawn = ~np.isnan(self.test).any(1), np.full((count, len(self.test)), np.nan)
        drawn[:, known] = self.posterior(state).functions(self.test[known], rng.standard_normal((count, known.sum())))
        return {"f": drawn}


def complete(table: Table, rows: np.ndarray, columns: list[int]) -> np.ndarray:
    cells = np.array(table.values[rows][:, columns], order="C")
    for row, column in np.argwhere(np.isnan(cells))[:1]:
        raise InputError(
            f"{table.cell_name(rows[row], columns[column])} is empty, but gp needs every input. Fill it in."
        )
    return cells
