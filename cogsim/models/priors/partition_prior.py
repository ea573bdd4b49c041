"""Three ways to draw a partition: the Chinese restaurant, stick-breaking, and a finite Dirichlet."""

from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from cogsim import progress
from cogsim.analysis.partitions import relabel_by_first_appearance
from cogsim.engine.decision import Decision
from cogsim.engine.params import Control, Params
from cogsim.engine.protocol import Model, ModelView, Need, Scene
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result
from cogsim.figures import Figure, Mark, Points, Shapes
from cogsim.figures.marks import boxes
from cogsim.models.base.decisions import percent
from cogsim.models.base.markov_chain import checked
from cogsim.models.clusters.partition import Partition
from cogsim.models.clusters.views.restaurant import restaurant
from cogsim.models.drawing.shared_views import counting_axis, height_axis
from cogsim.models.priors import drawing
from cogsim.models.priors.drawing import Customers, Drawing, Drawn, Draws, widened
from cogsim.parts.partition_priors import prior_of

if TYPE_CHECKING:
    from cogsim.compiled.priors.partition import ExchangeablePrior

MOST_STICKS = 30  # on show


class PartitionParams(Params):
    process: Annotated[
        Literal["crp", "stick-breaking", "dirichlet"],
        Control(
            "process", "The first two give the same partitions, and the finite 'dirichlet' tends to them.", live=False
        ),
    ] = "crp"
    alpha: Annotated[
        float, Field(ge=1e-6, le=100), Control("concentration", "How readily a new cluster opens.", "α", (0.05, 50))
    ] = 2.0
    components: Annotated[int, Field(ge=1, le=1024), drawing.components("dirichlet")] = 5
    customers: Customers = 20
    draws: Draws = 1000


def free_tables(counts: np.ndarray, chances: np.ndarray) -> np.ndarray:
    return np.setdiff1d(np.flatnonzero(chances), np.flatnonzero(counts))


class FiniteDirichlet(NamedTuple):
    """A mixture of K components whose weights are Dirichlet(α/K, …, α/K). As K grows it tends to the CRP (Neal 2000).

    A cluster of size nₖ has the weight nₖ + α/K, and the components that are not yet in use share the rest of α.
    """

    alpha: float
    components: int

    def weight_of_old_cluster(self, size: Any) -> Any:
        return size + self.alpha / self.components

    def weight_of_new_cluster(self, clusters: Any) -> Any:
        return np.maximum(self.alpha - clusters * (self.alpha / self.components), 0)

    def total_weight(self, items: Any, clusters: Any) -> Any:
        return items + self.alpha


