"""The stimuli and any further modalities, with one Z behind them all, and what is summarised from draws of it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from cogsim import compiled
from cogsim.compiled.runtime.named_values import placeholder_record
from cogsim.data.table import Table
from cogsim.engine.protocol import Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result
from cogsim.errors import InputError, plural, quoted_list
from cogsim.models.base.labelling import without_label
from cogsim.models.base.query_rows import match_test_columns
from cogsim.models.features import novelty
from cogsim.models.features.buffet import Mark
from cogsim.models.features.draws import batches, best_of, in_use, ownership_results
from cogsim.models.features.params import KINDS
from cogsim.parts import ising_prior
from cogsim.parts.feature_likelihoods import Likelihood, LinearGaussian, NoisyOr, alone, not_binary, prefixed
from cogsim.parts.hyperparameters import HyperparameterValues

MOST_MODALITIES = 8
TEST_CELLS, TEST_DRAWS = 100_000, (100, 4000)  # cells weighed in all, within these numbers of draws


@dataclass(frozen=True)
class Features:
    """One sample in one modality, with only the features that are in use."""

    ids: np.ndarray
    ownership: np.ndarray
    images: np.ndarray
    rebuilt: Callable[[np.ndarray], np.ndarray]  # the mean of these rows


def lined_up(table: Table, data: Table, notes: list[str]) -> Table:
    """A modality's rows in the data's order: by name if both have names, else as they stand."""
    if table.names and data.names and table.names != data.names:
        for name in [name for name, count in Counter(table.names).items() if count > 1][:1]:
            raise InputError(f"Two rows of {table.source} are called '{name}'. Rename one, or use the stimuli's order.")
        rows = {name: row for row, name in enumerate(table.names)}
        if not (shared := rows.keys() & data.names):
            raise InputError(f"No row of {table.source} is named as one of {data.source}, such as '{data.names[0]}'.")
        if strangers := [name for name in rows if name not in shared]:
            notes.append(
                f"Of {table.source}, the rows {quoted_list(strangers, 3)} are not among the stimuli, and are not used."
            )
        cells = np.vstack([table.values, np.full(len(table.columns), np.nan)])
        return replace(table, values=cells[[rows.get(name, -1) for name in data.names]], names=data.names)
    if len(table) != len(data):
        raise InputError(
            f"{table.source} has {plural(len(table), 'row')} and {data.source} has {len(data):,}. "
            "Give a row for each item, left empty if it was not sensed, or name the rows of both."
        )
    return replace(table, names=data.names)


def likelihood_kinds(params: Any, tables: list[Table]) -> list[str]:
    given = [word.strip() for word in getattr(params, "modality_likelihoods", "auto").split(",")]
    if len(given) not in (1, len(tables)) and tables:
        raise InputError(f"There are {len(tables)} further modalities, not {len(given)}.", "modality_likelihoods")
    words = given * len(tables) if len(given) == 1 else given[: len(tables)]
    return [KINDS[not len(not_binary(t.values))] if w == "auto" else w for w, t in zip(words, tables, strict=True)]


class Senses:
    def __init__(self, data: Table, inputs: Inputs, params: Any, notes: list[str]) -> None:
        further = {
            key: lined_up(without_label(t, notes), data, notes)
            for key, t in inputs.items()
            if key.startswith("modality")
        }
        if len(further) > MOST_MODALITIES:
            raise InputError(f"There can be up to {MOST_MODALITIES} further modalities.")
        self.data, self.params, self.proximity = data, params, getattr(params, "proximity", 0.0)
        self._gaussian: compiled.likelihoods.linear_gaussian.Pixels | None = None
        self.modalities: dict[str, Likelihood] = {}  # the stimuli's key is empty
        self.pixels, self.kinds = 0, [params.likelihood, *likelihood_kinds(params, list(further.values()))]
        for (key, table), kind in zip({"": data, **further}.items(), self.kinds, strict=True):
            binary = kind == "noisy-or"
            self.modalities[key] = (
                NoisyOr(table, params, key, self.pixels) if binary else LinearGaussian(table, params, key)
            )
            self.pixels += binary * len(table.columns)
            notes += [f"The input '{key}', {table.source}, is {kind}."] * bool(key)
        self.hyperparameters = tuple(hyper for each in self.modalities.values() for hyper in each.hyperparameters)
        self.marks = {"images": Mark({"pixel": self.pixels}, 0, 1)} if self.pixels else {}
        self.test = (
            None if "test" not in inputs else match_test_columns(inputs["test"], data, range(len(data.columns)), notes)
        )
        if self.test is not None and params.likelihood == "noisy-or":
            NoisyOr(self.test, params)  # which checks it
        if missing := sum(int(np.isnan(each.cells).sum()) for each in self.modalities.values()):
            notes.append(f"{plural(missing, 'missing cell')}: summed out.")
        if self.proximity and not (params.likelihood == "noisy-or" and data.picture_shape):
            self.proximity = 0.0
            notes.append("proximity has no effect: it needs images, and likelihood=noisy-or.")
        if self.proximity and params.phi == "learn":
            raise InputError("With proximity above 0, phi must be held at a number.", "proximity")
        if self.proximity and self.test is not None:
            notes.append("For the test rows, any new features are weighed as if proximity were 0.")

    @property
    def pixel_names(self) -> list[str]:
        """Of the noisy-OR modalities, whose feature images lie end to end."""
        return [
            f"{key}: {heading}" if key else heading
            for key, modality in self.modalities.items()
            if isinstance(modality, NoisyOr)
            for heading in modality.data.column_names
        ]

    def of_kind(self, kind: type) -> list[Any]:
        """The modalities that have this kind of likelihood."""
        return [modality for modality in self.modalities.values() if isinstance(modality, kind)]

    def gaussian(self, values: HyperparameterValues) -> "compiled.likelihoods.linear_gaussian.Pixels":
        """The real-valued pixels, grouped by the rows that they are missing from. They are sorted only once."""
        if self._gaussian is None:
            groups = [
                (values.indices_of(modality.hyperparameters), modality.cells[:, pixels])
                for modality in self.of_kind(LinearGaussian)
                for pixels in modality.groups
            ]
            self._gaussian = compiled.likelihoods.linear_gaussian.grouped(groups, len(self.data))
        return self._gaussian

    @cached_property
    def lattice(self) -> "compiled.likelihoods.noisy_or.Lattice":
        if not (self.proximity and (shape := self.data.picture_shape)):
            return compiled.likelihoods.noisy_or.Lattice(0.0, 0.0, np.empty((0, 4), dtype=np.int64))
        channels = 3 if self.data.in_colour else 1
        normaliser = channels * ising_prior.log_normaliser(*shape, self.params.phi, self.proximity)
        return compiled.likelihoods.noisy_or.Lattice(
            self.proximity, normaliser, ising_prior.neighbours(*shape, channels)
        )

    def blank(
        self, values: HyperparameterValues, capacity: int, rule: Any = None
    ) -> "compiled.likelihoods.multimodal.Senses":
        binary = [(values.indices_of(each.hyperparameters), each.cells) for each in self.of_kind(NoisyOr)]
        unruled = compiled.likelihoods.label_rule.Rule(
            placeholder_record("lapse"), 0.0, np.zeros(0, dtype=np.int64), np.zeros((capacity, 0), np.uint8)
        )
        return compiled.likelihoods.multimodal.Senses(
            compiled.likelihoods.linear_gaussian.blank(self.gaussian(values), values.array, capacity),
            compiled.likelihoods.noisy_or.blank(binary, len(self.data), self.lattice, values.array, capacity),
            unruled if rule is None else rule,
            bool(self.gaussian(values).x.size),
            bool(binary),
            rule is not None,
            np.zeros(1, dtype=np.int64),
        )

    def features_of(self, draw: Arrays, key: str = "") -> Features:
        (ids, draw), modality = in_use(draw, self.marks), self.modalities[key]
        z = np.pad(draw["ownership"], ((0, len(self.data) - len(draw["ownership"])), (0, 0)))
        images = modality.images(alone(draw))[0]
        return Features(ids, z, images, lambda rows: modality.expected(alone(draw), (z[rows] @ images)[None])[0])

    def results(self, pooled: Callable[[], Arrays], noun: str) -> dict[str, Result]:
        draws = cache(pooled)
        best, items, results = cache(lambda: best_of(draws(), self.marks)), (noun, self.data.row_names), {}
        for key, modality in self.modalities.items():
            columns = ("column", modality.data.column_names)
            results[prefixed(key, "reconstruction")] = Result(
                partial(self.reconstruction, draws, modality), items, columns
            )
            images = partial(lambda key: self.features_of(best(), key).images, key)
            results[prefixed(key, "images")] = Result(images, ("feature", 1), columns)
        if self.test is not None:
            most, rows = int(np.clip(TEST_CELLS // self.test.values.size, *TEST_DRAWS)), (noun, self.test.row_names)
            results["log_predictive"] = Result(lambda: novelty.averaged(draws(), most, self.log_chances), rows)
        return {**ownership_results(draws, best, items), **results}

    def reconstruction(self, draws: Callable[[], Arrays], modality: Likelihood) -> np.ndarray:
        """The posterior mean of every cell, missing ones included."""
        means = (
            modality.expected(batch, batch["ownership"] @ modality.images(batch)).sum(0)
            for batch in batches(draws(), modality.cells.shape[1], "Reconstructing")
        )
        return np.asarray(sum(means)) / len(draws()["ownership"])

    def log_chances(self, draw: Arrays) -> list[float]:
        assert self.test is not None
        draw, modality = in_use(draw, self.marks)[1], self.modalities[""]

        def log_fits(x: np.ndarray, owned: np.ndarray, new: np.ndarray) -> np.ndarray:
            return modality.log_fits(alone(draw), owned[None].astype(float), x, new)[0]

        return [novelty.log_chance(draw, 1, partial(log_fits, x)) for x in self.test.values]
