"""Learning a hypothesis space (after Austerweil & Griffiths 2010): do concepts lie along the axes, or at any angle?

A concept is a rectangle, flat in position, whose sides have the Erlang prior s·exp(−s/σ)/σ². Examples of range r along
a side have the evidence I(r) = ∫ᵣ (s − r) s⁻ⁿ p(s) ds, which for one example is 1.
"""

import math
from collections.abc import Mapping
from functools import cache, cached_property
from typing import Annotated

import numpy as np

from cogsim import progress
from cogsim.analysis.logs import log_sum, normalised
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.params import Auto, Control, Params, Positive, Probability
from cogsim.engine.protocol import Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError
from cogsim.models.base import decisions
from cogsim.models.base.one_pass import Determined, Seen
from cogsim.models.base.query_rows import matched
from cogsim.models.concepts.sides import RectangleParams, Side

SPACES = ("along the axes", "at any angle")
ANGLES = np.linspace(0, np.pi / 2, 1440, endpoint=False)  # a quarter turn gives the same rectangles; the first is 0
TURNS = np.exp(-1j * ANGLES)
FINEST = 0.01  # of σ. Examples on one line would otherwise be infinite evidence for its angle
LOG_RANGES = np.linspace(math.log(FINEST), math.log(1e6), 300)
MOST_EXAMPLES, AT_ONCE = 2000, 500


class SpaceParams(Params):
    axes: Annotated[
        Probability,
        Control(
            "prior on the axes", "The chance beforehand that concepts lie along the axes.", "", (0.01, 0.99), False
        ),
    ] = 0.5
    sigma: Annotated[
        Auto | Positive,
        Control(
            "size", "Half a side's mean length. 'auto' is the examples' spread about their concepts.", "σ", "around"
        ),
    ] = "auto"


@cache
def table_for(examples: int) -> tuple[np.ndarray, np.ndarray]:
    """log I(r) + r, in units of σ. The Erlang prior is the exponential one with an example fewer."""
    from scipy.interpolate import CubicSpline

    side, fine = (
        Side(RectangleParams(prior="expected-size", sigma=1.0), examples - 1, 0.0),
        np.linspace(LOG_RANGES[0], LOG_RANGES[-1], 10_000),
    )
    return fine, CubicSpline(LOG_RANGES, (3 - examples) * LOG_RANGES + side.log_rest(np.exp(LOG_RANGES)))(fine)


def log_side(examples: int, ranges: np.ndarray) -> np.ndarray:
    if examples <= 1:
        return -ranges
    ranges = np.maximum(ranges, FINEST)
    return np.asarray(np.interp(np.log(ranges), *table_for(examples)) - ranges)


def turned(points: np.ndarray, angles: np.ndarray | slice = slice(None)) -> np.ndarray:
    """Points are complex. The result is points × angles × 2."""
    along = points[:, None] * TURNS[angles]
    return np.stack([along.real, along.imag], 2)


def log_fits(points: np.ndarray) -> np.ndarray:
    """Of one concept's examples, at each angle."""
    return np.asarray(log_side(len(points), np.ptp(turned(points), axis=0)).sum(1)) if len(points) else 0 * ANGLES


def by_space(logs: np.ndarray) -> np.ndarray:
    return np.array([logs[0], log_sum(logs) - math.log(len(logs))])


