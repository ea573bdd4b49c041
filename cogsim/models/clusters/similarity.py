"""Categorisation by similarity, either to all of a category's exemplars or to its prototype.

The two models differ only in what is in memory: every example (`Exemplars`), or each category's mean (`Prototypes`).
Their equations are in compiled/learners/similarity.py.

Sources: Medin & Schaffer (1978) and Nosofsky (1986) for exemplars; Reed (1972) and Nosofsky (1987) for prototypes.
"""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from cogsim import compiled, progress
from cogsim.data.scaling import centre_and_spread
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.params import Auto, Control, Params, Positive, PositiveNumbers, per_column, scalar_or_tuple
from cogsim.engine.protocol import Inputs
from cogsim.models.base.one_pass import OnePassState
from cogsim.models.base.presentation import Blocks, Shuffle
from cogsim.models.clusters.supervised_learner import CompiledCall, SupervisedLearner, Trials, distinct_rows

ITEMS_PER_CALL = 500  # long work is divided into calls of this many items, between which it can be cancelled
MAX_KEPT_STIMULI = 500  # with more distinct stimuli than this, a similarity is computed anew whenever it is needed


DETERMINISM = Control("determinism", "1 matches probabilities; more favours the best category.", "γ", (0.1, 10))


class SimilarityParams(Params):
    """The parameters that the exemplar and prototype models share."""

    sensitivity: Annotated[
        Positive | PositiveNumbers | Auto,
        Control(
            "sensitivity",
            "How fast similarity falls along each column; a list sets attention. A mismatch multiplies similarity "
            "by exp(−c). 'auto' is 1 for a categorical column and 1 ÷ sd for a continuous one.",
            "c",
            slider="around",
            usually_fitted=True,
        ),
    ] = "auto"
    determinism: Annotated[Positive, DETERMINISM] = 1.0
    distance: Annotated[
        Literal["city-block", "euclidean"], Control("distance", "How differences on the columns add up to a distance.")
    ] = "city-block"
    gradient: Annotated[
        Literal["exponential", "gaussian"], Control("gradient", "Similarity is exp(−distance), or exp(−distance²).")
    ] = "exponential"


class PrototypeParams(SimilarityParams):
    blocks: Blocks = 1
    shuffle: Shuffle = 0


class ExemplarParams(SimilarityParams):
    # In the prototype model only its product with the sensitivity matters, so there it is not usually fitted.
    determinism: Annotated[Positive, replace(DETERMINISM, usually_fitted=True)] = 1.0
    forgetting: Annotated[
        float,
        Field(ge=0, le=1000),
        Control("forgetting", "Each later trial multiplies an exemplar's weight by exp(−f).", "f", (0, 1)),
    ] = 0.0
    background_noise: Annotated[
        float,
        Field(ge=0, le=1e9),
        Control(
            "background noise",
            "Added to each category's summed similarity, so that responses are near chance until exemplars build up.",
            "b",
            (0, 10),
            usually_fitted=True,
        ),
    ] = 0.0
    blocks: Blocks = 1
    shuffle: Shuffle = 0


class Comparison(NamedTuple):
    """An item's similarity to each distinct exemplar or prototype in memory, with the categories and names of those."""

    similarities: np.ndarray
    categories: np.ndarray
    names: list[str]


