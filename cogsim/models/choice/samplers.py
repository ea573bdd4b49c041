"""Markov chains for elimination by aspects, which sample the aspects' weights and, if need be, the aspects themselves.

Aspects are treated as latent features that options own (Görür, Jäkel & Rasmussen 2006), so both chains extend the
feature sampler in models/features/. Their compiled likelihood is in compiled/likelihoods/elimination_by_aspects.py.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, Self, TypeAlias

import numpy as np

from cogsim import compiled
from cogsim.analysis.draws_used import draws_to_average
from cogsim.analysis.goodness_of_fit import deviance
from cogsim.data.domains import choices, trees
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Coordinates, Inputs, Structure
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, quoted_list, unknown_name_error
from cogsim.models.base import decisions
from cogsim.models.base.carrying_over import earlier_indices
from cogsim.models.base.markov_chain import SamplerState
from cogsim.models.base.partition_results import k_posterior
from cogsim.models.choice.elimination_by_aspects import (
    distinguishing_aspects,
    maximum_likelihood_weights,
    pair_choice_probabilities,
    set_choice_probabilities,
)
from cogsim.models.choice.params import AspectParams, LatentAspectParams
from cogsim.models.features.draws import batches, best_draw, evenly_spaced_draws, ownership_results
from cogsim.models.features.sampler import FeatureParameter, FeatureSampler
from cogsim.parts.hyperparameters import Hyperparameter, HyperparameterValues

if TYPE_CHECKING:
    from cogsim.compiled.likelihoods.elimination_by_aspects import EliminationByAspects
    from cogsim.compiled.priors.feature_priors import FeaturePrior
    from cogsim.compiled.runtime.decision_record import DecisionRecord
    from cogsim.compiled.samplers.feature_gibbs import FeatureState

MAX_ASPECTS = 500
DRAWS_FOR_SET_PREDICTIONS = 400  # how many draws of latent aspects are averaged to predict the choice from a set

ChoiceState: TypeAlias = SamplerState["FeatureState[EliminationByAspects]"]


class ChoiceSampler(FeatureSampler["EliminationByAspects", AspectParams | LatentAspectParams]):
    """What the two models of choice share: reading the paired choices, and predicting choices from the draws.

    A draw holds 'ownership' (options × aspects), the aspects' 'weights', and the 'lapse' rate.
    """

    params: AspectParams | LatentAspectParams
    component_noun = "aspect"
    is_prone_to_sticking = False  # the chains wander slowly, but meet no barrier that heating would lower
    move_names = ("", "weights", "recombining aspects", "hyperparameters", "weights", "", "split or merge")

    def __init__(self, data: Table, inputs: Inputs, params: AspectParams | LatentAspectParams) -> None:
        super().__init__(choices.as_choice_matrix(data), inputs, params)
        self.noun = "option"
        self.options = self.data.row_names
        self.wins = choices.wins_in(self.data)  # how often the row's option was chosen over the column's
        self.extra_moves = 4 * len(self.options)  # further proposals to change a weight, in each sweep
        self.lapse = Hyperparameter("lapse", "ε", params.lapse, 0.02, "logit-normal", 1.0)
        self.declare_variables((self.lapse,), {"weights": FeatureParameter({}, 0, np.inf)})
        self.test_sets, self.test_set_names = self._read_test_sets(inputs.get("test"))
        self.held_out_wins = self._read_held_out_wins(inputs["held-out"]) if "held-out" in inputs else None
        self.offered = self._read_offer(params.offer)

    def _read_offer(self, offer: str) -> np.ndarray:
        """Return a boolean for each option, saying whether it is in `offer`, which is 'all' or a list of names."""
        names = [choices.normalise_name(option) for option in self.options]
        if offer.strip() == "all":
            return np.ones(len(names), dtype=bool)
        separator = ";" if ";" in offer else ","
        asked = [choices.normalise_name(name) for name in offer.split(separator)]
        if unknown := [name for name in asked if name not in names]:
            raise InputError(str(unknown_name_error("option", unknown[0], self.options)), "offer")
        return np.isin(names, asked)

    def _read_test_sets(self, test: Table | None) -> tuple[np.ndarray, tuple[str, ...]]:
        """Return the sets of options to choose from, as booleans (sets × options), and the names of the sets."""
        if test is None:
            return np.empty((0, len(self.options)), dtype=bool), ()
        order = choices.columns_of(test, self.options)
        sets = np.array(choices.booleans_in(test)[:, order], order="C")
        empty_rows = np.flatnonzero(~sets.any(1))
        if len(empty_rows):
            name = test.row_names[empty_rows[0]]
            raise InputError(f"In {test.source}, row {name} offers nothing. Put 1 under each option.")
        return sets, test.row_names

    def _read_held_out_wins(self, table: Table) -> np.ndarray:
        """Return the counts in a further table of paired choices, with the options in the same order as the data's."""
        pairs = choices.as_choice_matrix(table)
        order = choices.option_indices(pairs.row_names, self.options, f"those of {pairs.source}")
        return choices.wins_in(pairs)[np.ix_(order, order)]

    def aspect_name(self, aspect: int) -> str:
        return str(aspect + 1)

    def compiled_likelihood(self, values: HyperparameterValues, capacity: int) -> "EliminationByAspects":
        return compiled.likelihoods.elimination_by_aspects.EliminationByAspects(
            hyperparameters=values.record_of([self.lapse]),
            power=np.ones(1),
            wins=np.array(self.wins, order="C"),
            weights=np.zeros(capacity),
            old_weights=np.zeros(capacity),
            advantages=np.zeros(self.wins.shape),
        )

    def feature_parameters_in(self, likelihood: "EliminationByAspects") -> Arrays:
        return {"weights": likelihood.weights}

    def explain(self, record: "DecisionRecord") -> Decision:
        """Explain the sampler's last step to the user, from the `record` of it that the compiled code kept.

        A proposal to change an aspect's weight is handled here, and other steps by the base class.
        """
        step = decisions.step_info(record)
        if step.move != compiled.priors.ibp.RESAMPLE_PARAMETERS:
            return super().explain(record)
        aspect = step.feature
        if aspect < 0:
            return decisions.explain_without_options("Change a weight?", "There are no aspects.")
        old, new = record.weights[:2]
        subject = f"Change the weight of aspect {self.aspect_name(aspect)} from {old:.3g} to {new:.3g}?"
        decision = decisions.explain_metropolis_step(record, subject, "change", features=(aspect,))
        return replace(decision, legend=f"{decision.legend} First all were rescaled, which changes no choice.")

    def predict_pairs(self, draws: Arrays) -> np.ndarray:
        """Return the probability that the row's option is chosen over the column's, averaged over the draws."""
        sums = (
            pair_choice_probabilities(batch["ownership"], batch["weights"], batch["lapse"]).sum(0)
            for batch in batches(draws, len(self.options), "Predicting the choices")
        )
        return np.asarray(sum(sums)) / len(draws["weights"])

    def log_predictive(self, draws: Arrays, wins: np.ndarray) -> np.ndarray:
        """Return the log probability of each pair's counts in `wins`: a binomial probability, averaged over the draws.

        `wins[i, j]` is how often option i was chosen over option j. The result is NaN for a pair with no choices.
        """
        from scipy.special import gammaln, xlogy

        log_sum = np.full(wins.shape, -np.inf)
        for batch in batches(draws, len(self.options), "Predicting the choices"):
            log_wins = xlogy(wins, pair_choice_probabilities(batch["ownership"], batch["weights"], batch["lapse"]))
            log_sum = np.logaddexp(log_sum, np.logaddexp.reduce(log_wins + log_wins.transpose(0, 2, 1)))
        totals = wins + wins.T
        log_binomial_coefficient = gammaln(totals + 1) - gammaln(wins + 1) - gammaln(wins.T + 1)
        return np.where(totals > 0, log_sum + log_binomial_coefficient - np.log(len(draws["weights"])), np.nan)

    def posterior_predictive(
        self, state: ChoiceState, sample: Sample, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Yield simulated tables of paired choices, in which each pair is offered as often as it was in the data."""
        totals = np.triu(self.wins + self.wins.T).astype(int)
        for draw in sample.random_draws(rng):
            won = rng.binomial(totals, pair_choice_probabilities(draw["ownership"], draw["weights"], draw["lapse"]))
            yield won + (totals - won).T

    def predict_sets(self, draws: Arrays, sets: np.ndarray) -> np.ndarray:
        """Return the probability of choosing each option from each set, averaged over evenly spaced draws.

        The result is sets × options, as is `sets`, which marks the options that each set offers.
        """
        by_draw = [
            set_choice_probabilities(draw["ownership"] > 0, draw["weights"][None], draw["lapse"][None], sets)
            for draw in evenly_spaced_draws(draws, DRAWS_FOR_SET_PREDICTIONS, "Predicting the choices")
        ]
        return np.asarray(np.mean(by_draw, axis=0))

    def summarise(self, state: ChoiceState, sample: Sample) -> Mapping[str, Result]:
        option_axis = ("option", self.options)
        draws = cache(sample.all_pooled)
        results = {"choice_probabilities": Result(lambda: self.predict_pairs(draws()), option_axis, option_axis)}
        if len(self.test_sets):
            set_axis = ("set", self.test_set_names)
            results["predictions"] = Result(lambda: self.predict_sets(draws(), self.test_sets), set_axis, option_axis)
        if (held_out := self.held_out_wins) is not None:
            results["log_predictive"] = Result(lambda: self.log_predictive(draws(), held_out), option_axis, option_axis)
        return results | self.learnt_means(sample)


class GivenAspectsSampler(ChoiceSampler):
    """Inference for elimination by aspects when the aspects are given, so that only their weights are unknown.

    It finds the maximum-likelihood weights, and samples their posterior by Metropolis-Hastings.
    """

    params: AspectParams
    manual_edit = ""
    events = ()
    method = "The weights were fitted by maximum likelihood, and their posterior was sampled by Metropolis-Hastings."

    def __init__(self, data: Table, inputs: Inputs, params: AspectParams) -> None:
        super().__init__(data, inputs, params)
        table = choices.in_option_order(inputs.get("aspects", choices.unique_aspects(self.options)), self.options)
        ownership = choices.booleans_in(table)
        names = np.array(table.column_names)
        kept = distinguishing_aspects(ownership, np.ones(len(ownership), dtype=bool))
        if not 0 < len(kept) <= MAX_ASPECTS:
            raise InputError(
                f"{table.source} needs from 1 to {MAX_ASPECTS} aspects that some options have and some lack."
            )
        if left_out := np.delete(names, kept).tolist():
            self.notes.append(f"Left out, since every option or none has it: {quoted_list(left_out)}.")
        if "aspects" not in inputs:
            self.notes.append("No aspects were given, so each option has one of its own: this is Bradley-Terry-Luce.")
        self.given_ownership = ownership[:, kept]  # options × aspects
        self.aspect_names: list[str] = names[kept].tolist()
        self.traces = {"log_joint": "log joint"}
        self.sweep_work = 10 * len(self.options) ** 3 * len(kept)
        self._refuse_impossible_choices()

    def _refuse_impossible_choices(self) -> None:
        """Raise an InputError if the data hold a choice that has probability 0 whatever the weights are."""
        is_impossible = (
            pair_choice_probabilities(self.given_ownership, np.ones(len(self.aspect_names)), self.params.lapse) == 0
        )
        offending_pairs = np.argwhere(is_impossible & (self.wins > 0))
        if len(offending_pairs):
            winner, loser = offending_pairs[0]
            raise InputError(
                f"'{self.options[winner]}' was chosen over '{self.options[loser]}', which has all its aspects. "
                "Give it an aspect of its own, or raise lapse above 0.",
                "lapse",
            )

    def coordinates(self) -> Coordinates:
        return {"item": self.options, "aspect": self.aspect_names}

    @cached_property
    def fitted_weights(self) -> np.ndarray:
        """The maximum-likelihood weights of the aspects, scaled so that the largest is 1."""
        return maximum_likelihood_weights(self.given_ownership, self.wins, self.params.lapse)

    def aspect_name(self, aspect: int) -> str:
        return str(self.aspect_names[aspect])

    def start(self, rng: np.random.Generator) -> Arrays:
        """Return a first latent state, whose weights are the maximum-likelihood ones with some random noise."""
        return self.initial_state(
            self.given_ownership, weights=(self.fitted_weights + 0.01) * rng.lognormal(0, 0.3, len(self.aspect_names))
        )

    def variables_after_edit(self, earlier: Self, latent_state: Arrays, earlier_rows: np.ndarray) -> Arrays:
        weights = latent_state["weights"][earlier_indices(self.aspect_names, earlier.aspect_names)]
        return self.initial_state(self.given_ownership, weights=weights)

    def renumbered(self, latent_state: Arrays, reference: Arrays) -> Arrays:
        return latent_state  # the aspects are given, and each keeps its own id

    def structures(self, draws: Arrays) -> Mapping[str, Structure]:
        return {"weight_shares": Structure("the aspects' shares of the weight", weight_shares(draws["weights"]))}

    def sweep_plan(self, learnt: int) -> tuple[int, ...]:
        """Return how many times a sweep makes each kind of move, with 0 for the kinds that would change the aspects.

        `learnt` is the number of hyperparameters that are sampled.
        """
        # The second number is filled in by the compiled sampler, which proposes one change of weight for each aspect.
        return 0, 0, 0, learnt, self.extra_moves, 0

    def describe_next_decision(self, state: ChoiceState) -> str:
        return f"weight move {state.compiled.cursor.at[0] + 1} of {len(self.aspect_names) + self.extra_moves}"

    def predict_sets(self, draws: Arrays, sets: np.ndarray) -> np.ndarray:
        # Every draw has the same aspects, so the draws can be computed together, and more of them can be afforded.
        weights, lapse = (
            draws_to_average(draws[name], 10 * DRAWS_FOR_SET_PREDICTIONS) for name in ("weights", "lapse")
        )
        return set_choice_probabilities(self.given_ownership, weights, lapse, sets)

    def summarise(self, state: ChoiceState, sample: Sample) -> Mapping[str, Result]:
        aspect_axis = ("aspect", self.aspect_names)
        option_axis = ("option", self.options)
        fitted = cache(lambda: pair_choice_probabilities(self.given_ownership, self.fitted_weights, self.params.lapse))
        return {
            **super().summarise(state, sample),
            "weights": Result(self.fitted_weights.copy, aspect_axis),
            "weight_shares": Result(lambda: weight_shares(sample.pooled("weights")).mean(0), aspect_axis),
            "fitted_probabilities": Result(fitted, option_axis, option_axis),
            "deviance": Result(lambda: deviance(self.wins, fitted())),
        }


class LatentAspectsSampler(ChoiceSampler):
    """Inference for elimination by aspects when the aspects are unknown. It samples both them and their weights.

    The prior on the aspects is the Indian buffet process (Görür, Jäkel & Rasmussen 2006). If a tree over the options
    is given, options that are close in the tree tend to share aspects (Miller, Griffiths & Jordan 2008).
    """

    def __init__(self, data: Table, inputs: Inputs, params: LatentAspectParams) -> None:
        super().__init__(data, inputs, params)
        # If there is a tree, this holds each node's parent and the length of the edge up to that parent.
        self.tree: tuple[np.ndarray, np.ndarray] | None = None
        if "tree" in inputs:
            self.tree = trees.parents_and_lengths(choices.in_option_order(inputs["tree"], self.options))
        self.sweep_work = (2 if self.tree else 1) * (3e4 + 1400 * len(self.options) ** 3)

    def feature_prior(self, latent_state: Arrays) -> "FeaturePrior":
        """Return the prior on which options have which aspects.

        If the user gave a tree of the options, it is the IBP on that tree, in which nearby options tend to share
        aspects. Otherwise it is the ordinary Indian buffet process.
        """
        if self.tree:
            return compiled.priors.feature_priors.tree_prior(len(self.options), *self.tree)
        return super().feature_prior(latent_state)

    def cell_legend(self, others: str) -> str:
        """Return the note under the table that explains a Gibbs step on whether an option has an aspect.

        It says what the table's prior and fit (likelihood) are. `others` is a phrase that counts the other options that
        have the aspect.
        """
        prior = f"from its {others}, the nearest in the tree most" if self.tree else f"{others} ÷ {len(self.options)}"
        return f"Prior: {prior}. Likelihood: of all the choices that it is in."

    def start(self, rng: np.random.Generator) -> Arrays:
        """Return a first latent state in which each option has one aspect of its own, weighted by its odds of winning.

        A draw from the prior would be a poor start: most chains then lose every aspect, and are slow to regain any.
        """
        ownership = np.eye(len(self.options))
        odds = (self.wins.sum(1) + 1) / (self.wins.sum(0) + 1)
        return self.initial_state(ownership, weights=odds / odds.mean() * rng.lognormal(0, 0.3, len(ownership)))

    def summarise(self, state: ChoiceState, sample: Sample) -> Mapping[str, Result]:
        draws = cache(sample.all_pooled)
        best = cache(lambda: best_draw(draws(), self.feature_parameters))
        return {
            **super().summarise(state, sample),
            **k_posterior(sample, self.count_name),
            **ownership_results(draws, best, ("option", self.options), self.component_noun),
            "weights": Result(lambda: best()["weights"] / best()["weights"].max(initial=0), ("aspect", 1)),
            "deviance": Result(lambda: deviance(self.wins, self.predict_pairs(draws()))),
        }


def weight_shares(weights: np.ndarray) -> np.ndarray:
    """Return each aspect's share of the total weight. The aspects lie along the last axis."""
    return np.asarray(weights / weights.sum(-1, keepdims=True))
