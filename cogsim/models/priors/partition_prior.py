"""Draws from the prior over partitions: by the Chinese restaurant process, stick-breaking, or a finite Dirichlet.

Items are customers and clusters are tables. When n customers are seated, and nₖ of them are at table k, the next joins
table k with a probability that depends on the process:

    Chinese restaurant process (CRP)    nₖ / (n + α), and α / (n + α) for a new table
    stick-breaking                      πₖ = vₖ (1 − v₁) … (1 − vₖ₋₁), where each v is drawn from Beta(1, α)
    finite Dirichlet, with K tables     (nₖ + α/K) / (n + α)

The first two give the same distribution over partitions, and the third tends to it as K grows. The parameter `prior`
seats the customers by any other of the priors in parts/partition_priors.py instead.

Sources: Aldous (1985); Sethuraman (1994); Neal (2000). The CRP is in compiled/priors/crp.py, and `stick_breaking` and
`finite_dirichlet_probabilities` are below. prior_simulation.py runs them for many draws at once and plots the number of
clusters. The view of the restaurant is in models/clusters/views/restaurant.py.
"""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from cogsim import compiled, progress
from cogsim.analysis.partitions import relabel_by_first_appearance
from cogsim.data.table import Table
from cogsim.engine.decision import Decision, percent
from cogsim.engine.params import Control
from cogsim.engine.protocol import Inputs, Model, ModelView, Need, Scene
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result
from cogsim.errors import InputError
from cogsim.figures import Figure, Mark, Matrix, Points, Shapes
from cogsim.figures.marks import boxes
from cogsim.models.base.markov_chain import checked_array
from cogsim.models.clusters.partition import Partition
from cogsim.models.clusters.views.restaurant import restaurant
from cogsim.models.drawing.shared_views import counting_axis, height_axis, named_axis
from cogsim.models.priors import prior_simulation
from cogsim.models.priors.prior_simulation import Customers, Draws, PriorSimulation, PriorSimulationState, pad_columns
from cogsim.parts.partition_prior_params import (
    ABOUT_EXCHANGEABLE,
    ABOUT_ORDERED,
    ALPHA,
    DECAY,
    DISCOUNT,
    EVENNESS,
    STICKINESS,
    AnyPriorParams,
    Decay,
    Discount,
    Evenness,
    Stickiness,
    prior_control,
)
from cogsim.parts.partition_priors import notes_on_prior, prior_of

if TYPE_CHECKING:
    from cogsim.compiled.priors.partition import EitherPrior

MIN_STICKS_SHOWN = 8
MAX_STICKS_SHOWN = 30
NEGLIGIBLE_PROBABILITY = 1e-30  # of a number of clusters, which is then not followed further


def has_components(params: "PartitionPriorParams", data: Table) -> bool:
    return params.process == "dirichlet" or params.prior == "finite"


class PartitionPriorParams(AnyPriorParams):
    """The parameters of the prior over partitions, and how many customers and draws to simulate. None is learnt."""

    prior: Annotated[
        Literal["crp", "pitman-yor", "finite", "sticky", "temporal"],
        replace(prior_control(f"{ABOUT_EXCHANGEABLE} {ABOUT_ORDERED}"), live=False),
    ] = "crp"
    process: Annotated[
        Literal["crp", "stick-breaking", "dirichlet"],
        Control(
            "process",
            "How the CRP is drawn. The first two give the same partitions, and the finite 'dirichlet' tends to them.",
            live=False,
            when=lambda params, data: params.prior == "crp" or params.process != "crp",
        ),
    ] = "crp"
    alpha: Annotated[
        float,
        Field(gt=-1, le=100),
        replace(
            ALPHA, help="How readily a new cluster opens. Under 'pitman-yor' it may go down to −d.", slider=(0.05, 50)
        ),
    ] = 2.0
    discount: Annotated[Discount, DISCOUNT] = 0.5
    components: Annotated[
        float,
        Field(ge=1, le=1024),
        Control(
            "components",
            "The size K of the finite Dirichlet or, under prior=finite, the mean of the geometric prior on that size.",
            when=has_components,
        ),
    ] = 5.0
    gamma: Annotated[Evenness, EVENNESS] = 1.0
    stickiness: Annotated[Stickiness, STICKINESS] = 10.0
    decay: Annotated[Decay, replace(DECAY, help="A customer who came n places earlier counts for n^−g.")] = 1.0
    customers: Customers = 20
    draws: Draws = 1000

    @model_validator(mode="after")
    def _check_process(self) -> Self:
        if self.process != "crp" and self.prior != "crp":
            raise InputError(
                f"process={self.process} draws only the CRP. Set process=crp to use another prior.", "prior"
            )
        if self.process == "dirichlet" and not self.components.is_integer():
            raise InputError("The finite Dirichlet needs a whole number of components.", "components")
        if self.prior == "finite" and self.components == 1:
            raise InputError("Under prior=finite, components must be above 1.", "components")
        return self


