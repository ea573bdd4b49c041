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
from cogsim.models.features.buffet import BuffetSampler, Mark
from cogsim.models.features.draws import in_use
from cogsim.models.features.params import PartParams
from cogsim.models.features.senses import STIMULI, Features, Senses
from cogsim.parts.feature_likelihoods import NoisyOr
from cogsim.parts.hyperparameters import Hyperparameter, HyperparameterValues

GibbsFeaturesState = SamplerState["compiled.samplers.feature_gibbs.Buffet[compiled.likelihoods.multimodal.Senses]"]

MOST_FROM_PRIOR = 30  # the most items for which a chain starts from a draw of the prior
# A pilot run is a short run that finds a starting point. These limit its sweeps, and the rows and cells that it visits.
PILOT_SWEEPS, PILOT_ROWS, PILOT_CELLS = 400, 6000, 500_000


class GibbsFeatures(BuffetSampler["compiled.likelihoods.multimodal.Senses", PartParams]):
    """A Markov chain over latent features under the IBP, with a linear-Gaussian or noisy-OR likelihood per modality."""

    def __init__(self, data: Table, inputs: Inputs, params: PartParams) -> None:
        notes: list[str] = []
        super().__init__(without_label(data, notes), inputs, params)
        self.notes += notes
        self.senses = Senses(self.data, inputs, params, self.notes)
        hyperparameters, feature_parameters = self.further()
        self.declare((*self.senses.hyperparameters, *hyperparameters), self.senses.marks | feature_parameters)

    def coordinates(self) -> Coordinates:
        return {**super().coordinates(), "pixel": self.senses.pixel_names}

    def further(self) -> tuple[tuple[Hyperparameter, ...], dict[str, Mark]]:
        """Return any hyperparameters and feature parameters that a subclass adds to those of the modalities.

        The constructor calls it once, so a subclass may also set itself up here.
        """
        return (), {}

    def start(self, rng: np.random.Generator) -> Arrays:
        """Start from a draw of the prior or, where a chain would get stuck from there, from the end of a pilot run."""
        if self.senses.proximity:
            return self.after_pilot(np.arange(len(self.data)), rng)
        if background := self.senses.modalities[STIMULI].background():
            return self._start_without_background(background, rng)
        if len(self.data) > MOST_FROM_PRIOR:
            return self._start_from_half_the_items(rng)
        return self._start_from_prior(rng)

    def _start_without_background(self, background: float, rng: np.random.Generator) -> Arrays:
        """Find features with the background level subtracted, and add one that every item owns to stand for it.

        A strong background would otherwise dwarf the features.
        """
        found = self.after_pilot(np.arange(len(self.data)), rng, background)
        images = {name: np.pad(found[name], ((1, 0), (0, 0))) for name in self.senses.marks}
        return found | images | {"ownership": np.pad(found["ownership"], ((0, 0), (1, 0)), constant_values=1)}

    def _start_from_half_the_items(self, rng: np.random.Generator) -> Arrays:
        """Find features on a random half of the items, and start the other half with none.

        The barriers between the posterior's modes grow with the number of items, so a good mode is easier to find.
        """
        items = len(self.data)
        half = np.sort(rng.permutation(items)[: items // 2])
        found = self.after_pilot(half, rng)
        ownership = np.zeros((items, found["ownership"].shape[1]), dtype=np.uint8)
        ownership[half] = found["ownership"]
        return found | {"ownership": ownership}

    def _start_from_prior(self, rng: np.random.Generator) -> Arrays:
        """Draw Z from the Indian buffet process, and each pixel of any binary feature images from Bernoulli(φ)."""
        ownership = compiled.priors.ibp.draw_ownership(len(self.data), self.alpha.first_value, rng)
        densities = [each.phi.first_value for each in self.senses.of_kind(NoisyOr) for _ in each.data.columns]
        images = {name: rng.random((ownership.shape[1], len(densities))) < densities for name in self.senses.marks}
        return self.opening(ownership, **images)

    def after_pilot(self, rows: np.ndarray, rng: np.random.Generator, background: float = 0.0) -> Arrays:
        """Make a short run on these rows, with `background` subtracted from the stimuli, and return its latent state.

        The run has no labels, categories or proximity bias. Its features are renumbered from 0, because the views
        colour features by id, and high ids would repeat the colours.
        """
        tables = {key: replace(each.data, names=()).with_rows(rows) for key, each in self.senses.modalities.items()}
        data = tables.pop(STIMULI)
        # The further modalities' likelihoods are named, since these rows alone could look binary when the rest do not.
        kinds = ",".join(self.senses.kinds[1:]) or "auto"
        params = self.params.model_copy(update={"proximity": 0.0, "modality_likelihoods": kinds})
        pilot = GibbsFeatures(replace(data, values=data.values - background), tables, params)
        sweeps = max(2, min(PILOT_SWEEPS, PILOT_ROWS // len(data), PILOT_CELLS // data.values.size))
        _, latent_state = in_use(pilot.swept(pilot.restore(pilot.start(rng)), sweeps, rng), self.senses.marks)
        return latent_state

    def blank_likelihood(self, values: HyperparameterValues, capacity: int) -> "compiled.likelihoods.multimodal.Senses":
        return self.senses.blank(values, capacity)

    def marks_in(self, likelihood: "compiled.likelihoods.multimodal.Senses") -> Arrays:
        return {"images": likelihood.binary.image, "roles": likelihood.rule.roles}

    def features_of(self, draw: Arrays, key: str = STIMULI) -> Features:
        """Return one draw's features, as they appear in the modality with this key."""
        return self.senses.features_of(draw, key)

    def posterior_predictive(
        self, state: GibbsFeaturesState, sample: Sample, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        return (self.senses.modalities[STIMULI].replica(draw, rng) for draw in sample.random_draws(rng))

    def summarise(self, state: GibbsFeaturesState, sample: Sample) -> Mapping[str, Result]:
        return {
            **k_posterior(sample, self.counted),
            **self.senses.results(sample.all_pooled, self.noun),
            **self.learnt_means(sample),
        }
