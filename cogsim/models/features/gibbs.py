"""Latent features, by Gibbs sampling with moves on whole features."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from cogsim import compiled
from cogsim.data.table import Table
from cogsim.engine.protocol import Coordinates, Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.models.base.labelling import without_label
from cogsim.models.base.markov_chain import SamplerState
from cogsim.models.base.partition_results import k_posterior
from cogsim.models.features.buffet import BuffetSampler, Mark
from cogsim.models.features.draws import in_use
from cogsim.models.features.senses import Features, Senses
from cogsim.parts.feature_likelihoods import NoisyOr
from cogsim.parts.hyperparameters import Hyperparameter, HyperparameterValues

PILOT_SWEEPS = 400
MOST_FROM_PRIOR = 30  # items
PILOT_ROWS, PILOT_CELLS = 6000, 500_000  # the most that a pilot run visits, over all its sweeps


class GibbsFeatures(BuffetSampler):
    def __init__(self, data: Table, inputs: Inputs, params: Any) -> None:
        super().__init__(without_label(data, notes := list[str]()), inputs, params)
        self.notes += notes
        self.senses = Senses(self.data, inputs, params, self.notes)
        hyperparameters, marks = self.further()
        self.declare((*self.senses.hyperparameters, *hyperparameters), self.senses.marks | marks)

    def coordinates(self) -> Coordinates:
        return {**super().coordinates(), "pixel": self.senses.pixel_names}

    def further(self) -> tuple[tuple[Hyperparameter, ...], dict[str, Mark]]:
        """What a subclass adds to the state."""
        return (), {}

    def start(self, rng: np.random.Generator) -> Arrays:
        """A draw from the prior, unless a chain would never find its way from one.

        A background dwarfs the parts, so they are first found without it. And the barriers between modes grow
        with the number of items, so parts are first found on a random half.
        """
        items, everything = len(self.data), np.arange(len(self.data))
        if self.senses.proximity:
            return self.after_pilot(everything, rng)
        if background := self.senses.modalities[""].background():
            core = self.after_pilot(everything, rng, background)
            images = {name: np.pad(core[name], ((1, 0), (0, 0))) for name in self.senses.marks}
            return core | images | {"ownership": np.pad(core["ownership"], ((0, 0), (1, 0)), constant_values=1)}
        if items > MOST_FROM_PRIOR:
            half = np.sort(rng.permutation(items)[: items // 2])
            core = self.after_pilot(half, rng)
            ownership = np.zeros((items, core["ownership"].shape[1]), dtype=np.uint8)
            ownership[half] = core["ownership"]
            return core | {"ownership": ownership}
        ownership = compiled.priors.ibp.draw_ownership(items, self.alpha.first_value, rng)
        densities = [
            each.hyperparameters[-1].first_value for each in self.senses.of_kind(NoisyOr) for _ in each.data.columns
        ]
        images = {name: rng.random((ownership.shape[1], len(densities))) < densities for name in self.senses.marks}
        return self.opening(ownership, **images)

    def after_pilot(self, rows: np.ndarray, rng: np.random.Generator, background: float = 0.0) -> Arrays:
        """The end of a short run of the plain model on these rows, with low ids again, or colours would repeat."""
        tables = {key: replace(each.data, names=()).with_rows(rows) for key, each in self.senses.modalities.items()}
        data = tables.pop("")
        kinds = ",".join(self.senses.kinds[1:]) or "auto"  # some rows alone could be taken for another kind
        params = self.params.model_copy(update={"proximity": 0.0, "modality_likelihoods": kinds})
        pilot = GibbsFeatures(replace(data, values=data.values - background), tables, params)
        sweeps = max(2, min(PILOT_SWEEPS, PILOT_ROWS // len(data), PILOT_CELLS // data.values.size))
        return in_use(pilot.swept(pilot.restore(pilot.start(rng)), sweeps, rng), self.senses.marks)[1]

    def blank_likelihood(self, values: HyperparameterValues, capacity: int) -> Any:
        return self.senses.blank(values, capacity)

    def marks_in(self, likelihood: Any) -> Arrays:
        return {"images": likelihood.binary.image, "roles": likelihood.rule.roles}

    def features_of(self, draw: Arrays, key: str = "") -> Features:
        return self.senses.features_of(draw, key)

    def posterior_predictive(
        self, state: SamplerState, sample: Sample, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        return (self.senses.modalities[""].replica(draw, rng) for draw in sample.random_draws(rng))

    def summarise(self, state: SamplerState, sample: Sample) -> Mapping[str, Result]:
        return {
            **k_posterior(sample, self.counted),
            **self.senses.results(sample.all_pooled, self.noun),
            **self.learnt_means(sample),
        }
