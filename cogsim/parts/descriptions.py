"""A model that is made of a prior over partitions and some likelihoods, in words, in equations and as a diagram."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from cogsim.data.columns import ModelledKind
from cogsim.data.table import Table
from cogsim.errors import plural, quoted_list
from cogsim.figures import Figure
from cogsim.parts.column_kinds import modelled_kinds
from cogsim.parts.partition_priors import HYPERPRIORS, LearntFamily, kind_of_prior
from cogsim.parts.plate_diagram import Branch, Diagram, plate_figure

MAX_COLUMNS_NAMED = 6  # of one kind, in a paper's methods


class Likelihood(NamedTuple):
    """How one likelihood is described. `hyperparameters` maps the names of the model's parameters to their symbols."""

    title: str
    in_methods: str  # completes "Within a cluster, each of these columns …"
    equations: tuple[str, ...]  # in TeX
    observed: str
    parameters: str
    hyperparameters: dict[str, str]
    columns: str


CATEGORICAL = Likelihood(
    "Dirichlet-categorical",
    "was categorical, under a symmetric Dirichlet(β) prior",
    (r"\theta_k \sim \mathrm{Dirichlet}(\beta)", r"c_i \sim \mathrm{Categorical}(\theta_{z_i})"),
    "cᵢ",
    "θₖ",
    {"beta": "β"},
    "categories",
)
POISSON = Likelihood(
    "Gamma-Poisson",
    "was Poisson, with a rate under a Gamma prior of shape a and mean m",
    (
        r"\lambda_k \sim \mathrm{Gamma}(\mathrm{shape}\ a,\ \mathrm{mean}\ m)",
        r"y_i \sim \mathrm{Poisson}(\lambda_{z_i})",
    ),
    "yᵢ",
    "λₖ",
    {"count_shape": "a", "count_mean": "m"},
    "counts",
)
GAUSSIAN = Likelihood(
    "Gaussian",
    "was Gaussian, under a normal-inverse-χ² prior",
    (
        r"\sigma_k^2 \sim \mathrm{Inv}\ \chi^2(\nu_0, \sigma_0^2), \quad \mu_k \sim N(\mu_0, \sigma_k^2 / \kappa_0)",
        r"x_i \sim N(\mu_{z_i}, \sigma_{z_i}^2)",
    ),
    "xᵢ",
    "μ,σ",
    {"mu0": "μ₀", "kappa0": "κ₀", "sigma0": "σ₀", "nu0": "ν₀"},
    "continuous",
)
CORRELATED = GAUSSIAN._replace(
    in_methods="was Gaussian, and might be correlated with the others, under a normal-inverse-Wishart prior",
    equations=(
        r"\Sigma_k \sim \mathrm{InvWishart}(\nu_0 + D - 1,\ \nu_0 \sigma_0^2 R)",
        r"\mu_k \sim N(\mu_0, \Sigma_k / \kappa_0), \quad x_i \sim N(\mu_{z_i}, \Sigma_{z_i})",
    ),
    parameters="μ,Σ",
)
EITHER_GAUSSIAN = GAUSSIAN._replace(
    in_methods=f"{GAUSSIAN.in_methods} or, with full or similar covariance, a normal-inverse-Wishart"
)
BY_KIND: dict[ModelledKind, Likelihood] = {"categorical": CATEGORICAL, "count": POISSON, "continuous": GAUSSIAN}

# Each likelihood that a model has, with the headings of the columns that it covers.
Likelihoods = Sequence[tuple[Likelihood, Sequence[str]]]


def likelihoods_of_columns(params: Any, data: Table) -> Likelihoods:
    """Return the likelihood of each kind of column that the table has. A column of time has none."""
    kinds, found = modelled_kinds(data, params), []
    for kind, likelihood in BY_KIND.items():
        if headings := [
            heading for heading, its_kind in zip(data.column_names, kinds, strict=True) if its_kind == kind
        ]:
            covariance = getattr(params, "covariance", "diagonal")
            if kind == "continuous" and len(headings) > 1 and covariance != "diagonal":
                likelihood = EITHER_GAUSSIAN if covariance == "estimate" else CORRELATED
            found.append((likelihood, headings))
    return found


