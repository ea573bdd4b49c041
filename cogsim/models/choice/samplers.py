"""Chains over the weights of given aspects, or over the aspects too (Görür, Jäkel & Rasmussen 2006)."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from cogsim import compiled
from cogsim.analysis.partitions import evenly_spaced
from cogsim.data.domains import choices, trees
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Coordinates, Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, quoted_list, unknown_name_error
from cogsim.models.base import decisions
from cogsim.models.base.markov_chain import SamplerState
from cogsim.models.base.partition_results import k_posterior
from cogsim.models.choice import elimination
from cogsim.models.choice.params import AspectParams, LatentAspectParams
from cogsim.models.features.buffet import BuffetSampler, Mark
from cogsim.models.features.draws import batches, best_of, ownership_results, some_of
from cogsim.parts.hyperparameters import Hyperparameter, HyperparameterValues

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord

MOST_ASPECTS = 500
SET_DRAWS = 400


class ChoiceSampler(BuffetSampler):
    component_noun = "aspect"
    stages = ("", "weights", "recombining aspects", "hyperparameters", "weights", "weights")

    def __init__(self, data: Table, inputs: Inputs, params: Any) -> None:
        super().__init__(choices.as_choice_matrix(data), inputs, params)
        self.noun, self.options, self.wins = "option", self.data.row_names, choices.wins_in(self.data)
        self.revisions = 4 * len(self.options)
        self.lapse = Hyperparameter("lapse", "ε", params.lapse, 0.02, "logit-normal", 1.0)
        self.declare((self.lapse,), {"weights": Mark({}, 0, np.inf)})
        self.sets, self.set_names = self._sets(inputs.get("test"))
        self.held_out = self._counts(inputs["held-out"]) if "held-out" in inputs else None
        self.offered = self._offered(params.offer)

    def _offered(self, offer: str) -> np.ndarray:
        names = [choices.normalise_name(option) for option in self.options]
        typed = [choices.normalise_name(name) for name in offer.split(";" if ";" in offer else ",")]
        asked = names if offer.strip() == "all" else typed
        if strangers := [name for name in asked if name not in names]:
            raise InputError(str(unknown_name_error("option", strangers[0], self.options)), "offer")
        return np.isin(names, asked)

    def _sets(self, test: Table | None) -> tuple[np.ndarray, tuple[str, ...]]:
        if test is None:
            return np.empty((0, len(self.options)), dtype=bool), ()
        order = choices.columns_of(test, self.options)
        sets = np.array(choices.booleans_in(test)[:, order], order="C")
        for row in np.flatnonzero(~sets.any(1))[:1]:
            raise InputError(f"In {test.source}, row {test.row_names[row]} offers nothing. Put 1 under each option.")
        return sets, test.row_names

    def _counts(self, table: Table) -> np.ndarray:
        order = choices.option_indices(
            (table := choices.as_choice_matrix(table)).row_names, self.options, f"those of {table.source}"
        )
        return choices.wins_in(table)[np.ix_(order, order)]

    def aspect_name(self, k: int) -> str:
        return str(k + 1)

    def blank_likelihood(self, values: HyperparameterValues, capacity: int) -> Any:
        return compiled.likelihoods.elimination_by_aspects.Choices(
            values.record_of([self.lapse]), np.array(self.wins, order="C"), np.zeros(capacity)
        )

    def marks_in(self, likelihood: Any) -> Arrays:
        return {"weights": likelihood.weight}

    def explain(self, record: "DecisionRecord") -> Decision:
        step = decisions.step_info(record)
        k = step.feature
        if step.move != compiled.priors.ibp.MARKS:
            return super().explain(record)
        if k < 0:
            return decisions.idle("Change a weight?", "There are no aspects.")
        old, new = record.weights[:2]
        subject = f"Change the weight of aspect {self.aspect_name(k)} from {old:.3g} to {new:.3g}?"
        decision = decisions.metropolis(record, subject, "change", features=(k,))
        return replace(decision, legend=f"{decision.legend} First all were rescaled, which changes no choice.")

    def chances(self, draws: Arrays) -> np.ndarray:
        found = (
            elimination.pairwise(batch["ownership"], batch["weights"], batch["lapse"]).sum(0)
            for batch in batches(draws, len(self.options), "Predicting the choices")
        )
        return np.asarray(sum(found)) / len(draws["weights"])

    def log_predictive(self, draws: Arrays, wins: np.ndarray) -> np.ndarray:
        """Of each pair's counts: the binomial, averaged over the posterior. NaN where there are none."""
        from scipy.special import gammaln, xlogy

        total = np.full(wins.shape, -np.inf)
        for batch in batches(draws, len(self.options), "Predicting the choices"):
            logs = xlogy(wins, elimination.pairwise(batch["ownership"], batch["weights"], batch["lapse"]))
            total = np.logaddexp(total, np.logaddexp.reduce(logs + logs.transpose(0, 2, 1)))
        ways = gammaln(wins + wins.T + 1) - gammaln(wins + 1) - gammaln(wins.T + 1)
        return np.where(wins + wins.T > 0, total + ways - np.log(len(draws["weights"])), np.nan)

    def posterior_predictive(
        self, state: SamplerState, sample: Sample, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        totals = np.triu(self.wins + self.wins.T).astype(int)
        for draw in sample.random_draws(rng):
            won = rng.binomial(totals, elimination.pairwise(draw["ownership"], draw["weights"], draw["lapse"]))
            yield won + (totals - won).T

    def from_sets(self, draws: Arrays, sets: np.ndarray) -> np.ndarray:
        found = [
            elimination.from_sets(draw["ownership"] > 0, draw["weights"][None], draw["lapse"][None], sets)
            for draw in some_of(draws, SET_DRAWS, "Predicting the choices")
        ]
        return np.asarray(np.mean(found, axis=0))

    def summarise(self, state: SamplerState, sample: Sample) -> Mapping[str, Result]:
        options, draws, wins = ("option", self.options), cache(sample.all_pooled), self.held_out
        results = {"choice_probabilities": Result(lambda: self.chances(draws()), options, options)}
        if len(self.sets):
            sets = ("set", self.set_names)
            results["predictions"] = Result(lambda: self.from_sets(draws(), self.sets), sets, options)
        if wins is not None:
            results["log_predictive"] = Result(lambda: self.log_predictive(draws(), wins), options, options)
        return results | self.learnt_means(sample)


class GivenAspects(ChoiceSampler):
    manual_edit, events = "", ()
    method = "The weights were fitted by maximum likelihood, and their posterior was sampled by Metropolis-Hastings."

    def __init__(self, data: Table, inputs: Inputs, params: AspectParams) -> None:
        super().__init__(data, inputs, params)
        table = choices.in_option_order(inputs.get("aspects", choices.unique_aspects(self.options)), self.options)
        has, names = choices.booleans_in(table), np.array(table.column_names)
        telling = elimination.telling(has, np.ones(len(has), dtype=bool))
        if not 0 < len(telling) <= MOST_ASPECTS:
            raise InputError(
                f"{table.source} needs from 1 to {MOST_ASPECTS} aspects that some options have and some lack."
            )
        if idle := np.delete(names, telling).tolist():
            self.notes.append(f"Left out, since every option or none has it: {quoted_list(idle)}.")
        if "aspects" not in inputs:
            self.notes.append("No aspects were given, so each option has one of its own: this is Bradley-Terry-Luce.")
        self.has, self.names, self.traces = has[:, telling], names[telling].tolist(), {"log_joint": "log joint"}
        never = elimination.pairwise(self.has, np.ones(len(telling)), params.lapse) == 0
        for winner, loser in np.argwhere(never & (self.wins > 0))[:1]:
            raise InputError(
                f"'{self.options[winner]}' was chosen over '{self.options[loser]}', which has all its aspects. "
                "Give it an aspect of its own, or raise lapse above 0.",
                "lapse",
            )

    def coordinates(self) -> Coordinates:
        return {"item": self.options, "aspect": self.names}

    @cached_property
    def likeliest(self) -> np.ndarray:
        return elimination.likeliest(self.has, self.wins, self.params.lapse)

    def aspect_name(self, k: int) -> str:
        return str(self.names[k])

    def start(self, rng: np.random.Generator) -> Arrays:
        """Scattered round the maximum likelihood."""
        return self.opening(self.has, weights=(self.likeliest + 0.01) * rng.lognormal(0, 0.3, len(self.names)))

    def plan(self, learnt: int) -> tuple[int, ...]:
        return 0, 0, 0, learnt, self.revisions, 0

    def describe_next_decision(self, state: SamplerState) -> str:
        return f"weight move {state.compiled.cursor.at[0] + 1} of {len(self.names) + self.revisions}"

    def from_sets(self, draws: Arrays, sets: np.ndarray) -> np.ndarray:
        weights, lapse = (evenly_spaced(draws[name], 10 * SET_DRAWS) for name in ("weights", "lapse"))
        return elimination.from_sets(self.has, weights, lapse, sets)

    def summarise(self, state: SamplerState, sample: Sample) -> Mapping[str, Result]:
        aspects, options = ("aspect", self.names), ("option", self.options)
        fitted = cache(lambda: elimination.pairwise(self.has, self.likeliest, self.params.lapse))
        return {
            **super().summarise(state, sample),
            "weights": Result(self.likeliest.copy, aspects),
            "weight_shares": Result(lambda: shares(sample.pooled("weights")).mean(0), aspects),
            "fitted_probabilities": Result(fitted, options, options),
            "deviance": Result(lambda: elimination.deviance(self.wins, fitted())),
        }


class LatentAspects(ChoiceSampler):
    def __init__(self, data: Table, inputs: Inputs, params: LatentAspectParams) -> None:
        super().__init__(data, inputs, params)
        self.tree = (
            trees.parents_and_lengths(choices.in_option_order(inputs["tree"], self.options))
            if "tree" in inputs
            else None
        )

    def sharing(self, core: Arrays) -> "compiled.priors.feature_priors.Sharing":
        return (
            compiled.priors.feature_priors.on_tree(len(self.options), *self.tree)
            if self.tree
            else super().sharing(core)
        )

    def cell_legend(self, others: str) -> str:
        prior = f"from its {others}, the nearest in the tree most" if self.tree else f"{others} ÷ {len(self.options)}"
        return f"Prior: {prior}. Fit: of all the choices that it is in."

    def start(self, rng: np.random.Generator) -> Arrays:
        """From one aspect each. From a draw of the prior most chains lose every aspect, and are slow to regain any."""
        own = np.eye(len(self.options))
        odds = (self.wins.sum(1) + 1) / (self.wins.sum(0) + 1)
        return self.opening(own, weights=odds / odds.mean() * rng.lognormal(0, 0.3, len(own)))

    def summarise(self, state: SamplerState, sample: Sample) -> Mapping[str, Result]:
        draws, results = cache(sample.all_pooled), super().summarise(state, sample)
        best = cache(lambda: best_of(draws(), self.marks))
        return {
            **results,
            **k_posterior(sample, self.counted),
            **ownership_results(draws, best, ("option", self.options), self.component_noun),
            "weights": Result(lambda: best()["weights"] / best()["weights"].max(initial=0), ("aspect", 1)),
            "deviance": Result(lambda: elimination.deviance(self.wins, self.chances(draws()))),
        }


def shares(weights: np.ndarray) -> np.ndarray:
    return np.asarray(weights / weights.sum(-1, keepdims=True))