class Partitions(Drawing):
    counted, limit = "clusters", "Chinese restaurant"

    def start(self, rng: np.random.Generator) -> Arrays:
        none = np.zeros((self.params.draws, 0))
        return {"seen": np.array(0), "counts": none.astype(np.int32), "sticks": none, "assignment": np.zeros(0, int)}

    def restore(self, core: Arrays) -> Drawn:
        seen = self.rows_seen_in(core)
        counts = checked(core, "counts", (self.params.draws, None), 0, seen)
        sticks = checked(
            core, "sticks", (len(counts), counts.shape[1] * (self.params.process == "stick-breaking")), 0, 1
        )
        assignment = checked(core, "assignment", (seen,), 0, counts.shape[1] - 1)
        return Drawn(seen, {"counts": counts, "sticks": sticks, "assignment": assignment})

    def serve(self, arrays: Arrays, earlier: int, choose: int | None, rng: np.random.Generator) -> tuple[Arrays, Any]:
        counts, sticks, marks = arrays["counts"], arrays["sticks"], rng.random(self.params.draws)
        if self.params.process == "stick-breaking":
            pieces, broken = [], sticks.sum(1)
            while (broken <= np.minimum(marks, 1 - 1e-12)).any():
                progress.report()
                pieces.append((1 - broken).clip(0) * rng.beta(1, self.params.alpha, len(marks)))
                broken += pieces[-1]
            chances = sticks = np.column_stack([sticks, *pieces])
        else:
            chances = self.seats(counts, earlier)
        chosen = np.minimum((chances.cumsum(1) <= marks[:, None]).sum(1), chances.shape[1] - 1)
        if choose is not None:
            chosen[0] = np.r_[np.flatnonzero(counts[0]), free_tables(counts[0], chances[0])][choose]
        facts = counts[0], chances[0], int(chosen[0])
        counts = widened(counts, max(chosen.max() + 1, sticks.shape[1]))
        counts[np.arange(len(chosen)), chosen] += 1
        return {"counts": counts, "sticks": sticks, "assignment": np.r_[arrays["assignment"], chosen[0]]}, facts

    @cached_property
    def prior(self) -> "FiniteDirichlet | ExchangeablePrior":
        if self.components:
            return FiniteDirichlet(self.params.alpha, self.components)
        return prior_of(self.params).compiled()

    def seats(self, counts: np.ndarray, customers: int) -> np.ndarray:
        """Draws × tables: the probability of joining each. The first empty table stands for all that are empty."""
        tables = np.count_nonzero(counts, axis=1)
        weights = np.where(counts > 0, self.prior.weight_of_old_cluster(counts), 0.0)
        weights = widened(weights, counts.shape[1] + 1)
        weights[np.arange(len(counts)), tables] = self.prior.weight_of_new_cluster(tables)
        return np.asarray(weights[:, : self.components] / self.prior.total_weight(customers, tables[:, None]))

    def explain(self, earlier: int, facts: Any) -> Decision:
        counts, chances, chosen = facts
        tables = np.flatnonzero(counts).tolist()
        option = tables.index(chosen) if chosen in tables else len(tables)
        table = np.vstack([np.column_stack([counts[tables], chances[tables]]), [0, max(1 - chances[tables].sum(), 0)]])
        possible = np.r_[np.ones(len(tables), bool), len(free_tables(counts, chances)) > 0]
        return Decision(
            f"Seat customer {earlier + 1}",
            (*(f"cluster {k + 1}" for k in tables), "new"),
            ("customers", "chance"),
            table,
            option,
            f"It {'joined' if chosen in tables else 'opened'} cluster {chosen + 1}. "
            f"That had a chance of {percent(table[option, 1])}.",
            legend=LEGENDS[self.params.process],
            log_probabilities=np.where(possible, np.log(table[:, 1].clip(1e-300)), -np.inf),
            groups=(*tables, None),
            items=(earlier,),
        )

    def known(self, customers: int, components: int | None) -> np.ndarray:
        chances, infinite = np.ones(1), prior_of(self.params).compiled()
        for earlier in range(customers):
            tables = np.arange(len(chances))
            # A finite model opens a table less often than its limit does, by the share of its components that is free.
            free = np.maximum(1 - tables / components, 0) if components else 1.0
            opened = chances * free * infinite.weight_of_new_cluster(tables) / infinite.total_weight(earlier, tables)
            chances = np.r_[chances - opened, 0] + np.r_[0, opened]
        return chances

    def first_draw(self, arrays: Arrays) -> dict[str, Result]:
        return {"partition": Result(lambda: relabel_by_first_appearance(arrays["assignment"]), ("customer", 1))}

    def partition_on_show(self, scene: Scene) -> Partition:
        arrays, seen = scene.state.arrays, scene.state.seen
        if self.params.process == "stick-breaking":
            chances = arrays["sticks"][0]
        else:
            chances = self.seats(arrays["counts"][:1], seen)[0]
        return Partition(arrays["assignment"], scene.caption, chances=chances)


LEGENDS = {
    "crp": "A table's chance is its customers ÷ (all customers + α). A new one has α's share.",
    "dirichlet": "A table's chance is (its customers + α/K) ÷ (all customers + α). The empty ones share the rest.",
    "stick-breaking": "A table's chance is its piece of the stick, whoever sits there. Each piece is a Beta(1, α) "
    "share of what was left.",
}


def sticks(scene: Scene) -> Figure:
    arrays = scene.state.arrays
    counts = arrays["counts"][0]
    shown = max(min(len(counts), 8), min(int(np.flatnonzero(counts).max(initial=0)) + 1, MOST_STICKS, len(counts)))
    pieces, places = arrays["sticks"][0, :shown], np.arange(shown) + 1.0
    bars = boxes(places - 0.4, 0 * pieces, places + 0.4, pieces)
    shares = counts[:shown] / max(scene.state.seen, 1)
    marks: list[Mark] = [Shapes(bars[[k]], edge=False, tone=k) for k in range(shown)]
    marks.append(Points(places, shares, size=6, label="share of the customers"))
    y = height_axis("piece of the stick", 1.1 * np.r_[pieces, shares, 0.1].max())
    return Figure("Stick-breaking", counting_axis("cluster", max(shown, 8)), y, marks, scene.caption)


BROKEN = Need("process=stick-breaking", lambda setup: setup.params.process == "stick-breaking")
PARTITION_PRIOR = Model(
    name="partition-prior",
    title="Partitions",
    family="Priors alone",
    about="Draws partitions from the Chinese restaurant process, by stick-breaking, or from a finite Dirichlet.",
    assumes="Partitions were drawn from the prior alone.",
    citation="Aldous (1985); Sethuraman (1994); Neal (2000)",
    stimuli="none",
    params=PartitionParams,
    build=Partitions,
    views=(
        ModelView("restaurant", "Restaurant", restaurant),
        ModelView("sticks", "Stick-breaking", sticks, BROKEN),
        ModelView("count", "Number of clusters", drawing.count),
        ModelView("limit", "As K grows", drawing.limit),
    ),
)
