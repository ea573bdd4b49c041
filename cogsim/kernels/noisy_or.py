"""Binary pixels, turned on by any of an item's features (Wood, Griffiths & Ghahramani 2006).

    Y ~ Bernoulli(φ),   P(x = 1) = 1 − (1 − leak)(1 − efficacy)^η,   η = (Z Y) at that pixel

Y is part of the state. It is summed out for the features that a move creates or recombines.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.kernels.ibp import Ownership
from cogsim.kernels.jit import with_methods
from cogsim.kernels.triangular import clear

EFFICACY, LEAK, PHI = 1, 2, 3  # in `values`, after α
OFF, ON, MISSING = range(3)
MOST_COLUMNS = 3  # whose images one move sums out


@with_methods
class NoisyOr(NamedTuple):
    values: np.ndarray
    x: np.ndarray  # items × pixels: OFF, ON or MISSING
    image: np.ndarray  # slots × pixels: Y
    causes: np.ndarray  # items × pixels: η
    log_pixel: np.ndarray  # x × η
    histogram: np.ndarray  # scratch from here on; x × η
    log_pattern: np.ndarray  # one row for each way that the lifted features can be on at a pixel

    def images_to_draw(self, features: int) -> int:
        return features

    def start_over(self, own: Ownership) -> None:
        clear(self.causes)
        for k in range(len(self.image)):
            if own.owners[k]:
                self.apply_feature(own, k, 1.0)
            else:
                clear(self.image[k])

    def log_given(self, x: int, causes: int, unknown: int) -> float:
        """log P(x), with `unknown` further features whose images are summed out."""
        efficacy = self.values[EFFICACY]
        log_off = math.log1p(-self.values[LEAK]) + causes * math.log1p(-efficacy)
        log_off += unknown * math.log1p(-efficacy * self.values[PHI])
        return log_off if x == OFF else math.log(-math.expm1(log_off)) if x == ON else 0.0

    def tabulate(self, own: Ownership) -> None:
        for causes in range(own.top[0] + MOST_COLUMNS + 1):
            for x in range(MISSING):
                self.log_pixel[x, causes] = self.log_given(x, causes, 0)

    def apply_feature(self, own: Ownership, k: int, sign: float) -> None:
        for item in range(len(self.x)):
            if own.z[item, k]:
                self.shift_row(own, item, k, sign)

    def log_data(self, own: Ownership) -> float:
        """log p(X | Z, Y)."""
        self.tabulate(own)
        total = 0.0
        for item in range(len(self.x)):
            total += self.log_row(own, item, 0, 0.0, 0)
        return total

    def shift_row(self, own: Ownership, item: int, k: int, sign: float) -> None:
        causes, image, step = self.causes[item], self.image[k], int(sign)
        for pixel in range(len(causes)):
            causes[pixel] += step * image[pixel]

    def open_row(self, own: Ownership, item: int) -> None:
        self.tabulate(own)

    def log_row(self, own: Ownership, item: int, k: int, sign: float, singles: int) -> float:
        total, x, causes, image, step = 0.0, self.x[item], self.causes[item], self.image[k], int(sign)
        for pixel in range(len(x)):
            total += self.log_pixel[x[pixel], causes[pixel] + step * image[pixel]]
        return total

    def prepare_singles(self, own: Ownership, item: int) -> None:
        """Count the row's pixels by their value and by how many shared features cover them."""
        clear(self.histogram)
        self.shift_singles(own, item, -1.0)
        for pixel in range(self.x.shape[1]):
            self.histogram[self.x[item, pixel], self.causes[item, pixel]] += 1
        self.shift_singles(own, item, 1.0)

    def shift_singles(self, own: Ownership, item: int, sign: float) -> None:
        for k in range(own.top[0]):
            if own.alone(item, k):
                self.shift_row(own, item, k, sign)

    def log_singles(self, own: Ownership, item: int, count: int) -> float:
        total = 0.0
        for x in range(MISSING):
            for causes in range(own.top[0] + 1):
                if self.histogram[x, causes]:
                    total += self.histogram[x, causes] * self.log_given(x, causes, count)
        return float(total)

    def introduce(self, own: Ownership, item: int, k: int, to_come: int, rng: np.random.Generator) -> None:
        """Draw a new feature's image given its one owner, with those of `to_come` more still summed out."""
        phi = self.values[PHI]
        for pixel in range(self.x.shape[1]):
            x, causes = self.x[item, pixel], self.causes[item, pixel]
            ratio = math.exp(self.log_given(x, causes + 1, to_come) - self.log_given(x, causes, to_come))
            self.image[k, pixel] = rng.random() * (1 - phi + phi * ratio) < phi * ratio
        self.shift_row(own, item, k, 1.0)

    def close_row(self, own: Ownership, item: int) -> None:
        pass

    def lift(self, own: Ownership, columns: np.ndarray) -> None:
        """Forget these features' images, until `settle` draws new ones."""
        for k in columns:
            self.apply_feature(own, k, -1.0)

    def log_columns(self, own: Ownership, columns: np.ndarray, changed: bool) -> float:
        """log p(X | Z, the other images), less its value without the lifted features."""
        self.tabulate(own)
        patterns, pixels, phi = 1 << len(columns), self.x.shape[1], self.values[PHI]
        for pattern in range(patterns):
            log_prior, row = 0.0, self.log_pattern[pattern]
            for place in range(len(columns)):
                log_prior += math.log(phi if pattern >> place & 1 else 1 - phi)
            for pixel in range(pixels):
                row[pixel] = log_prior
            for item in range(len(self.x)):
                more, x, causes = 0, self.x[item], self.causes[item]
                for place, k in enumerate(columns):
                    more += own.z[item, k] * (pattern >> place & 1)
                for pixel in range(pixels if more else 0):
                    row[pixel] += (
                        self.log_pixel[x[pixel], causes[pixel] + more] - self.log_pixel[x[pixel], causes[pixel]]
                    )
        total = 0.0
        for pixel in range(pixels):
            largest, mass = -math.inf, 0.0
            for pattern in range(patterns):
                largest = max(largest, self.log_pattern[pattern, pixel])
            for pattern in range(patterns):
                mass += math.exp(self.log_pattern[pattern, pixel] - largest)
            log_mass = largest + math.log(mass)
            total += log_mass
            for pattern in range(patterns):
                self.log_pattern[pattern, pixel] -= log_mass
        return total

    def settle(self, own: Ownership, columns: np.ndarray, changed: bool, rng: np.random.Generator) -> None:
        """Draw the lifted features' images. If `changed`, Z is not as `log_columns` last saw it."""
        if changed:
            self.log_columns(own, columns, changed)
        for pixel in range(self.x.shape[1]):
            pattern, mark = 0, rng.random() - math.exp(self.log_pattern[0, pixel])
            while mark >= 0 and pattern < (1 << len(columns)) - 1:
                pattern += 1
                mark -= math.exp(self.log_pattern[pattern, pixel])
            for place, k in enumerate(columns):
                self.image[k, pixel] = pattern >> place & 1
        for k in columns:
            self.apply_feature(own, k, 1.0)

    def log_images(self, own: Ownership) -> float:
        """log p(Y)."""
        on, pixels = 0, 0
        for k in range(own.top[0]):
            if own.owners[k]:
                pixels += self.image.shape[1]
                for value in self.image[k]:
                    on += value
        return on * math.log(self.values[PHI]) + (pixels - on) * math.log1p(-self.values[PHI])

    def copy_images(self, out: np.ndarray) -> None:
        for k in range(len(out)):
            for pixel in range(out.shape[1]):
                out[k, pixel] = self.image[k, pixel]


def blank(cells: np.ndarray, values: np.ndarray, capacity: int) -> NoisyOr:
    x, tables = (
        np.where(np.isnan(cells), MISSING, cells).astype(np.uint8),
        np.zeros((2, 3, capacity + MOST_COLUMNS + 1)),
    )
    image, causes = np.zeros((capacity, x.shape[1]), dtype=np.uint8), np.zeros(x.shape, dtype=np.int16)
    return NoisyOr(values, x, image, causes, tables[0], tables[1], np.zeros((1 << MOST_COLUMNS, x.shape[1])))
