"""The sampler for the model in transformed_features.py, in which each image shifts, turns and enlarges its features.

Besides Z, a draw has each feature's mask ("images") and its placement in each image ("placements"). Under occlusion it
also has their "shades" and "depths". The moves are in compiled/likelihoods/transformed.py.
"""

from collections.abc import Iterator, Mapping
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from cogsim import compiled
from cogsim.compiled.runtime.named_values import placeholder_record
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Coordinates, Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError
from cogsim.models.base import decisions
from cogsim.models.base.labelling import without_label
from cogsim.models.base.markov_chain import SamplerState
from cogsim.models.base.partition_results import k_posterior
from cogsim.models.base.query_rows import match_test_columns
from cogsim.models.features import predictive
from cogsim.models.features.draws import best_draw, evenly_spaced_draws, features_in_use, ownership_results
from cogsim.models.features.geometry import PlacementGeometry, centring_roll
from cogsim.models.features.modalities import STIMULI, FeatureSample
from cogsim.models.features.params import TransformedParams
from cogsim.models.features.sampler import FeatureParameter, FeatureSampler
from cogsim.parts.feature_likelihoods import (
    NoisyOrModality,
    as_batch_of_one,
    check_binary,
    density_hyperparameter,
    gaussian_hyperparameters,
)
from cogsim.parts.hyperparameters import HyperparameterValues

if TYPE_CHECKING:
    from cogsim.compiled.likelihoods.transformed import TransformedLikelihood
    from cogsim.compiled.runtime.decision_record import DecisionRecord
    from cogsim.compiled.samplers.feature_gibbs import FeatureState

MAX_PIXELS = 48 * 48  # the time to weigh all of a feature's shifts grows as the square of the number of pixels
# A pilot run is a short run that finds a starting point. These limit its sweeps, and the cells that it visits.
PILOT_SWEEPS, PILOT_CELLS = 100, 10**6
TEST_DRAWS, RECONSTRUCTION_DRAWS = 40, 200  # the most draws that the test rows and the reconstruction are averaged over

TransformedState = SamplerState[
    "compiled.samplers.feature_gibbs.FeatureState[compiled.likelihoods.transformed.TransformedLikelihood]"
]


