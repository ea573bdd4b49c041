"""Fitting a structure from the outside in: its outer rule to the matrix, and each inner one to that rule's factor."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cogsim.models.grammar import discrete
from cogsim.models.grammar.predictive import Part, gaussian
from cogsim.models.grammar.structures import Product, Structure, transposed

Places = np.ndarray | None  # of rows in the data, where they are the data's
Predictive = Callable[[Places], list[Part]]  # of rows at these places, but for the noise
RATIOS = np.geomspace(1e-6, 1e4, 81)  # of a step's variance to the noise's
REFILLS = 4


class Decomposition(NamedTuple):
    cells: np.ndarray
    noise: float
    mean: np.ndarray
    rows: Predictive
    columns: Predictive
    factors: tuple["tuple[str, np.ndarray] | Decomposition", ...] = ()  # each a letter with its matrix, or expanded

    @property
    def turned(self) -> "Decomposition":
        factors = tuple(map(turned, self.factors[::-1]))
        return Decomposition(self.cells.T, self.noise, self.mean.T, self.columns, self.rows, factors)


class Factor(NamedTuple):
    """A Gaussian one, with a row for each of the matrix's rows or columns."""

    values: np.ndarray
    rows: Predictive
    shown: tuple[str, np.ndarray] | Decomposition


