"""The priors over partitions, as a model declares them. Their arithmetic is in compiled/priors/.

To add a prior, write its weights there (compiled/priors/partition.py says which), subclass `DeclaredPrior` here, and
list it in `PRIORS`. Any new parameter goes in `HYPERPRIORS`, and in partition_prior_params.py.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from cogsim import compiled
from cogsim.analysis.log_weights import normalise_log_weights
from cogsim.compiled.runtime.named_values import placeholder_record
from cogsim.data.domains.times import times_of_rows
from cogsim.data.table import Table
from cogsim.engine.summary import Result
from cogsim.parts.hyperparameters import Hyperparameter, HyperparameterValues

if TYPE_CHECKING:
    from cogsim.compiled.priors.partition import EitherPrior

NO_TIMES = np.empty(0)


def concentration(name: str, symbol: str, setting: float | str | None) -> Hyperparameter:
    """A CRP's concentration. If it is learnt, its prior is Gamma(1, 1)."""
    return Hyperparameter(name, symbol, setting, 1.0, "gamma")


# Each parameter of the priors, with the prior that it has in its turn if it is learnt.
HYPERPRIORS = {
    each.name: each
    for each in (
        replace(concentration("alpha", "α", None), lowest=-1.0),
        Hyperparameter("discount", "d", None, 0.5, "logit-normal", spread=1.5),
        Hyperparameter("components", "μ", None, 10.0, spread=0.65),  # which keeps it above 1
        Hyperparameter("gamma", "γ", None, 1.0),
        Hyperparameter("stickiness", "s", None, 10.0, spread=2.0, lowest=0.0),
        Hyperparameter("decay", "g", None, 1.0, spread=0.6, lowest=0.0),
    )
}