def stick_breaking(pieces: np.ndarray, points: np.ndarray, alpha: float, rng: np.random.Generator) -> np.ndarray:
    """Break further pieces off sticks of length 1, each a Beta(1, α) share of what is left, and return all the pieces.

        πₖ = vₖ (1 − v₁) … (1 − vₖ₋₁),   vₖ ~ Beta(1, α)

    Source: Sethuraman (1994). `pieces` is draws × clusters, and holds the weights πₖ that have been broken off so far.
    `points` has a position between 0 and 1 on each draw's stick. Breaking stops as soon as every point lies on a piece,
    so the infinite sequence never has to be truncated.
    """
    new_pieces = []
    broken_length = pieces.sum(1)
    while (broken_length <= np.minimum(points, 1 - 1e-12)).any():
        progress.report()
        piece = (1 - broken_length).clip(0) * rng.beta(1, alpha, len(points))
        new_pieces.append(piece)
        broken_length += piece
    return np.column_stack([pieces, *new_pieces])


def finite_dirichlet_probabilities(counts: np.ndarray, alpha: float, components: int) -> np.ndarray:
    """Return each table's probability under K = `components` weights that are Dirichlet(α/K, …, α/K) (Neal 2000).

    The next item joins a cluster of size nₖ with a probability proportional to nₖ + α/K, and the components that are
    not yet in use share the rest of α. `counts` and the result are as for `table_probabilities`.
    """
    tables = np.count_nonzero(counts, axis=1)
    weights = pad_columns(np.where(counts > 0, counts + alpha / components, 0.0), counts.shape[1] + 1)
    weights[np.arange(len(counts)), tables] = np.maximum(alpha - tables * (alpha / components), 0)
    return np.asarray(weights[:, :components] / (counts[0].sum() + alpha))


class TableChoice(NamedTuple):
    """The newest customer's choice of a table in the simulated restaurant on screen, kept in order to explain it."""

    sizes: np.ndarray  # how many customers each table had before
    probabilities: np.ndarray  # the probability of joining each table
    chosen: int


