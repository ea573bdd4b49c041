"""The data of a feature model, which are the stimuli and any further modalities, and the results that it reports.

A modality is one table of observations of the items, such as how they look or how they feel. All the modalities share
one matrix Z of which items own which features, but each has its own feature images, likelihood and hyperparameters.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import TypeVar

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
from cogsim.models.features import predictive
from cogsim.models.features.draws import batches, best_draw, features_in_use, ownership_results
from cogsim.models.features.params import BaseFeatureParams
from cogsim.models.features.sampler import FeatureParameter
from cogsim.parts import ising_prior
from cogsim.parts.feature_likelihoods import (
    LinearGaussianModality,
    ModalityLikelihood,
    NoisyOrModality,
    as_batch_of_one,
    check_binary,
    name_in_modality,
    non_binary_cells,
)
from cogsim.parts.hyperparameters import HyperparameterValues

STIMULI = ""  # the key of the first modality. A further one's key is the name of its input, such as "modality 2"
MAX_MODALITIES = 8
# The test rows' probabilities are averaged over as many draws as come to this many cells, within these limits.
TEST_CELLS, MIN_TEST_DRAWS, MAX_TEST_DRAWS = 100_000, 100, 4000

Kind = TypeVar("Kind", bound=ModalityLikelihood)


@dataclass(frozen=True)
class FeatureSample:
    """The features that are in use in one draw, as they appear in one modality."""

    ids: np.ndarray
    ownership: np.ndarray  # items × features
    images: np.ndarray  # features × pixels
    reconstruct: Callable[[np.ndarray], np.ndarray]  # given the indices of some rows, returns the mean of their pixels


def align_rows(table: Table, data: Table, notes: list[str]) -> Table:
    """Return a further modality's table with its rows in the order of the stimuli, `data`.

    If both tables have row names, rows are matched by name, and an item that the table lacks gets missing cells. Any
    rows that are left over are mentioned in `notes`. Otherwise the rows are matched by position.
    """
    if table.names and data.names and table.names != data.names:
        if repeated := [name for name, count in Counter(table.names).items() if count > 1]:
            raise InputError(
                f"Two rows of {table.source} are called '{repeated[0]}'. Rename one, or use the stimuli's order."
            )
        rows = {name: row for row, name in enumerate(table.names)}
        shared = rows.keys() & data.names
        if not shared:
            raise InputError(f"No row of {table.source} is named as one of {data.source}, such as '{data.names[0]}'.")
        if unmatched := [name for name in rows if name not in shared]:
            notes.append(
                f"Of {table.source}, the rows {quoted_list(unmatched, 3)} are not among the stimuli, and are not used."
            )
        cells = np.vstack([table.values, np.full(len(table.columns), np.nan)])  # row -1 is all missing
        return replace(table, values=cells[[rows.get(name, -1) for name in data.names]], names=data.names)
    if len(table) != len(data):
        raise InputError(
            f"{table.source} has {plural(len(table), 'row')} and {data.source} has {len(data):,}. "
            "Give a row for each item, left empty if it was not sensed, or name the rows of both."
        )
    return replace(table, names=data.names)


def likelihood_kinds(params: BaseFeatureParams, tables: list[Table]) -> list[str]:
    """Return the name of each further modality's likelihood, as the parameter `modality_likelihoods` sets it.

    That has one word for all the tables, or one for each. 'auto' means noisy-or if the table holds only 0s and 1s.
    """
    if not tables:
        return []
    words = [word.strip() for word in getattr(params, "modality_likelihoods", "auto").split(",")]
    if len(words) == 1:
        words *= len(tables)
    if len(words) != len(tables):
        raise InputError(f"There are {len(tables)} further modalities, not {len(words)}.", "modality_likelihoods")
    kinds = []
    for word, table in zip(words, tables, strict=True):
        if word != "auto":
            kinds.append(word)
        elif len(non_binary_cells(table.values)):
            kinds.append("linear-gaussian")
        else:
            kinds.append("noisy-or")
    return kinds


class Modalities:
    """The stimuli and any further modalities, each with its likelihood, together with any test rows.

    It checks them, builds the compiled likelihood of them all, and computes results from draws of the posterior. The
    Gibbs sampler and the particle filter both use it. The constructor adds any remarks for the user to `notes`.
    """

    def __init__(self, data: Table, inputs: Inputs, params: BaseFeatureParams, notes: list[str]) -> None:
        further = {
            key: align_rows(without_label(table, notes), data, notes)
            for key, table in inputs.items()
            if key.startswith("modality")
        }
        if len(further) > MAX_MODALITIES:
            raise InputError(f"There can be up to {MAX_MODALITIES} further modalities.")
        self.data = data
        self.params = params
        self.kinds = [params.likelihood, *likelihood_kinds(params, list(further.values()))]
        self.by_key: dict[str, ModalityLikelihood] = {}
        self.binary_pixels = 0  # how many pixels the noisy-OR modalities have in all
        for (key, table), kind in zip({STIMULI: data, **further}.items(), self.kinds, strict=True):
            if kind == "noisy-or":
                self.by_key[key] = NoisyOrModality(table, params, key, first_pixel=self.binary_pixels)
                self.binary_pixels += len(table.columns)
            else:
                self.by_key[key] = LinearGaussianModality(table, params, key)
            if key != STIMULI:
                notes.append(f"The input '{key}', {table.source}, is {kind}.")
        self.hyperparameters = tuple(each for modality in self.by_key.values() for each in modality.hyperparameters)
        # Only binary feature images are part of the latent state. Real-valued ones are summed out.
        self.feature_parameters = (
            {"images": FeatureParameter({"pixel": self.binary_pixels}, 0, 1)} if self.binary_pixels else {}
        )
        self._gaussian_pixels: compiled.likelihoods.linear_gaussian.GroupedPixels | None = None

        has_gaussian_cells = any(not np.isnan(each.cells).all() for each in self.of_kind(LinearGaussianModality))
        self.residual_moves = params.residual_moves if has_gaussian_cells else 0.0

        self.test: Table | None = None
        if "test" in inputs:
            self.test = match_test_columns(inputs["test"], data, range(len(data.columns)), notes)
            if params.likelihood == "noisy-or":
                check_binary(self.test)
        if missing := sum(int(np.isnan(modality.cells).sum()) for modality in self.by_key.values()):
            notes.append(f"{plural(missing, 'missing cell')}: summed out.")
        self.proximity = self._usable_proximity(notes)

    def _usable_proximity(self, notes: list[str]) -> float:
        """Return the Ising prior's proximity bias J, or 0 if it cannot apply to these data. Caveats go in `notes`."""
        proximity = getattr(self.params, "proximity", 0.0)
        if not proximity:
            return 0.0
        if not (self.params.likelihood == "noisy-or" and self.data.picture_shape):
            notes.append("proximity has no effect: it needs images, and likelihood=noisy-or.")
            return 0.0
        if self.params.phi == "learn":
            raise InputError("With proximity above 0, phi must be held at a number.", "proximity")
        if self.test is not None:
            notes.append("For the test rows, any new features are weighed as if proximity were 0.")
        return proximity

    @property
    def pixel_names(self) -> list[str]:
        """The names of the pixels of the noisy-OR modalities, whose feature images lie side by side in a draw."""
        return [
            f"{key}: {heading}" if key else heading
            for key, modality in self.by_key.items()
            if isinstance(modality, NoisyOrModality)
            for heading in modality.data.column_names
        ]

    def of_kind(self, kind: type[Kind]) -> list[Kind]:
        """Return the modalities that have this kind of likelihood."""
        return [modality for modality in self.by_key.values() if isinstance(modality, kind)]

    def gaussian_pixels(self, values: HyperparameterValues) -> "compiled.likelihoods.linear_gaussian.GroupedPixels":
        """Return the real-valued pixels, grouped by modality and by the rows that they are missing from.

        `values` is used only for the positions of the hyperparameters, which never change, so the result is cached.
        """
        if self._gaussian_pixels is None:
            groups = [
                (values.indices_of(modality.hyperparameters), modality.cells[:, pixels])
                for modality in self.of_kind(LinearGaussianModality)
                for pixels in modality.pixel_groups
            ]
            self._gaussian_pixels = compiled.likelihoods.linear_gaussian.group_pixels(groups, len(self.data))
        return self._gaussian_pixels

    @cached_property
    def lattice(self) -> "compiled.likelihoods.noisy_or.IsingLattice":
        """The Ising prior on the stimuli's feature images. With no proximity bias, no pixel has any neighbours."""
        shape = self.data.picture_shape
        if not (self.proximity and shape):
            return compiled.likelihoods.noisy_or.IsingLattice(
                proximity=0.0, log_normaliser=0.0, neighbours=np.empty((0, 4), dtype=np.int64)
            )
        channels = 3 if self.data.in_colour else 1
        return compiled.likelihoods.noisy_or.IsingLattice(
            proximity=self.proximity,
            log_normaliser=channels * ising_prior.log_normaliser(*shape, self.params.phi, self.proximity),
            neighbours=ising_prior.neighbours(*shape, channels),
        )

    def compiled_likelihood(
        self,
        values: HyperparameterValues,
        capacity: int,
        rule: "compiled.likelihoods.label_rule.LabelRule | None" = None,
    ) -> "compiled.likelihoods.multimodal.MultimodalLikelihood":
        """Build the compiled likelihood of all modalities and any label rule, with room for `capacity` features."""
        gaussian = self.gaussian_pixels(values)
        binary = [
            (values.indices_of(modality.hyperparameters), modality.cells) for modality in self.of_kind(NoisyOrModality)
        ]
        empty_rule = compiled.likelihoods.label_rule.LabelRule(
            hyperparameters=placeholder_record("lapse"),
            literal_probability=0.0,
            labels=np.zeros(0, dtype=np.int64),
            roles=np.zeros((capacity, 0), np.uint8),
        )
        noisy_or = compiled.likelihoods.noisy_or.with_no_features(
            binary, len(self.data), self.lattice, values.array, capacity
        )
        return compiled.likelihoods.multimodal.MultimodalLikelihood(
            gaussian=compiled.likelihoods.linear_gaussian.with_no_features(gaussian, values.array, capacity),
            binary=noisy_or,
            rule=empty_rule if rule is None else rule,
            power=noisy_or.power,
            has_gaussian=bool(gaussian.x.size),
            has_binary=bool(binary),
            has_rule=rule is not None,
            residual_search=compiled.likelihoods.linear_gaussian_residuals.blank_search(
                self.residual_moves, *gaussian.x.shape
            ),
            column=np.zeros(1, dtype=np.int64),
        )

    def features_of(self, draw: Arrays, key: str = STIMULI) -> FeatureSample:
        """Return one draw's features, as they appear in the modality with this key.

        If the draw covers only the first rows, as a particle may, the later rows own no features.
        """
        modality = self.by_key[key]
        ids, draw = features_in_use(draw, self.feature_parameters)
        z = np.pad(draw["ownership"], ((0, len(self.data) - len(draw["ownership"])), (0, 0)))
        images = modality.images(as_batch_of_one(draw))[0]

        def reconstruct(rows: np.ndarray) -> np.ndarray:
            return modality.expected_cells(as_batch_of_one(draw), (z[rows] @ images)[None])[0]

        return FeatureSample(ids, z, images, reconstruct)

    def results(self, pooled: Callable[[], Arrays], noun: str) -> dict[str, Result]:
        """Return the results about Z, about each modality's reconstruction and feature images, and about test rows.

        `pooled` gives the draws, and is called only when a result is asked for. `noun` is the word for an item.
        """
        draws = cache(pooled)
        best = cache(lambda: best_draw(draws(), self.feature_parameters))

        def best_images(key: str) -> np.ndarray:
            return self.features_of(best(), key).images

        items = (noun, self.data.row_names)
        results = ownership_results(draws, best, items)
        for key, modality in self.by_key.items():
            columns = ("column", modality.data.column_names)
            reconstruction = partial(self.reconstruction, draws, modality)
            results[name_in_modality(key, "reconstruction")] = Result(reconstruction, items, columns)
            results[name_in_modality(key, "images")] = Result(partial(best_images, key), ("feature", 1), columns)
        if self.test is not None:
            max_draws = int(np.clip(TEST_CELLS // self.test.values.size, MIN_TEST_DRAWS, MAX_TEST_DRAWS))
            results["log_predictive"] = Result(
                lambda: predictive.average_log_predictive(draws(), max_draws, self.test_log_predictives),
                (noun, self.test.row_names),
            )
        return results

    def reconstruction(self, draws: Callable[[], Arrays], modality: ModalityLikelihood) -> np.ndarray:
        """Return the posterior mean of every cell of one modality, including the cells that are missing."""
        sums = (
            modality.expected_cells(batch, batch["ownership"] @ modality.images(batch)).sum(0)
            for batch in batches(draws(), modality.cells.shape[1], "Reconstructing")
        )
        return np.asarray(sum(sums)) / len(draws()["ownership"])

    def test_log_predictives(self, draw: Arrays) -> list[float]:
        """Return the log probability, or density, of each test row given one draw, as one more row of the stimuli."""
        assert self.test is not None
        _, draw = features_in_use(draw, self.feature_parameters)
        modality = self.by_key[STIMULI]

        def log_likelihoods(x: np.ndarray, owned: np.ndarray, new_counts: np.ndarray) -> np.ndarray:
            return modality.log_row_likelihoods(as_batch_of_one(draw), owned[None].astype(float), x, new_counts)[0]

        return [predictive.log_predictive_of_row(draw, 1, partial(log_likelihoods, x)) for x in self.test.values]