class SimilarityLearner(SupervisedLearner):
    """A learner that classifies each item by its similarity to what is in memory. Subclasses say what that is."""

    state_label = "Memory"
    method = "Each response was computed from the similarity to what was in memory before it."
    max_trials = 20_000  # each trial is compared with all those before it

    def __init__(self, data: Table, inputs: Inputs, params: SimilarityParams) -> None:
        super().__init__(data, inputs, params)
        self.params = params
        self.sensitivity = self._sensitivities()
        if params.sensitivity == "auto" and self.coding.has_continuous_features:
            self.notes.append("Set from each column of the data: sensitivity.")
        if self.has_missing_cells:
            self.notes.append("A cell that is missing from memory is averaged over its column.")
        # These two are caches, of trials × categories. A trial's responses are NaN until they have been computed.
        self._responses = np.full((len(self.data), len(self.task.levels)), np.nan)
        self._log_sums = np.empty_like(self._responses)

    def _sensitivities(self) -> np.ndarray:
        """Return each feature's sensitivity c. Under 'auto', that is 1 if it is categorical, and otherwise 1 / sd."""
        features = self.task.features
        if self.params.sensitivity != "auto":
            return per_column("sensitivity", self.params.sensitivity, len(features))
        _, spread = centre_and_spread(self.stimuli.values[:, features])
        return np.where([index in self.coding.levels for index in features], 1.0, 1 / spread)

    @property
    def metric_options(self) -> tuple[bool, bool, bool]:
        """Whether the distance is Euclidean, whether the gradient is Gaussian, and whether memory can lack cells."""
        return self.params.distance == "euclidean", self.params.gradient == "gaussian", self.has_missing_cells

    @abstractmethod
    def compare_with_memory(self, row: np.ndarray, seen: int) -> Comparison:
        """Return the similarity of one whole row to what is in memory after `seen` trials."""

    @abstractmethod
    def describe_learning(self, category: str) -> str:
        """Say what happens to an item that turns out to be in this category, to complete the sentence "It ..."."""

    def describe_similarity(self) -> str:
        """Say what the column "similarity" of a decision holds."""
        return "to what is in memory for that category"

    def category_probabilities(self, rows: np.ndarray, seen: int) -> np.ndarray:
        probabilities = np.empty((len(rows), len(self.task.levels)))
        for start, stop in batches(0, len(rows)):
            trials = self.trials_with_probes(rows[start:stop], seen)
            probabilities[start:stop] = self.run_through(trials, stop - start)["responses"]
        return probabilities

    def _compute_trials(self, first: int, last: int) -> None:
        """Fill the caches for the trials from `first` to `last` − 1."""
        for start, stop in batches(first, last):
            if np.isnan(self._responses[start:stop]).any():
                arrays = self.run_through(self.trials.up_to(stop), stop - start)
                self._log_sums[start:stop] = arrays["log_sums"][: stop - start]
                self._responses[start:stop] = arrays["responses"]

    def responses(self, first: int, last: int) -> np.ndarray:
        self._compute_trials(first, last)
        return self._responses[first:last].copy()

    def summed_similarities(self, first: int, last: int) -> np.ndarray:
        """Return trials × categories: the summed similarity, with any background noise, on `first` to `last` − 1."""
        self._compute_trials(first, last)
        return np.asarray(np.exp(self._log_sums[first:last]))

    def latent_values(self, state: OnePassState) -> Mapping[str, np.ndarray]:
        sums = self.summed_similarities(0, state.seen)
        by_category = {f"similarity: {name}": values for name, values in self.task.by_category(sums).items()}
        return by_category | {"total_similarity": sums.sum(1)}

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
            np.column_stack([self.summed_similarities(row, row + 1)[0], probabilities]),
            None,
            f"It {learning}.{self.task.describe_response(row, probabilities)}",
            bars=("similarity", "response"),
            legend=f"Similarity: {self.describe_similarity()}. The response is its share, to the power γ.",
            groups=tuple(range(len(probabilities))),
            items=(row,),
        )

    def resolved_params(self, state: OnePassState) -> dict[str, Any]:
        return {"sensitivity": scalar_or_tuple(self.sensitivity)}