def free_tables(sizes: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Return the indices of the tables that have no customers yet, but have some probability of being chosen."""
    return np.setdiff1d(np.flatnonzero(probabilities), np.flatnonzero(sizes))


class PartitionPriorSimulation(PriorSimulation[TableChoice]):
    """Simulates many independent draws of a partition from the prior, by seating one customer at a time in each.

    Besides the tables' sizes in every draw, the state keeps the 'assignment' of customers to tables in the first draw,
    which is the one on screen. With stick-breaking it also keeps the 'sticks', which are the pieces that have been
    broken off so far in every draw. A prior that is not exchangeable needs the 'assignments' of every draw.
    """

    plural_noun = "clusters"
    infinite_process_name = "Chinese restaurant"

    def __init__(self, data: Table, inputs: Inputs, params: PartitionPriorParams) -> None:
        components = int(params.components) if params.process == "dirichlet" else None
        super().__init__(inputs, params, customers=params.customers, draws=params.draws, components=components)
        self.params = params
        self.prior = prior_of(params, self.data)
        self.notes += [] if components else notes_on_prior(params)

    def start(self, rng: np.random.Generator) -> Arrays:
        of_every_draw = {} if self.prior.exchangeable else {"assignments": np.zeros((self.draw_count, 0), np.int16)}
        return {
            **of_every_draw,
            "seen": np.array(0),
            "counts": np.zeros((self.draw_count, 0), dtype=np.int32),
            "sticks": np.zeros((self.draw_count, 0)),
            "assignment": np.zeros(0, int),
        }

    def restore(self, latent_state: Arrays) -> PriorSimulationState:
        seen = self.rows_seen_in(latent_state)
        counts = checked_array(latent_state, "counts", (self.draw_count, None), 0, seen)
        table_count = counts.shape[1]
        piece_count = table_count if self.params.process == "stick-breaking" else 0
        pieces = checked_array(latent_state, "sticks", (len(counts), piece_count), 0, 1)
        assignment = checked_array(latent_state, "assignment", (seen,), 0, table_count - 1)
        arrays = {"counts": counts, "sticks": pieces, "assignment": assignment}
        if not self.prior.exchangeable:
            arrays["assignments"] = checked_array(latent_state, "assignments", (len(counts), seen), 0, table_count - 1)
        return PriorSimulationState(seen, arrays)

    def add_customer(
        self, arrays: Arrays, earlier_customers: int, forced_option: int | None, rng: np.random.Generator
    ) -> tuple[Arrays, TableChoice]:
        counts = arrays["counts"]
        pieces = arrays["sticks"]
        # The tables' probabilities are laid end to end from 0 to 1, and the customer joins the one under its point.
        points = rng.random(self.draw_count)
        if self.params.process == "stick-breaking":
            pieces = stick_breaking(pieces, points, self.params.alpha, rng)
            probabilities = pieces
        else:
            probabilities = self.table_probabilities(arrays, earlier_customers)
        chosen = np.minimum((probabilities.cumsum(1) <= points[:, None]).sum(1), probabilities.shape[1] - 1)
        if forced_option is not None:
            options = np.r_[np.flatnonzero(counts[0]), free_tables(counts[0], probabilities[0])]
            chosen[0] = options[forced_option]
        step = TableChoice(counts[0], probabilities[0], int(chosen[0]))
        counts = pad_columns(counts, max(chosen.max() + 1, pieces.shape[1]))
        counts[np.arange(len(chosen)), chosen] += 1
        seated = {"counts": counts, "sticks": pieces, "assignment": np.r_[arrays["assignment"], chosen[0]]}
        if not self.prior.exchangeable:
            seated["assignments"] = np.column_stack([arrays["assignments"], chosen.astype(np.int16)])
        return seated, step

    @cached_property
    def compiled_prior(self) -> "EitherPrior":
        return self.prior.compiled_for_items_in_order()

    def chances_of_new_table(self, customers: int, most_tables: int) -> np.ndarray:
        """Return the probability that the next customer opens a table, if the others are at 0, 1, … `most_tables`."""
        chances = np.zeros(most_tables + 1)
        prior = self.prior.compiled_for_items_in_order()  # with caches of its own, since chains share this object
        compiled.priors.partition.fill_chances_of_new_cluster(prior, customers, chances)
        return chances

    def table_probabilities(self, arrays: Arrays, customers: int) -> np.ndarray:
        """Return the probability that the next customer joins each table, as draws × tables.

        `arrays["counts"]` holds the tables' sizes after this many customers. In each draw, the first empty table is
        given the whole probability of opening a new one.
        """
        counts = arrays["counts"]
        if self.components:
            return finite_dirichlet_probabilities(counts, self.params.alpha, self.components)
        draws, tables = np.arange(len(counts)), np.count_nonzero(counts, axis=1)
        if self.prior.exchangeable:
            weights = np.where(counts > 0, self.compiled_prior.weight_of_old_cluster(counts), 0.0)
        else:
            links = [self.compiled_prior.link_weight(earlier, customers) for earlier in range(customers)]
            cells = arrays["assignments"] + counts.shape[1] * draws[:, None]
            weights = np.bincount(cells.ravel(), np.tile(links, len(counts)), counts.size).reshape(counts.shape)
        of_new_table = self.chances_of_new_table(customers, counts.shape[1])[tables]
        of_old_tables = weights * ((1 - of_new_table) / (weights.sum(1) if customers else 1))[:, None]
        probabilities = pad_columns(of_old_tables, counts.shape[1] + 1)
        probabilities[draws, tables] = of_new_table
        return probabilities

    def explain(self, earlier_customers: int, step: TableChoice) -> Decision:
        occupied = np.flatnonzero(step.sizes).tolist()
        if step.chosen in occupied:
            option = occupied.index(step.chosen)
            verb = "joined"
        else:
            option = len(occupied)
            verb = "opened"
        # The options are each occupied table, and then a new one.
        sizes = np.r_[step.sizes[occupied], 0]
        probabilities = np.r_[step.probabilities[occupied], max(1 - step.probabilities[occupied].sum(), 0)]
        can_open_table = len(free_tables(step.sizes, step.probabilities)) > 0
        is_possible = np.r_[np.ones(len(occupied), bool), can_open_table]
        return Decision(
            f"Seat customer {earlier_customers + 1}",
            (*(f"cluster {k + 1}" for k in occupied), "new"),
            ("customers", "chance"),
            np.column_stack([sizes, probabilities]),
            option,
            f"It {verb} cluster {step.chosen + 1}. That had a chance of {percent(probabilities[option])}.",
            bars=("customers", "chance"),
            legend=LEGENDS.get(self.params.process, f"A table weighs {self.prior.weights}. Its chance is its share."),
            log_probabilities=np.where(is_possible, np.log(probabilities.clip(1e-300)), -np.inf),
            groups=(*occupied, None),
            items=(earlier_customers,),
        )

    def exact_count_distribution(self, customers: int, components: int | None) -> np.ndarray:
        """Return the exact prior probability that this many customers occupy 0, 1, 2… tables.

        It is built up one customer at a time, since each either opens a table or leaves their number unchanged.
        `components` is the size K of a finite Dirichlet, or None for the prior that is chosen.
        """
        probabilities = np.ones(1)
        for seated in range(customers):
            tables = np.arange(len(probabilities))
            # A finite model opens a table less often than its limit does, by the share of its components that is free.
            free = np.maximum(1 - tables / components, 0) if components else 1.0
            most_tables = int(np.flatnonzero(probabilities > NEGLIGIBLE_PROBABILITY).max())
            chances = np.pad(self.chances_of_new_table(seated, most_tables), (0, seated - most_tables))
            opened = probabilities * free * chances
            probabilities = np.r_[probabilities - opened, 0] + np.r_[0, opened]
        return probabilities

    def first_draw_results(self, arrays: Arrays) -> dict[str, Result]:
        return {"partition": Result(lambda: relabel_by_first_appearance(arrays["assignment"]), ("customer", 1))}

    def partition_to_draw(self, scene: Scene[object, PriorSimulationState]) -> Partition:
        """Return the first of the simulated partitions to be drawn, with the next customer's chance of each table."""
        arrays = scene.state.arrays
        if self.params.process == "stick-breaking":
            probabilities = arrays["sticks"][0]
        elif self.components:
            probabilities = finite_dirichlet_probabilities(arrays["counts"][:1], self.params.alpha, self.components)[0]
        else:
            return Partition(arrays["assignment"], scene.caption, self.prior)
        return Partition(arrays["assignment"], scene.caption, joining_probabilities=probabilities)


# For the other two processes, the sentences that tell the user where a table's probability comes from.
LEGENDS = {
    "dirichlet": "A table's chance is (its customers + α/K) ÷ (all customers + α). The empty ones share the rest.",
    "stick-breaking": "A table's chance is its piece of the stick, whoever sits there. Each piece is a Beta(1, α) "
    "share of what was left.",
}


def assignments_figure(scene: Scene[PartitionPriorSimulation, PriorSimulationState]) -> Figure:
    """Draw the partition as a matrix, with a row for each customer and a filled cell in the column of their cluster."""
    assignment = scene.algorithm.partition_to_draw(scene).assignment
    clusters = np.unique(assignment)
    cells = np.where(assignment[:, None] == clusters, clusters, np.nan)
    marks = [Matrix(np.zeros(cells.shape)), Matrix(cells, "ids", row_items=np.arange(len(cells)))]
    x = named_axis("cluster", [str(cluster + 1) for cluster in clusters])
    y = named_axis("customer", [str(customer + 1) for customer in range(len(cells))], downward=True)
    return Figure("Assignments", x, y, marks, scene.caption, names=scene.algorithm.data.row_names)


def sticks_figure(scene: Scene[PartitionPriorSimulation, PriorSimulationState]) -> Figure:
    """Draw the stick-breaking weights of the first simulated partition as bars, one for each cluster.

    A point on each shows the share of the customers who are in that cluster.
    """
    counts = scene.state.arrays["counts"][0]
    up_to_last_occupied = int(np.flatnonzero(counts).max(initial=0)) + 1
    shown = min(max(up_to_last_occupied, MIN_STICKS_SHOWN), MAX_STICKS_SHOWN, len(counts))
    pieces = scene.state.arrays["sticks"][0, :shown]
    x = np.arange(shown) + 1.0
    bars = boxes(x - 0.4, np.zeros(len(pieces)), x + 0.4, pieces)
    shares = counts[:shown] / max(scene.state.seen, 1)
    marks: list[Mark] = [Shapes(bars[[k]], edge=False, tone=k) for k in range(shown)]
    marks.append(Points(x, shares, size=6, label="share of the customers"))
    x_axis = counting_axis("cluster", max(shown, MIN_STICKS_SHOWN))
    y_axis = height_axis("piece of the stick", 1.1 * np.r_[pieces, shares, 0.1].max())
    return Figure("Stick-breaking", x_axis, y_axis, marks, scene.caption)


NEEDS_STICK_BREAKING = Need("process=stick-breaking", lambda setup: setup.params.process == "stick-breaking")
NEEDS_CRP = Need("prior=crp", lambda setup: setup.params.prior == "crp")
PARTITION_PRIOR = Model(
    name="partition-prior",
    title="Partitions",
    family="Priors alone",
    about="Draws partitions from the Chinese restaurant process, or from its rivals.",
    assumes="Partitions were drawn from the prior alone.",
    citation="Aldous (1985); Sethuraman (1994); Neal (2000)",
    stimuli="none",
    params=PartitionPriorParams,
    build=PartitionPriorSimulation,
    views=(
        ModelView("restaurant", "Restaurant", restaurant),
        ModelView("sticks", "Stick-breaking", sticks_figure, NEEDS_STICK_BREAKING),
        ModelView("assignments", "Assignments", assignments_figure),
        ModelView("count", "Number of clusters", prior_simulation.count_distribution_figure),
        ModelView("limit", "As K grows", prior_simulation.infinite_limit_figure, NEEDS_CRP),
    ),
)
