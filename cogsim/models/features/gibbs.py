"""The Gibbs sampler for the model in features.py: where its chains start, its likelihood and its results.

The sampling itself is done by compiled/samplers/feature_gibbs.py.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from cogsim import compiled
from cogsim.data.table import Table
from cogsim.engine.protocol import Coordinates, Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.models.base.labelling import without_label
from cogsim.models.base.markov_chain import SamplerState
from cogsim.models.base.partition_results import k_posterior
from cogsim.models.features.draws import features_in_use
from cogsim.models.features.modalities import STIMULI, FeatureSample, Modalities
from cogsim.models.features.params import BaseFeatureParams
from cogsim.models.features.sampler import FeatureParameter, FeatureSampler
from cogsim.parts.feature_likelihoods import NoisyOrModality
from cogsim.parts.hyperparameters import Hyperparameter, HyperparameterValues

GibbsFeaturesState = SamplerState[
    "compiled.samplers.feature_gibbs.FeatureState[compiled.likelihoods.multimodal.MultimodalLikelihood]"
]

MAX_ITEMS_FROM_PRIOR = 30  # the most items for which a chain starts from a draw of the prior
# A pilot run is a short run that finds a starting point. These limit its sweeps, and the rows and cells that it visits.
PILOT_SWEEPS, PILOT_ROWS, PILOT_CELLS = 400, 6000, 500_000


class GibbsFeatures(FeatureSampler["compiled.likelihoods.multimodal.MultimodalLikelihood", BaseFeatureParams]):
    """A Markov chain over latent features under the IBP, with a linear-Gaussian or noisy-OR likelihood per modality."""

    def __init__(self, data: Table, inputs: Inputs, params: BaseFeatureParams) -> None:
        notes: list[str] = []
        super().__init__(without_label(data, notes), inputs, params)
        self.notes += notes
        self.modalities = Modalities(self.data, inputs, params, self.notes)
        hyperparameters, feature_parameters = self.extra_variables()
        self.declare_variables(
            (*self.modalities.hyperparameters, *hyperparameters),
            self.modalities.feature_parameters | feature_parameters,
        )
        binary_cells = sum(each.cells.size for each in self.modalities.of_kind(NoisyOrModality))
        real_cells = sum(each.data.values.size for each in self.modalities.by_key.values()) - binary_cells
        work_per_binary_cell = 450 if self.modalities.proximity else 200
        work_per_item = 25_000 if self.grouped else 2500
        self.sweep_work = 1e5 + work_per_item * len(self.data) + 45 * real_cells + work_per_binary_cell * binary_cells
        # With the proximity bias, further sweeps yield more effective draws than heated replicas do for the same work.
        self.is_prone_to_sticking = not self.modalities.proximity

    def coordinates(self) -> Coordinates:
        return {**super().coordinates(), "pixel": self.modalities.pixel_names}

    def extra_variables(self) -> tuple[tuple[Hyperparameter, ...], dict[str, FeatureParameter]]:
        """Return any hyperparameters and feature parameters that a subclass adds to those of the modalities.

        The constructor calls it once, so a subclass may also set itself up here.
        """
        return (), {}

    def sweep_plan(self, learnt: int) -> tuple[int, ...]:
        rows, parameters, recombinations, *rest = super().sweep_plan(learnt)
        from_residuals = 1 if self.modalities.residual_moves else 0
        return rows, parameters, from_residuals + recombinations, *rest

    def start(self, rng: np.random.Generator) -> Arrays:
        """Start from a draw of the prior or, where a chain would get stuck from there, from the end of a pilot run."""
        if self.modalities.proximity:
            return self.pilot_state(np.arange(len(self.data)), rng)
        if background := self.modalities.by_key[STIMULI].background_level():
            return self._start_without_background(background, rng)
        if len(self.data) > MAX_ITEMS_FROM_PRIOR:
            return self._start_from_half_the_items(rng)
        return self._start_from_prior(rng)

    def _start_without_background(self, background: float, rng: np.random.Generator) -> Arrays:
        """Find features with the background level subtracted, and add one that every item owns to stand for it.

        A strong background would otherwise dwarf the features.
        """
        found = self.pilot_state(np.arange(len(self.data)), rng, background)
        images = {name: np.pad(found[name], ((1, 0), (0, 0))) for name in self.modalities.feature_parameters}
        return found | images | {"ownership": np.pad(found["ownership"], ((0, 0), (1, 0)), constant_values=1)}

    def _start_from_half_the_items(self, rng: np.random.Generator) -> Arrays:
        """Find features on a random half of the items, and start the other half with none.

        The barriers between the posterior's modes grow with the number of items, so a good mode is easier to find.
        """
        items = len(self.data)
        half = np.sort(rng.permutation(items)[: items // 2])
        found = self.pilot_state(half, rng)
        ownership = np.zeros((items, found["ownership"].shape[1]), dtype=np.uint8)
        ownership[half] = found["ownership"]
        return found | {"ownership": ownership}

    def _start_from_prior(self, rng: np.random.Generator) -> Arrays:
        """Draw Z from the Indian buffet process, and each pixel of any binary feature images from Bernoulli(φ)."""
        ownership = compiled.priors.ibp.draw_from_ibp(
            len(self.data), self.alpha.first_value, rng, self.beta.first_value
        )
        densities = [
            each.phi.first_value for each in self.modalities.of_kind(NoisyOrModality) for _ in each.data.columns
        ]
        images = {
            name: rng.random((ownership.shape[1], len(densities))) < densities
            for name in self.modalities.feature_parameters
        }
        return self.initial_state(ownership, **images)

    def pilot_state(self, rows: np.ndarray, rng: np.random.Generator, background: float = 0.0) -> Arrays:
        """Make a short run on these rows, with `background` subtracted from the stimuli, and return its latent state.

        The run has no labels, categories or proximity bias. It makes no moves from residuals, which would propose
        blends of the parts while several are still unexplained. Its features are renumbered from 0, because the views
        colour features by id, and high ids would repeat the colours.
        """
        tables = {key: replace(each.data, names=()).with_rows(rows) for key, each in self.modalities.by_key.items()}
        data = tables.pop(STIMULI)
        # The further modalities' likelihoods are named, since these rows alone could look binary when the rest do not.
        kinds = ",".join(self.modalities.kinds[1:]) or "auto"
        params = self.params.model_copy(update={"proximity": 0.0, "residual_moves": 0.0, "modality_likelihoods": kinds})
        pilot = GibbsFeatures(replace(data, values=data.values - background), tables, params)
        sweeps = max(2, min(PILOT_SWEEPS, PILOT_ROWS // len(data), PILOT_CELLS // data.values.size))
        _, latent_state = features_in_use(
            pilot.run_pilot(pilot.restore(pilot.start(rng)), sweeps, rng), self.modalities.feature_parameters
        )
        return latent_state

    def compiled_likelihood(
        self, values: HyperparameterValues, capacity: int
    ) -> "compiled.likelihoods.multimodal.MultimodalLikelihood":
        return self.modalities.compiled_likelihood(values, capacity)

    def feature_parameters_in(self, likelihood: "compiled.likelihoods.multimodal.MultimodalLikelihood") -> Arrays:
        return {"images": likelihood.binary.images, "roles": likelihood.rule.roles}

    def features_of(self, draw: Arrays, key: str = STIMULI) -> FeatureSample:
        """Return one draw's features, as they appear in the modality with this key."""
        return self.modalities.features_of(draw, key)

    def posterior_predictive(
        self, state: GibbsFeaturesState, sample: Sample, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        return (self.modalities.by_key[STIMULI].simulate_data(draw, rng) for draw in sample.random_draws(rng))

    def summarise(self, state: GibbsFeaturesState, sample: Sample) -> Mapping[str, Result]:
        return {
            **k_posterior(sample, self.count_name),
            **self.modalities.results(sample.all_pooled, self.noun),
            **self.learnt_means(sample),
        }
