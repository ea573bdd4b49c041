"""Categorising by similarity, to each category's prototype or to all its exemplars.

similarity = exp(−(Σ |cⱼ · dⱼ|ʳ)^(p/r)),   P(category) ∝ (its summed similarity)^γ
"""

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
from cogsim.models.clusters.labels import Task

MOST_TRIALS = 20_000  # each is compared with all before it
CELLS_AT_ONCE = 2**15  # which stay in the processor's cache
FARTHEST = 1e100  # beyond it a square overflows


class SimilarityParams(Params):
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
    distance: Annotated[Literal["city-block", "euclidean"], Control("distance", "How the columns combine.")] = (
        "city-block"
    )
    gradient: Annotated[
        Literal["exponential", "gaussian"], Control("gradient", "Similarity is exp(−distance), or exp(−distance²).")
    ] = "exponential"
    blocks: Blocks = 1
    shuffle: Shuffle = 0


def with_measurements(data: Table) -> Table:
    """Sizes of 10 and 50 are read as two levels, but a distance needs them as numbers."""
    for index, column in enumerate(data.columns):
        is_feature = column.kind == "categorical" and column.role in ("", "stimulus")
        guessed = is_feature and not (column.levels or column.kind_is_declared) and len(data.levels(index)) <= 2
        if guessed and data.levels(index) != [0, 1]:
            data = data.with_column(index, replace(column, kind="continuous"))
    return data


def typical(gaps: np.ndarray, power: int) -> np.ndarray:
    """For each probe and column, the gap whose similarity is the mean of the known ones'. With none known, 0."""
    known = np.count_nonzero(~np.isnan(gaps), axis=1, keepdims=True)
    log_sums = np.logaddexp.reduce(np.nan_to_num(-(gaps**power), nan=-np.inf), axis=1, keepdims=True)
    return np.where(known, np.log(np.maximum(known, 1)) - log_sums, 0).clip(0) ** (1 / power)


