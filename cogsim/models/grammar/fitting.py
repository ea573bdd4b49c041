"""Fitting a structure from the outside in: its outer rule to the matrix, and each inner one to that rule's factor.

An outer rule's fit does not depend on the inner ones, so it is made once and serves every structure that begins so.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from cogsim.models.grammar import discrete
from cogsim.models.grammar.decomposition import Decomposition, Places, Plain, Predictive
from cogsim.models.grammar.predictive import Part, gaussian
from cogsim.models.grammar.structures import Product, Structure, transposed

RATIOS = np.geomspace(1e-6, 1e4, 81)  # of a step's variance to the noise's
REFILLS = 4


class Fitter:
    """Of one matrix. `most` is the most components in a factor."""

    def __init__(self, cells: np.ndarray, rows: Places, columns: Places, most: int) -> None:
        self.cells, self.rows, self.columns, self.most = cells, rows, columns, most
        self._outer: dict[str, LowRank | Discrete | Walk] = {}

    @cached_property
    def turned(self) -> "Fitter":
        return Fitter(self.cells.T, self.columns, self.rows, self.most)

    def fit(self, structure: Structure) -> Decomposition:
        if isinstance(structure, str):
            cells, (rows, columns) = np.nan_to_num(self.cells), self.cells.shape
            noise = max(np.square(cells).sum() / max(np.isfinite(self.cells).sum(), 1), discrete.floor_for(cells))
            return Decomposition(cells, noise, 0 * cells, nothing_in(columns), nothing_in(rows))
        if structure.right in ("M", "B", "C"):
            return self.turned.fit(transposed(structure)).turned
        letter = structure.left if isinstance(structure.left, str) else "G"
        if letter not in self._outer:
            self._outer[letter] = self._outer_rule(letter)
        return self._outer[letter].fit(structure)

    def _outer_rule(self, letter: str) -> "LowRank | Discrete | Walk":
        """Gaps are refilled from the fit, and the other cells get their noise."""
        seen, mean = ~np.isnan(self.cells), np.zeros(self.cells.shape)

        def fitted_about(mean: np.ndarray) -> LowRank | Discrete | Walk:
            cells = mean + np.nan_to_num(self.cells - mean) / max(seen.mean(), 1e-3) ** 0.5
            if letter in "MB":
                return Discrete(self, cells, letter)
            return Walk(self, cells) if letter == "C" else LowRank(self, cells)

        if not seen.all():
            if letter in "MB":  # from zeros, a poor first guess would confirm itself
                mean = self.fit(Product("G", "G")).mean
            for _ in range(REFILLS - 1):
                mean = fitted_about(mean).fit(Product(letter, "G")).mean
        return fitted_about(mean)


class Factor(NamedTuple):
    """A Gaussian one, with a row for each of the matrix's rows or columns."""

    values: np.ndarray
    rows: Predictive
    shown: Plain | Decomposition


class Estimate:
    """Of a Gaussian factor, whose rows have errors of this covariance. Those are no part of the factor's own noise."""

    def __init__(self, cells: np.ndarray, errors: np.ndarray, places: Places, most: int) -> None:
        self.cells, self.errors, self.fitter = cells, errors, Fitter(cells, places, None, most)

    def fit(self, structure: Structure) -> Factor:
        cells, errors = self.cells, self.errors
        if structure == "G":
            mean, rows, inner = 0 * cells, nothing_in(len(errors)), None
            own = np.diag(np.maximum(np.square(cells).mean(0) - errors.diagonal(), 0.01 * errors.diagonal()))
        else:
            inner = self.fitter.fit(structure)
            mean, rows, error = inner.mean, inner.rows, errors.diagonal().mean()
            own = max(inner.noise - error, 0.01 * error) * np.eye(len(errors))
        values = mean + (cells - mean) @ np.linalg.pinv(own + errors, hermitian=True) @ own
        return Factor(values, lambda at: [part.widened(own) for part in rows(at)], inner or Plain("G", values))


class LowRank:
    """GG + G, from the singular values that stand out of the noise."""

    def __init__(self, fitter: Fitter, cells: np.ndarray) -> None:
        left, values, right, self.noise = discrete.spectrum(cells, fitter.most)
        self.cells, self.sides = cells, list[tuple[Estimate, np.ndarray, float]]()
        for own, other, places in ((left, right, fitter.rows), (right.T, left.T, fitter.columns)):
            along, rest = held_out_variances(values, self.noise, len(own), other.shape[1])
            estimate = Estimate(own * np.sqrt(len(own) * along), rest * np.eye(len(values)), places, fitter.most)
            self.sides.append((estimate, other, rest - self.noise))

    def fit(self, structure: Product) -> Decomposition:
        left, mean, rows = self._side(0, structure.left)
        right, _, columns = self._side(1, transposed(structure.right))
        return Decomposition(self.cells, self.noise, mean, rows, columns, (left, right.turned))

    def _side(self, side: int, structure: Structure) -> tuple[Plain | Decomposition, np.ndarray, Predictive]:
        """Its factor, and what that gives along the other side's singular vectors: the matrix, and new rows."""
        estimate, vectors, missed = self.sides[side]
        factor, extra = estimate.fit(structure), missed * np.eye(vectors.shape[1])
        return (
            factor.shown,
            factor.values @ vectors,
            lambda at: [part.through(vectors).widened(extra) for part in factor.rows(at)],
        )


