"""Categorisation by similarity, either to all of a category's exemplars or to its prototype.

    s(x, y) = exp(−(Σⱼ |cⱼ dⱼ|ʳ)^(p/r))                   `SimilarityLearner.log_similarities`
    S(x, A) = Σ s(x, y), over what is in memory for A     `SimilarityLearner.log_summed_similarity`
    P(A | x) ∝ S(x, A)^γ                                  `SimilarityLearner.category_probabilities`

dⱼ is the difference between x and y on column j, and cⱼ is that column's sensitivity. r is 1 for city-block distance
and 2 for Euclidean, p is 1 for an exponential gradient and 2 for a Gaussian one, and γ is the determinism.

The two models differ only in what is in memory: every example (`Exemplars`), or each category's mean (`Prototypes`).
Sources: Medin & Schaffer (1978) and Nosofsky (1986) for exemplars; Reed (1972) and Nosofsky (1987) for prototypes.
"""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np

from cogsim import progress
from cogsim.analysis.log_weights import normalise_log_weights
from cogsim.data.scaling import centre_and_spread
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.params import Auto, Control, Params, Positive, PositiveNumbers, per_column, scalar_or_tuple
from cogsim.engine.protocol import Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError
from cogsim.models.base.one_pass import OnePassState, StatelessOnePass
from cogsim.models.base.presentation import Blocks, Shuffle
from cogsim.models.clusters.category_task import CategoryTask

MAX_TRIALS = 20_000  # each trial is compared with all those before it
CELLS_PER_BATCH = 2**15  # probes are compared with memory in batches of this size, which fit in the processor's cache
MAX_DIFFERENCE = 1e100  # differences are capped at this, so that their squares cannot overflow


class SimilarityParams(Params):
    """The parameters of the exemplar and prototype models."""

    sensitivity: Annotated[
        Positive | PositiveNumbers | Auto,
        Control(
            "sensitivity",
            "How fast similarity falls along each column; a list sets attention. A mismatch multiplies similarity "
            "by exp(−c). 'auto' is 1 for a categorical column and 1 ÷ sd for a continuous one.",
            "c",
            slider="around",
        ),
    ] = "auto"
    determinism: Annotated[
        Positive, Control("determinism", "1 matches probabilities; more favours the best category.", "γ", (0.1, 10))
    ] = 1.0
    distance: Annotated[
        Literal["city-block", "euclidean"], Control("distance", "How differences on the columns add up to a distance.")
    ] = "city-block"
    gradient: Annotated[
        Literal["exponential", "gaussian"], Control("gradient", "Similarity is exp(−distance), or exp(−distance²).")
    ] = "exponential"
    blocks: Blocks = 1
    shuffle: Shuffle = 0


