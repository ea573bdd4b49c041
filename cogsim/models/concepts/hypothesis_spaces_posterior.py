"""Inference for the model of hypothesis spaces (after Austerweil & Griffiths 2010).

A concept is a rectangle with a flat prior on its position. Each side's length s has the Erlang prior
p(s) = s · exp(−s / σ) / σ². If n examples span a range r along a side, that side's evidence is

    I(r) = ∫ (s − r) s⁻ⁿ p(s) ds, over s > r,

which for a single example is 1. Points in the plane are held as complex numbers x + iy, so that they can be rotated by
multiplication.
"""

import math
from collections.abc import Mapping
from functools import cache, cached_property
from typing import Annotated

import numpy as np

from cogsim import progress
from cogsim.analysis.log_weights import log_sum_exp, normalise_log_weights
from cogsim.data.table import Table
from cogsim.engine.decision import Decision, percent
from cogsim.engine.params import Auto, Control, Params, Positive, Probability
from cogsim.engine.protocol import Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError
from cogsim.models.base import decisions
from cogsim.models.base.one_pass import OnePassState, StatelessOnePass
from cogsim.models.base.query_rows import match_test_columns
from cogsim.models.concepts.rectangle_sides import RectangleParams, SidePosterior

SPACE_NAMES = ("along the axes", "at any angle")
# A quarter turn gives the same rectangles again. The first angle is 0, which is along the axes.
ANGLES = np.linspace(0, np.pi / 2, 1440, endpoint=False)
ROTATIONS = np.exp(-1j * ANGLES)
MIN_RANGE = 0.01  # in units of σ. Without this floor, examples on one line would be infinite evidence for its angle.
LOG_RANGES = np.linspace(math.log(MIN_RANGE), math.log(1e6), 300)
MAX_EXAMPLES = 2000
BATCH_SIZE = 500


class HypothesisSpaceParams(Params):
    """The prior probability that concepts lie along the axes, and the scale σ of the prior on their size."""

    axes: Annotated[
        Probability,
        Control(
            "prior on the axes", "The chance beforehand that concepts lie along the axes.", "", (0.01, 0.99), False
        ),
    ] = 0.5
    sigma: Annotated[
        Auto | Positive,
        Control(
            "size",
            "Half the expected length of a concept's side. 'auto' is the examples' spread about their concepts.",
            "σ",
            "around",
        ),
    ] = "auto"


