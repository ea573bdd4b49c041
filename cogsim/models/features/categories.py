"""The sampler for the model in category_features.py, in which each category owns the features at its own rates."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from cogsim import compiled
from cogsim.analysis import partitions
from cogsim.engine.decision import Decision
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.figures.palette import category_tone
from cogsim.models.base import decisions
from cogsim.models.base.markov_chain import SamplerState
from cogsim.models.features.draws import best_draw
from cogsim.models.features.gibbs import GibbsFeaturesState
from cogsim.models.features.labelled import LabelledFeatures
from cogsim.models.features.params import CategoryParams
from cogsim.parts.partition_priors import ChineseRestaurantProcess, concentration

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord

AMONG_CATEGORIES = 1  # the `within` of a decision whose options are categories, and not features


class CategoryFeatures(LabelledFeatures):
    """A Markov chain over the objects' features and their categories, which are the groups of the prior over Z."""

    params: CategoryParams
    grouped = True

    def start(self, rng: np.random.Generator) -> Arrays:
        """Start with a category for each label. Objects that have no label join those categories at random."""
        guessed = rng.integers(0, max(len(self.levels), 2), len(self.data))
        assignment = partitions.relabel_by_first_appearance(np.where(self.labels < 0, guessed, self.labels))
        return super().start(rng) | {"assignment": assignment}

    def feature_prior(self, latent_state: Arrays) -> "compiled.priors.feature_priors.FeaturePrior":
        crp = ChineseRestaurantProcess(concentration("concentration", "γ", self.params.concentration))
        return compiled.priors.feature_priors.grouped_prior(
            assignment=latent_state["assignment"],
            cohesion=self.params.cohesion,
            group_prior=crp.compiled_alone(),
            labels=self.labels,
            levels=max(len(self.levels), 1),
            label_prior=self.params.beta_label,
        )

    def cell_legend(self, others: str) -> str:
        return (
            f"Prior: from its {others}, those in its own category most. Likelihood: how well its features predict it."
        )

    def explain(self, record: "DecisionRecord") -> Decision:
        step = decisions.step_info(record)
        if step.move != compiled.priors.ibp.REASSIGN_GROUP:
            return super().explain(record)
        ids = record.ids[: step.options].tolist()  # the last option is a new category
        if ids[step.chosen] == step.previous:
            verb = "stayed in"
        elif step.chosen == step.options - 1:
            verb = "opened"
        else:
            verb = "joined"
        return decisions.explain_gibbs_step(
            record,
            f"The category of {self.data.item(step.item, self.noun)}",
            [*(f"category {category + 1}" for category in ids[:-1]), "new"],
            f"It {verb} category {ids[step.chosen] + 1}.",
            legend="Prior: the CRP. Likelihood: the chance of its features, and of any label, in that category.",
            groups=(*map(category_tone, ids[:-1]), None),
            items=(step.item,),
            within=AMONG_CATEGORIES,
        )

    def rows_of_option(self, state: "SamplerState[Any]", component: int, within: int) -> np.ndarray:
        if within != AMONG_CATEGORIES:
            return super().rows_of_option(state, component, within)
        categories = self.latent_variables(state.compiled)["assignment"].tolist()
        return np.flatnonzero([category_tone(category) == component for category in categories])

    def label_probabilities(self, assignments: np.ndarray) -> np.ndarray:
        """Predict each item's label from the other labels in its category, averaged over these draws of the partition.

        A label's probability is in proportion to β plus the number of other members that have it. The result is
        items × labels.
        """
        has_label = self.labels[:, None] == np.arange(len(self.levels))
        total = 0.0
        for assignment in assignments:
            counts = np.zeros((len(assignment), len(self.levels)))
            np.add.at(counts, assignment, has_label)
            weights = counts[assignment] - has_label + self.params.beta_label
            total += weights / weights.sum(1, keepdims=True)
        return np.asarray(total) / len(assignments)

    def summarise(self, state: GibbsFeaturesState, sample: Sample) -> Mapping[str, Result]:
        items = (self.noun, self.data.row_names)
        assignments = cache(lambda: sample.pooled("assignment"))
        partition = cache(lambda: partitions.point_estimate(assignments()))
        ownership = cache(lambda: best_draw(sample.all_pooled(), self.feature_parameters)["ownership"])
        return {
            **super().summarise(state, sample),
            "coassignment": Result(lambda: partitions.coassignment(assignments()), items, items, pairwise=True),
            "partition": Result(partition, items),
            "profiles": Result(lambda: profiles(ownership(), partition()), ("category", 0), ("feature", 1)),
            "diagnosticity": Result(lambda: diagnosticity(ownership(), partition()), ("feature", 1)),
            **self.prediction_results(lambda: self.label_probabilities(assignments())),
        }


def profiles(ownership: np.ndarray, assignment: np.ndarray) -> np.ndarray:
    """Return the proportion of each category's members that own each feature, as categories × features."""
    members = np.unique(assignment)[:, None] == assignment
    return np.asarray(members / members.sum(1, keepdims=True) @ ownership)


def diagnosticity(ownership: np.ndarray, assignment: np.ndarray) -> np.ndarray:
    """Return, for each feature, the mutual information in bits between owning it and an item's category."""
    from scipy.special import entr

    def entropy(probabilities: np.ndarray) -> np.ndarray:
        return np.asarray(entr(probabilities) + entr(np.maximum(1 - probabilities, 0))) / np.log(2)

    proportions = np.unique(assignment, return_counts=True)[1] / len(assignment)
    return np.maximum(entropy(ownership.mean(0)) - proportions @ entropy(profiles(ownership, assignment)), 0)
