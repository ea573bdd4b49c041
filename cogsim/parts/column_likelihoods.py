"""A table of mixed columns, made ready for the conjugate likelihoods."""

from functools import cached_property
from typing import Any

import numpy as np

from cogsim import compiled, progress
from cogsim.data.scaling import centre_and_spread
from cogsim.data.table import Table
from cogsim.engine.params import compact, per_column
from cogsim.errors import InputError, listed, plural
from cogsim.models.clusters.params import MixtureParams
from cogsim.parts.hyperparameters import Hyper

MOST_CORRELATED = 500  # columns; each decision costs their cube
ROWS_A_CALL = 10**6  # between chances to cancel
WIDEST_RATIO = 1e60  # of a prior's scale to its column's; beyond it squares overflow


class Likelihood:
    """Continuous columns are standardised inside, with the prior to match, so no answer depends on their units."""

    def __init__(self, data: Table, params: MixtureParams) -> None:
        self.data, self.params = data, params
        self.continuous = [index for index, column in enumerate(data.columns) if not column.is_categorical]
        self.centre, self.unit = centre_and_spread(data.values[:, self.continuous])
        self.x = (data.values[:, self.continuous] - self.centre) / self.unit
        self.constant, self.observed = constant_columns(data), ~np.isnan(self.x).all(0)  # an empty column adds nothing
        self.left_out = self.constant[self.continuous] & isinstance(params.sigma0, str)
        self.used = self.observed & ~self.left_out
        self.mu0 = self._standardised("mu0", self.centre, 0.0)
        sigma0 = self._standardised("sigma0", 0.0, 1.0)
        # One factor scales every column's σ₀. It is what is learnt, and learning goes on from where it was held.
        factor = float(np.exp(np.log(sigma0).mean())) if len(sigma0) else 1.0
        self.sigma0 = sigma0 / factor
        self.correlated = params.covariance == "full" and self.used.sum() > 1
        if self.correlated and self.used.sum() > MOST_CORRELATED:
            raise InputError(
                f"covariance=full takes up to {MOST_CORRELATED} columns, not {self.used.sum():,}. Use diagonal.",
                "covariance",
            )
        # Of all observed columns, so that a live change of σ₀ keeps the shape of the state.
        gaps = self.observed.sum() > 1 and np.isnan(self.x[:, self.observed]).any()
        self.needs_filling = params.covariance == "full" and bool(gaps)
        own_beta = isinstance(params.beta_label, float) and data.label is not None
        if own_beta and params.beta == "learn":
            raise InputError("beta cannot be learnt while beta_label is held. Make that 'auto', or hold both.", "beta")
        self.label_scale = float(params.beta_label) / float(params.beta) if own_beta else 1.0
        self.hypers = (
            Hyper("beta", "β", params.beta, 1.0),
            Hyper("kappa0", "κ₀", params.kappa0, 0.1),
            Hyper("nu0", "ν₀", params.nu0, 4.0),
            Hyper("sigma0_factor", "σ₀ ÷ auto", "learn" if params.sigma0 == "learn" else factor, 1.0),
        )

    def _standardised(self, name: str, origin: np.ndarray | float, automatic: float) -> np.ndarray:
        value = getattr(self.params, name)
        if isinstance(value, str):
            return np.full(len(self.continuous), automatic)
        with np.errstate(over="ignore"):
            scaled = (per_column(name, value, len(self.continuous)) - origin) / self.unit
        if (np.abs(scaled) > WIDEST_RATIO).any() or (automatic and (scaled < 1 / WIDEST_RATIO).any()):
            raise InputError(f"{name} is out of all scale with the data. Give it in the data's units, or 'auto'.", name)
        return scaled

    @cached_property
    def cells(self) -> "compiled.likelihoods.clusters.Cells":
        return self.cells_with(self.data.values[:0])

    def cells_with(self, queries: np.ndarray) -> "compiled.likelihoods.clusters.Cells":
        """The data, then further rows that have no levels of their own."""
        table, x = self.data, self.x
        if len(queries):
            table = Table(np.vstack([table.values, queries]), table.columns)
            x = np.vstack([x, (queries[:, self.continuous] - self.centre) / self.unit])
        discrete = [index for index, column in enumerate(table.columns) if column.is_categorical]
        filled = ~np.isnan(table.values).all(0)
        coded = {index: table.codes(index) for index in discrete if filled[index]}
        scales = [self.label_scale if table.columns[index].role == "label" else 1.0 for index in coded]
        codes, mass = compiled.likelihoods.dirichlet_categorical.coded(list(coded.values()), scales, len(table))
        x = np.array(x[:, self.used], order="C")
        # Cells that the state fills in stay in standard units, as no answer is a density of them.
        log_unit = -(~np.isnan(x) * np.log(self.unit[self.used])).sum(1)
        mu0, sigma0 = self.mu0[self.used], self.sigma0[self.used]
        return compiled.likelihoods.clusters.Cells(codes, mass, x, mu0, sigma0, log_unit, bool(self.correlated))

    def predict(
        self, queries: np.ndarray, draws: np.ndarray, values: np.ndarray, copies: np.ndarray | None = None
    ) -> np.ndarray:
        """The log chance of each further row, averaged over partitions of the first rows and their hyperparameters."""
        shares, out = np.ones(len(draws)) if copies is None else copies, np.full(len(queries), -np.inf)
        clusters = compiled.likelihoods.clusters.empty_clusters(
            self.cells_with(queries), values[0].copy(), draws.max(initial=0) + 2
        )
        log_shares, size = np.log(shares / shares.sum()), 1 + ROWS_A_CALL // (len(self.data) + 8 * len(queries))
        for start in range(0, len(draws), size):
            progress.report("Predicting", start, len(draws))
            batch = slice(start, start + size)
            some = np.array(draws[batch], np.int64, order="C"), np.array(values[batch], order="C"), log_shares[batch]
            compiled.samplers.mixture_predictive.from_partitions(clusters, *some, len(self.data), out)
        return out

    def held(self, algorithm: str, may_learn: str = "") -> np.ndarray:
        """The hyperparameters, with α last, for an algorithm that samples neither them nor missing cells."""
        if self.needs_filling:
            raise InputError(
                f"{algorithm} cannot sum out missing cells under covariance=full. Use diagonal.", "covariance"
            )
        for name, value in self.params:
            if value == "learn" and name != may_learn:
                raise InputError(f"{algorithm} cannot learn {name}. Give it a number, or use gibbs.", name)
        alpha = self.params.alpha if isinstance(self.params.alpha, float) else 1.0
        return np.array([*(hyper.first_value for hyper in self.hypers), alpha])

    def filled(self, joint: np.ndarray | None = None) -> np.ndarray:
        """The observed columns with their gaps filled: as in a state's `joint` cells, or else by the mean."""
        cells = np.nan_to_num(self.x)
        if joint is not None and self.correlated:
            cells[:, self.used] = joint
        return cells[:, self.observed]

    def resolved(self, width_factor: float = 1.0) -> dict[str, Any]:
        label = {}
        if self.data.label is not None and self.params.beta_label == "auto" and self.params.beta != "learn":
            label["beta_label"] = self.params.beta
        if not self.continuous:
            return label
        found = {"mu0": self.centre}
        if not self.left_out.any():  # or giving these numbers back would bring a column in
            found["sigma0"] = width_factor * self.sigma0 * self.unit
        return label | {name: compact(v) for name, v in found.items() if isinstance(getattr(self.params, name), str)}

    def resolved_with(self, learnt: dict[str, float], values: dict[str, float]) -> dict[str, Any]:
        """For a sampler, from its hyperparameters."""
        others = {name: value for name, value in learnt.items() if name != "sigma0_factor"}
        return others | self.resolved(values["sigma0_factor"])

    def notes(self) -> list[str]:
        said = []
        if automatic := [n for n in ("mu0", "sigma0") if self.continuous and isinstance(getattr(self.params, n), str)]:
            said.append(f"Set from the data, column by column: {' and '.join(automatic)}.")
        if names := [self.data.columns[index].name for index in np.compress(self.left_out, self.continuous)]:
            said.append(f"Left out, having no spread to set sigma0 from: {listed(names)}. Give sigma0 to keep them.")
        alike = [index for index in np.flatnonzero(self.constant).tolist() if self.data.columns[index].is_categorical]
        if names := [self.data.columns[index].name for index in alike if self.data.codes(index)[1] > 1]:
            said.append(f"Only 0 or only 1, which as a binary column favours fewer clusters: {listed(names)}.")
        if missing := int(np.isnan(self.data.values).sum()):
            how = "sampled with the clusters" if self.needs_filling else "summed out"
            said.append(f"{plural(missing, 'missing cell')}: {how}.")
        return said


def constant_columns(data: Table) -> np.ndarray:
    """Those that repeat one value while others vary. Modelled as noisy, each would pull all items into one cluster."""
    low, high = np.fmin.reduce(data.values), np.fmax.reduce(data.values)
    varying = high / 2 - low / 2 > 2 * np.spacing(np.abs(np.nan_to_num(high)))  # by more than rounding
    return np.asarray(~varying & ((~np.isnan(data.values)).sum(0) > 1) & varying.any())