@dataclass(frozen=True)
class PartitionParts:
    """The `ModelParts` of a model whose parameters choose a prior over partitions."""

    column_kinds: tuple[ModelledKind, ...] = ()
    likelihoods: Callable[[Any, Table], Likelihoods] = likelihoods_of_columns
    partitioned: str = "The partition"  # begins the sentence about the prior
    item: str = "item"
    cluster: str = "cluster"
    has_views: bool = False
    sharing_prior: str = ""  # if there are several partitions, what they belong to, such as "types"

    def depends_on_order(self, params: Any) -> bool:
        return not kind_of_prior(params).exchangeable

    def in_words(self, params: Any, data: Table) -> str:
        prior = kind_of_prior(params)
        sentences = [f"{self.partitioned} had {prior.in_methods}."]
        if self.sharing_prior and (prior is LearntFamily or "learn" in map(dict(params).get, prior.parameters)):
            sentences.append(f"What was learnt about that prior was shared by all the {self.sharing_prior}.")
        if prior.uses_time:
            times = [
                column.name
                for column, kind in zip(data.columns, modelled_kinds(data, params), strict=True)
                if "time" in (kind, column.kind)
            ]
            sentences.append(f"Time was {f'the column {quoted_list(times)}' if times else f'counted in {self.item}s'}.")
        for likelihood, headings in self.likelihoods(params, data):
            if len(headings) == 1:
                which = f"the column '{headings[0]}'"
            elif len(headings) <= MAX_COLUMNS_NAMED:
                which = f"each of the columns {quoted_list(headings)}"
            else:
                which = f"each of {plural(len(headings), 'column')}"
            if headings:
                sentences.append(f"Within a {self.cluster}, {which} {likelihood.in_methods}.")
        has_continuous = "continuous" in modelled_kinds(data, params) and hasattr(params, "sigma0")
        if has_continuous and {params.sigma0, getattr(params, "covariance", "")} & {"estimate", "similar"}:
            sentences.append(
                "The estimated settings of that prior came from a preliminary clustering by Ward's method."
            )
        return " ".join(sentences)

    def equations(self, params: Any, data: Table) -> list[tuple[str, list[str]]]:
        prior = kind_of_prior(params)
        parts = [(f"{prior.title}, in each view" if self.has_views else prior.title, list(prior.equations))]
        if self.has_views:
            of_views = [
                r"v \sim \mathrm{CRP}(\alpha_v)",
                r"\mathrm{column}\ j\ \mathrm{has\ the}\ z\ \mathrm{of\ view}\ v_j",
            ]
            parts.insert(0, ("Views of the columns", of_views))
        for likelihood, _ in self.likelihoods(params, data):
            if likelihood is EITHER_GAUSSIAN:  # the data decide which
                parts.append(("Gaussian, if the columns seem independent", list(GAUSSIAN.equations)))
                parts.append(("Gaussian, if they seem correlated", list(CORRELATED.equations)))
            else:
                parts.append((likelihood.title, list(likelihood.equations)))
        return parts

    def diagram(self, params: Any, data: Table) -> Figure:
        prior, values = kind_of_prior(params), dict(params)
        symbols = [(HYPERPRIORS[name].symbol, values[name] == "learn") for name in prior.parameters]
        branches = []
        for likelihood, _ in self.likelihoods(params, data):
            learnt = [symbol for name, symbol in likelihood.hyperparameters.items() if values.get(name) == "learn"]
            shown = ",".join(learnt or likelihood.hyperparameters.values())
            branches.append(Branch(likelihood.observed, likelihood.parameters, shown, bool(learnt), likelihood.columns))
        return plate_figure(
            Diagram(
                [("f", True), *symbols] if prior is LearntFamily else symbols,
                branches,
                items=f"{self.item}s i",
                clusters=f"{self.cluster}s k",
                earlier="" if prior.exchangeable else "z₁…",
                has_time=prior.uses_time,
                has_views=self.has_views,
            )
        )