class Exemplars(SimilarityLearner):
    """The exemplar model, or generalised context model, which keeps every labelled item in memory.

        P(A | x) ∝ (b + Σ exp(−f × lag) s(x, y), over the exemplars y of category A)^γ

    s is similarity, γ is the determinism, f is the forgetting and b is the background noise. Sources: Medin & Schaffer
    (1978); Nosofsky (1986); Nosofsky, Kruschke & McKinley (1992).
    """

    params: ExemplarParams

    @cached_property
    def distinct_exemplars(self) -> tuple[np.ndarray, np.ndarray]:
        """The trial on which each distinct pair of a stimulus and a category is first stored, and each trial's pair.

        A trial that has no label has -1 for its pair.
        """
        labelled = np.flatnonzero(self.category >= 0)
        first_appearances, pairs = distinct_rows(np.column_stack([self.trials.shown, self.category])[labelled])
        stored_as = np.full(len(self.data), -1, np.int64)
        stored_as[labelled] = pairs
        return labelled[first_appearances], stored_as

    @property
    def numeric_params(self) -> dict[str, float | np.ndarray]:
        return {
            "sensitivity": self.sensitivity.copy(),
            "determinism": self.params.determinism,
            "forgetting": self.params.forgetting,
            "background_noise": self.params.background_noise,
        }

    def bind(self, trials: Trials) -> CompiledCall:
        first_trials, stored_as = self.distinct_exemplars
        exemplars = np.zeros(len(first_trials), compiled.learners.similarity.MEMORY)
        exemplars["point"] = self.trials.shown[first_trials]
        exemplars["category"] = self.category[first_trials]
        seen = len(trials.categories)
        stimuli_repeat = len(trials.points) < len(trials.shown)
        kept_rows = len(trials.points) if stimuli_repeat and len(trials.points) <= MAX_KEPT_STIMULI else 1
        arrays = {
            "exemplars": exemplars,
            "assumed": np.zeros(len(self.sensitivity)),
            "retention": np.empty(seen),
            "compared": np.empty(kept_rows, np.int64),
            "similarities": np.empty((kept_rows, len(exemplars))),
            "log_sums": np.empty((len(trials.shown), len(self.task.levels))),
        }
        stimuli = trials.points, trials.own_axes, trials.shown, stored_as[:seen]
        classify = compiled.learners.similarity.classify_by_exemplars
        return CompiledCall(partial(classify, *stimuli, *self.metric_options, *arrays.values()), arrays)

    def compare_with_memory(self, row: np.ndarray, seen: int) -> Comparison:
        first_trials = self.distinct_exemplars[0]
        stored = first_trials[first_trials < seen]
        arrays = self.run_through(self.trials_with_probes(row[None], seen), 1)
        similarities = arrays["similarities"][arrays["compared"].argmax()]  # only this item's row has been filled
        names = [self.data.row_names[trial] for trial in stored]
        return Comparison(similarities[: len(stored)], self.category[stored], names)

    def describe_learning(self, category: str) -> str:
        return f"is stored as an exemplar of {category}"

    def describe_similarity(self) -> str:
        forgetting = ", with older exemplars counting less" if self.params.forgetting else ""
        noise = ", plus the background noise" if self.params.background_noise else ""
        return f"{super().describe_similarity()}{forgetting}{noise}"


class Prototypes(SimilarityLearner):
    """The prototype model, which keeps in memory only the mean of each category's members so far.

        P(A | x) ∝ s(x, the mean of category A)^γ

    s is similarity and γ is the determinism. For a categorical column, the mean is the proportion of members at each
    level. Sources: Reed (1972); Nosofsky (1987).
    """

    @property
    def numeric_params(self) -> dict[str, float | np.ndarray]:
        return {"sensitivity": self.sensitivity.copy(), "determinism": self.params.determinism}

    def bind(self, trials: Trials) -> CompiledCall:
        category_count = len(self.task.levels)
        prototypes = np.zeros(category_count, compiled.learners.similarity.MEMORY)
        prototypes["point"] = prototypes["category"] = np.arange(category_count)
        arrays = {
            "prototypes": prototypes,
            "assumed": np.zeros(len(self.sensitivity)),
            "means": np.empty((category_count, trials.points.shape[1])),
            "cell_counts": np.empty((category_count, trials.points.shape[1])),
            "log_sums": np.empty((len(trials.shown), category_count)),
        }
        classify = compiled.learners.similarity.classify_by_prototypes
        return CompiledCall(partial(classify, *trials, *self.metric_options, *arrays.values()), arrays)

    def compare_with_memory(self, row: np.ndarray, seen: int) -> Comparison:
        arrays = self.run_through(self.trials_with_probes(row[None], seen), 1)
        categories = np.flatnonzero(arrays["prototypes"]["count"])
        names = [self.task.names[k] for k in categories]
        return Comparison(np.exp(arrays["log_sums"][0, categories]), categories, names)

    def describe_learning(self, category: str) -> str:
        return f"is averaged into the prototype of {category}"


def batches(first: int, last: int) -> Iterator[tuple[int, int]]:
    """Yield the start and stop of each batch of the items from `first` to `last` − 1, unless it is cancelled."""
    for start in range(first, last, ITEMS_PER_CALL):
        progress.report()
        yield start, min(start + ITEMS_PER_CALL, last)
