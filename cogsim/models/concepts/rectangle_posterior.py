"""Inference for the rectangle model (Tenenbaum 1999), which averages over all rectangles that contain the examples.

The posterior factorises over dimensions, so a point's probability of being in the concept is a product with one factor
for each dimension. rectangle_sides.py computes the factors.
"""

from collections.abc import Mapping

import numpy as np

from cogsim import progress
from cogsim.data.table import Table
from cogsim.engine.decision import Decision, percent
from cogsim.engine.protocol import Coordinates, Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, plural, quoted_list
from cogsim.models.base import decisions
from cogsim.models.base.one_pass import OnePassState, StatelessOnePass
from cogsim.models.base.query_rows import match_test_columns
from cogsim.models.concepts.rectangle_sides import MIN_EXAMPLES, RectangleParams, SidePosterior, generalisation_extent


class RectangleLearner(StatelessOnePass):
    """The posterior over rectangles after each example. In its methods, `seen` is the number of examples so far."""

    noun = unit = "example"

    def __init__(self, data: Table, inputs: Inputs, params: RectangleParams) -> None:
        super().__init__(data, inputs, params)
        if data.label is not None:
            raise InputError(
                f"rectangle learns from positive examples only, so it cannot use '{data.columns[data.label].name}'. "
                "Keep one category's rows, and give that column the role 'ignore'."
            )
        self.x = data.numbers("rectangle")
        self.params = params
        # With a blank row in front, row n of `low`, `high` and `counts` describes the first n examples.
        padded = np.vstack([np.full(len(data.columns), np.nan), self.x])
        self.low = np.fmin.accumulate(padded)
        self.high = np.fmax.accumulate(padded)
        self.counts = np.cumsum(~np.isnan(padded), axis=0)
        self.test = match_test_columns(inputs["test"], data, range(len(data.columns)), self.notes) if inputs else data
        self.traces = {"expected": "P(example) beforehand"}
        self.dimensions = {"low": ("dimension",), "high": ("dimension",)}

    def sides(self, seen: int) -> list[SidePosterior]:
        """Return the posterior over the rectangle's side on each dimension, after `seen` examples."""
        ranges = np.nan_to_num(self.high[seen] - self.low[seen])
        return [SidePosterior(self.params, int(n), float(r)) for n, r in zip(self.counts[seen], ranges, strict=True)]

    def distance_outside(self, seen: int, dimension: int, values: np.ndarray) -> np.ndarray:
        """Return how far each value lies outside the range of the first `seen` examples, or 0 if it is inside."""
        return np.maximum(np.maximum(self.low[seen, dimension] - values, values - self.high[seen, dimension]), 0)

    def generalisation_along(self, seen: int, dimension: int, values: np.ndarray) -> np.ndarray:
        """Return the probability that the rectangle's side on one dimension covers each value, after `seen` examples.

        A missing value gets 1, so that it drops out of the product over dimensions. The others get NaN if there are too
        few examples for a proper posterior.
        """
        side = self.sides(seen)[dimension]
        probabilities = side.generalisation_probability(np.nan_to_num(self.distance_outside(seen, dimension, values)))
        return np.where(np.isnan(values), 1.0, np.nan if side.too_few_examples else probabilities)

    def generalisation_by_dimension(self, seen: int, points: np.ndarray) -> np.ndarray:
        """Return, as points × dimensions, the probability that the rectangle covers each point on each dimension.

        The product of a row is P(the point is in the concept | the first `seen` examples).
        """
        return np.column_stack(
            [self.generalisation_along(seen, dimension, values) for dimension, values in enumerate(points.T)]
        )

    def extents(self, seen: int) -> np.ndarray:
        """Return, for each dimension, the distance beyond the examples at which generalisation falls to .5."""
        sides = self.sides(seen)
        if self.params.boundary == "corner":
            return np.full(len(sides), generalisation_extent(sides))
        return np.array([generalisation_extent([side]) for side in sides])

    def traces_for_rows(self, first: int, last: int) -> Arrays:
        expected = []
        for row in range(first, last):
            progress.report()
            expected.append(self.generalisation_by_dimension(row, self.x[[row]]).prod())
        return {"expected": np.array(expected)}

    def explain(self, row: int) -> Decision:
        subject = f"Take in {self.data.item(row, 'example')}"
        before = self.generalisation_by_dimension(row, self.x[[row]])[0]
        outlook = (
            " ".join(self.improper_posterior_warnings(row + 1))
            or f"The chance is now 50% at about {self.extents(row + 1).mean():.3g} beyond the examples."
        )
        if np.isnan(before).any():
            return decisions.explain_without_options(
                subject, f"There were too few examples to predict it. {outlook}", items=(row,)
            )
        distances = [self.distance_outside(row, dimension, value) for dimension, value in enumerate(self.x[row])]
        ranges = [side.range for side in self.sides(row)]
        return Decision(
            subject,
            self.data.column_names,
            ("range", "outside by", "chance"),
            np.column_stack([ranges, np.nan_to_num(distances), before]),
            None,
            f"Its chance of being in the concept was {percent(before.prod())}. {outlook}",
            legend="Each row is one side, given the earlier examples. Their chances multiply.",
            items=(row,),
        )

    def improper_posterior_warnings(self, seen: int) -> list[str]:
        """Return a warning if the posterior after `seen` examples cannot be normalised, or else an empty list."""
        sides = dict(zip(self.data.column_names, self.sides(seen), strict=True))
        prior = self.params.prior
        if any(side.too_few_examples for side in sides.values()):
            needed = plural(MIN_EXAMPLES[prior], "example")
            return [
                f"The posterior is improper, and predicts nothing: the {prior} prior needs {needed} in each column."
            ]
        if constant := [name for name, side in sides.items() if side.collapsed]:
            return [
                f"The posterior is improper: the examples do not vary in {quoted_list(constant)}. Its limit is given."
            ]
        return []

    def warnings(self, state: OnePassState) -> list[str]:
        return self.improper_posterior_warnings(state.seen)

    def summarise(self, state: OnePassState, sample: Sample) -> Mapping[str, Result]:
        seen = state.seen
        return {
            "predictions": Result(
                lambda: self.generalisation_by_dimension(seen, self.test.values).prod(1), ("row", self.test.row_names)
            ),
            "extent": Result(lambda: self.extents(seen), ("column", self.data.column_names)),
        }

    def coordinates(self) -> Coordinates:
        return {"dimension": self.data.column_names}

    def exact_draws(self, state: OnePassState, rng: np.random.Generator, count: int) -> Arrays:
        below, above = np.transpose([side.sample_overhangs(rng, count) for side in self.sides(state.seen)])
        return {"low": self.low[state.seen] - below, "high": self.high[state.seen] + above}
