"""What the two prior-only models share: simulating many draws from a prior, and the figures that summarise them.

Items are called customers, as in the Chinese restaurant and the Indian buffet. Each decision adds one customer to every
draw at once. The user watches the first draw, and the others supply a histogram of the number of clusters or features.
"""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Generic, TypeVar

import numpy as np
from pydantic import Field

from cogsim import progress
from cogsim.analysis.partitions import count_posterior
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.params import Control, Params
from cogsim.engine.protocol import Inputs, Scene
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.figures import Axis, Bars, Figure, Mark, Points
from cogsim.models.base.one_pass import OnePass, OnePassState, TracesAndDecision
from cogsim.models.drawing.shared_views import counting_axis, curve, height_axis, log_axis, reference_line

Customers = Annotated[int, Field(ge=1, le=1000), Control("customers", "How many items are drawn.", "N", live=False)]
Draws = Annotated[
    int, Field(ge=1, le=20_000), Control("draws", "How many independent draws the histogram is made from.")
]
FINITE_MODEL_SIZES = 2 ** np.arange(11)  # the values of K at which a finite model is compared with its infinite limit

StepRecord = TypeVar("StepRecord")  # what the newest customer did in the first draw, kept in order to explain it


@dataclass
class PriorSimulationState(OnePassState):
    """The state of all the simulated draws from a prior, after `seen` customers.

    `arrays["counts"]` is draws × clusters (or features), and holds how many customers each one has. A subclass of
    `PriorSimulation` adds its own arrays. They are replaced at each step, and never changed in place.
    """

    arrays: Arrays


class PriorSimulation(OnePass[PriorSimulationState], Generic[StepRecord]):
    """An algorithm that simulates independent draws from a prior over partitions or features, one customer at a time.

    `components` is the size K of a finite model, or None for the infinite process.
    """

    random = True
    noun = unit = "customer"
    state_label = "One draw"
    events = ("birth",)
    method = "Independent draws were made from the prior."
    plural_noun: str  # what the prior generates: "clusters" or "features"
    infinite_process_name: str  # for a figure's key

    def __init__(self, inputs: Inputs, params: Params, *, customers: int, draws: int, components: int | None) -> None:
        super().__init__(Table(np.empty((customers, 0)), ()), inputs, params)
        self.draw_count = draws
        self.components = components
        self.traces = {self.plural_noun: f"number of {self.plural_noun}"}
        self.dimensions = {self.plural_noun: ()}
        self.component_noun = self.plural_noun.removesuffix("s")

    @abstractmethod
    def add_customer(
        self, arrays: Arrays, earlier_customers: int, forced_option: int | None, rng: np.random.Generator
    ) -> tuple[Arrays, StepRecord]:
        """Add one customer (item) to each of the independent draws from the prior.

        Return the new arrays, and what the customer did in the first draw, which is the one on screen. `forced_option`
        is the option, if any, that the user has made that customer take.
        """

    @abstractmethod
    def explain(self, earlier_customers: int, step: StepRecord) -> Decision:
        """Return the table and sentences that show the user what the newest customer did in the first draw."""

    @abstractmethod
    def exact_count_distribution(self, customers: int, components: int | None) -> np.ndarray:
        """Return the exact prior probability that this many customers use 0, 1, 2… clusters or features.

        `components` is the size K of a finite model, or None for the infinite process.
        """

    @abstractmethod
    def first_draw_results(self, arrays: Arrays) -> dict[str, Result]:
        """Return the results that describe the first of the many draws from the prior, which is the one on screen."""

    def latent_state(self, state: PriorSimulationState) -> Arrays:
        return {"seen": np.array(state.seen), **state.arrays}

    def observe_rows(self, state: PriorSimulationState, first: int, rng: np.random.Generator) -> TracesAndDecision:
        in_use = []
        for earlier_customers in range(first, state.seen):
            progress.report("Drawing", earlier_customers, len(self.data))
            state.arrays, step = self.add_customer(state.arrays, earlier_customers, state.forced_option, rng)
            in_use.append(np.count_nonzero(state.arrays["counts"][0]))
        return {self.plural_noun: np.array(in_use, float)}, partial(self.explain, earlier_customers, step)

    def component_ids(self, state: PriorSimulationState, item: int | None = None) -> np.ndarray:
        return np.flatnonzero(state.arrays["counts"][0])

    def summarise(self, state: PriorSimulationState, sample: Sample) -> Mapping[str, Result]:
        in_use = np.count_nonzero(state.arrays["counts"], axis=1)
        count_axis = (self.plural_noun, 0)
        return {
            **self.first_draw_results(state.arrays),
            "k_drawn": Result(partial(count_posterior, in_use), count_axis),
            "k_exact": Result(partial(self.exact_count_distribution, state.seen, self.components), count_axis),
        }

    def exact_draws(self, state: PriorSimulationState, rng: np.random.Generator, count: int) -> Arrays:
        return {self.plural_noun: np.count_nonzero(state.arrays["counts"], axis=1)[:count]}


def pad_columns(array: np.ndarray, columns: int) -> np.ndarray:
    """Return a copy of a matrix, with columns of zeros added on the right until it has at least this many."""
    return np.pad(array, ((0, 0), (0, max(columns - array.shape[1], 0))))


def count_distribution_figure(scene: Scene[PriorSimulation[Any], PriorSimulationState]) -> Figure:
    """Draw a histogram of the number of clusters or features in the simulated draws, with its exact distribution."""
    assert scene.summary is not None
    simulation = scene.algorithm
    drawn = scene.summary["k_drawn"]
    exact = scene.summary["k_exact"]
    shown = np.r_[np.flatnonzero(drawn), np.flatnonzero(exact > 1e-3)]
    top = 1.1 * max(drawn.max(), exact.max())
    in_first_draw = int(np.count_nonzero(scene.state.arrays["counts"][0]))
    marks: list[Mark] = [
        Bars(np.arange(len(drawn)), drawn, tone="faint", label=f"{simulation.draw_count:,} draws"),
        Points(np.arange(len(exact)), exact, tone="accent", label="exact"),
        reference_line((in_first_draw, in_first_draw), (0, top), "ink", "the draw on show"),
    ]
    x_axis = counting_axis(f"number of {simulation.plural_noun}", last=shown.max() + 1, first=max(shown.min() - 1, 0))
    caption = f"The prior, after {scene.state.seen:,} of {len(simulation.data):,} customers"
    return Figure(f"Number of {simulation.plural_noun}", x_axis, height_axis("probability", top), marks, caption)


def infinite_limit_figure(scene: Scene[PriorSimulation[Any], PriorSimulationState]) -> Figure:
    """Plot the expected number of clusters or features in a finite model of size K, as it nears the infinite limit."""
    simulation = scene.algorithm
    customers = len(simulation.data)

    def expected_count(components: int | None) -> float:
        probabilities = simulation.exact_count_distribution(customers, components)
        return float(probabilities @ np.arange(len(probabilities)))

    finite = [expected_count(size) for size in FINITE_MODEL_SIZES.tolist()]
    infinite = expected_count(None)
    x_axis = log_axis("components, K", FINITE_MODEL_SIZES)
    y_axis = Axis(f"{simulation.plural_noun} in use", (0, 1.1 * infinite))
    marks = [
        reference_line(x_axis.limits, (infinite, infinite), label=simulation.infinite_process_name),
        *curve(np.log(FINITE_MODEL_SIZES), finite, "accent", "finite"),
    ]
    return Figure("As K grows", x_axis, y_axis, marks, f"The exact mean, for {customers:,} customers")