class SimilarityLearner(StatelessOnePass):
    """A learner that classifies each item by its similarity to what is in memory, and then learns the item's label.

    Subclasses say what is kept in memory. An item that is being classified is called a *probe*. Probes and memories are
    coded as points in one space, in which a continuous column has one axis and a categorical one has an axis per level.
    """

    state_label = "Memory"
    method = "Each response was computed from the similarity to what was in memory before it."

    def __init__(self, data: Table, inputs: Inputs, params: SimilarityParams) -> None:
        super().__init__(data, inputs, params)
        if data.label is None:
            data = data.with_inferred_label()
            if data.label is not None:
                self.notes.append(f"The last column, '{data.columns[-1].name}', is taken as the label.")
        data = with_numbers_as_continuous(data)
        self.params = params
        self.task = CategoryTask(data, inputs, params, self.notes)
        self.data = self.task.trials
        self.source_rows = self.task.presented
        features = self.task.features
        if self.task.label is None or not self.task.levels or not features:
            raise InputError(f"{data.source} needs features, and categories in a column with the role 'label'.")
        if len(self.data) > MAX_TRIALS:
            raise InputError(f"This model takes up to {MAX_TRIALS:,} trials, not {len(self.data):,}.", "blocks")

        self.category = self.data.codes(self.task.label)[0]  # each trial's category, or -1 if it has no label
        # The levels of each categorical feature, by the index of its column.
        self.levels = {index: data.levels(index) for index in features if data.columns[index].is_categorical}
        self.x = self.coded(self.data.values)  # trials × axes
        axis_counts = [len(self.levels.get(index, ())) or 1 for index in features]
        self.first_axes = np.cumsum([0, *axis_counts])[:-1]  # the index of each feature's first axis
        self.sensitivity = self._sensitivity_for(data)
        if params.sensitivity == "auto" and len(self.levels) < len(features):
            self.notes.append("Set from each column of the data: sensitivity.")
        if np.isnan(self.data.values[:, features]).any():
            self.notes.append("A cell that is missing from memory is averaged over its column.")
        self.traces = {"error": "P(error)"}
        self._responses = np.full((len(self.data), len(self.task.levels)), np.nan)  # a cache, NaN until computed

    def _sensitivity_for(self, data: Table) -> np.ndarray:
        """Return each feature's sensitivity c. Under 'auto', that is 1 if it is categorical, and otherwise 1 / sd."""
        features = self.task.features
        if self.params.sensitivity != "auto":
            return per_column("sensitivity", self.params.sensitivity, len(features))
        _, spread = centre_and_spread(data.values[:, features])
        return np.where([index in self.levels for index in features], 1.0, 1 / spread)

    @abstractmethod
    def memory(self, seen: int) -> tuple[np.ndarray, np.ndarray, list[str]]:
        """Return the exemplars or prototypes in memory after `seen` trials, as points, with categories and names."""

    @abstractmethod
    def memories_for_probes(self, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the stored exemplars or prototypes with which to compare some probes, or items to be classified.

        Probe i comes after `seen[i]` trials. The three arrays are the memories' coordinates (memories × axes, or probes
        × memories × axes if they change from trial to trial), the category of each, and whether each has been stored
        yet (probes × memories).
        """

    @property
    @abstractmethod
    def memory_size(self) -> int:
        """The most numbers that memory can hold, which decides how many items are classified in one batch."""

    @abstractmethod
    def describe_learning(self, category: str) -> str:
        """Say what happens to an item that turns out to be in this category, to complete the sentence "It ..."."""

    def coded(self, rows: np.ndarray) -> np.ndarray:
        """Return the features of these rows as points in the space in which distances are measured.

        A continuous feature is kept as it is. A categorical one gets an axis for each level, with ½ on its own level's
        axis and 0 on the others, so that any two levels are a city-block distance of 1 apart.
        """
        axes = []
        for index in self.task.features:
            cells = rows[:, [index]]
            if levels := self.levels.get(index):
                cells = np.where(np.isnan(cells), np.nan, (cells == levels) / 2)
            axes.append(cells)
        return np.hstack(axes)

    def log_similarities(
        self, probes: np.ndarray, stored: np.ndarray, is_in_memory: np.ndarray | bool = True
    ) -> np.ndarray:
        """Return the log similarity of each coded probe x to each stored exemplar or prototype y, as probes × stored.

            s(x, y) = exp(−(Σⱼ |cⱼ dⱼ|ʳ)^(p/r))

        dⱼ is their difference on feature j, and cⱼ is its sensitivity. r is 1 (city-block) or 2 (Euclidean), and p is 1
        (exponential) or 2 (Gaussian). Source: Nosofsky (1986).

        `stored` is the same for all the probes, or has a first axis for them. Where `is_in_memory` is False, s is 0.
        """
        r = 1 if self.params.distance == "city-block" else 2
        p = 2 if self.params.gradient == "gaussian" else 1
        # The differences are summed over each feature's axes, which leaves probes × stored × features.
        differences = np.add.reduceat(np.abs(probes[:, None] - stored), self.first_axes, axis=2)
        with np.errstate(over="ignore"):
            differences = np.minimum(self.sensitivity * differences, MAX_DIFFERENCE)
        if np.isnan(differences).any():
            known = np.where(np.expand_dims(is_in_memory, -1), differences, np.nan)
            differences = np.where(np.isnan(differences), difference_for_missing_cells(known, p), differences)
        distances = np.linalg.norm(differences, r, axis=2)
        return np.where(is_in_memory, -(distances**p), -np.inf)

    def log_summed_similarity(self, probes: np.ndarray, seen: int | np.ndarray) -> np.ndarray:
        """Return the log of each coded probe's summed similarity to each category, as probes × categories.

            S(x, A) = Σ s(x, y), over A's exemplars y, or over its one prototype

        Memory is as it was after `seen` trials, which is one number for all the probes or a number for each.
        """
        log_sums = np.empty((len(probes), len(self.task.levels)))
        batch_size = 1 + CELLS_PER_BATCH // self.memory_size
        for start in range(0, len(probes), batch_size):
            progress.report()
            batch = slice(start, start + batch_size)
            stored, categories, is_in_memory = self.memories_for_probes(np.broadcast_to(seen, len(probes))[batch])
            log_similarities = self.log_similarities(probes[batch], stored, is_in_memory)
            for k in range(log_sums.shape[1]):
                log_sums[batch, k] = np.logaddexp.reduce(log_similarities[:, categories == k], axis=1)
        return log_sums

    def category_probabilities(self, probes: np.ndarray, seen: int | np.ndarray) -> np.ndarray:
        """Return the probability of putting each coded probe in each category, after `seen` trials.

            P(A | x) = S(x, A)^γ / Σ S(x, B)^γ, over the categories B

        S is the summed similarity and γ is the determinism. With nothing in memory, all categories are equally likely.
        """
        log_sums = self.log_summed_similarity(probes, seen)
        is_memory_empty = np.isinf(log_sums).all(1, keepdims=True)
        log_sums = np.where(is_memory_empty, 0.0, log_sums)
        with np.errstate(over="ignore"):
            return normalise_log_weights(self.params.determinism * (log_sums - log_sums.max(1, keepdims=True)))

    def responses(self, first: int, last: int) -> np.ndarray:
        """Return trials × categories: each label's probability before feedback, on trials `first` to `last` − 1."""
        uncached = first + np.flatnonzero(np.isnan(self._responses[first:last, 0]))
        if len(uncached):
            self._responses[uncached] = self.category_probabilities(self.x[uncached], seen=uncached)
        return self._responses[first:last].copy()

    def traces_for_rows(self, first: int, last: int) -> Arrays:
        return {"error": self.task.error_probabilities(self.responses(first, last), first)}

    def explain(self, row: int) -> Decision:
        probabilities = self.responses(row, row + 1)[0]
        category = self.category[row]
        learning = (
            self.describe_learning(self.task.names[category]) if category >= 0 else "has no label, so nothing is learnt"
        )
        return Decision(
            f"Classify {self.data.item(row)}",
            tuple(self.task.names),
            ("similarity", "response"),
            np.column_stack([np.exp(self.log_summed_similarity(self.x[[row]], row)[0]), probabilities]),
            None,
            f"It {learning}.{self.task.describe_response(row, probabilities)}",
            bars=("similarity", "response"),
            legend="Similarity: to what is in memory for that category. The response is its share, to the power γ.",
            groups=tuple(range(len(probabilities))),
            items=(row,),
        )

    def resolved_params(self, state: OnePassState) -> dict[str, Any]:
        return {"sensitivity": scalar_or_tuple(self.sensitivity)}

    def summarise(self, state: OnePassState, sample: Sample) -> Mapping[str, Result]:
        seen = state.seen
        predictions = self.task.predictions(lambda: self.category_probabilities(self.coded(self.task.test), seen))
        return predictions | self.task.trial_results(lambda: self.responses(0, seen))

    def posterior_predictive(
        self, state: OnePassState, sample: Sample, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Yield copies of the trials in which each label is drawn from the learner's present response to that item."""
        probabilities = self.category_probabilities(self.x, state.seen)
        while True:
            labels = np.take(self.task.levels, rng.multinomial(1, probabilities).argmax(1))
            yield self.data.with_cells(slice(None), self.task.label, labels).values


class Exemplars(SimilarityLearner):
    """The exemplar model, or generalised context model, which keeps every labelled item in memory.

        P(A | x) ∝ (Σ s(x, y), over the exemplars y of category A)^γ

    s is similarity and γ is the determinism. Sources: Medin & Schaffer (1978); Nosofsky (1986).
    """

    def memory(self, seen: int) -> tuple[np.ndarray, np.ndarray, list[str]]:
        rows = np.flatnonzero(self.category[:seen] >= 0)
        return self.x[rows], self.category[rows], [self.data.row_names[row] for row in rows]

    def memories_for_probes(self, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows = np.flatnonzero(self.category[: seen.max()] >= 0)
        return self.x[rows], self.category[rows], rows < seen[:, None]

    @property
    def memory_size(self) -> int:
        return self.x.size

    def describe_learning(self, category: str) -> str:
        return f"is stored as an exemplar of {category}"


class Prototypes(SimilarityLearner):
    """The prototype model, which keeps in memory only the mean of each category's members so far.

        P(A | x) ∝ s(x, the mean of category A)^γ

    s is similarity and γ is the determinism. For a categorical column, the mean is the proportion of members at each
    level. Sources: Reed (1972); Nosofsky (1987).
    """

    @cached_property
    def running_means(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each category, the indices of its trials, and its prototype after 0, 1, 2, … of those trials.

        A prototype is the mean of the coded members. It leaves out missing cells, and is NaN until there is a member.
        """
        by_category = []
        for k in range(len(self.task.levels)):
            rows = np.flatnonzero(self.category == k)
            members = np.pad(self.x[rows], ((1, 0), (0, 0)), constant_values=np.nan)  # the first row is for no members
            with np.errstate(invalid="ignore"):
                means = np.nancumsum(members, 0) / np.cumsum(~np.isnan(members), 0)
            by_category.append((rows, means))
        return by_category

    def memory(self, seen: int) -> tuple[np.ndarray, np.ndarray, list[str]]:
        (prototypes,), categories, (has_members,) = self.memories_for_probes(np.array([seen]))
        return prototypes[has_members], categories[has_members], [self.task.names[k] for k in categories[has_members]]

    def memories_for_probes(self, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        member_counts = [np.searchsorted(rows, seen) for rows, _ in self.running_means]
        prototypes = [means[counts] for (_, means), counts in zip(self.running_means, member_counts, strict=True)]
        return np.stack(prototypes, axis=1), np.arange(len(prototypes)), np.column_stack(member_counts) > 0

    @property
    def memory_size(self) -> int:
        return len(self.task.levels) * self.x.shape[1]

    def describe_learning(self, category: str) -> str:
        return f"is averaged into the prototype of {category}"


def with_numbers_as_continuous(data: Table) -> Table:
    """Return the table with a feature made continuous if it was guessed to be categorical for having only two values.

    This applies only to numbers. Sizes of 10 and 50 are read as two levels, but a distance needs them as numbers.
    Columns of 0 and 1 are left alone.
    """
    for index, column in enumerate(data.columns):
        is_feature = column.kind == "categorical" and column.role in ("", "stimulus")
        was_guessed = is_feature and not (column.levels or column.kind_is_declared) and len(data.levels(index)) <= 2
        if was_guessed and data.levels(index) != [0, 1]:
            data = data.with_column(index, replace(column, kind="continuous"))
    return data


def difference_for_missing_cells(differences: np.ndarray, power: int) -> np.ndarray:
    """For each item being classified and each feature, return the difference to assume where a stored value is missing.

    `differences` is classified items × stored items × features, with NaN where it is unknown. The result is the
    difference d whose similarity, exp(−d^power), is the mean of the known ones' similarities. If none is known, it is
    0.
    """
    known_counts = np.count_nonzero(~np.isnan(differences), axis=1, keepdims=True)
    log_sums = np.logaddexp.reduce(np.nan_to_num(-(differences**power), nan=-np.inf), axis=1, keepdims=True)
    minus_log_means = np.where(known_counts, np.log(np.maximum(known_counts, 1)) - log_sums, 0)
    return minus_log_means.clip(0) ** (1 / power)
