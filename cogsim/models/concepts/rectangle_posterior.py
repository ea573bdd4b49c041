"""Tenenbaum's (1999) rectangles: generalising from positive examples by averaging over all that hold them."""

from collections.abc import Mapping

import numpy as np

from cogsim import progress
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Coordinates, Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, listed, plural
from cogsim.models.base import decisions
from cogsim.models.base.one_pass import Determined, Seen
from cogsim.models.base.query_rows import matched
from cogsim.models.concepts.sides import FEWEST, RectangleParams, Side, extent


class Rectangles(Determined):
    noun = unit = "example"

    def __init__(self, data: Table, inputs: Inputs, params: RectangleParams) -> None:
        super().__init__(data, inputs, params)
        if data.label is not None:
            raise InputError(
                f"rectangle learns from positive examples only, so it cannot use '{data.columns[data.label].name}'. "
                "Keep one category's rows, and give that column the role 'ignore'."
            )
        self.x, self.params = data.numbers("rectangle"), params
        padded = np.vstack([np.full(len(data.columns), np.nan), self.x])  # rows are then after 0, 1, 2… examples
        self.low, self.high = np.fmin.accumulate(padded), np.fmax.accumulate(padded)
        self.counts = np.cumsum(~np.isnan(padded), axis=0)
        self.test = matched(inputs["test"], data, range(len(data.columns)), self.notes) if inputs else data
        self.traces = {"expected": "P(example) beforehand"}
        self.dimensions = {"low": ("dimension",), "high": ("dimension",)}

    def sides(self, seen: int) -> list[Side]:
        ranges = np.nan_to_num(self.high[seen] - self.low[seen])
        return [Side(self.params, int(n), float(r)) for n, r in zip(self.counts[seen], ranges, strict=True)]

    def outside(self, seen: int, dimension: int, places: np.ndarray) -> np.ndarray:
        return np.maximum(np.maximum(self.low[seen, dimension] - places, places - self.high[seen, dimension]), 0)

    def covers(self, seen: int, dimension: int, places: np.ndarray) -> np.ndarray:
        """A place that is missing is no obstacle."""
        side = self.sides(seen)[dimension]
        chances = side.covers(np.nan_to_num(self.outside(seen, dimension, places)))
        return np.where(np.isnan(places), 1.0, np.nan if side.too_few else chances)

    def chances(self, seen: int, rows: np.ndarray) -> np.ndarray:
        """rows × dimensions."""
        return np.column_stack([self.covers(seen, dimension, places) for dimension, places in enumerate(rows.T)])

    def extents(self, seen: int) -> np.ndarray:
        sides = self.sides(seen)
        if self.params.boundary == "corner":
            return np.full(len(sides), extent(sides))
        return np.array([extent([side]) for side in sides])

    def measures(self, first: int, last: int) -> Arrays:
        expected = []
        for row in range(first, last):
            progress.report()
            expected.append(self.chances(row, self.x[[row]]).prod())
        return {"expected": np.array(expected)}

    def explain(self, row: int) -> Decision:
        subject, before = f"Take in {self.data.item(row, 'example')}", self.chances(row, self.x[[row]])[0]
        now = (
            " ".join(self.improper(row + 1))
            or f"The chance is now 50% at about {self.extents(row + 1).mean():.3g} beyond the examples."
        )
        if np.isnan(before).any():
            return decisions.idle(subject, f"There were too few examples to predict it. {now}", items=(row,))
        distances = [self.outside(row, dimension, place) for dimension, place in enumerate(self.x[row])]
        ranges = [side.range for side in self.sides(row)]
        return Decision(
            subject,
            self.data.column_names,
            ("range", "outside by", "chance"),
            np.column_stack([ranges, np.nan_to_num(distances), before]),
            None,
            f"Its chance of being in the concept was {decisions.percent(before.prod())}. {now}",
            legend="Each row is one side, given the earlier examples. Their chances multiply.",
            items=(row,),
        )

    def improper(self, seen: int) -> list[str]:
        sides, said, prior = dict(zip(self.data.column_names, self.sides(seen), strict=True)), [], self.params.prior
        if any(side.too_few for side in sides.values()):
            needed = plural(FEWEST[prior], "example")
            said.append(
                f"The posterior is improper, and predicts nothing: the {prior} prior needs {needed} in each column."
            )
        elif flat := [name for name, side in sides.items() if side.collapsed]:
            said.append(f"The posterior is improper: the examples do not vary in {listed(flat)}. Its limit is given.")
        return said

    def warnings(self, state: Seen) -> list[str]:
        return self.improper(state.seen)

    def summarise(self, state: Seen, sample: Sample) -> Mapping[str, Result]:
        seen = state.seen
        return {
            "predictions": Result(lambda: self.chances(seen, self.test.values).prod(1), ("row", self.test.row_names)),
            "extent": Result(lambda: self.extents(seen), ("column", self.data.column_names)),
        }

    def coordinates(self) -> Coordinates:
        return {"dimension": self.data.column_names}

    def exact_draws(self, state: Seen, rng: np.random.Generator, count: int) -> Arrays:
        below, above = np.transpose([side.overhangs(rng, count) for side in self.sides(state.seen)])
        return {"low": self.low[state.seen] - below, "high": self.high[state.seen] + above}
