"""Drawing which items own which features: the Indian buffet, and the finite model whose limit it is."""

from math import lgamma
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from cogsim.engine.decision import Decision
from cogsim.engine.params import Control, Params
from cogsim.engine.protocol import Model, ModelView, Need
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result
from cogsim.errors import plural
from cogsim.models.base.markov_chain import checked
from cogsim.models.features.views import ownership
from cogsim.models.priors import drawing
from cogsim.models.priors.drawing import Customers, Drawing, Drawn, Draws, widened


class OwnershipParams(Params):
    process: Annotated[
        Literal["ibp", "finite"],
        Control("process", "'finite' has K features, each owned at a Beta(α/K, 1) rate.", live=False),
    ] = "ibp"
    alpha: Annotated[
        float,
        Field(ge=1e-6, le=50),
        Control("features per item", "How many an item has, in the limit.", "α", (0.05, 20)),
    ] = 2.0
    components: Annotated[int, Field(ge=1, le=1024), drawing.components("finite")] = 8
    customers: Customers = 8
    draws: Draws = 1000


class Ownerships(Drawing):
    """Features are numbered as they are first tasted, in the finite model too."""

    counted, limit = "features", "Indian buffet"

    def start(self, rng: np.random.Generator) -> Arrays:
        counts = np.zeros((self.params.draws, 0), dtype=np.int32)
        return {"seen": np.array(0), "counts": counts, "ownership": np.zeros((len(self.data), 0), dtype=np.uint8)}

    def current(self, state: Drawn) -> Arrays:
        return state.arrays

    def restore(self, core: Arrays) -> Drawn:
        seen = self.rows_seen_in(core)
        counts = checked(core, "counts", (self.params.draws, None), 0, seen)
        return Drawn(
            seen, {"counts": counts, "ownership": checked(core, "ownership", (len(self.data), counts.shape[1]), 0, 1)}
        )

    def serve(self, arrays: Arrays, earlier: int, choose: int | None, rng: np.random.Generator) -> tuple[Arrays, Any]:
        counts, alpha, size = arrays["counts"], self.params.alpha, self.components
        each, tasted = alpha / size if size else 0.0, np.count_nonzero(counts, axis=1)
        chances = (counts + each) * (counts > 0) / (earlier + 1 + each)
        taken = rng.random(counts.shape) < chances
        if size:
            expected, new = (
                (size - tasted[0]) * each / (earlier + 1 + each),
                rng.binomial(size - tasted, each / (earlier + 1 + each)),
            )
        else:
            expected, new = alpha / (earlier + 1), rng.poisson(alpha / (earlier + 1), len(counts))
        old = slice(tasted[0])
        facts = np.vstack([np.column_stack([counts[0, old], chances[0, old], taken[0, old]]), [0, expected, new[0]]])
        dishes = np.arange(width := int((tasted + new).max()))
        taken = widened(taken, width) | ((tasted[:, None] <= dishes) & (dishes < (tasted + new)[:, None]))
        ownership = widened(arrays["ownership"], width)
        ownership[earlier] = taken[0]
        return {"counts": widened(counts, width) + taken, "ownership": ownership}, facts

    def explain(self, earlier: int, facts: Any) -> Decision:
        old = range(len(facts) - 1)
        rates = "(its takers + α/K) ÷ (n + α/K)" if self.components else "its takers ÷ n"
        return Decision(
            f"Serve customer {earlier + 1}",
            (*(f"feature {k + 1}" for k in old), "new"),
            ("takers", "expected", "taken"),
            facts,
            None,
            f"It took {plural(int(facts[:-1, 2].sum()), 'old feature')} and {facts[-1, 2]:.0f} new.",
            legend=f"Customer n takes each feature with chance {rates}. "
            f"The number of new ones is {'binomial' if self.components else 'Poisson, with mean α/n'}.",
            groups=(*old, None),
            items=(earlier,),
        )

    def known(self, customers: int, components: int | None) -> np.ndarray:
        """Poisson(α H_N) or, of K features, binomial."""
        if not customers:
            return np.ones(1)
        alpha, arrivals = self.params.alpha, np.arange(1, customers + 1)
        mean = alpha * (1 / arrivals).sum()
        k = np.arange(1 + (components or int(mean + 12 * np.sqrt(mean) + 12)))
        log_factorials = np.array([lgamma(each + 1) for each in k])
        if not components:
            return np.asarray(np.exp(k * np.log(mean) - mean - log_factorials))
        log_unused = -np.log1p(alpha / components / arrivals).sum()
        ways = log_factorials[-1] - log_factorials - log_factorials[::-1]
        return np.asarray(np.exp(ways + k * np.log(-np.expm1(log_unused)) + k[::-1] * log_unused))

    def first_draw(self, arrays: Arrays) -> dict[str, Result]:
        z = arrays["ownership"]
        return {"ownership": Result(lambda: z[:, z.any(0)].astype(int), ("customer", 1), ("feature", 1))}


FEATURE_PRIOR = Model(
    name="feature-prior",
    title="Feature ownership",
    family="Priors alone",
    about="Draws which items own which features, from the Indian buffet process or its finite form.",
    assumes="Ownership was drawn from the prior alone.",
    citation="Griffiths & Ghahramani (2011), Journal of Machine Learning Research 12, 1185-1224",
    stimuli="none",
    params=OwnershipParams,
    build=Ownerships,
    views=(
        ModelView(
            "buffet", "Buffet", ownership.buffet, Need("process=ibp", lambda setup: setup.params.process == "ibp")
        ),
        ModelView("ownership", "Ownership", ownership.ownership),
        ModelView("count", "Number of features", drawing.count),
        ModelView("limit", "As K grows", drawing.limit),
    ),
)