class Exemplars(StatelessOnePass):
    state_label, method = "Memory", "Each response was computed from the similarity to what was in memory before it."

    def __init__(self, data: Table, inputs: Inputs, params: SimilarityParams) -> None:
        super().__init__(data, inputs, params)
        if data.label is None and (data := data.with_inferred_label()).label is not None:
            self.notes.append(f"The last column, '{data.columns[-1].name}', is taken as the label.")
        data = with_measurements(data)
        self.task, self.params = Task(data, inputs, params, self.notes), params
        self.data, self.source_rows, features = self.task.trials, self.task.presented, self.task.features
        if self.task.label is None or not self.task.levels or not features:
            raise InputError(f"{data.source} needs features, and categories in a column with the role 'label'.")
        if len(self.data) > MOST_TRIALS:
            raise InputError(f"This model takes up to {MOST_TRIALS:,} trials, not {len(self.data):,}.", "blocks")
        self.category = self.data.codes(self.task.label)[0]
        self.levels = {index: data.levels(index) for index in features if data.columns[index].is_categorical}
        self.x = self.coded(self.data.values)
        self.starts = np.cumsum([0, *(len(self.levels.get(index, [0])) or 1 for index in features)])[:-1]
        spread = centre_and_spread(data.values[:, features])[1]
        automatic = np.where([index in self.levels for index in features], 1.0, 1 / spread)
        given = params.sensitivity
        self.sensitivity = automatic if given == "auto" else per_column("sensitivity", given, len(features))
        if given == "auto" and len(self.levels) < len(features):
            self.notes.append("Set from the data, column by column: sensitivity.")
        if np.isnan(self.data.values[:, features]).any():
            self.notes.append("A cell that is missing from memory is averaged over its column.")
        self.traces, self._responses = {"error": "P(error)"}, np.full((len(self.data), len(self.task.levels)), np.nan)

    @property
    def memory_size(self) -> int:
        return self.x.size

    def coded(self, rows: np.ndarray) -> np.ndarray:
        """A level is half a unit along an axis of its own, so that any two levels are one unit apart."""
        cells = [rows[:, [index]] for index in self.task.features]
        for place, index in enumerate(self.task.features):
            if self.levels.get(index):
                cells[place] = np.where(np.isnan(cells[place]), np.nan, (cells[place] == self.levels[index]) / 2)
        return np.hstack(cells)

    def memory(self, seen: int) -> tuple[np.ndarray, np.ndarray, list[str]]:
        """What a probe is compared with: coded rows, their categories and their names."""
        rows = np.flatnonzero(self.category[:seen] >= 0)
        return self.x[rows], self.category[rows], [self.data.row_names[row] for row in rows]

    def memories(self, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """After each of these numbers of trials: the coded rows, their categories, and which are in memory yet."""
        rows = np.flatnonzero(self.category[: seen.max()] >= 0)
        return self.x[rows], self.category[rows], rows < seen[:, None]

    def log_similarities(self, probes: np.ndarray, stored: np.ndarray, held: Any = True) -> np.ndarray:
        """`stored` is the same for all probes, or has an axis for them. What is not `held` resembles nothing."""
        gaps = np.add.reduceat(np.abs(probes[:, None] - stored), self.starts, axis=2)
        with np.errstate(over="ignore"):
            gaps = np.minimum(self.sensitivity * gaps, FARTHEST)
        power = 2 if self.params.gradient == "gaussian" else 1
        if np.isnan(gaps).any():
            gaps = np.where(np.isnan(gaps), typical(np.where(np.expand_dims(held, -1), gaps, np.nan), power), gaps)
        distances = np.linalg.norm(gaps, 1 if self.params.distance == "city-block" else 2, axis=2)
        return np.where(held, -(distances**power), -np.inf)

    def log_support(self, probes: np.ndarray, seen: int | np.ndarray) -> np.ndarray:
        """probes × categories: the log of the summed similarity, after so many trials for all or for each."""
        support, size = np.empty((len(probes), len(self.task.levels))), 1 + CELLS_AT_ONCE // self.memory_size
        for start in range(0, len(probes), size):
            progress.report()
            stored, categories, held = self.memories(np.broadcast_to(seen, len(probes))[start : start + size])
            logs = self.log_similarities(probes[start : start + size], stored, held)
            for k in range(support.shape[1]):
                support[start : start + size, k] = np.logaddexp.reduce(logs[:, categories == k], axis=1)
        return support

    def chances(self, probes: np.ndarray, seen: int | np.ndarray) -> np.ndarray:
        """With nothing in memory, it guesses."""
        support = self.log_support(probes, seen)
        support = np.where(np.isinf(support).all(1, keepdims=True), 0.0, support)
        with np.errstate(over="ignore"):
            return normalise_log_weights(self.params.determinism * (support - support.max(1, keepdims=True)))

    def responses(self, first: int, last: int) -> np.ndarray:
        if len(new := first + np.flatnonzero(np.isnan(self._responses[first:last, 0]))):
            self._responses[new] = self.chances(self.x[new], new)
        return self._responses[first:last].copy()

    def traces_for_rows(self, first: int, last: int) -> Arrays:
        return {"error": self.task.errors(self.responses(first, last), first)}

    def learnt(self, category: str) -> str:
        return f"is stored as an exemplar of {category}"

    def explain(self, row: int) -> Decision:
        name, chances, k = self.data.item(row), self.responses(row, row + 1)[0], self.category[row]
        did = self.learnt(self.task.names[k]) if k >= 0 else "has no label, so nothing is learnt"
        return Decision(
            f"Classify {name}",
            tuple(self.task.names),
            ("similarity", "response"),
            np.column_stack([np.exp(self.log_support(self.x[[row]], row)[0]), chances]),
            None,
            f"It {did}.{self.task.said(row, chances)}",
            legend="Similarity: to what is in memory for that category. The response is its share, to the power γ.",
            groups=tuple(range(len(chances))),
            items=(row,),
        )

    def resolved_params(self, state: OnePassState) -> dict[str, Any]:
        return {"sensitivity": scalar_or_tuple(self.sensitivity)}

    def summarise(self, state: OnePassState, sample: Sample) -> Mapping[str, Result]:
        seen = state.seen
        tested = self.task.predictions(lambda: self.chances(self.coded(self.task.test), seen))
        return tested | self.task.trial_results(seen, lambda: self.responses(0, seen))

    def posterior_predictive(
        self, state: OnePassState, sample: Sample, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """The same items, each with a label drawn as the trained learner would give it."""
        chances = self.chances(self.x, state.seen)
        while True:
            labels = np.take(self.task.levels, rng.multinomial(1, chances).argmax(1))
            yield self.data.with_cells(slice(None), self.task.label, labels).values


class Prototypes(Exemplars):
    """A prototype is its category's mean: for a categorical column, the share of each level."""

    def memory(self, seen: int) -> tuple[np.ndarray, np.ndarray, list[str]]:
        (means,), categories, (held,) = self.memories(np.array([seen]))
        return means[held], categories[held], [self.task.names[k] for k in categories[held]]

    def memories(self, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        members = [np.searchsorted(rows, seen) for rows, _ in self.courses]
        means = [course[count] for (_, course), count in zip(self.courses, members, strict=True)]
        return np.stack(means, axis=1), np.arange(len(means)), np.column_stack(members) > 0

    @cached_property
    def courses(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each category's trials, and its mean after none, one, two… of them."""
        found = []
        for k in range(len(self.task.levels)):
            rows = np.flatnonzero(self.category == k)
            x = np.pad(self.x[rows], ((1, 0), (0, 0)), constant_values=np.nan)
            with np.errstate(invalid="ignore"):
                found.append((rows, np.nancumsum(x, 0) / np.cumsum(~np.isnan(x), 0)))
        return found

    @property
    def memory_size(self) -> int:
        return len(self.task.levels) * self.x.shape[1]

    def learnt(self, category: str) -> str:
        return f"is averaged into the prototype of {category}"
