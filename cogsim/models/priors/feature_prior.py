"""Draws from the prior over which items own which features: the Indian buffet process (IBP), and its finite form.

Items are customers and features are dishes. In the IBP, customer n

    takes each dish that m earlier customers took with probability m / n,   and then takes Poisson(α / n) new dishes.

With a second parameter β, those become m / (β + n − 1) and Poisson(α β / (β + n − 1)). The finite model has K features,
each owned with a probability drawn from Beta(α β / K, β). As K grows it tends to the IBP.

Sources: Griffiths & Ghahramani (2011); Ghahramani, Griffiths & Sollich (2007). The two rules are `indian_buffet_rule`
and `finite_buffet_rule`, below.
prior_simulation.py runs them for many draws at once and plots the number of features. The other views are in
models/features/views/ownership.py.
"""

from math import lgamma
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.params import Control, Params
from cogsim.engine.protocol import Inputs, Model, ModelView, Need
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result
from cogsim.errors import plural
from cogsim.models.base.markov_chain import checked_array
from cogsim.models.features.params import BUFFET_CONCENTRATION
from cogsim.models.features.views import ownership
from cogsim.models.priors import prior_simulation
from cogsim.models.priors.prior_simulation import Customers, Draws, PriorSimulation, PriorSimulationState, pad_columns


class FeaturePriorParams(Params):
    """The parameters of the prior over feature ownership, and how many customers and draws to simulate."""

    process: Annotated[
        Literal["ibp", "finite"],
        Control("process", "'finite' has K features, each owned at a Beta(αβ/K, β) rate.", live=False),
    ] = "ibp"
    alpha: Annotated[
        float,
        Field(ge=1e-6, le=50),
        Control("features per item", "How many features an item has on average, as K grows.", "α", (0.05, 20)),
    ] = 2.0
    beta: Annotated[float, Field(ge=1e-3, le=20), BUFFET_CONCENTRATION] = 1.0
    components: Annotated[
        int,
        Field(ge=1, le=1024),
        Control("components", "The size of the finite model.", "K", when=lambda params, _: params.process == "finite"),
    ] = 8
    customers: Customers = 8
    draws: Draws = 1000


class BuffetVisit(NamedTuple):
    """What one customer takes from the buffet, in each of many independent draws."""

    probabilities: np.ndarray  # draws × dishes: the probability of taking each dish that an earlier customer took
    taken: np.ndarray  # draws × dishes: whether the customer took it
    expected_new: np.ndarray  # for each draw, the expected number of new dishes
    new: np.ndarray  # for each draw, how many new dishes the customer took


def indian_buffet_rule(counts: np.ndarray, n: int, alpha: float, beta: float, rng: np.random.Generator) -> BuffetVisit:
    """Draw the dishes of customer n in the Indian buffet process: some old ones, and some new.

    It takes each old one with probability m / (β + n − 1), and Poisson(α β / (β + n − 1)) new ones. `counts` is draws ×
    dishes, and holds m, the number of earlier customers who took the dish. The first customer has n = 1.
    """
    probabilities = counts / (beta + n - 1)
    taken = rng.random(counts.shape) < probabilities
    expected_new = alpha * beta / (beta + n - 1)
    new = rng.poisson(expected_new, len(counts))
    return BuffetVisit(probabilities, taken, np.full(len(counts), expected_new), new)


def finite_buffet_rule(
    counts: np.ndarray, n: int, alpha: float, beta: float, components: int, rng: np.random.Generator
) -> BuffetVisit:
    """Draw the dishes of customer n from K dishes, taking each with probability (m + αβ/K) / (β + n − 1 + αβ/K).

    K is `components`. `counts` is draws × dishes, and holds m, the number of
    earlier customers who took the dish. The dishes with m = 0 are alike, so only how many of them are taken is drawn.
    """
    prior_count = alpha * beta / components
    total = beta + n - 1 + prior_count
    probabilities = np.where(counts > 0, counts + prior_count, 0.0) / total
    taken = rng.random(counts.shape) < probabilities
    untasted = components - np.count_nonzero(counts, axis=1)
    new = rng.binomial(untasted, prior_count / total)
    return BuffetVisit(probabilities, taken, untasted * prior_count / total, new)


