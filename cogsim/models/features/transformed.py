"""Features that each image shifts, turns and sizes for itself."""

from collections.abc import Iterator, Mapping
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any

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
from cogsim.models.features import novelty
from cogsim.models.features.buffet import BuffetSampler, Mark
from cogsim.models.features.draws import best_of, in_use, ownership_results, some_of
from cogsim.models.features.geometry import Geometry, centred
from cogsim.models.features.params import TransformedParams
from cogsim.models.features.senses import Features
from cogsim.parts.feature_likelihoods import NoisyOr, alone, density, sigmas
from cogsim.parts.hyperparameters import HyperparameterValues

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord

MOST_PIXELS = 48 * 48  # weighing a feature's shifts takes their square
PILOT_SWEEPS, PILOT_CELLS = 100, 10**6
TEST_DRAWS, REBUILT_DRAWS = 40, 200


class TransformedFeatures(BuffetSampler):
    stages = ("", "feature images", "features for two images", "hyperparameters", "swaps", "swaps")
    events = ("birth", "death")

    def __init__(self, data: Table, inputs: Inputs, params: TransformedParams) -> None:
        super().__init__(data := without_label(data), inputs, params)
        shape, pixels, self.occluding = data.picture_shape, len(data.columns), params.likelihood == "occlusion"
        if shape is None or data.in_colour or pixels > MOST_PIXELS:
            raise InputError(
                f"transformed-features takes grey or binary images of up to {MOST_PIXELS:,} pixels, which "
                f"{data.source} does not hold. Images can be read at a smaller size."
            )
        if params.turns == "quarter" and shape[0] != shape[1]:
            raise InputError(f"Quarter turns need square images, and these are {shape[1]} × {shape[0]}.", "turns")
        self.shape, self.revisions, self.noisy_or = shape, len(data), None if self.occluding else NoisyOr(data, params)
        hyperparameters = self.noisy_or.hyperparameters if self.noisy_or else (*sigmas(data, params), density(params))
        self.of_likelihood = hyperparameters
        shades = (
            {"shades": Mark({"pixel": pixels}, -np.inf, np.inf), "depths": Mark({}, 0, 1)} if self.occluding else {}
        )
        places = (pixels if params.shifts == "any" else 1) * (4 if params.turns == "quarter" else 1) * params.sizes
        placements = Mark({"item": len(data)}, 0, places - 1)
        self.declare(hyperparameters, {"images": Mark({"pixel": pixels}, 0, 1), **shades, "placements": placements})
        self.draw_bytes *= 20
        self.test = (
            None if "test" not in inputs else match_test_columns(inputs["test"], data, range(pixels), self.notes)
        )
        if self.test is not None and self.occluding:
            self.test = None
            self.notes.append("The test rows are not used: their probability is worked out only under noisy-or.")
        elif self.test is not None:
            NoisyOr(self.test, params)  # which checks it

    def coordinates(self) -> Coordinates:
        return {**super().coordinates(), "pixel": self.data.column_names}

    @cached_property
    def geometry(self) -> Geometry:
        return Geometry.of(self.shape, self.params.shifts == "any", self.params.turns == "quarter", self.params.sizes)

    def start(self, rng: np.random.Generator) -> Arrays:
        """With no features. But an enlarged feature is cropped, and would be learnt in pieces if it lay off centre.
        So with several sizes, features are first found at one, and centred.
        """
        if self.params.sizes == 1 or self.params.shifts == "none":
            return self.opening(np.zeros((len(self.data), 0)))
        pilot = TransformedFeatures(self.data, {}, self.params.model_copy(update={"sizes": 1}))
        sweeps = max(2, min(PILOT_SWEEPS, PILOT_CELLS // self.data.values.size))
        core = in_use(pilot.swept(pilot.restore(pilot.start(rng)), sweeps, rng), self.marks)[1]
        for k, mask in enumerate(core["images"]):
            roll = centred(mask.reshape(self.shape))
            for name in self.marks.keys() & {"images", "shades"}:
                core[name][k] = np.roll(core[name][k].reshape(self.shape), roll, (0, 1)).ravel()
            places = self.geometry.compensated(core["placements"][k], roll, self.shape)
            core["placements"][k] = places * core["ownership"][:, k]
        return core

    def plan(self, learnt: int) -> tuple[int, ...]:
        rows, marks, pairs, *rest = super().plan(learnt)
        return rows, marks, pairs * (len(self.data) > 1), *rest

    def blank_likelihood(self, values: HyperparameterValues, capacity: int) -> Any:
        *of_pixels, phi = self.of_likelihood
        noisy_or = placeholder_record("efficacy", "leak") if self.occluding else values.record_of(of_pixels)
        occlusion = values.record_of(of_pixels) if self.occluding else placeholder_record("sigma_x", "sigma_y")
        return compiled.likelihoods.transformed.blank(
            self.data.values.copy(),
            self.occluding,
            self.geometry,
            (noisy_or, occlusion, values.record_of([phi])),
            capacity,
        )

    def marks_in(self, stage: Any) -> Arrays:
        return {"images": stage.mask, "shades": stage.shade, "depths": stage.depth, "placements": stage.placement}

    def structure(self, compiled_state: Any) -> Arrays:
        core = super().structure(compiled_state)
        return core | {"placements": core["placements"] * core["ownership"].T}

    def cell_legend(self, others: str) -> str:
        return (
            f"Prior: {others} ÷ {len(self.data):,}. Fit: as a multiple of lacking it, the mean over its "
            f"{self.geometry.placements:,} placements, of which one is then drawn."
        )

    def explain(self, record: "DecisionRecord") -> Decision:
        step = decisions.step_info(record)
        options, chosen, item, old = step.options, step.chosen, step.item, step.feature
        if step.move != compiled.priors.ibp.SWAP:
            return super().explain(record)
        name, ids = self.data.item(item, self.noun), record.ids[:options].tolist()
        if old < 0:
            return decisions.idle(f"Swap a feature of {name}?", "It has none.", items=(item,))
        did = "kept it" if ids[chosen] == old else f"took feature {ids[chosen] + 1} in its place"
        return decisions.gibbs(
            record,
            f"Should {name} swap feature {old + 1}?",
            [*(f"feature {k + 1}" for k in ids[:-1]), "its own"],
            f"It {did}.",
            legend="Prior: the odds of owning each, or α ÷ N. Fit: as a multiple of having none in its place.",
            groups=(*ids[:-1], None),
            items=(item,),
            features=(old,),
        )

    def layers(self, draw: Arrays, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For these rows, the mean of each pixel, and the front feature there (by its place in the draw) or -1."""
        shown, front = np.zeros((len(rows), len(self.data.columns))), np.full((len(rows), len(self.data.columns)), -1)
        for k in np.argsort(-draw["depths"]) if self.occluding else range(len(draw["images"])):
            places = draw["placements"][k, rows]
            covered = self.geometry.placed(draw["images"][k], places) * draw["ownership"][rows, k, None] > 0
            shown = np.where(
                covered, self.geometry.placed(draw["shades"][k], places) if self.occluding else shown + 1, shown
            )
            front[covered] = k
        return self.noisy_or.expected(alone(draw), shown[None])[0] if self.noisy_or else shown, front

    def features_of(self, draw: Arrays, key: str = "") -> Features:
        """No shift of a picture is special, so each is centred or, if it sprawls, as its first owner has it."""
        ids, draw = in_use(draw, self.marks)
        shifts = draw["placements"][np.arange(len(ids)), draw["ownership"].argmax(0)] % len(self.geometry.moved)
        masks = self.geometry.placed(draw["images"], shifts)
        pictures = self.geometry.placed(draw["shades"], shifts) if self.occluding else masks.astype(float)
        for picture, mask in zip(pictures, masks, strict=True) if self.params.shifts == "any" else ():
            picture[:] = np.roll(picture.reshape(self.shape), centred(mask.reshape(self.shape)), (0, 1)).ravel()
        return Features(ids, draw["ownership"], pictures, lambda rows: self.layers(draw, rows)[0])

    def posterior_predictive(
        self, state: SamplerState, sample: Sample, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        for draw in sample.random_draws(rng):
            means = self.layers(draw, np.arange(len(self.data)))[0]
            yield rng.normal(means, draw["sigma_x"]) if self.occluding else rng.binomial(1, means)

    def reconstruction(self, draws: Arrays) -> np.ndarray:
        rows, count = np.arange(len(self.data)), min(len(draws["ownership"]), REBUILT_DRAWS)
        return np.asarray(sum(self.layers(draw, rows)[0] for draw in some_of(draws, count, "Reconstructing"))) / count

    def log_chances(self, draw: Arrays) -> list[float]:
        draw, places = in_use(draw, self.marks)[1], np.arange(self.geometry.placements)
        ways = [np.pad(self.geometry.placed(image, places), ((1, 0), (0, 0))) for image in draw["images"]]
        noisy_or = self.noisy_or
        assert self.test is not None and noisy_or is not None

        def log_fits(x: np.ndarray, choices: np.ndarray, new: np.ndarray) -> np.ndarray:
            causes = sum(
                (each[column] for each, column in zip(ways, choices.T, strict=True)), np.zeros((1, len(x)), np.int16)
            )
            return noisy_or.log_fits_under(alone(draw), causes[None], x, new)[0]

        return [novelty.log_chance(draw, len(places), partial(log_fits, x)) for x in self.test.values]

    def summarise(self, state: SamplerState, sample: Sample) -> Mapping[str, Result]:
        items, pixels = (self.noun, self.data.row_names), ("column", self.data.column_names)
        draws = cache(sample.all_pooled)
        best = cache(lambda: best_of(draws(), self.marks))
        results = {
            **k_posterior(sample, self.counted),
            **ownership_results(draws, best, items),
            "reconstruction": Result(lambda: self.reconstruction(draws()), items, pixels),
            "images": Result(lambda: self.features_of(best()).images, ("feature", 1), pixels),
        }
        if self.occluding:
            results["depths"] = Result(lambda: best()["depths"].argsort().argsort(), ("feature", 1))
        if self.test is not None:
            weighed = partial(novelty.averaged, most=TEST_DRAWS, log_chances=self.log_chances)
            results["log_predictive"] = Result(lambda: weighed(draws()), (self.noun, self.test.row_names))
        return results | self.learnt_means(sample)