@cache
def side_evidence_table(example_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a grid of log r, and log I(r) + r at each point, to interpolate in. Lengths are in units of σ.

    I(r) is the evidence of `example_count` examples that span a range r along one side. The Erlang prior is s times
    the exponential prior, so this is the rectangle model's expected-size integral with one example fewer.
    """
    from scipy.interpolate import CubicSpline

    side = SidePosterior(RectangleParams(prior="expected-size", sigma=1.0), example_count - 1, 0.0)
    coarse_values = (3 - example_count) * LOG_RANGES + side.log_scaled_integral(np.exp(LOG_RANGES))
    fine_grid = np.linspace(LOG_RANGES[0], LOG_RANGES[-1], 10_000)
    return fine_grid, CubicSpline(LOG_RANGES, coarse_values)(fine_grid)


def log_side_evidence(example_count: int, ranges: np.ndarray) -> np.ndarray:
    """Return log I(r) = log ∫ (s − r) s⁻ⁿ p(s) ds, over s > r, for each of the `ranges` r, in units of σ.

    This is the log evidence of n = `example_count` examples that span r along one side of a rectangle, where the side's
    length s has the Erlang prior p.
    """
    if example_count <= 1:
        return -ranges
    ranges = np.maximum(ranges, MIN_RANGE)
    return np.asarray(np.interp(np.log(ranges), *side_evidence_table(example_count)) - ranges)


def rotated(points: np.ndarray, angles: np.ndarray | slice = slice(None)) -> np.ndarray:
    """Return the coordinates of `points` (complex numbers x + iy) on axes rotated by each of `ANGLES[angles]`.

    The result is points × angles × 2.
    """
    coordinates = points[:, None] * ROTATIONS[angles]
    return np.stack([coordinates.real, coordinates.imag], 2)


def log_evidence_by_angle(points: np.ndarray) -> np.ndarray:
    """Return the log evidence of one concept's examples for a rectangle at each of `ANGLES`.

    `points` holds the examples as complex numbers x + iy, in units of σ.
    """
    if not len(points):
        return np.zeros(len(ANGLES))
    ranges = np.ptp(rotated(points), axis=0)
    return np.asarray(log_side_evidence(len(points), ranges).sum(1))


def log_evidence_by_space(by_angle: np.ndarray) -> np.ndarray:
    """Return a concept's log evidence under the two hypothesis spaces, given its log evidence at each angle.

    The evidence for "along the axes" is that at angle 0, and the evidence for "at any angle" is the mean over angles.
    """
    return np.array([by_angle[0], log_sum_exp(by_angle) - math.log(len(by_angle))])


class HypothesisSpaceLearner(StatelessOnePass):
    """The posterior over the two hypothesis spaces after each example, and the generalisation that follows from it.

    In its methods, `seen` is the number of rows taken in so far.
    """

    noun = unit = "example"
    method = f"Sizes were integrated numerically, and angles over {len(ANGLES):,} steps."

    def __init__(self, data: Table, inputs: Inputs, params: HypothesisSpaceParams) -> None:
        super().__init__(data, inputs, params)
        self.data = data = data.with_inferred_label()
        self.coordinate_columns = [column for column in range(len(data.columns)) if column != data.label]
        if len(self.coordinate_columns) != 2 or len(data) > MAX_EXAMPLES:
            raise InputError(
                f"hypothesis-spaces takes up to {MAX_EXAMPLES:,} rows of x, y and the concept as a label. "
                f"{data.source} has {len(data):,} rows, and {len(self.coordinate_columns)} other columns. "
                "Give the concept's column the role 'label', and others 'ignore'."
            )
        self.points = data.with_columns(self.coordinate_columns).numbers("hypothesis-spaces") @ (1, 1j)
        self.concepts = np.zeros(len(data), int) if data.label is None else data.codes(data.label)[0]
        self.is_complete = ~np.isnan(self.points) & (self.concepts >= 0)
        if not self.is_complete.all():
            self.notes.append("Examples that lack x, y or their concept are left out.")
        if data.label is None:
            self.notes.append("With no label, all the examples are of one concept.")
        members = [
            self.points[self.is_complete & (self.concepts == concept)]
            for concept in np.unique(self.concepts[self.is_complete])
        ]
        offsets = np.abs(np.concatenate([[], *(points - points.mean() for points in members if len(points) > 1)]))
        if params.sigma == "auto":  # the mean distance of an example from the centre of its concept
            self.sigma = float(offsets.mean()) if offsets.any() else 1.0
        else:
            self.sigma = params.sigma
        if offsets.max(initial=0) > 1e5 * self.sigma:
            raise InputError("sigma is far too small for these examples. Use 'auto'.", "sigma")
        self.log_prior = np.log([params.axes, 1 - params.axes])
        self.test = match_test_columns(inputs["test"], data, self.coordinate_columns, self.notes) if inputs else None
        self.traces = {"axes": "P(along the axes)"}

    def examples(self, concept: int, seen: int) -> np.ndarray:
        """Return one concept's examples among the first `seen` rows, as complex numbers x + iy in units of σ."""
        return np.asarray(self.points[:seen][(self.is_complete & (self.concepts == concept))[:seen]] / self.sigma)

    @cached_property
    def log_predictives(self) -> np.ndarray:
        """The log density of each example given the earlier ones, under each hypothesis space (examples × spaces).

        The first example of a concept is counted as having a density of 1, since position has a flat prior.
        """
        log_densities = np.zeros((len(self.data), 2))
        log_evidence_so_far: dict[int, np.ndarray] = {}  # by concept
        for row in np.flatnonzero(self.is_complete).tolist():
            progress.report()
            concept = self.concepts[row]
            log_evidence = log_evidence_by_space(log_evidence_by_angle(self.examples(concept, row + 1)))
            if concept in log_evidence_so_far:  # the last term converts from units of σ to the data's units
                log_densities[row] = log_evidence - log_evidence_so_far[concept] - 2 * math.log(self.sigma)
            else:
                log_densities[row] = log_evidence
            log_evidence_so_far[concept] = log_evidence
        return log_densities

    def log_posterior_over_spaces(self, seen: int) -> np.ndarray:
        """Return log P(H | the first `seen` examples) for the two spaces H: along the axes, and at any angle.

        By Bayes' rule, P(H | examples) ∝ P(H) ∏ᵢ p(example i | the earlier examples, H).
        """
        log_joint = self.log_prior + self.log_predictives[:seen].sum(0)
        return np.asarray(log_joint - log_sum_exp(log_joint))

    def angle_posterior(self, seen: int, examples: np.ndarray) -> np.ndarray:
        """Return the posterior over a concept's angle, averaged over the two hypothesis spaces.

        `examples` must be either the concept's examples among the first `seen` rows, or at most one example of a new
        concept. Anything else would change the posterior over spaces.
        """
        along_axes, any_angle = np.exp(self.log_posterior_over_spaces(seen))
        return np.asarray(
            any_angle * normalise_log_weights(log_evidence_by_angle(examples)) + np.where(ANGLES == 0, along_axes, 0.0)
        )

    def generalisation_probability(
        self, seen: int, examples: np.ndarray, points: np.ndarray, max_angles: int | None = None
    ) -> np.ndarray:
        """Return the probability that each of `points` is in the concept that has these `examples`.

            P(y is in the concept) = Σ P(angle) ∏ I(the range with y) / I(the range without y)

        The sum is over angles, the product is over the two sides, and I is a side's evidence. Points and examples are
        complex numbers in units of σ. `max_angles` averages over only that many quantiles of the angle's posterior,
        which is enough for a picture.
        """
        weights = self.angle_posterior(seen, examples)
        if max_angles:
            quantiles = np.searchsorted(weights.cumsum(), (np.arange(max_angles) + 0.5) / max_angles)
            weights = np.bincount(quantiles, minlength=len(weights)) / max_angles
        angles = np.flatnonzero(weights > 1e-12)
        rotated_examples = rotated(examples, angles)
        low = rotated_examples.min(axis=0)
        high = rotated_examples.max(axis=0)
        probabilities = []
        for batch in np.array_split(points, 1 + len(points) // BATCH_SIZE):
            progress.report()
            coordinates = rotated(batch, angles)
            ranges = np.maximum(high, coordinates) - np.minimum(low, coordinates)
            log_ratios = log_side_evidence(len(examples), ranges) - log_side_evidence(len(examples), high - low)
            probabilities.append(np.exp(log_ratios.sum(2)) @ weights[angles])
        return np.concatenate(probabilities).clip(0, 1)

    def generalisation_distance(self, seen: int, directions: np.ndarray, probability: float = 0.5) -> np.ndarray:
        """Return the distance from a new concept's only example at which generalisation falls to `probability`.

        There is one distance, in units of σ, for each of `directions`, which are complex numbers of length 1. At each
        angle of the rectangle, generalisation is exp(−city-block distance / σ).
        """
        weights = self.angle_posterior(seen, np.zeros(1))
        city_block = np.abs(rotated(directions)).sum(2)
        distance = np.zeros(len(directions))
        for _ in range(5):  # Newton's method on the log probability, which is nearly linear in distance
            terms = weights * np.exp(-distance[:, None] * city_block)
            distance += np.log(terms.sum(1) / probability) * terms.sum(1) / (terms * city_block).sum(1)
        return distance

    def last_concept(self, seen: int) -> int | None:
        """Return the concept of the last complete example among the first `seen` rows, or None if there is none."""
        concepts = self.concepts[:seen][self.is_complete[:seen]]
        return int(concepts[-1]) if len(concepts) else None

    def concept_name(self, concept: int) -> str:
        """Return the concept's label in the data, or an empty string if the data have no labels."""
        label = self.data.label
        return "" if label is None else self.data.columns[label].text(self.data.levels(label)[concept])

    def traces_for_rows(self, first: int, last: int) -> Arrays:
        return {"axes": np.exp([self.log_posterior_over_spaces(seen)[0] for seen in range(first + 1, last + 1)])}

    def explain(self, row: int) -> Decision:
        subject = f"Take in {self.data.item(row, 'example')}"
        if not self.is_complete[row]:
            return decisions.explain_without_options(subject, "It lacks x, y or its concept.", items=(row,))
        columns, table = decisions.bayes_table(self.log_posterior_over_spaces(row), self.log_predictives[row])
        outcome = f"The chance that concepts lie along the axes is {percent(table[0, 2])}."
        if len(self.examples(self.concepts[row], row + 1)) == 1:
            outcome = f"A concept's first example says nothing of its angle. {outcome}"
        return Decision(
            f"{subject}, of concept {self.concept_name(self.concepts[row])}".removesuffix(", of concept "),
            SPACE_NAMES,
            columns,
            table,
            None,
            outcome,
            legend="Likelihood: its density, given the concept's earlier examples.",
            items=(row,),
        )

    def resolved_params(self, state: OnePassState) -> dict[str, float]:
        return {"sigma": self.sigma}

    def summarise(self, state: OnePassState, sample: Sample) -> Mapping[str, Result]:
        seen = state.seen
        concept = self.last_concept(state.seen)
        results = {
            "spaces": Result(
                lambda: dict(zip(SPACE_NAMES, np.exp(self.log_posterior_over_spaces(seen)).tolist(), strict=True))
            ),
            # How far generalisation extends on a diagonal, over how far on an axis: .707 is a diamond, 1 a circle.
            "roundness": Result(
                lambda: float(np.divide(*self.generalisation_distance(seen, np.exp([0.25j * np.pi, 0]))))
            ),
        }
        if self.test is not None and concept is not None:
            points = self.test.values @ (1, 1j) / self.sigma
            examples = self.examples(concept, seen)
            results["predictions"] = Result(
                lambda: self.generalisation_probability(seen, examples, points), ("row", self.test.row_names)
            )
        return results
