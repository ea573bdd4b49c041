"""Learners that explain conditioning trials by hidden causes.

In the latent-cause model each trial has one cause. That is a mixture model whose items are trials and whose clusters
are causes, so its learners reuse the mixture's algorithms. In the multiple-causes model a trial can have several. That
is a latent feature model whose features are causes, so its learner reuses the Gibbs sampler for features.
"""

from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from cogsim.analysis.partitions import evenly_spaced, relabel_by_first_appearance
from cogsim.data.columns import Column
from cogsim.data.table import Table
from cogsim.engine.series import Arrays
from cogsim.engine.trial_predictor import TrialPredictor
from cogsim.errors import InputError, plural
from cogsim.models.clusters.exact import MAX_EXACT_ITEMS, ExactMixture, ExactState
from cogsim.models.clusters.gibbs import GibbsMixture
from cogsim.models.clusters.local_map_predictor import local_map_predictor
from cogsim.models.clusters.sequential import SequentialMixture, SequentialMixtureState
from cogsim.models.conditioning.experiment import ConditioningLearner, LearnerState
from cogsim.models.conditioning.params import LatentCauseParams, MultipleCauseParams
from cogsim.models.conditioning.per_trial_mcmc import Case, PerTrialMCMC, PerTrialMCMCState
from cogsim.models.features.gibbs import GibbsFeatures
from cogsim.models.features.params import FeatureParams

MAX_DRAWS = 1000  # how many partitions are averaged for the figure of causes
OUTCOME_NAMES = ["no outcome", "outcome"]  # what the outcome's values 0 and 1 are called on screen


class CauseLearner(ConditioningLearner[LearnerState], Protocol):
    """A conditioning learner that can also say which hidden causes lay behind each trial."""

    def causes_by_trial(self, state: LearnerState) -> np.ndarray:
        """Return the probability that each cause was active on each trial so far, as causes × trials.

        The causes are in order of first appearance. A learner that keeps only one sample returns 1s and 0s.
        """


def build_latent_cause_learner(data: Table, params: LatentCauseParams) -> CauseLearner[Any]:
    """Return a latent-cause learner for one group's trials, using the algorithm that the parameters name."""
    if params.algorithm in ("local-map", "particle"):
        return SequentialLatentCauseLearner(data, params)
    if params.algorithm == "gibbs":
        return GibbsLatentCauseLearner(data, params)
    if len(data) > MAX_EXACT_ITEMS:
        raise InputError(
            f"exact takes up to {MAX_EXACT_ITEMS} trials a group, not {len(data):,}. Use particle.", "algorithm"
        )
    return ExactLatentCauseLearner(data, params)


def cause_frequencies(partitions: np.ndarray) -> np.ndarray:
    """Return the fraction of the partitions that assign each trial to each cause, as causes × trials.

    `partitions` is draws × trials, and holds the number of each trial's cause.
    """
    causes = np.arange(partitions.max(initial=-1) + 1)
    return np.reshape([(partitions == k).mean(0) for k in causes], (len(causes), partitions.shape[1]))


class SequentialLatentCauseLearner(SequentialMixture):
    """The latent-cause learner that assigns each trial to a cause once, by local MAP or with a particle filter."""

    component_noun = "cause"

    def __init__(self, data: Table, params: LatentCauseParams) -> None:
        super().__init__(data, {}, params.as_mixture())
        self.task.names = OUTCOME_NAMES

    def expected_outcomes(self, state: SequentialMixtureState) -> np.ndarray:
        """Return P(outcome | cues, earlier trials) for each trial so far."""
        return self.responses(state)[:, 1]

    def trial_predictor(self) -> TrialPredictor | None:
        """Under local MAP, return the predictor of `expected_outcomes`, which fills sets × trials × 1."""
        return local_map_predictor(self, first_level=1) if self.is_local_map else None

    def causes_by_trial(self, state: SequentialMixtureState) -> np.ndarray:
        """Return the fraction of the particles that assign each trial so far to each cause, as causes × trials."""
        return cause_frequencies(evenly_spaced(state.particles.assignment[:, : state.seen], MAX_DRAWS))


class ExactLatentCauseLearner(ExactMixture):
    """The latent-cause learner that sums exactly over every way of assigning the trials to causes."""

    component_noun = "cause"

    def __init__(self, data: Table, params: LatentCauseParams) -> None:
        super().__init__(data, {}, params.as_mixture())
        self.task.names = OUTCOME_NAMES

    def expected_outcomes(self, state: ExactState) -> np.ndarray:
        """Return P(outcome | cues, earlier trials) for each trial so far."""
        return self.responses(state)[:, 1]

    def causes_by_trial(self, state: ExactState) -> np.ndarray:
        """Return each cause's probability on each trial so far (causes × trials), estimated from posterior draws."""
        return cause_frequencies(self.posterior(state, state.seen).draws(np.random.default_rng(0), MAX_DRAWS))