class DeclaredPrior(ABC):
    """A prior over partitions as a model specifies it, with its hyperparameters, each of which is fixed or learnt.

    `times` has the time of each item and of one more, if the prior `uses_time`.
    """

    name: ClassVar[str]  # the value of the parameter `prior` that chooses it
    title: ClassVar[str]
    parameters: ClassVar[tuple[str, ...]]  # which are also the fields of its compiled class's record
    exchangeable: ClassVar[bool] = True  # whether every order of the items gives a partition the same probability
    uses_time: ClassVar[bool] = False
    work_per_pair: ClassVar[float] = 0.0  # roughly the steps of arithmetic that a Gibbs sweep spends on two items
    weights: ClassVar[str]  # completes "A cluster weighs …", and goes on to a new cluster
    in_methods: ClassVar[str]  # completes "The partition had …", for a paper
    equations: ClassVar[tuple[str, ...]]  # in TeX

    def __init__(self, *hyperparameters: Hyperparameter, times: np.ndarray = NO_TIMES) -> None:
        self.hyperparameters = hyperparameters
        self.times = times

    @staticmethod
    @abstractmethod
    def compile_from(hyperparameters: np.record, times: np.ndarray, is_in_use: bool) -> Any:
        """Build the compiled class that computes this prior's probabilities. If it is not in use, it needs no cache."""

    @property
    def families(self) -> Sequence["DeclaredPrior"]:
        """The priors that this one chooses between. Unless the family is learnt, that is only itself."""
        return (self,)

    @property
    def family_traces(self) -> dict[str, str]:
        """The names and labels of the traces of the families' probabilities. There are none if the family is known."""
        return FAMILY_TRACES if len(self.families) > 1 else {}

    def family_probabilities(self, sizes: np.ndarray, values: HyperparameterValues | None = None) -> np.ndarray:
        """Return the posterior probability of each of `families`, given a partition whose clusters have these sizes."""
        if len(self.families) == 1 or not sizes.any():
            return np.full(len(self.families), 1 / len(self.families))
        log_probability = compiled.priors.partition.log_probability
        return normalise_log_weights(
            np.array([log_probability(each.compiled(values), sizes) for each in self.families])
        )

    def family_results(self, probabilities: Callable[[], np.ndarray]) -> dict[str, Result]:
        """Return the result "prior_posterior", each family's probability by name, unless the family is known."""
        names = [each.name for each in self.families]
        result = Result(lambda: dict(zip(names, probabilities().tolist(), strict=True)))
        return {"prior_posterior": result} if len(names) > 1 else {}

    def legend(self, noun: str = "cluster") -> str:
        """The sentence that tells the user where the prior probability of each cluster comes from."""
        return f"Prior: a {noun} weighs {self.weights}."

    def compiled(self, values: HyperparameterValues | None = None) -> "EitherPrior":
        """Return the compiled form of an exchangeable prior. Without `values`, its hyperparameters have their first.

        For a prior that is not exchangeable it returns the CRP with the same α, which can guide proposals.
        """
        prior = self if self.exchangeable else ChineseRestaurantProcess(self.hyperparameters[0])
        return prior.compiled_among([each for each in PRIORS if each.exchangeable], values)

    def compiled_if_ordered(self, values: HyperparameterValues | None = None) -> "EitherPrior":
        """Return the compiled form of a prior that is not exchangeable. For any other, it is only a placeholder."""
        return self.compiled_among([each for each in PRIORS if not each.exchangeable], values)

    def compiled_for_items_in_order(self, values: HyperparameterValues | None = None) -> "EitherPrior":
        """Return the compiled form of any prior, for placing the next item, as a particle filter does."""
        return self.compiled_among(PRIORS, values)

    def compiled_among(self, kinds: list[type["DeclaredPrior"]], values: HyperparameterValues | None) -> "EitherPrior":
        """Return the compiled form of this prior, wrapped with unused placeholders for the other `kinds` of prior.

        Every prior then has the same type, so numba compiles a sampler only once.
        """
        if values is None:
            values = HyperparameterValues(self.hyperparameters)
        records = {type(each): values.record_of(each.hyperparameters) for each in self.families}
        selected = self.selected_in(values)
        combined: Any = None
        for kind in reversed(kinds):
            is_in_use = kind in records
            record = records[kind] if is_in_use else placeholder_record(*kind.parameters)
            prior = kind.compile_from(record, self.times, is_in_use)
            either = compiled.priors.partition.EitherPrior
            combined = prior if combined is None else either(selected, PRIORS.index(kind), prior, combined)
        whole: EitherPrior = combined
        return whole

    def selected_in(self, values: HyperparameterValues) -> np.ndarray:
        """Return an array whose one value is the index in `PRIORS` of the family that is in use."""
        return np.array([PRIORS.index(type(self))], float)

    def draw(self, items: int, rng: np.random.Generator, values: HyperparameterValues | None = None) -> np.ndarray:
        """Draw a partition from the prior. Without `values`, each hyperparameter has its fixed or starting value."""
        assignment = np.zeros(items, dtype=np.int32)
        if self.exchangeable:
            compiled.priors.partition.draw_partition(self.compiled(values), assignment, rng)
        else:
            compiled.priors.ordered_partitions.draw_in_order(self.compiled_if_ordered(values), assignment, rng)
        return assignment


class ChineseRestaurantProcess(DeclaredPrior):
    """An item joins a cluster in proportion to its size, or a new cluster in proportion to α."""

    name, title, parameters = "crp", "Chinese restaurant process", ("alpha",)
    weights = "its number of items, and a new one weighs α"
    in_methods = "a Chinese restaurant process prior"
    equations = (r"P(z_i = k) \propto n_k, \quad P(z_i\ \mathrm{is\ new}) \propto \alpha",)

    def __init__(self, alpha: Hyperparameter, times: np.ndarray = NO_TIMES) -> None:
        super().__init__(replace(alpha, argument="alpha"))
        self.alpha = alpha

    @staticmethod
    def compile_from(hyperparameters: np.record, times: np.ndarray, is_in_use: bool) -> Any:
        return compiled.priors.crp.CRP(hyperparameters)

    def compiled_alone(self, values: HyperparameterValues | None = None) -> "compiled.priors.crp.CRP":
        """Return the plain compiled CRP, for a model that can take no other prior, such as a hierarchy of CRPs."""
        if values is None:
            values = HyperparameterValues(self.hyperparameters)
        return compiled.priors.crp.CRP(values.record_of(self.hyperparameters))


