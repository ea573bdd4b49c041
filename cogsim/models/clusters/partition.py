"""What the views of partitions need from an algorithm, so that the mixture and other models can share those views."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from cogsim.analysis import partitions
from cogsim.data.table import Table
from cogsim.engine.protocol import Scene
from cogsim.errors import InputError, quoted_list
from cogsim.models.clusters.category_task import CategoryTask
from cogsim.models.clusters.params import MixtureParams
from cogsim.parts.hyperparameters import HyperparameterValues
from cogsim.parts.partition_priors import DeclaredPrior, kind_of_prior, notes_on_prior, prior_of
from cogsim.parts.table_likelihood import NO_PLACES

# The most draws × items from which the co-assignment view works out its order of the items.
MAX_ASSIGNMENTS_FOR_SORTING = 16_000


@dataclass(frozen=True)
class Partition:
    """One partition for a view to draw, of all the items or of those that a learner has seen so far."""

    assignment: np.ndarray  # each item's cluster
    caption: str
    prior: DeclaredPrior | None = None  # for a view of which cluster the next item would join
    prior_values: HyperparameterValues | None = None  # its hyperparameters, if they are not at their first values
    values: HyperparameterValues | None = None  # the likelihood's, for a view of what each cluster predicts
    imputed: np.ndarray | None = None  # the continuous cells, if the sampler has imputed those that are missing
    # P(the next item joins each cluster), if there is no `prior` to give it.
    joining_probabilities: np.ndarray | None = None

    def weights_of_joining(self, clusters: np.ndarray) -> np.ndarray | None:
        """Return the prior's weight for one more item in each of these clusters and, last, in a new one.

        It is None if no one rule gives them, as when the family of the prior is unknown.
        """
        if self.prior is None or len(self.prior.families) > 1:
            return None
        return self._weights_and_total(self.prior, clusters)[0]

    def probability_of_joining(self, clusters: np.ndarray) -> np.ndarray:
        """Return the prior probability that one more item joins each of these clusters and, last, a new one."""
        sizes = np.bincount(self.assignment)
        if self.joining_probabilities is not None:
            of_new_cluster = max(1 - self.joining_probabilities[np.flatnonzero(sizes)].sum(), 0)
            return np.asarray(np.r_[self.joining_probabilities[clusters], of_new_cluster])
        assert self.prior is not None
        by_family = [np.divide(*self._weights_and_total(family, clusters)) for family in self.prior.families]
        return np.asarray(self.prior.family_probabilities(sizes, self.prior_values) @ by_family)

    def _weights_and_total(self, family: DeclaredPrior, clusters: np.ndarray) -> tuple[np.ndarray, float]:
        prior, sizes = family.compiled_for_items_in_order(self.prior_values), np.bincount(self.assignment)
        items, in_use = len(self.assignment), int(np.count_nonzero(sizes))
        if family.exchangeable:
            weights = prior.weight_of_old_cluster(sizes.astype(float))
        else:
            links = [prior.link_weight(earlier, items) for earlier in range(items)]
            weights = np.bincount(self.assignment, links)
        weights, of_new_cluster = np.where(sizes, weights, 0), prior.weight_of_new_cluster(items, in_use)
        return np.r_[weights[clusters], of_new_cluster], weights.sum() + of_new_cluster


def prior_for_task(task: CategoryTask, params: MixtureParams, notes: list[str]) -> DeclaredPrior:
    """Return the prior over the partitions of a task's trials. Remarks for the user are added to `notes`."""
    times = [column.name for column in task.trials.columns if column.modelled_as == "time"]
    if times and kind_of_prior(params).uses_time:
        if task.is_reordered:
            raise InputError(
                f"The rows have their times in '{times[0]}', so under prior=temporal they cannot be repeated or "
                "shuffled. Set blocks=1 and shuffle=0.",
                "prior",
            )
    elif kind_of_prior(params).uses_time:
        notes.append("No column is declared the time, so the rows are taken to be one unit of time apart.")
    elif times:
        notes.append(f"Only prior=temporal uses a column of time, so this is not modelled: {quoted_list(times)}.")
    if len(task.test) and not kind_of_prior(params).exchangeable and not len(task.test_places):
        gap = ", after the median time between rows" if times and kind_of_prior(params).uses_time else ""
        notes.append(f"Each test row is taken to come next{gap}.")
    notes += notes_on_prior(params)
    return prior_of(params, task.trials)


def places_of_queries(task: CategoryTask, prior: DeclaredPrior) -> np.ndarray:
    """Return the empty trial that each of the task's queries is predicted in, or none if they are to come next.

    The place makes a difference only if the prior is not exchangeable.
    """
    if prior.exchangeable or not len(task.test_places):
        return NO_PLACES
    return np.repeat(task.test_places, max(len(task.levels), 1))


class ShowsPartition(Protocol):
    """An algorithm that can give a view one partition of its data to draw."""

    data: Table

    def partition_to_draw(self, scene: Scene[Any, Any]) -> Partition:
        """Return the partition to plot: the current sample or, if there is none, a point estimate."""


class InfersPartitions(ShowsPartition, Protocol):
    """An algorithm that infers a posterior over partitions, and so can be drawn by the co-assignment view."""

    one_pass: bool

    def coassignment_of(self, scene: Scene[Any, Any], items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return P(same cluster) for each pair of these items, and one partition of them that sums up the posterior.

        It is chosen to minimise the expected variation of information or, in exact inference, Binder loss.
        """


class SampledPartitionsMixin(ABC):
    """A mixin that gives views the partitions of a Markov chain whose draws hold each item's "assignment"."""

    @abstractmethod
    def partition_to_draw(self, scene: Scene[Any, Any]) -> Partition:
        """Return the chain's current partition, for a view to draw."""

    def partitions(self, scene: Scene[Any, Any]) -> np.ndarray:
        """Return the sampled partitions as draws × items or, if no draw has been kept yet, just the current one."""
        if scene.summary:
            return scene.summary.sample.pooled("assignment")
        return self.partition_to_draw(scene).assignment[None]

    def coassignment_of(self, scene: Scene[Any, Any], items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return how often each pair of these items shares a cluster, and one partition that sums up the draws.

        That partition is chosen to minimise the expected variation of information.
        """
        return coassignment_in_draws(self.partitions(scene)[:, items])


def coassignment_in_draws(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the co-assignment matrix of some sampled partitions (draws × items), and a partition to sort it by.

    The partition is chosen to minimise the expected variation of information. For speed it uses only some of the draws.
    """
    enough_to_sort_by = partitions.evenly_spaced(draws, MAX_ASSIGNMENTS_FOR_SORTING // max(draws.shape[1], 1))
    return partitions.coassignment(draws), partitions.point_estimate(enough_to_sort_by)
