"""Categories of objects, each of which owns the features at its own rates."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from cogsim import compiled
from cogsim.analysis import partitions
from cogsim.engine.decision import Decision
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.figures.palette import category_tone
from cogsim.models.base import decisions
from cogsim.models.base.markov_chain import SamplerState
from cogsim.models.features.draws import best_of
from cogsim.models.features.labelled import LabelledFeatures
from cogsim.parts.partition_priors import ChineseRestaurantProcess, concentration

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord


class CategoryFeatures(LabelledFeatures):
    grouped = True

    def start(self, rng: np.random.Generator) -> Arrays:
        """Each label begins as a category, which the others join at random."""
        guessed = rng.integers(0, max(len(self.levels), 2), len(self.data))
        assignment = partitions.relabel_by_first_appearance(np.where(self.labels < 0, guessed, self.labels))
        return super().start(rng) | {"assignment": assignment}

    def sharing(self, core: Arrays) -> "compiled.priors.feature_priors.Sharing":
        params, levels = self.params, max(len(self.levels), 1)
        group_prior = ChineseRestaurantProcess(
            concentration("concentration", "γ", params.concentration)
        ).compiled_alone()
        return compiled.priors.feature_priors.in_groups(
            core["assignment"], params.cohesion, group_prior, self.labels, levels, params.beta_label
        )

    def cell_legend(self, others: str) -> str:
        return f"Prior: from its {others}, those in its own category most. Fit: how well its features predict it."

    def explain(self, record: "DecisionRecord") -> Decision:
        step = decisions.step_info(record)
        options, chosen, item, old = step.options, step.chosen, step.item, step.previous
        if step.move != compiled.priors.ibp.RESEAT:
            return super().explain(record)
        name, ids = self.data.item(item, self.noun), record.ids[:options].tolist()
        did = "stayed in" if ids[chosen] == old else "opened" if chosen == options - 1 else "joined"
        return decisions.gibbs(
            record,
            f"The category of {name}",
            [*(f"category {g + 1}" for g in ids[:-1]), "new"],
            f"It {did} category {ids[chosen] + 1}.",
            legend="Prior: the CRP. Fit: the chance of its features, and of any label, in that category.",
            groups=(*map(category_tone, ids[:-1]), None),
            items=(item,),
        )

    def label_chances(self, assignments: np.ndarray) -> np.ndarray:
        """Each item's, from the other labels in its category."""
        given, total = self.labels[:, None] == np.arange(len(self.levels)), 0.0
        for assignment in assignments:
            counts = np.zeros((len(assignment), len(self.levels)))
            np.add.at(counts, assignment, given)
            weights = counts[assignment] - given + self.params.beta_label
            total += weights / weights.sum(1, keepdims=True)
        return np.asarray(total) / len(assignments)

    def summarise(self, state: SamplerState, sample: Sample) -> Mapping[str, Result]:
        items, assignments = (self.noun, self.data.row_names), cache(lambda: sample.pooled("assignment"))
        partition = cache(lambda: partitions.point_estimate(assignments()))
        owned = cache(lambda: best_of(sample.all_pooled(), self.marks)["ownership"])
        return {
            **super().summarise(state, sample),
            "coassignment": Result(lambda: partitions.coassignment(assignments()), items, items, pairwise=True),
            "partition": Result(partition, items),
            "profiles": Result(lambda: profiles(owned(), partition()), ("category", 0), ("feature", 1)),
            "diagnosticity": Result(lambda: diagnosticity(owned(), partition()), ("feature", 1)),
            **self.predictions(lambda: self.label_chances(assignments())),
        }


def profiles(ownership: np.ndarray, assignment: np.ndarray) -> np.ndarray:
    """The share of each category's members that own each feature."""
    members = np.unique(assignment)[:, None] == assignment
    return np.asarray(members / members.sum(1, keepdims=True) @ ownership)


def diagnosticity(ownership: np.ndarray, assignment: np.ndarray) -> np.ndarray:
    """The bits that each feature tells of the category."""
    from scipy.special import entr

    def entropy(shares: np.ndarray) -> np.ndarray:
        return np.asarray(entr(shares) + entr(np.maximum(1 - shares, 0))) / np.log(2)

    sizes = np.unique(assignment, return_counts=True)[1] / len(assignment)
    return np.maximum(entropy(ownership.mean(0)) - sizes @ entropy(profiles(ownership, assignment)), 0)