class PitmanYorProcess(DeclaredPrior):
    """The CRP with a discount d, which each cluster gives up to new clusters."""

    name, title, parameters = "pitman-yor", "Pitman-Yor process", ("alpha", "discount")
    weights = "its number of items less d, and a new one weighs α + d K when there are K"
    in_methods = "a Pitman-Yor process prior (Pitman & Yor, 1997)"
    equations = (r"P(z_i = k) \propto n_k - d, \quad P(z_i\ \mathrm{is\ new}) \propto \alpha + d K",)

    @staticmethod
    def compile_from(hyperparameters: np.record, times: np.ndarray, is_in_use: bool) -> Any:
        return compiled.priors.pitman_yor.PitmanYor(hyperparameters)


class MixtureOfFiniteMixtures(DeclaredPrior):
    """A finite but unknown number of components, whose weights are Dirichlet(γ, …, γ)."""

    name, title, parameters = "finite", "Mixture of finite mixtures", ("components", "gamma")
    weights = "its number of items plus γ, and a new one weighs γ times the unseen components expected"
    in_methods = (
        "the prior of a mixture of finite mixtures (Miller & Harrison, 2018), in which the number of components is "
        "geometric and their weights are symmetric Dirichlet(γ)"
    )
    equations = (
        r"M \sim \mathrm{Geometric}(\mathrm{mean}\ \mu), \quad \pi \sim \mathrm{Dirichlet}_M(\gamma)",
        r"P(z_i = k) = \pi_k",
    )

    @staticmethod
    def compile_from(hyperparameters: np.record, times: np.ndarray, is_in_use: bool) -> Any:
        return compiled.priors.finite_mixtures.with_empty_cache(hyperparameters, is_in_use)


class StickyProcess(DeclaredPrior):
    """The CRP, with a further weight s on the cluster of the previous item."""

    name, title, parameters, exchangeable = "sticky", "Sticky CRP", ("alpha", "stickiness"), False
    work_per_pair = 8.0
    weights = "its number of earlier items, plus s if it has the last, and a new one weighs α"
    in_methods = "a sticky Chinese restaurant process prior, which adds s to the weight of the previous item's cluster"
    equations = (r"P(z_i = k) \propto n_k + s\,[z_{i-1} = k]", r"P(z_i\ \mathrm{is\ new}) \propto \alpha")

    @staticmethod
    def compile_from(hyperparameters: np.record, times: np.ndarray, is_in_use: bool) -> Any:
        return compiled.priors.sticky_crp.StickyCRP(hyperparameters)


class TemporalProcess(DeclaredPrior):
    """The CRP in which an earlier item counts for (the time since it)^−g."""

    name, title, parameters = "temporal", "Temporal CRP", ("alpha", "decay")
    exchangeable, uses_time, work_per_pair = False, True, 50.0
    weights = "the sum over its earlier items of (time since)^−g, and a new one weighs α"
    in_methods = (
        "a time-sensitive Chinese restaurant process prior (Zhu, Ghahramani & Lafferty, 2005), in which each earlier "
        "item adds (the time since it)^−g to its cluster's weight"
    )
    equations = (
        r"P(z_i = k) \propto \Sigma_{j<i,\ z_j=k}\ (t_i - t_j)^{-g}",
        r"P(z_i\ \mathrm{is\ new}) \propto \alpha",
    )

    @staticmethod
    def compile_from(hyperparameters: np.record, times: np.ndarray, is_in_use: bool) -> Any:
        return compiled.priors.temporal_crp.with_empty_cache(hyperparameters, times)