class Discrete:
    """MG + G or BG + G."""

    def __init__(self, fitter: Fitter, cells: np.ndarray, letter: str) -> None:
        find = discrete.clusters if letter == "M" else discrete.binary_features
        owned = find(cells, discrete.signal_in(cells, fitter.most, fitter.columns is None), fitter.most)
        values, self.noise, errors = discrete.regressed(owned, cells)
        self.cells, self.left = cells, Plain(letter, owned)
        self.right = Estimate(values.T, errors, fitter.columns, fitter.most)

    def fit(self, structure: Product) -> Decomposition:
        factor, owned = self.right.fit(transposed(structure.right)), self.left.cells
        values, counts, (rows, columns) = factor.values.T, owned.sum(0), self.cells.shape
        doubt = self.noise * len(counts) / rows * np.eye(columns)  # of the values that a row takes
        if self.left.letter == "B":
            parts = [Part("some", (counts + 1) / (rows + 2), values, doubt)]
        else:
            new = gaussian(np.square(values).mean() * np.eye(columns), 1 / (rows + 1))
            parts = [Part("one", counts / (rows + 1), values, doubt), new]
        return Decomposition(
            self.cells,
            self.noise,
            owned @ values,
            lambda _: parts,
            lambda at: [part.through(owned.T) for part in factor.rows(at)],
            (self.left, factor.shown.turned),
        )


class Walk:
    """CG + G. It starts one step from 0, or anywhere. That and the steps' size are chosen by their evidence."""

    def __init__(self, fitter: Fitter, cells: np.ndarray) -> None:
        assert fitter.rows is not None
        self.cells, self.places, tried = cells, fitter.rows, []
        for start in (1, self.places.max() + 1):
            sizes, axes = np.linalg.eigh(np.minimum.outer(self.places, self.places) + start)
            spreads = 1 + np.outer(RATIOS, sizes)
            noises = np.maximum((np.square(axes.T @ cells).mean(1) / spreads).mean(1), discrete.floor_for(cells))
            best = (costs := np.log(noises) + np.log(spreads).mean(1)).argmin()
            tried.append((costs[best], start, RATIOS[best], noises[best], axes / spreads[best] @ axes.T))
        _, self.start, self.ratio, self.noise, self.precision = min(tried, key=lambda each: each[0])

    def fit(self, structure: Product) -> Decomposition:
        own = self._kernel(self.places)
        mean = own @ self.precision @ self.cells
        factors = Plain("C", np.tri(len(mean))), Plain("G", np.diff(mean, axis=0, prepend=0))
        return Decomposition(self.cells, self.noise, mean, self._rows, lambda _: [gaussian(self.noise * own)], factors)

    def _kernel(self, at: np.ndarray) -> np.ndarray:
        """The walk's covariance between these rows and the fitted ones, over the noise's variance."""
        return np.asarray(self.ratio * (np.minimum.outer(at, self.places) + self.start))

    def _rows(self, at: Places) -> list[Part]:
        assert at is not None
        weights = (between := self._kernel(at)) @ self.precision
        doubt = max(self.noise * np.mean(self.ratio * (at + self.start) - (weights * between).sum(1)), 0)
        return [Part("its own", np.ones(len(at)), weights @ self.cells, doubt * np.eye(self.cells.shape[1]))]


def nothing_in(columns: int) -> Predictive:
    return lambda _: [gaussian(np.zeros((columns, columns)))]


def held_out_variances(values: np.ndarray, noise: float, rows: int, columns: int) -> tuple[np.ndarray, float]:
    """Of a new row, along each fitted component and across them all. Those of the fitted rows are too flattering.

    A component of strength ℓ shows as (1 + ℓ)(1 + γ/ℓ), at a squared cosine of (1 − γ/ℓ²)/(1 + γ/ℓ) (Paul 2007).
    """
    shape = columns / rows
    excess = np.maximum(values**2 / (rows * noise) - 1 - shape, 2 * shape**0.5)
    strength = (excess + np.sqrt(np.maximum(excess**2 - 4 * shape, 0))) / 2
    caught = np.maximum(strength - shape / strength, 0) / (1 + shape / strength)
    missed = (strength - caught)[caught > 1e-9].sum() / max(columns - len(values), 1)
    return noise * (1 + np.maximum(caught, missed)), noise * (1 + missed)
