"""Many draws from a prior at once, customer by customer. The first is the one on show."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from cogsim import progress
from cogsim.analysis.partitions import count_posterior
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.params import Control
from cogsim.engine.protocol import Inputs, Scene
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.figures import Axis, Bars, Figure, Mark, Points
from cogsim.models.base.one_pass import OnePass, OnePassState, TracesAndDecision
from cogsim.models.drawing.shared_views import counting_axis, curve, height_axis, log_axis, reference_line

Customers = Annotated[int, Field(ge=1, le=1000), Control("customers", "How many items are drawn.", "N", live=False)]
Draws = Annotated[int, Field(ge=1, le=20_000), Control("draws", "Independent draws, behind the histogram.")]
SIZES = 2 ** np.arange(11)  # of finite models


def components(process: str) -> Control:
    return Control("components", "The size of the finite model.", "K", when=lambda params, _: params.process == process)


@dataclass
class Drawn(OnePassState):
    arrays: Arrays  # never changed in place; "counts" is draws × clusters or features


class Drawing(OnePass[Drawn]):
    random = True
    noun = unit = "customer"
    state_label, events, method = "One draw", ("birth",), "Independent draws were made from the prior."
    counted: str
    limit: str  # the name of the infinite process

    def __init__(self, data: Table, inputs: Inputs, params: Any) -> None:
        super().__init__(Table(np.empty((params.customers, 0)), ()), inputs, params)
        self.params, self.traces = params, {self.counted: f"number of {self.counted}"}
        self.dimensions, self.component_noun = {self.counted: ()}, self.counted.removesuffix("s")

    @abstractmethod
    def serve(self, arrays: Arrays, earlier: int, choose: int | None, rng: np.random.Generator) -> tuple[Arrays, Any]:
        """With one more customer in every draw, and what `explain` needs of the first, which `choose` may force."""

    @abstractmethod
    def explain(self, earlier: int, facts: Any) -> Decision: ...

    @abstractmethod
    def known(self, customers: int, components: int | None) -> np.ndarray:
        """The exact distribution of the number in use, from 0, with this many components or without limit."""

    @abstractmethod
    def first_draw(self, arrays: Arrays) -> dict[str, Result]: ...

    @property
    def components(self) -> int | None:
        return self.params.components if self.params.specs()["components"].control.when(self.params, None) else None

    def latent_state(self, state: Drawn) -> Arrays:
        return {"seen": np.array(state.seen), **state.arrays}

    def observe_rows(self, state: Drawn, first: int, rng: np.random.Generator) -> TracesAndDecision:
        used = []
        for earlier in range(first, state.seen):
            progress.report("Drawing", earlier, len(self.data))
            state.arrays, facts = self.serve(state.arrays, earlier, state.forced_option, rng)
            used.append(np.count_nonzero(state.arrays["counts"][0]))
        return {self.counted: np.array(used, float)}, partial(self.explain, earlier, facts)

    def component_ids(self, state: Drawn, item: int | None = None) -> np.ndarray:
        return np.flatnonzero(state.arrays["counts"][0])

    def summarise(self, state: Drawn, sample: Sample) -> Mapping[str, Result]:
        counts, rows = np.count_nonzero(state.arrays["counts"], axis=1), (self.counted, 0)
        return {
            **self.first_draw(state.arrays),
            "k_drawn": Result(partial(count_posterior, counts), rows),
            "k_exact": Result(partial(self.known, state.seen, self.components), rows),
        }

    def exact_draws(self, state: Drawn, rng: np.random.Generator, count: int) -> Arrays:
        return {self.counted: np.count_nonzero(state.arrays["counts"], axis=1)[:count]}


def widened(array: np.ndarray, columns: int) -> np.ndarray:
    return np.pad(array, ((0, 0), (0, max(columns - array.shape[1], 0))))


def count(scene: Scene) -> Figure:
    assert scene.summary is not None
    drawn, exact, prior = scene.summary["k_drawn"], scene.summary["k_exact"], scene.algorithm
    shown = np.r_[np.flatnonzero(drawn), np.flatnonzero(exact > 1e-3)]
    low, high, top = max(shown.min() - 1, 0), shown.max() + 1, 1.1 * max(drawn.max(), exact.max())
    own = int(np.count_nonzero(scene.state.arrays["counts"][0]))
    marks: list[Mark] = [
        Bars(np.arange(len(drawn)), drawn, tone="faint", label=f"{prior.params.draws:,} draws"),
        Points(np.arange(len(exact)), exact, tone="accent", label="exact"),
        reference_line((own, own), (0, top), "ink", "the draw on show"),
    ]
    x = counting_axis(f"number of {prior.counted}", high, low)
    caption = f"The prior, after {scene.state.seen:,} of {len(prior.data):,} customers"
    return Figure(f"Number of {prior.counted}", x, height_axis("probability", top), marks, caption)


def limit(scene: Scene) -> Figure:
    prior: Drawing = scene.algorithm
    found = [prior.known(len(prior.data), size) for size in (*SIZES.tolist(), None)]
    *means, infinite = (chances @ np.arange(len(chances)) for chances in found)
    x = log_axis("components, K", SIZES)
    marks = [
        reference_line(x.limits, (infinite, infinite), label=prior.limit),
        *curve(np.log(SIZES), means, "accent", "finite"),
    ]
    y = Axis(f"{prior.counted} in use", (0, 1.1 * infinite))
    return Figure("As K grows", x, y, marks, f"The exact mean, for {len(prior.data):,} customers")