# Those that `LearntFamily` chooses between come first, since a family's number is its index here.
PRIORS: list[type[DeclaredPrior]] = [
    ChineseRestaurantProcess,
    PitmanYorProcess,
    MixtureOfFiniteMixtures,
    StickyProcess,
    TemporalProcess,
]
FAMILIES = PRIORS[:3]
# The name and the label of each family's trace, in an algorithm that sums the family out as it takes in the items.
FAMILY_TRACES = {f"p_{each.name.replace('-', '_')}": f"P({each.name})" for each in FAMILIES}


class LearntFamily(DeclaredPrior):
    """The CRP, the Pitman-Yor process or the mixture of finite mixtures, which are equally likely beforehand.

    Given a partition, a family's posterior probability is in proportion to the partition's probability under it. The
    first two share α. The family is one more hyperparameter, called "prior".
    """

    name, title, parameters = "learn", "Learn the family", ("alpha", "discount", "components", "gamma")
    weights = "what the family gives it: the CRP, Pitman-Yor or a finite mixture"
    in_methods = (
        "one of three priors, which were equally likely beforehand: a Chinese restaurant process, a Pitman-Yor process "
        "with the same α (Pitman & Yor, 1997), or a mixture of finite mixtures (Miller & Harrison, 2018)"
    )
    equations = (r"f \sim \mathrm{Uniform}(\mathrm{CRP,\ Pitman\!-\!Yor,\ finite})", r"z \sim P(z \mid f)")

    def __init__(self, *hyperparameters: Hyperparameter, times: np.ndarray = NO_TIMES) -> None:
        options = tuple(each.name for each in FAMILIES)
        self.family = Hyperparameter("prior", "family of prior", "learn", 0.0, "choice", options=options)
        super().__init__(*hyperparameters, self.family)
        by_name = {each.name: each for each in hyperparameters}
        self._families = [kind(*(by_name[name] for name in kind.parameters)) for kind in FAMILIES]

    @staticmethod
    def compile_from(hyperparameters: np.record, times: np.ndarray, is_in_use: bool) -> Any:
        raise NotImplementedError("Each family is compiled by its own class.")

    @property
    def families(self) -> Sequence[DeclaredPrior]:
        return self._families

    def selected_in(self, values: HyperparameterValues) -> np.ndarray:
        return values.array_of_one_value(self.family)


BY_NAME = {each.name: each for each in PRIORS} | {LearntFamily.name: LearntFamily}


def kind_of_prior(params: Any) -> type[DeclaredPrior]:
    """Return the class of the prior that a model's parameters choose. With no stickiness, the sticky CRP is the CRP."""
    if params.prior == StickyProcess.name and params.stickiness == 0:
        return ChineseRestaurantProcess
    return BY_NAME[params.prior]


def prior_of(params: Any, items: Table | None = None) -> DeclaredPrior:
    """Return the prior over partitions that a model's parameters choose. One that uses time needs the `items`."""
    return prior_of_kind(kind_of_prior(params), params, items)


def prior_of_kind(kind: type[DeclaredPrior], params: Any, items: Table | None) -> DeclaredPrior:
    """Return a prior of this class, with the values that a model's parameters give to its hyperparameters."""
    hyperparameters = [replace(HYPERPRIORS[name], setting=getattr(params, name)) for name in kind.parameters]
    return kind(*hyperparameters, times=times_of_rows(items) if kind.uses_time and items is not None else NO_TIMES)


def notes_on_prior(params: Any) -> list[str]:
    """Return a note on any parameters that the user has set, but that belong to other priors than the chosen one."""
    specs, used = params.specs(), BY_NAME[params.prior].parameters
    unused = [name for name in HYPERPRIORS if name in specs and name not in used]
    changed = [name for name in unused if getattr(params, name) != specs[name].default]
    return [f"With prior={params.prior}, {name} has no effect." for name in changed]


def uses_time(params: Any) -> bool:
    """Return whether a model with these parameters may read a column of time: by its prior, or as another kind."""
    return kind_of_prior(params).uses_time or bool(getattr(params, "column_kinds", ""))