class Spaces(Determined):
    noun = unit = "example"
    method = f"Sizes were integrated numerically, and angles over {len(ANGLES):,} steps."

    def __init__(self, data: Table, inputs: Inputs, params: SpaceParams) -> None:
        super().__init__(data, inputs, params)
        self.data = data = data.labelled()
        self.axes = [at for at in range(len(data.columns)) if at != data.label]
        if len(self.axes) != 2 or len(data) > MOST_EXAMPLES:
            raise InputError(
                f"hypothesis-spaces takes up to {MOST_EXAMPLES:,} rows of x, y and the concept as a label. "
                f"{data.source} has {len(data):,} rows, and {len(self.axes)} other columns. "
                "Give the concept's column the role 'label', and others 'ignore'."
            )
        self.places = data.with_columns(self.axes).numbers("hypothesis-spaces") @ (1, 1j)
        self.concepts = np.zeros(len(data), int) if data.label is None else data.codes(data.label)[0]
        self.whole = ~np.isnan(self.places) & (self.concepts >= 0)
        self.notes += ["Examples that lack x, y or their concept are left out."] * (not self.whole.all())
        self.notes += ["With no label, all the examples are of one concept."] * (data.label is None)
        members = [self.places[self.whole & (self.concepts == each)] for each in np.unique(self.concepts[self.whole])]
        offsets = np.abs(np.concatenate([[], *(own - own.mean() for own in members if len(own) > 1)]))
        self.sigma = (float(offsets.mean()) if offsets.any() else 1.0) if params.sigma == "auto" else params.sigma
        if offsets.max(initial=0) > 1e5 * self.sigma:
            raise InputError("sigma is far too small for these examples. Use 'auto'.", "sigma")
        self.log_prior = np.log([params.axes, 1 - params.axes])
        self.test = matched(inputs["test"], data, self.axes, self.notes) if inputs else None
        self.traces = {"axes": "P(along the axes)"}

    def examples(self, concept: int, seen: int) -> np.ndarray:
        """In units of σ."""
        return np.asarray(self.places[:seen][(self.whole & (self.concepts == concept))[:seen]] / self.sigma)

    @cached_property
    def gains(self) -> np.ndarray:
        """Examples × spaces: the log chance of each, given those before it. A concept's first counts as 1."""
        found, so_far = np.zeros((len(self.data), 2)), dict[int, np.ndarray]()
        for row in np.flatnonzero(self.whole).tolist():
            progress.report()
            now = by_space(log_fits(self.examples(concept := self.concepts[row], row + 1)))
            found[row], so_far[concept] = (
                now - so_far.get(concept, 0) - 2 * math.log(self.sigma) * (concept in so_far),
                now,
            )
        return found

    def log_belief(self, seen: int) -> np.ndarray:
        logs = self.log_prior + self.gains[:seen].sum(0)
        return np.asarray(logs - log_sum(logs))

    def angle_chances(self, seen: int, examples: np.ndarray) -> np.ndarray:
        """Of a concept that has these examples among those seen, or at most one that is new."""
        axes, free = np.exp(self.log_belief(seen))
        return np.asarray(free * normalised(log_fits(examples)) + axes * (ANGLES == 0))

    def generalised(self, seen: int, examples: np.ndarray, places: np.ndarray, most: int | None = None) -> np.ndarray:
        """P(in the concept) at some places, in units of σ. For a picture, `most` angles are enough."""
        chances = self.angle_chances(seen, examples)
        if most:
            even = np.searchsorted(chances.cumsum(), (np.arange(most) + 0.5) / most)
            chances = np.bincount(even, minlength=len(chances)) / most
        angles, found = np.flatnonzero(chances > 1e-12), []
        low, high = (end(turned(examples, angles), axis=0) for end in (np.min, np.max))
        for some in np.array_split(places, 1 + len(places) // AT_ONCE):
            progress.report()
            ranges = np.maximum(high, at := turned(some, angles)) - np.minimum(low, at)
            found.append(
                np.exp((log_side(len(examples), ranges) - log_side(len(examples), high - low)).sum(2)) @ chances[angles]
            )
        return np.concatenate(found).clip(0, 1)

    def reach(self, seen: int, directions: np.ndarray, chance: float = 0.5) -> np.ndarray:
        """How far from a new concept's one example P falls to this, in units of σ."""
        chances, along = self.angle_chances(seen, np.zeros(1)), np.abs(turned(directions)).sum(2)
        distance = np.zeros(len(directions))
        for _ in range(5):  # Newton's method, on a log that is nearly straight
            terms = chances * np.exp(-distance[:, None] * along)
            distance += np.log(terms.sum(1) / chance) * terms.sum(1) / (terms * along).sum(1)
        return distance

    def last_concept(self, seen: int) -> int | None:
        return next((int(concept) for concept in self.concepts[:seen][self.whole[:seen]][-1:]), None)

    def concept_name(self, concept: int) -> str:
        label = self.data.label
        return "" if label is None else self.data.columns[label].text(self.data.levels(label)[concept])

    def measures(self, first: int, last: int) -> Arrays:
        return {"axes": np.exp([self.log_belief(seen)[0] for seen in range(first + 1, last + 1)])}

    def explain(self, row: int) -> Decision:
        subject = f"Take in {self.data.item(row, 'example')}"
        if not self.whole[row]:
            return decisions.idle(subject, "It lacks x, y or its concept.", items=(row,))
        columns, table = decisions.bayes_table(self.log_belief(row), self.gains[row])
        first = len(self.examples(self.concepts[row], row + 1)) == 1
        said = f"The chance that concepts lie along the axes is {decisions.percent(table[0, 2])}."
        return Decision(
            f"{subject}, of concept {self.concept_name(self.concepts[row])}".removesuffix(", of concept "),
            SPACES,
            columns,
            table,
            None,
            "A concept's first example says nothing of its angle. " * first + said,
            legend=f"{decisions.bayes_rule(table)} Fit: its density, given the concept's earlier examples.",
            items=(row,),
        )

    def resolved(self, state: Seen) -> dict[str, float]:
        return {"sigma": self.sigma}

    def summarise(self, state: Seen, sample: Sample) -> Mapping[str, Result]:
        seen, concept = state.seen, self.last_concept(state.seen)
        results = {
            "spaces": Result(lambda: dict(zip(SPACES, np.exp(self.log_belief(seen)).tolist(), strict=True))),
            "roundness": Result(lambda: float(np.divide(*self.reach(seen, np.exp([0.25j * np.pi, 0]))))),
        }
        if self.test is not None and concept is not None:
            places, examples = self.test.values @ (1, 1j) / self.sigma, self.examples(concept, seen)
            results["predictions"] = Result(
                lambda: self.generalised(seen, examples, places), ("row", self.test.row_names)
            )
        return results