class FeaturePriorSimulation(PriorSimulation[np.ndarray]):
    """Simulates draws from the Indian buffet process or its finite form, one customer at a time.

    Besides the counts, the state keeps the first draw's 'ownership' matrix, which is customers × features. Features
    are numbered in the order in which they are first taken, even in the finite model.
    """

    plural_noun = "features"
    infinite_process_name = "Indian buffet"

    def __init__(self, data: Table, inputs: Inputs, params: FeaturePriorParams) -> None:
        components = params.components if params.process == "finite" else None
        super().__init__(inputs, params, customers=params.customers, draws=params.draws, components=components)
        self.params = params

    def start(self, rng: np.random.Generator) -> Arrays:
        counts = np.zeros((self.draw_count, 0), dtype=np.int32)
        return {"seen": np.array(0), "counts": counts, "ownership": np.zeros((len(self.data), 0), dtype=np.uint8)}

    def current(self, state: PriorSimulationState) -> Arrays:
        """Return what the figures read: 'ownership', the first simulated matrix of items × features, and 'beta'."""
        return state.arrays | {"beta": np.array(self.params.beta)}

    def restore(self, latent_state: Arrays) -> PriorSimulationState:
        seen = self.rows_seen_in(latent_state)
        counts = checked_array(latent_state, "counts", (self.draw_count, None), 0, seen)
        ownership = checked_array(latent_state, "ownership", (len(self.data), counts.shape[1]), 0, 1)
        return PriorSimulationState(seen, {"counts": counts, "ownership": ownership})

    def add_customer(
        self, arrays: Arrays, earlier_customers: int, forced_option: int | None, rng: np.random.Generator
    ) -> tuple[Arrays, np.ndarray]:
        """Let one more customer take dishes in each simulated buffet. Return new arrays, and a table on the first.

        The table has a row for each old dish, and a last row for the new ones. Its columns are the number of earlier
        takers, and how many the customer was expected to take and did take. `forced_option` is ignored, since the user
        cannot dictate a customer's choice in this model.
        """
        counts = arrays["counts"]
        alpha, beta = self.params.alpha, self.params.beta
        if self.components:
            visit = finite_buffet_rule(counts, earlier_customers + 1, alpha, beta, self.components, rng)
        else:
            visit = indian_buffet_rule(counts, earlier_customers + 1, alpha, beta, rng)

        dishes_before = np.count_nonzero(counts, axis=1)
        dishes_after = dishes_before + visit.new
        width = int(dishes_after.max())
        dishes = np.arange(width)
        is_new = (dishes_before[:, None] <= dishes) & (dishes < dishes_after[:, None])
        taken = pad_columns(visit.taken, width) | is_new
        ownership = pad_columns(arrays["ownership"], width)
        ownership[earlier_customers] = taken[0]

        old_rows = np.column_stack([counts[0], visit.probabilities[0], visit.taken[0]])[: dishes_before[0]]
        table = np.vstack([old_rows, [0, visit.expected_new[0], visit.new[0]]])
        return {"counts": pad_columns(counts, width) + taken, "ownership": ownership}, table

    def explain(self, earlier_customers: int, step: np.ndarray) -> Decision:
        old_features = range(len(step) - 1)
        old_taken = int(step[:-1, 2].sum())
        new_taken = step[-1, 2]
        mass, total = ("α", "n") if self.params.beta == 1 else ("αβ", "(β + n − 1)")
        if self.components:
            old_rule = f"(its takers + {mass}/K) ÷ ({total} + {mass}/K)"
            new_rule = "binomial"
        else:
            old_rule = f"its takers ÷ {total}"
            new_rule = f"Poisson, with mean {mass}/{total}"
        return Decision(
            f"Serve customer {earlier_customers + 1}",
            (*(f"feature {k + 1}" for k in old_features), "new"),
            ("takers", "expected", "taken"),
            step,
            None,
            f"It took {plural(old_taken, 'old feature')} and {new_taken:.0f} new.",
            bars=("takers", "expected", "taken"),
            legend=f"Customer n takes each feature with chance {old_rule}. The number of new ones is {new_rule}.",
            groups=(*old_features, None),
            items=(earlier_customers,),
        )

    def exact_count_distribution(self, customers: int, components: int | None) -> np.ndarray:
        """Return the exact prior probability that N customers take 0, 1, 2… different dishes between them.

        In the Indian buffet process (`components` is None) the number is Poisson, with mean α Σ β / (β + n − 1). In a
        finite model it is binomial, since each of the `components` dishes is taken or left independently.
        """
        if not customers:
            return np.ones(1)
        rates = self.params.alpha * self.params.beta / (self.params.beta + np.arange(customers))
        if not components:
            mean = rates.sum()
            k = np.arange(1 + int(mean + 12 * np.sqrt(mean) + 12))  # the tail beyond this is negligible
            return np.asarray(np.exp(k * np.log(mean) - mean - log_factorials(k)))
        k = np.arange(1 + components)
        log_unused = -np.log1p(rates / components).sum()  # log P(no customer takes a given dish)
        log_used = np.log(-np.expm1(log_unused))
        log_k_factorial = log_factorials(k)
        log_binomial_coefficient = log_k_factorial[-1] - log_k_factorial - log_k_factorial[::-1]
        return np.asarray(np.exp(log_binomial_coefficient + k * log_used + (components - k) * log_unused))

    def first_draw_results(self, arrays: Arrays) -> dict[str, Result]:
        z = arrays["ownership"]
        return {"ownership": Result(lambda: z[:, z.any(0)].astype(int), ("customer", 1), ("feature", 1))}


def log_factorials(numbers: np.ndarray) -> np.ndarray:
    return np.array([lgamma(number + 1) for number in numbers])


FEATURE_PRIOR = Model(
    name="feature-prior",
    title="Feature ownership",
    family="Priors alone",
    about="Draws which items own which features, from the Indian buffet process or its finite form.",
    assumes="Ownership was drawn from the prior alone.",
    citation="Griffiths & Ghahramani (2011), Journal of Machine Learning Research 12, 1185-1224",
    stimuli="none",
    params=FeaturePriorParams,
    build=FeaturePriorSimulation,
    views=(
        ModelView(
            "buffet", "Buffet", ownership.buffet, Need("process=ibp", lambda setup: setup.params.process == "ibp")
        ),
        ModelView("ownership", "Ownership", ownership.ownership),
        ModelView("count", "Number of features", prior_simulation.count_distribution_figure),
        ModelView("limit", "As K grows", prior_simulation.infinite_limit_figure),
    ),
)