class GibbsLatentCauseLearner(PerTrialMCMC):
    """The latent-cause learner that, on every trial, resamples the causes of all trials so far by Gibbs sampling."""

    params: LatentCauseParams
    legend = "A row is how many of the cause's earlier trials had the outcome. Its chance is (those + β) ÷ (all + 2β)."

    def build_sampler(self, trials: Table) -> GibbsMixture:
        return GibbsMixture(trials, {}, self.params.as_mixture())

    def with_new_trial(self, latent_state: Arrays) -> Arrays:
        """Return the chain's latent state with one more trial, which starts with the same cause as the one before."""
        assignment = latent_state["assignment"]
        return latent_state | {"assignment": np.r_[assignment, assignment[-1]]}

    def case_of_each_draw(self, draws: Arrays, trials: Table) -> np.ndarray:
        """For each draw, count the earlier trials that share the last trial's cause, and how many had the outcome.

        The result is draws × 2. Test trials are not counted.
        """
        has_same_cause = draws["assignment"] == draws["assignment"][:, -1:]
        y = trials.values[:, -1]
        return np.column_stack([has_same_cause[:, ~np.isnan(y)].sum(1), has_same_cause[:, y == 1].sum(1)])

    def outcome_probability(self, case: Case) -> float:
        """Return (m + β) / (n + 2β), the probability of the outcome under a cause with a Beta(β, β) prior.

        `case` is (n, m): the cause has had n trials, and the outcome occurred on m of them.
        """
        trials, outcomes = case
        return (outcomes + self.params.beta) / (trials + 2 * self.params.beta)

    def describe_case(self, case: Case) -> str:
        trials, outcomes = case
        return f"{outcomes} of {trials}"

    def causes_by_trial(self, state: PerTrialMCMCState) -> np.ndarray:
        """Return causes × trials, with 1 where the chain's last sample assigns the trial to the cause."""
        return cause_frequencies(relabel_by_first_appearance(state.chain_state["assignment"][: state.seen])[None])


class MultipleCauseLearner(PerTrialMCMC):
    """The learner of the multiple-causes model, which resamples the causes of all trials so far on every trial.

    It uses the noisy-OR feature model. In a draw, 'ownership' (trials × causes) says which causes are active on each
    trial, and 'images' (causes × events) says which events each cause is linked to. The last event is the outcome.
    """

    params: MultipleCauseParams
    legend = "A row is how many of this trial's causes are linked to the outcome. Its chance is 1 − (1 − ε)(1 − λ)ᵏ."

    def build_sampler(self, trials: Table) -> GibbsFeatures:
        settings = {name: value for name, value in self.params if name != "samples"}
        # The outcome is an event like any cue, so its column must not be marked as a label.
        events = replace(trials, columns=tuple(Column(f"event {n}", "categorical") for n in range(len(trials.columns))))
        return GibbsFeatures(events, {}, FeatureParams(likelihood="noisy-or", merge_moves=0, **settings))

    def with_new_trial(self, latent_state: Arrays) -> Arrays:
        """Return the chain's latent state with one more trial, on which no cause is yet active."""
        return latent_state | {"ownership": np.pad(latent_state["ownership"], ((0, 1), (0, 0)))}

    def case_of_each_draw(self, draws: Arrays, trials: Table) -> np.ndarray:
        """For each draw, count the causes that are active on the last trial and linked to the outcome: draws × 1."""
        is_active = draws["ownership"][:, -1]
        is_linked = draws["images"][:, :, -1]
        return (is_active * is_linked).sum(1, keepdims=True, dtype=int)

    def outcome_probability(self, case: Case) -> float:
        """Return the noisy-OR probability of the outcome, 1 − (1 − ε)(1 − λ)ᵏ, where ε is the leak and λ the efficacy.

        `case` holds k, the number of active causes that are linked to the outcome.
        """
        (linked_causes,) = case
        return 1 - (1 - self.params.leak) * (1 - self.params.efficacy) ** linked_causes

    def describe_case(self, case: Case) -> str:
        (linked_causes,) = case
        return plural(linked_causes, "cause")

    def causes_by_trial(self, state: PerTrialMCMCState) -> np.ndarray:
        """Return causes × trials, with 1 where a cause is active in the chain's last sample, earliest cause first."""
        active = state.chain_state["ownership"][: state.seen].T
        active = active[active.any(1)]
        if not active.size:
            return active
        return active[np.argsort(active.argmax(1), kind="stable")]
