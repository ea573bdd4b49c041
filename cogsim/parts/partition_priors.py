"""The priors over partitions, as a model declares them. Their arithmetic is in compiled/priors/.

To add a prior, write its weights there (compiled/priors/partition.py says which), subclass `DeclaredPrior` here, and
have `prior_of` choose it.
"""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

import numpy as np

from cogsim import compiled
from cogsim.compiled.runtime.named_values import placeholder_record
from cogsim.errors import InputError
from cogsim.parts.hyperparameters import Hyperparameter, HyperparameterValues

if TYPE_CHECKING:
    from cogsim.compiled.priors.partition import ExchangeablePrior, PartitionPrior

TAKE_ITEMS_IN_ORDER = ("local-map", "particle")  # the algorithms that need no exchangeability


class DeclaredPrior(ABC):
    """A prior over partitions as a model specifies it, with its hyperparameters, each of which is fixed or learnt."""

    exchangeable: ClassVar[bool]  # whether every order of the items gives a partition the same probability
    arguments: ClassVar[tuple[str, ...]]  # what its compiled class calls the hyperparameters

    def __init__(self, *hyperparameters: Hyperparameter) -> None:
        self.hyperparameters = hyperparameters

    @staticmethod
    @abstractmethod
    def compiled_class() -> Any:
        """The compiled class that computes this prior's probabilities. It is built from a record of hyperparameters."""

    def works_with(self, algorithm: str) -> bool:
        """Return whether the named algorithm can use this prior.

        Gibbs sampling and the exact sum treat any item as if it were the last, which needs exchangeability.
        """
        return self.exchangeable or algorithm in TAKE_ITEMS_IN_ORDER

    def compiled(self, values: HyperparameterValues | None = None) -> "ExchangeablePrior":
        """Return the compiled form of this prior, for an algorithm that needs exchangeability, such as Gibbs sampling.

        Without `values`, each hyperparameter has its fixed or starting value.
        """
        if not self.exchangeable:
            raise InputError("Under this prior the order of the items matters, so use local-map or particle.")
        prior: ExchangeablePrior = self._among([each for each in PRIORS if each.exchangeable], values)
        return prior

    def compiled_for_items_in_order(self, values: HyperparameterValues | None = None) -> "PartitionPrior":
        """Return the compiled form of this prior for local MAP or a particle filter, which need no exchangeability."""
        prior: PartitionPrior = self._among(PRIORS, values)
        return prior

    def _among(self, kinds: list[type["DeclaredPrior"]], values: HyperparameterValues | None) -> Any:
        """Return the compiled form of this prior, wrapped with unused placeholders for the other `kinds` of prior.

        Every prior then has the same type, so numba compiles a sampler only once.
        """
        assert type(self) in kinds, f"{type(self).__name__} must be listed in PRIORS."
        if values is None:
            values = HyperparameterValues(self.hyperparameters)
        combined = None
        for kind in reversed(kinds):
            is_in_use = kind is type(self)
            record = values.record_of(self.hyperparameters) if is_in_use else placeholder_record(*kind.arguments)
            prior = kind.compiled_class()(record)
            combined = prior if combined is None else compiled.priors.partition.EitherPrior(is_in_use, prior, combined)
        return combined

    def draw(self, items: int, rng: np.random.Generator, values: HyperparameterValues | None = None) -> np.ndarray:
        """Draw a partition from the prior. Without `values`, each hyperparameter has its fixed or starting value."""
        assignment = np.zeros(items, dtype=np.int32)
        compiled.priors.partition.draw_partition(self.compiled(values), assignment, rng)
        return assignment

    def log_count_factors(self, items: int, alpha_power: int = 0) -> np.ndarray:
        """The log of the factor of a partition's prior that depends only on its number of clusters, for K = 0 … items.

        This is log V(K, items) of `ExchangeablePrior`, which the exact algorithm sums over. Only the CRP uses
        `alpha_power`.
        """
        if any(each.learnt for each in self.hyperparameters):
            raise InputError("exact cannot learn this prior's hyperparameters. Fix them, or use gibbs.", "algorithm")
        prior = self.compiled()
        return np.array([-np.inf, *(prior.log_count_factor(clusters, items) for clusters in range(1, items + 1))])


class ChineseRestaurantProcess(DeclaredPrior):
    """An item joins a cluster in proportion to its size, or a new cluster in proportion to α (Aldous 1985).

    `alpha` is the concentration α. compiled/priors/crp.py has the formulas.
    """

    exchangeable, arguments = True, ("alpha",)

    def __init__(self, alpha: Hyperparameter) -> None:
        super().__init__(replace(alpha, argument="alpha"))
        self.alpha = alpha

    @staticmethod
    def compiled_class() -> type["compiled.priors.crp.CRP"]:
        return compiled.priors.crp.CRP

    def compiled_alone(self, values: HyperparameterValues | None = None) -> "compiled.priors.crp.CRP":
        """Return the plain compiled CRP, for a model that can take no other prior, such as a hierarchy of CRPs."""
        if values is None:
            values = HyperparameterValues(self.hyperparameters)
        return compiled.priors.crp.CRP(values.record_of(self.hyperparameters))

    def log_count_factors(self, items: int, alpha_power: int = 0) -> np.ndarray:
        """The log of the factor of the CRP's prior that depends on the number of clusters, for K = 0 … items.

            log E[α^(K + alpha_power) Γ(α) / Γ(α + items)]

        α is fixed or, if it is learnt, is integrated out. An `alpha_power` of 1 serves to compute α's posterior mean.
        """
        if self.alpha.learnt:  # by the trapezium rule in log α, which converges exponentially for so smooth a function
            log_grid, spacing = np.linspace(-45, 6, 1021, retstep=True)
            grid = np.exp(log_grid)
            log_mass = log_grid - grid + np.log(spacing)
        else:
            grid, log_mass = np.array([self.alpha.first_value]), np.zeros(1)
        log_rising = np.log(grid[:, None] + np.arange(items)).sum(1)
        powers = np.arange(items + 1)[:, None] + alpha_power
        return np.logaddexp.reduce(powers * np.log(grid) - log_rising + log_mass, axis=1)


class StickyProcess(DeclaredPrior):
    """The CRP, with a further weight on the cluster of the previous item.

    `alpha` is the concentration α, and `stickiness` is that weight. compiled/priors/sticky_crp.py has the formula.
    """

    exchangeable, arguments = False, ("alpha", "stickiness")

    def __init__(self, alpha: Hyperparameter, stickiness: float) -> None:
        super().__init__(alpha, Hyperparameter("stickiness", "s", float(stickiness), 1.0))

    @staticmethod
    def compiled_class() -> type["compiled.priors.sticky_crp.StickyCRP"]:
        return compiled.priors.sticky_crp.StickyCRP


PRIORS: list[type[DeclaredPrior]] = [ChineseRestaurantProcess, StickyProcess]


class HasConcentration(Protocol):
    """The parameters of a model that has a prior over partitions."""

    @property
    def alpha(self) -> float | str: ...


def prior_of(params: HasConcentration) -> DeclaredPrior:
    """The prior over partitions for a model's parameters: the sticky CRP if they set a stickiness, or else the CRP."""
    alpha = concentration("alpha", "α", params.alpha)
    if stickiness := getattr(params, "stickiness", 0.0):
        return StickyProcess(alpha, stickiness)
    return ChineseRestaurantProcess(alpha)


def concentration(name: str, symbol: str, setting: float | str | None) -> Hyperparameter:
    """A CRP's concentration. If it is learnt, its prior is Gamma(1, 1)."""
    return Hyperparameter(name, symbol, setting, 1.0, "gamma")
