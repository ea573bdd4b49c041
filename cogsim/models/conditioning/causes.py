"""Learners that explain trials by hidden causes: one a trial, which is the mixture, or several, which are features."""

from dataclasses import replace
from typing import Any

import numpy as np

from cogsim.analysis.partitions import evenly_spaced, relabel_by_first_appearance
from cogsim.data.columns import Column
from cogsim.data.table import Table
from cogsim.engine.series import Arrays
from cogsim.errors import InputError, plural
from cogsim.models.clusters.exact import MOST_ITEMS, ExactMixture
from cogsim.models.clusters.gibbs import GibbsMixture
from cogsim.models.clusters.sequential import SequentialMixture
from cogsim.models.conditioning.params import LatentCauseParams
from cogsim.models.conditioning.rethinking import Case, Chained, Rethinking
from cogsim.models.features.gibbs import GibbsFeatures
from cogsim.models.features.params import FeatureParams
from cogsim.parts.partition_priors import prior_of

MOST_DRAWS = 1000  # behind the view of causes
OUTCOMES = ["no outcome", "outcome"]


def latent_cause(data: Table, params: LatentCauseParams) -> Any:
    if params.algorithm in ("local-map", "particle"):
        return SequentialCauses(data, params)
    if not prior_of(params).works_with(params.algorithm):
        raise InputError("With stickiness the order of trials matters, so use local-map or particle.", "stickiness")
    if params.algorithm == "exact" and len(data) > MOST_ITEMS:
        raise InputError(
            f"exact takes up to {MOST_ITEMS} trials a group, not {len(data):,}. Use particle.", "algorithm"
        )
    return ExactCauses(data, params) if params.algorithm == "exact" else SampledCauses(data, params)


def shares_of(partitions: np.ndarray) -> np.ndarray:
    """causes × trials."""
    causes = np.arange(partitions.max(initial=-1) + 1)
    return np.reshape([(partitions == k).mean(0) for k in causes], (len(causes), partitions.shape[1]))


class SequentialCauses(SequentialMixture):
    component_noun = "cause"

    def __init__(self, data: Table, params: LatentCauseParams) -> None:
        super().__init__(data, {}, params.as_mixture(), prior_of(params))
        self.task.names = OUTCOMES

    def expectations(self, state: Any) -> np.ndarray:
        return self.responses(state)[:, 1]

    def causes(self, state: Any) -> np.ndarray:
        return shares_of(evenly_spaced(state.swarm.assignment[:, : state.seen], MOST_DRAWS))


class ExactCauses(ExactMixture):
    component_noun = "cause"

    def __init__(self, data: Table, params: LatentCauseParams) -> None:
        super().__init__(data, {}, params.as_mixture())
        self.task.names = OUTCOMES

    def expectations(self, state: Any) -> np.ndarray:
        return self.responses(state)[:, 1]

    def causes(self, state: Any) -> np.ndarray:
        return shares_of(self.posterior(state, state.seen).draws(np.random.default_rng(0), MOST_DRAWS))


class SampledCauses(Rethinking):
    legend = "A row is how many of the cause's earlier trials had the outcome. Its chance is (those + β) ÷ (all + 2β)."

    def sampler(self, trials: Table) -> GibbsMixture:
        return GibbsMixture(trials, {}, self.params.as_mixture())

    def with_a_trial(self, core: Arrays) -> Arrays:
        return core | {"assignment": np.r_[core["assignment"], core["assignment"][-1]]}

    def cases(self, draws: Arrays, trials: Table) -> np.ndarray:
        fellows, y = draws["assignment"] == draws["assignment"][:, -1:], trials.values[:, -1]
        return np.column_stack([fellows[:, ~np.isnan(y)].sum(1), fellows[:, y == 1].sum(1)])

    def chance(self, case: Case) -> tuple[str, float]:
        (trials, outcomes), beta = case, self.params.beta
        return f"{outcomes} of {trials}", (outcomes + beta) / (trials + 2 * beta)

    def causes(self, state: Chained) -> np.ndarray:
        return shares_of(relabel_by_first_appearance(state.sample["assignment"][: state.seen])[None])


class MultipleCauses(Rethinking):
    legend = "A row is how many of this trial's causes are linked to the outcome. Its chance is 1 − (1 − ε)(1 − λ)ᵏ."

    def sampler(self, trials: Table) -> GibbsFeatures:
        own = {name: value for name, value in self.params if name != "samples"}
        events = replace(trials, columns=tuple(Column(f"event {n}", "categorical") for n in range(len(trials.columns))))
        return GibbsFeatures(events, {}, FeatureParams(likelihood="noisy-or", **own))

    def with_a_trial(self, core: Arrays) -> Arrays:
        return core | {"ownership": np.pad(core["ownership"], ((0, 1), (0, 0)))}

    def cases(self, draws: Arrays, trials: Table) -> np.ndarray:
        return (draws["ownership"][:, -1] * draws["images"][:, :, -1]).sum(1, keepdims=True, dtype=int)

    def chance(self, case: Case) -> tuple[str, float]:
        return plural(case[0], "cause"), 1 - (1 - self.params.leak) * (1 - self.params.efficacy) ** case[0]

    def causes(self, state: Chained) -> np.ndarray:
        acting = state.sample["ownership"][: state.seen].T
        acting = acting[acting.any(1)]
        return acting[np.argsort(acting.argmax(1), kind="stable")] if acting.size else acting