class TransformedFeatures(FeatureSampler["compiled.likelihoods.transformed.TransformedLikelihood", TransformedParams]):
    """A Markov chain over which images own which features, what the features look like, and where each is placed."""

    move_names = ("", "feature images", "features for two images", "hyperparameters", "swaps", "", "whole features")
    events = ("birth", "death")
    is_prone_to_sticking = False  # its own moves free it. Heating cannot, since a heated replica just loses features

    def __init__(self, data: Table, inputs: Inputs, params: TransformedParams) -> None:
        data = without_label(data)
        super().__init__(data, inputs, params)
        shape, pixels = data.picture_shape, len(data.columns)
        if shape is None or data.in_colour or pixels > MAX_PIXELS:
            raise InputError(
                f"transformed-features takes grey or binary images of up to {MAX_PIXELS:,} pixels, which "
                f"{data.source} does not hold. Images can be read at a smaller size."
            )
        if params.turns == "quarter" and shape[0] != shape[1]:
            raise InputError(f"Quarter turns need square images, and these are {shape[1]} × {shape[0]}.", "turns")
        self.shape = shape
        self.extra_moves = len(data)  # in each sweep, each image may swap one of its features for another
        self.occluding = params.likelihood == "occlusion"
        self.noisy_or = None if self.occluding else NoisyOrModality(data, params)
        if self.noisy_or:
            self.likelihood_hyperparameters = self.noisy_or.hyperparameters
        else:
            self.likelihood_hyperparameters = (*gaussian_hyperparameters(data, params), density_hyperparameter(params))
        self.declare_variables(self.likelihood_hyperparameters, self._feature_parameters())
        self.draw_bytes *= 20
        placements = self.feature_parameters["placements"].high + 1
        work_per_pixel = 25 * params.split_merge + len(data) * (150 + 1.2 * placements * params.sizes)
        self.sweep_work = pixels * work_per_pixel * (2.2 if self.occluding else 1)

        self.test: Table | None = None
        if "test" in inputs:
            test = match_test_columns(inputs["test"], data, range(pixels), self.notes)
            if self.occluding:
                self.notes.append("The test rows are not used: their probability is worked out only under noisy-or.")
            else:
                check_binary(test)
                self.test = test

    def _feature_parameters(self) -> dict[str, FeatureParameter]:
        """Describe what each feature has: a mask, under occlusion its shades and depth, and a placement per image."""
        pixels = len(self.data.columns)
        parameters = {"images": FeatureParameter({"pixel": pixels}, 0, 1)}
        if self.occluding:
            parameters["shades"] = FeatureParameter({"pixel": pixels}, -np.inf, np.inf)
            parameters["depths"] = FeatureParameter({}, 0, 1)
        shifts = pixels if self.params.shifts == "any" else 1
        turns = 4 if self.params.turns == "quarter" else 1
        parameters["placements"] = FeatureParameter({"item": len(self.data)}, 0, shifts * turns * self.params.sizes - 1)
        return parameters

    def coordinates(self) -> Coordinates:
        return {**super().coordinates(), "pixel": self.data.column_names}

    @cached_property
    def geometry(self) -> PlacementGeometry:
        return PlacementGeometry.for_images(
            self.shape, self.params.shifts == "any", self.params.turns == "quarter", self.params.sizes
        )

    def start(self, rng: np.random.Generator) -> Arrays:
        """Start with no features or, if features can be both shifted and enlarged, from a short run at one size.

        An enlarged feature is cropped to the frame, so one that lay off centre would be learnt in pieces. The features
        that the short run finds are therefore moved to the centre of their frames.
        """
        if self.params.sizes == 1 or self.params.shifts == "none":
            return self.initial_state(np.zeros((len(self.data), 0)))
        pilot = TransformedFeatures(self.data, {}, self.params.model_copy(update={"sizes": 1}))
        sweeps = max(2, min(PILOT_SWEEPS, PILOT_CELLS // self.data.values.size))
        _, found = features_in_use(
            pilot.run_pilot(pilot.restore(pilot.start(rng)), sweeps, rng), self.feature_parameters
        )
        for k, mask in enumerate(found["images"]):
            roll = centring_roll(mask.reshape(self.shape))
            found["images"][k] = self._rolled(mask, roll)
            if self.occluding:
                found["shades"][k] = self._rolled(found["shades"][k], roll)
            placements = self.geometry.placements_after_roll(found["placements"][k], roll, self.shape)
            found["placements"][k] = placements * found["ownership"][:, k]
        return found

    def _rolled(self, picture: np.ndarray, roll: tuple[int, ...]) -> np.ndarray:
        """Return a flattened picture moved this many pixels down and across, wrapping round the edges."""
        return np.roll(picture.reshape(self.shape), roll, (0, 1)).ravel()

    def sweep_plan(self, learnt: int) -> tuple[int, ...]:
        rows, parameters, moves_on_pairs, *rest = super().sweep_plan(learnt)
        if len(self.data) < 2:
            moves_on_pairs = 0
        return rows, parameters, moves_on_pairs, *rest

    def compiled_likelihood(self, values: HyperparameterValues, capacity: int) -> "TransformedLikelihood":
        *of_pixels, phi = self.likelihood_hyperparameters
        return compiled.likelihoods.transformed.with_no_features(
            x=self.data.values.copy(),
            occluding=self.occluding,
            geometry=self.geometry,
            noisy_or=placeholder_record("efficacy", "leak") if self.occluding else values.record_of(of_pixels),
            occlusion=values.record_of(of_pixels) if self.occluding else placeholder_record("sigma_x", "sigma_y"),
            mask_prior=values.record_of([phi]),
            capacity=capacity,
        )

    def feature_parameters_in(self, likelihood: "TransformedLikelihood") -> Arrays:
        return {
            "images": likelihood.masks,
            "shades": likelihood.shades,
            "depths": likelihood.depths,
            "placements": likelihood.placements,
        }

    def latent_variables(self, compiled_state: "FeatureState[TransformedLikelihood]") -> Arrays:
        latent_state = super().latent_variables(compiled_state)
        # An image that has dropped a feature may still hold its old placement, which is set to 0.
        return latent_state | {"placements": latent_state["placements"] * latent_state["ownership"].T}

    def cell_legend(self, others: str) -> str:
        return (
            f"Prior: {others} ÷ {len(self.data):,}. Likelihood: as a multiple of lacking it, the mean over its "
            f"{self.geometry.placement_count:,} placements, of which one is then drawn."
        )

    def explain(self, record: "DecisionRecord") -> Decision:
        step = decisions.step_info(record)
        if step.move != compiled.priors.ibp.SWAP_FEATURE:
            return super().explain(record)
        name = self.data.item(step.item, self.noun)
        if step.feature < 0:
            return decisions.explain_without_options(f"Swap a feature of {name}?", "It has none.", items=(step.item,))
        ids = record.ids[: step.options].tolist()  # the last option is a feature of the image's own
        outcome = "kept it" if ids[step.chosen] == step.feature else f"took feature {ids[step.chosen] + 1} in its place"
        return decisions.explain_gibbs_step(
            record,
            f"Should {name} swap feature {step.feature + 1}?",
            [*(f"feature {k + 1}" for k in ids[:-1]), "its own"],
            f"It {outcome}.",
            legend="Prior: the odds of owning each, or α ÷ N. Likelihood: as a multiple of having none in its place.",
            groups=(*ids[:-1], None),
            items=(step.item,),
            features=(step.feature,),
        )

    def compose_images(self, draw: Arrays, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Compose the images in these rows from one draw's placed features. Return two arrays of rows × pixels.

        The first is the mean of each pixel. The second is the index in the draw of the front feature at each pixel, or
        -1 if there is none. Under noisy-OR, features have no depth, and the last one counts as being in front.
        """
        shape = (len(rows), len(self.data.columns))
        rendered = np.zeros(shape)  # the front feature's shade or, under noisy-OR, the number of features
        front = np.full(shape, -1)
        back_to_front = np.argsort(-draw["depths"]) if self.occluding else range(len(draw["images"]))
        for k in back_to_front:
            placements = draw["placements"][k, rows]
            covered = self.geometry.place(draw["images"][k], placements) * draw["ownership"][rows, k, None] > 0
            if_covered = self.geometry.place(draw["shades"][k], placements) if self.occluding else rendered + 1
            rendered = np.where(covered, if_covered, rendered)
            front[covered] = k
        means = self.noisy_or.expected_cells(as_batch_of_one(draw), rendered[None])[0] if self.noisy_or else rendered
        return means, front

    def features_of(self, draw: Arrays, key: str = STIMULI) -> FeatureSample:
        """Return one draw's features, for showing. There is only one modality, so `key` is ignored.

        A picture is known only up to a shift, so each is centred. Along an axis that it nearly fills, it is instead
        shifted as it is in its first owner.
        """
        ids, draw = features_in_use(draw, self.feature_parameters)
        first_owners = draw["ownership"].argmax(0)
        shifts = draw["placements"][np.arange(len(ids)), first_owners] % len(self.geometry.shift_targets)
        masks = self.geometry.place(draw["images"], shifts)
        pictures = self.geometry.place(draw["shades"], shifts) if self.occluding else masks.astype(float)
        if self.params.shifts == "any":
            for picture, mask in zip(pictures, masks, strict=True):
                picture[:] = self._rolled(picture, centring_roll(mask.reshape(self.shape)))
        return FeatureSample(ids, draw["ownership"], pictures, lambda rows: self.compose_images(draw, rows)[0])

    def posterior_predictive(
        self, state: TransformedState, sample: Sample, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        for draw in sample.random_draws(rng):
            means, _ = self.compose_images(draw, np.arange(len(self.data)))
            yield rng.normal(means, draw["sigma_x"]) if self.occluding else rng.binomial(1, means)

    def reconstruction(self, draws: Arrays) -> np.ndarray:
        """Return the posterior mean of every pixel of every image, from up to RECONSTRUCTION_DRAWS of the draws."""
        rows = np.arange(len(self.data))
        count = min(len(draws["ownership"]), RECONSTRUCTION_DRAWS)
        return (
            np.asarray(
                sum(self.compose_images(draw, rows)[0] for draw in evenly_spaced_draws(draws, count, "Reconstructing"))
            )
            / count
        )

    def test_log_predictives(self, draw: Arrays) -> list[float]:
        """Return the log probability of each test image given one draw, summed over its features and their placements.

        It is only for the noisy-OR likelihood.
        """
        noisy_or = self.noisy_or
        assert self.test is not None and noisy_or is not None
        _, draw = features_in_use(draw, self.feature_parameters)
        placements = np.arange(self.geometry.placement_count)
        # For each feature, the pixels that it covers under each choice: being lacked, and then each placement.
        coverage = [np.pad(self.geometry.place(mask, placements), ((1, 0), (0, 0))) for mask in draw["images"]]

        def log_likelihoods(x: np.ndarray, choices: np.ndarray, new_counts: np.ndarray) -> np.ndarray:
            causes = np.zeros((1, len(x)), np.int16)
            for covered, chosen in zip(coverage, choices.T, strict=True):
                causes = causes + covered[chosen]
            return noisy_or.log_likelihoods_given_causes(as_batch_of_one(draw), causes[None], x, new_counts)[0]

        return [
            predictive.log_predictive_of_row(draw, len(placements), partial(log_likelihoods, x))
            for x in self.test.values
        ]

    def summarise(self, state: TransformedState, sample: Sample) -> Mapping[str, Result]:
        items, pixels = (self.noun, self.data.row_names), ("column", self.data.column_names)
        draws = cache(sample.all_pooled)
        best = cache(lambda: best_draw(draws(), self.feature_parameters))
        results = {
            **k_posterior(sample, self.count_name),
            **ownership_results(draws, best, items),
            "reconstruction": Result(lambda: self.reconstruction(draws()), items, pixels),
            "images": Result(lambda: self.features_of(best()).images, ("feature", 1), pixels),
        }
        if self.occluding:  # each feature's rank, from 0 at the front
            results["depths"] = Result(lambda: best()["depths"].argsort().argsort(), ("feature", 1))
        if self.test is not None:
            results["log_predictive"] = Result(
                lambda: predictive.average_log_predictive(draws(), TEST_DRAWS, self.test_log_predictives),
                (self.noun, self.test.row_names),
            )
        return results | self.learnt_means(sample)
