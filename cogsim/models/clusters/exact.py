"""The mixture's exact posterior, one item at a time, by summing over subsets."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cogsim import kernels, progress
from cogsim.analysis import partitions
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Algorithm, Inputs, Progress, Request, Scene
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError
from cogsim.models import decisions
from cogsim.models.clusters.likelihood import Likelihood
from cogsim.models.clusters.params import MixtureParams
from cogsim.models.clusters.seating import Seating
from cogsim.models.sampler import checked

MOST_ITEMS = 18  # each further item triples the time
SUBSETS_AT_ONCE = 2**13


@dataclass
class Sums:
    """Indexed by subset. Those of the first n items come first, so taking in an item only appends."""

    seen: int
    log_w: np.ndarray
    log_z: np.ndarray
    shares: np.ndarray
    done: int = 1


def log_weights(items: int, alpha: float | str, power: int = 0) -> np.ndarray:
    """log E[α^(k + power) Γ(α) / Γ(α + items)] for k = 0 .. items, with α held or under Gamma(1, 1)."""
    if isinstance(alpha, float):
        grid, log_mass = np.array([alpha]), np.zeros(1)
    else:  # the trapezium rule in log α, which converges exponentially for so smooth an integrand
        log_grid, spacing = np.linspace(-45, 6, 1021, retstep=True)
        grid = np.exp(log_grid)
        log_mass = log_grid - grid + np.log(spacing)
    rising = np.log(grid[:, None] + np.arange(items)).sum(1)
    return np.logaddexp.reduce((np.arange(items + 1)[:, None] + power) * np.log(grid) - rising + log_mass, axis=1)


@dataclass(frozen=True)
class Posterior:
    """Over the partitions of the first `items` items."""

    sums: Sums
    items: int
    alpha: float | str

    def _log_total(self, power: int) -> np.ndarray:
        everything = 2**self.items - 1
        with np.errstate(divide="ignore"):
            log_shares = np.log(self.sums.shares[everything, : self.items + 1])
        return self.sums.log_z[everything] + log_shares + log_weights(self.items, self.alpha, power)

    @cached_property
    def log_evidence(self) -> float:
        return float(np.logaddexp.reduce(self._log_total(0))) if self.items else 0.0

    @cached_property
    def counts(self) -> np.ndarray:
        return np.exp(self._log_total(0) - np.logaddexp.reduce(self._log_total(0)))

    @property
    def mean_alpha(self) -> float:
        return float(np.exp(np.logaddexp.reduce(self._log_total(1)) - self.log_evidence))

    def log_block(self, blocks: np.ndarray) -> np.ndarray:
        """log P(exactly these items are a cluster)."""
        rest, weights = (2**self.items - 1) ^ blocks, log_weights(self.items, self.alpha)[1:]
        with np.errstate(divide="ignore"):
            log_rest = np.logaddexp.reduce(np.log(self.sums.shares[rest, : self.items]) + weights, axis=1)
        return self.sums.log_w[blocks] + self.sums.log_z[rest] + log_rest - self.log_evidence

    @cached_property
    def members(self) -> np.ndarray:
        """subsets × items."""
        return (np.arange(2**self.items)[:, None] >> np.arange(self.items) & 1).astype(float)

    @cached_property
    def coassignment(self) -> np.ndarray:
        if not self.items:
            return np.empty((0, 0))
        chances = np.exp(self.log_block(np.arange(1, 2**self.items)))
        together = np.minimum((self.members[1:].T * chances) @ self.members[1:], 1.0)
        np.fill_diagonal(together, 1.0)
        return np.maximum(together, together.T)

    @cached_property
    def partition(self) -> np.ndarray:
        """Of least expected Binder loss: each pair put together scores its co-assignment less a half."""
        score = (self.members @ (self.coassignment - 0.5) * self.members).sum(1)
        block = np.zeros(len(score), dtype=np.int64)
        kernels.subsets.best_blocks(score, np.zeros(len(score)), block)
        labels, left = np.zeros(self.items, dtype=np.int64), len(score) - 1
        while left:
            labels[self.members[block[left]] > 0] = left
            left ^= block[left]
        return partitions.by_first_appearance(labels)


class ExactMixture(Algorithm[Sums]):
    one_pass = True

    def __init__(self, data: Table, inputs: Inputs, params: MixtureParams) -> None:
        super().__init__(data, inputs, params)
        if len(data) > MOST_ITEMS:
            raise InputError(
                f"algorithm=exact takes up to {MOST_ITEMS} items, and there are {len(data):,}. Use gibbs.", "algorithm"
            )
        self.likelihood, self.alpha = Likelihood(data, params), params.alpha
        if self.likelihood.needs_filling:
            raise InputError("exact cannot sum out missing cells under covariance=full. Use diagonal.", "covariance")
        for name, value in params:
            if value == "learn" and name != "alpha":
                raise InputError(f"exact can learn only alpha. Give {name} a number, or use gibbs.", name)
        self.prior = np.array([hyper.first_value for hyper in self.likelihood.hypers])
        self.notes += self.likelihood.notes()
        self.traces = {"log_evidence": "log evidence", "clusters": "expected number of clusters"}
        self.dimensions = {"assignment": ("item",)}

    def start(self, rng: np.random.Generator) -> Arrays:
        return {"seen": np.array(0)}

    def restore(self, core: Arrays) -> Sums:
        items = len(self.data)
        shares = np.zeros((2**items, items + 1))
        shares[0, 0] = 1.0
        return Sums(int(checked(core, "seen", (), 0, items)), np.zeros(2**items), np.zeros(2**items), shares)

    def core(self, state: Sums) -> Arrays:
        return {"seen": np.array(state.seen)}

    def posterior(self, state: Sums, items: int) -> Posterior:
        while state.done < 2**items:
            progress.report("Summing over partitions", state.done, 2**items)
            stop = min(state.done + SUBSETS_AT_ONCE, 2**items)
            clusters = kernels.conjugate.empty_clusters(self.likelihood.cells, self.prior, 1)
            kernels.subsets.weigh_blocks(clusters, state.log_w, state.done, stop)
            kernels.subsets.sum_partitions(state.log_w, state.log_z, state.shares, state.done, stop)
            state.done = stop
        return Posterior(state, items, self.alpha)

    def advance(self, state: Sums, rng: np.random.Generator, request: Request) -> Progress:
        first, last = state.seen, min(state.seen + request.decisions, len(self.data))
        self.posterior(state, last)
        before, *after = (Posterior(state, items, self.alpha) for items in range(first, last + 1))
        state.seen, finished = last, last == len(self.data)
        traces = {
            "log_evidence": np.array([each.log_evidence for each in after]),
            "clusters": np.array([each.counts @ np.arange(len(each.counts)) for each in after]),
        }
        previous = [before, *after][-2]
        step = 0 if finished else last
        return Progress(last - first, int(finished), step, traces, {}, lambda: self._explain(previous, after[-1]))

    def _explain(self, before: Posterior, after: Posterior) -> Decision:
        item = before.items
        name, log_predictive = self.data.item(item), after.log_evidence - before.log_evidence
        log_fit_new = after.sums.log_w[2**item]
        log_new = float(after.log_block(np.array([2**item]))[0])
        log_prior_new = min(log_new + log_predictive - log_fit_new, 0.0)
        log_prior, log_fit = np.array([log_prior_new]), np.array([log_fit_new])
        if item:
            log_old = np.logaddexp.reduce(after.log_block(np.arange(2**item + 1, 2 ** (item + 1))))
            log_prior_old = np.log(-np.expm1(log_prior_new))
            log_prior, log_fit = (
                np.r_[log_prior_old, log_prior],
                np.r_[log_old + log_predictive - log_prior_old, log_fit],
            )
        columns, table = decisions.bayes_table(log_prior, log_fit)
        return Decision(
            f"Take in {name}",
            ("an old cluster", "a new cluster")[-len(table) :],
            columns,
            table,
            None,
            f"No choice is made. The log evidence changed by {log_predictive:.3g}, to {after.log_evidence:.4g}.",
            legend=f"{decisions.bayes_rule(table)} Each row sums over every partition of the earlier items.",
            items=(item,),
        )

    def next_up(self, state: Sums) -> str:
        return f"{state.seen} of {len(self.data)} items taken in"

    def resolved(self, state: Sums) -> dict[str, Any]:
        return self.likelihood.resolved()

    def summarise(self, state: Sums, sample: Sample) -> Mapping[str, Result]:
        posterior, items = self.posterior(state, state.seen), ("item", self.data.row_names)
        return {
            "coassignment": Result(lambda: posterior.coassignment, items, items, pairwise=True),
            "k_posterior": Result(lambda: posterior.counts, ("clusters", 0)),
            "partition": Result(lambda: posterior.partition, items),
            "log_evidence": Result(lambda: posterior.log_evidence),
            **({"alpha": Result(lambda: posterior.mean_alpha)} if self.alpha == "learn" else {}),
        }

    def exact_draws(self, state: Sums, rng: np.random.Generator, count: int) -> Arrays:
        counts = rng.choice(state.seen + 1, count, p=self.posterior(state, state.seen).counts)
        drawn = np.zeros((count, state.seen), dtype=np.int32)
        kernels.subsets.draw_partitions(state.log_w, state.log_z, state.shares, counts, rng.random(drawn.shape), drawn)
        return {"clusters": counts, "assignment": drawn}

    def seating(self, scene: Scene) -> Seating:
        assert scene.summary is not None
        alpha = scene.summary.get("alpha", self.alpha)
        return Seating(scene.summary["partition"], alpha, self.prior, f"Best partition. {scene.caption}")

    def together(self, scene: Scene, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        assert scene.summary is not None
        return scene.summary["coassignment"][np.ix_(items, items)], scene.summary["partition"][items]
