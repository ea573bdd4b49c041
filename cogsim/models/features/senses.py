"""The stimuli and any further modalities, with one Z behind them all, and what is summarised from draws of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from cogsim import kernels, progress
from cogsim.data.table import Table
from cogsim.engine.protocol import Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result
from cogsim.errors import InputError, listed, plural
from cogsim.models.features import ising, novelty
from cogsim.models.features.buffet import Mark, best_of, in_use
from cogsim.models.features.likelihoods import Likelihood, LinearGaussian, NoisyOr, not_binary
from cogsim.models.features.params import KINDS
from cogsim.models.probes import matched

BATCH_CELLS = 2**22
MOST_MODALITIES = 8
TEST_CELLS, TEST_DRAWS = 100_000, (100, 4000)  # cells weighed in all, within these numbers of draws


@dataclass(frozen=True)
class Features:
    """One sample in one modality, with only the features that are in use."""

    ids: np.ndarray
    ownership: np.ndarray
    images: np.ndarray
    rebuilt: Callable[[np.ndarray], np.ndarray]  # the mean of these rows


def unlabelled(data: Table) -> Table:
    """Images without the label that follows their pixels."""
    if not data.picture_shape or data.pixel_count == len(data.columns):
        return data
    return replace(data.without_columns([-1]), image_shape=data.picture_shape)


def lined_up(table: Table, data: Table, notes: list[str]) -> Table:
    """A modality's rows in the data's order: by name if both have names that differ, else as they stand."""
    if table.names and len(set(table.names)) == len(table) and len(set(data.names)) == len(data):
        rows = {name: row for row, name in enumerate(table.names)}
        if not (shared := rows.keys() & data.names):
            raise InputError(f"No row of {table.source} is named as one of {data.source}, such as '{data.names[0]}'.")
        if strangers := [name for name in rows if name not in shared]:
            notes.append(
                f"Of {table.source}, the rows {listed(strangers, 3)} are not among the stimuli, and are not used."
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
        further = {key: lined_up(unlabelled(t), data, notes) for key, t in inputs.items() if key.startswith("modality")}
        if len(further) > MOST_MODALITIES:
            raise InputError(f"There can be up to {MOST_MODALITIES} further modalities.")
        self.data, self.params, self.proximity = data, params, getattr(params, "proximity", 0.0)
        self.modalities: dict[str, Likelihood] = {}  # the stimuli's key is empty
        self.pixels, kinds = 0, [params.likelihood, *likelihood_kinds(params, list(further.values()))]
        for number, ((key, table), kind) in enumerate(zip({"": data, **further}.items(), kinds, strict=True), 1):
            binary = kind == "noisy-or"
            self.modalities[key] = (
                NoisyOr(table, params, number, self.pixels) if binary else LinearGaussian(table, params, number)
            )
            self.pixels += binary * len(table.columns)
            notes += [f"Modality {number}, {table.source}, is {kind}."] * bool(key)
        self.hypers = tuple(hyper for each in self.modalities.values() for hyper in each.hypers)
        self.marks = {"images": Mark({"pixel": self.pixels}, 0, 1)} if self.pixels else {}
        self.test = None if "test" not in inputs else matched(inputs["test"], data, range(len(data.columns)), notes)
        if self.test is not None and params.likelihood == "noisy-or":
            NoisyOr(self.test, params)  # which checks it
        if missing := sum(int(np.isnan(each.cells).sum()) for each in self.modalities.values()):
            notes.append(f"{plural(missing, 'missing cell')}: summed out.")
        self.proximity *= params.likelihood == "noisy-or" and data.picture_shape is not None
        if self.proximity and params.phi == "learn":
            raise InputError("With proximity above 0, phi must be held at a number.", "proximity")
        if self.proximity and self.test is not None:
            notes.append("For the test rows, any new features are weighed as if proximity were 0.")

    def placed(self, kind: type) -> list[tuple[int, Any]]:
        """The modalities of one kind, each with where its hyperparameters begin; α is before them all."""
        each = list(self.modalities.values())
        places = np.cumsum([1, *(len(modality.hypers) for modality in each)]).tolist()
        return [(place, modality) for place, modality in zip(places, each, strict=False) if isinstance(modality, kind)]

    @cached_property
    def gaussian(self) -> "kernels.linear_gaussian.Pixels":
        groups = [(at, each.cells[:, pixels]) for at, each in self.placed(LinearGaussian) for pixels in each.groups]
        return kernels.linear_gaussian.grouped(groups, len(self.data))

    @cached_property
    def lattice(self) -> "kernels.noisy_or.Lattice":
        if not (self.proximity and (shape := self.data.picture_shape)):
            return kernels.noisy_or.Lattice(0.0, 0.0, np.empty((0, 4), dtype=np.int64))
        channels = 3 if self.data.in_colour else 1
        normaliser = channels * ising.log_normaliser(*shape, self.params.phi, self.proximity)
        return kernels.noisy_or.Lattice(self.proximity, normaliser, ising.neighbours(*shape, channels))

    def blank(self, values: np.ndarray, capacity: int, rule: Any = None) -> "kernels.senses.Senses":
        binary = [(place, each.cells) for place, each in self.placed(NoisyOr)]
        unruled = kernels.rules.Rule(values, 0, 0.0, np.zeros(0, dtype=np.int64), np.zeros((capacity, 0), np.uint8))
        return kernels.senses.Senses(
            kernels.linear_gaussian.blank(self.gaussian, values, capacity),
            kernels.noisy_or.blank(binary, len(self.data), self.lattice, values, capacity),
            unruled if rule is None else rule,
            bool(self.gaussian.x.size),
            bool(binary),
            rule is not None,
            np.zeros(1, dtype=np.int64),
        )

    def features_of(self, draw: Arrays, key: str = "") -> Features:
        (ids, draw), modality = in_use(draw, self.marks), self.modalities[key]
        alone = {name: np.asarray(array)[None] for name, array in draw.items()}
        z, images = (
            np.pad(draw["ownership"], ((0, len(self.data) - len(draw["ownership"])), (0, 0))),
            modality.images(alone)[0],
        )
        return Features(ids, z, images, lambda rows: modality.expected(alone, (z[rows] @ images)[None])[0])

    def results(self, pooled: Callable[[], Arrays], noun: str) -> dict[str, Result]:
        draws = cache(pooled)
        best, items, results = cache(lambda: best_of(draws(), self.marks)), (noun, self.data.row_names), {}
        for key, modality in self.modalities.items():
            prefix, columns = f"{key} ".lstrip().replace(" ", "_"), ("column", modality.data.column_names)
            results[f"{prefix}reconstruction"] = Result(partial(self.reconstruction, draws, modality), items, columns)
            images = partial(lambda key: self.features_of(best(), key).images, key)
            results[f"{prefix}images"] = Result(images, ("feature", 1), columns)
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
        alone, customers = {name: array[None] for name, array in draw.items()}, len(draw["ownership"]) + 1

        def log_fits(x: np.ndarray, owned: np.ndarray, new: np.ndarray) -> np.ndarray:
            return modality.log_fits(alone, owned[None].astype(float), x, new)[0]

        shares, rate = draw["ownership"].sum(0) / customers, float(draw["alpha"]) / customers
        return [novelty.log_chance(shares, 1, rate, partial(log_fits, x)) for x in self.test.values]


def batches(draws: Arrays, pixels: int, task: str) -> Iterator[Arrays]:
    count, items, slots = draws["ownership"].shape
    size = 1 + BATCH_CELLS // ((1 + items + slots) * (1 + pixels + slots))
    for start in range(0, count, size):
        progress.report(task, start, count)
        yield {name: array[start : start + size] for name, array in draws.items()}


def ownership_results(
    draws: Callable[[], Arrays], best: Callable[[], Arrays], items: Any, part: str = "feature"
) -> dict[str, Result]:
    def shared() -> np.ndarray:
        """E[Z Zᵀ]."""
        columns = (
            np.hstack(list(b["ownership"])).astype(float) for b in batches(draws(), 0, f"Counting shared {part}s")
        )
        return np.asarray(sum(each @ each.T for each in columns)) / len(draws()["ownership"])

    return {
        "shared_features": Result(shared, items, items, pairwise=True),
        "ownership": Result(lambda: best()["ownership"].astype(int), items, (part, 1)),
    }