class Fitter:
    """It remembers what does not depend on the inner rules."""

    def __init__(self, cells: np.ndarray, rows: Places, columns: Places, most: int) -> None:
        self.cells, self.rows, self.columns, self.most = cells, rows, columns, most
        self._outer: dict[str, tuple[np.ndarray, np.ndarray | None]] = {}
        self._turned: Fitter | None = None

    def fit(self, structure: Structure) -> Decomposition:
        if isinstance(structure, str):
            cells, (rows, columns) = np.nan_to_num(self.cells), self.cells.shape
            noise = max(np.square(cells).sum() / max(np.isfinite(self.cells).sum(), 1), discrete.floor_for(cells))
            return Decomposition(cells, noise, 0 * cells, nothing_in(columns), nothing_in(rows))
        if structure.right in ("M", "B", "C"):
            self._turned = self._turned or Fitter(self.cells.T, self.columns, self.rows, self.most)
            return self._turned.fit(transposed(structure)).turned
        letter = structure.left if isinstance(structure.left, str) else "G"
        if letter not in self._outer:
            self._outer[letter] = self.outer(letter)
        return self.within(structure, *self._outer[letter])

    def outer(self, letter: str) -> tuple[np.ndarray, np.ndarray | None]:
        """The cells, and any clusters or features. Gaps are refilled from the fit, and the others get their noise."""
        seen, mean = ~np.isnan(self.cells), np.zeros(self.cells.shape)
        find = {"M": discrete.clusters, "B": discrete.binary_features}.get(letter)
        if find and not seen.all():  # from zeros, a poor first guess would confirm itself
            mean = self.fit(Product("G", "G")).mean
        for _ in range(1 if seen.all() else REFILLS):
            cells = mean + np.nan_to_num(self.cells - mean) / max(seen.mean(), 1e-3) ** 0.5
            owned = find and find(cells, discrete.signal_in(cells, self.most, self.columns is None), self.most)
            mean = mean if seen.all() else self.within(Product(letter, "G"), cells, owned).mean
        return cells, owned

    def within(self, structure: Product, cells: np.ndarray, owned: np.ndarray | None) -> Decomposition:
        if owned is not None:
            return self.of_discrete(structure, cells, owned)
        return self.of_a_walk(cells) if structure.left == "C" else self.of_low_rank(structure, cells)

    def factor(self, structure: Structure, estimate: np.ndarray, errors: np.ndarray, places: Places) -> Factor:
        """From an estimate whose rows have errors of this covariance. Those are no part of the factor's own noise."""
        if structure == "G":
            mean, rows, inner = 0 * estimate, nothing_in(len(errors)), None
            own = np.diag(np.maximum(np.square(estimate).mean(0) - errors.diagonal(), 0.01 * errors.diagonal()))
        else:
            inner = Fitter(estimate, places, None, self.most).fit(structure)
            mean, rows, error = inner.mean, inner.rows, errors.diagonal().mean()
            own = max(inner.noise - error, 0.01 * error) * np.eye(len(errors))
        values = mean + (estimate - mean) @ np.linalg.pinv(own + errors, hermitian=True) @ own
        return Factor(values, lambda at: [part.widened(own) for part in rows(at)], inner or ("G", values))

    def of_low_rank(self, structure: Product, cells: np.ndarray) -> Decomposition:
        left, values, right, noise = discrete.spectrum(cells, self.most)
        sides = []
        for inner, own, other, places in (
            (structure.left, left, right, self.rows),
            (transposed(structure.right), right.T, left.T, self.columns),
        ):
            along, rest = held_out_variances(values, noise, len(own), other.shape[1])
            factor = self.factor(inner, own * np.sqrt(len(own) * along), rest * np.eye(len(values)), places)
            extra = (rest - noise) * np.eye(other.shape[1])
            sides.append((factor, lambda at, f=factor, v=other, e=extra: [p.through(v).widened(e) for p in f.rows(at)]))
        (first, rows), (second, columns) = sides
        return Decomposition(cells, noise, first.values @ right, rows, columns, (first.shown, turned(second.shown)))

    def of_discrete(self, structure: Product, cells: np.ndarray, owned: np.ndarray) -> Decomposition:
        (estimate, noise, errors), counts = discrete.regressed(owned, cells), owned.sum(0)
        factor = self.factor(transposed(structure.right), estimate.T, errors, self.columns)
        values, (rows, columns) = factor.values.T, cells.shape
        doubt = noise * len(counts) / rows * np.eye(columns)  # of the values that a row takes
        if structure.left == "B":
            parts = [Part("some", (counts + 1) / (rows + 2), values, doubt)]
        else:
            new = gaussian(np.square(values).mean() * np.eye(columns), 1 / (rows + 1))
            parts = [Part("one", counts / (rows + 1), values, doubt), new]
        factors = (str(structure.left), owned), turned(factor.shown)
        return Decomposition(
            cells,
            noise,
            owned @ values,
            lambda _: parts,
            lambda at: [p.through(owned.T) for p in factor.rows(at)],
            factors,
        )

    def of_a_walk(self, cells: np.ndarray) -> Decomposition:
        """It starts one step from 0, or anywhere. That and the steps' size are chosen by their evidence."""
        places, tried = self.rows, []
        assert places is not None
        for start in (1, places.max() + 1):
            sizes, axes = np.linalg.eigh(np.minimum.outer(places, places) + start)
            spreads = 1 + np.outer(RATIOS, sizes)
            noises = np.maximum((np.square(axes.T @ cells).mean(1) / spreads).mean(1), discrete.floor_for(cells))
            best = (costs := np.log(noises) + np.log(spreads).mean(1)).argmin()
            tried.append((costs[best], start, RATIOS[best], noises[best], axes / spreads[best] @ axes.T))
        _, start, ratio, noise, precision = min(tried, key=lambda each: each[0])

        def kernel(at: np.ndarray) -> np.ndarray:
            return np.asarray(ratio * (np.minimum.outer(at, places) + start))

        def rows(at: Places) -> list[Part]:
            assert at is not None
            weights = kernel(at) @ precision
            doubt = max(noise * np.mean(ratio * (at + start) - (weights * kernel(at)).sum(1)), 0)
            return [Part("its own", np.ones(len(at)), weights @ cells, doubt * np.eye(cells.shape[1]))]

        mean = kernel(places) @ precision @ cells
        factors = ("C", np.tri(len(cells))), ("G", np.diff(mean, axis=0, prepend=0))
        return Decomposition(cells, noise, mean, rows, lambda _: [gaussian(noise * kernel(places))], factors)


def nothing_in(columns: int) -> Predictive:
    return lambda _: [gaussian(np.zeros((columns, columns)))]


def turned(shown: tuple[str, np.ndarray] | Decomposition) -> tuple[str, np.ndarray] | Decomposition:
    return shown.turned if isinstance(shown, Decomposition) else (shown[0], shown[1].T)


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
