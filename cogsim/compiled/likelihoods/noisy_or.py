"""Binary pixels, turned on by any of an item's features (Wood, Griffiths & Ghahramani 2006).

    P(x = 1) = 1 − (1 − leak)(1 − efficacy)^η,   η = (Z Y) at that pixel
    P(Y) ∝ ∏ φʸ (1 − φ)¹⁻ʸ · exp(−J · the number of neighbours that differ)

Y is part of the state. With J = 0 it is summed out for the features that a move creates or recombines. Otherwise they
get new images, drawn pixel by pixel given the neighbours above and to the left.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cogsim.compiled.priors.ibp import Ownership
from cogsim.compiled.runtime.jit import hot, subroutine, with_methods
from cogsim.compiled.runtime.linear_algebra import clear
from cogsim.compiled.runtime.named_values import index_records

OFF, ON, MISSING = range(3)
STATES = 3
MOST_COLUMNS = 3  # whose images one move sums out
BITS = np.array([pattern.bit_count() for pattern in range(1 << MOST_COLUMNS)])


@subroutine
def log_pixel_given(x: int, causes: int, unknown: int, efficacy: float, leak: float, phi: float) -> float:
    """log P(x), with `unknown` further features whose images are summed out."""
    log_off = math.log1p(-leak) + causes * math.log1p(-efficacy)
    log_off += unknown * math.log1p(-efficacy * phi) if unknown else 0.0
    return log_off if x == OFF else math.log(-math.expm1(log_off)) if x == ON else 0.0


@with_methods
class NoisyOr(NamedTuple):
    values: np.ndarray  # all the model's hyperparameters
    index_of: np.ndarray  # for each modality, where its efficacy, leak and phi are among those
    modality: np.ndarray  # of each pixel
    x: np.ndarray  # items × pixels: OFF, ON or MISSING, plus STATES times the modality
    proximity: float  # J
    log_normaliser: float  # of one image
    neighbours: np.ndarray  # pixels × 4, the two earlier ones first; -1 for none
    image: np.ndarray  # slots × pixels: Y
    causes: np.ndarray  # items × pixels: η
    log_pixel: np.ndarray  # x × η
    log_bit: np.ndarray  # modalities × 2: log (1 − φ), log φ
    histogram: np.ndarray  # scratch from here on; x × η
    log_pattern: np.ndarray  # one row for each way that the lifted features can be on at a pixel
    trial: np.ndarray  # the way that each pixel is

    def start_over(self, own: Ownership) -> None:
        clear(self.causes)
        for k in range(len(self.image)):
            if own.owners[k]:
                self.apply_feature(own, k, 1.0)
            else:
                clear(self.image[k])

    @hot
    def log_given(self, x: int, causes: int, unknown: int) -> float:
        values, index_of = self.values, self.index_of[x // STATES]
        efficacy, leak, phi = values[index_of.efficacy], values[index_of.leak], values[index_of.phi]
        return log_pixel_given(x % STATES, causes, unknown, efficacy, leak, phi)

    def tabulate(self, own: Ownership) -> None:
        for modality in range(len(self.index_of)):
            phi = self.values[self.index_of[modality].phi]
            self.log_bit[modality, OFF] = math.log1p(-phi)
            self.log_bit[modality, ON] = math.log(phi)
            for causes in range(own.top[0] + MOST_COLUMNS + 1):
                for x in range(STATES * modality, STATES * modality + MISSING):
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

    def log_row(self, own: Ownership, item: int, k: int, sign: float, singles: int) -> float:
        total, x, causes, image, step = 0.0, self.x[item], self.causes[item], self.image[k], int(sign)
        for pixel in range(len(x)):
            total += self.log_pixel[x[pixel], causes[pixel] + step * image[pixel]]
        return total

    def prepare_singles(self, item: int, singles: np.ndarray) -> None:
        """Count the row's pixels by their value and by how many shared features cover them."""
        clear(self.histogram)
        for pixel in range(self.x.shape[1]):
            causes = self.causes[item, pixel]
            for k in singles:
                causes -= self.image[k, pixel]
            self.histogram[self.x[item, pixel], causes] += 1

    def log_singles(self, own: Ownership, count: int) -> float:
        total = 0.0
        for x in range(len(self.histogram)):
            for causes in range(own.top[0] + 1):
                if self.histogram[x, causes]:
                    total += self.histogram[x, causes] * self.log_given(x, causes, count)
        return float(total)

    def introduce(self, own: Ownership, item: int, k: int, to_come: int, rng: np.random.Generator) -> None:
        """Draw a new feature's image given its one owner, with those of `to_come` more still summed out."""
        for pixel in range(self.x.shape[1]):
            x, causes = self.x[item, pixel], self.causes[item, pixel]
            phi = self.values[self.index_of[x // STATES].phi]
            ratio = math.exp(self.log_given(x, causes + 1, to_come) - self.log_given(x, causes, to_come))
            self.image[k, pixel] = rng.random() * (1 - phi + phi * ratio) < phi * ratio
        self.shift_row(own, item, k, 1.0)

    def weigh_patterns(self, own: Ownership, columns: np.ndarray) -> int:
        """Prior × fit at each pixel, leaving neighbours aside. Returns the pattern of the columns that have owners."""
        self.tabulate(own)
        live, pixels = 0, self.x.shape[1]
        for place, k in enumerate(columns):
            live |= (own.owners[k] > 0) << place
        for pattern in range(live + 1):
            row, on, off = self.log_pattern[pattern], BITS[pattern], BITS[live] - BITS[pattern]
            for pixel in range(pixels):
                log_prior = on * self.log_bit[self.modality[pixel], ON] + off * self.log_bit[self.modality[pixel], OFF]
                row[pixel] = -math.inf if pattern & ~live else log_prior
            for item in range(0 if pattern & ~live else len(self.x)):
                more, x, causes = 0, self.x[item], self.causes[item]
                for place, k in enumerate(columns):
                    more += own.z[item, k] * (pattern >> place & 1)
                for pixel in range(pixels if more else 0):
                    row[pixel] += (
                        self.log_pixel[x[pixel], causes[pixel] + more] - self.log_pixel[x[pixel], causes[pixel]]
                    )
        return live

    def scan(self, own: Ownership, columns: np.ndarray, sides: int, draw: bool, rng: np.random.Generator) -> float:
        """Go through the lifted features' pixels, each given this many neighbours, and sum the log normalisers."""
        live, total = self.weigh_patterns(own, columns), 0.0
        for pixel in range(len(self.trial)):
            self.trial[pixel] = 0
            for place, k in enumerate(columns):
                self.trial[pixel] |= (self.image[k, pixel] << place) & live
        for pixel in range(len(self.trial)):
            scores, largest, mass = self.log_pattern[: live + 1, pixel], -math.inf, 0.0
            for pattern in range(live + 1):
                for other in self.neighbours[pixel, : sides if self.proximity else 0]:
                    scores[pattern] -= self.proximity * BITS[pattern ^ self.trial[other]] if other >= 0 else 0.0
                largest = max(largest, scores[pattern])
            for pattern in range(live + 1):
                mass += math.exp(scores[pattern] - largest)
                scores[pattern] = mass
            total += largest + math.log(mass)
            if draw:
                mark, self.trial[pixel] = rng.random() * mass, 0
                for pattern in range(live):
                    self.trial[pixel] += scores[pattern] <= mark
        return total - BITS[live] * self.log_normaliser

    def put_back(self, own: Ownership, columns: np.ndarray, drawn: bool) -> None:
        """The lifted features, with the images that the last scan drew or else with those they had."""
        for place, k in enumerate(columns):
            for pixel in range(len(self.trial) if drawn else 0):
                self.image[k, pixel] = self.trial[pixel] >> place & 1
            self.apply_feature(own, k, 1.0)

    def log_marks(self, own: Ownership) -> float:
        """log p(Y)."""
        self.tabulate(own)
        total = 0.0
        for k in range(own.top[0]):
            if own.owners[k]:
                total -= self.log_normaliser
                for pixel, value in enumerate(self.image[k]):
                    total += self.log_bit[self.modality[pixel], value]
                    for other in self.neighbours[pixel, : 2 if self.proximity else 0]:
                        total -= self.proximity * (other >= 0 and self.image[k, other] != value)
        return total


class Lattice(NamedTuple):
    proximity: float
    log_normaliser: float
    neighbours: np.ndarray  # of the first modality's pixels


def blank(
    modalities: Sequence[tuple[Mapping[str, int], np.ndarray]],
    items: int,
    lattice: Lattice,
    values: np.ndarray,
    capacity: int,
) -> NoisyOr:
    """Each modality is where its hyperparameters are in `values`, and its cells."""
    cells, count = np.hstack([np.empty((items, 0)), *(cells for _, cells in modalities)]), len(modalities)
    modality = np.repeat(np.arange(count), [cells.shape[1] for _, cells in modalities])
    x, pixels = (
        np.array(np.where(np.isnan(cells), MISSING, cells) + STATES * modality, np.uint8, order="C"),
        len(modality),
    )
    neighbours = np.pad(lattice.neighbours, ((0, pixels - len(lattice.neighbours)), (0, 0)), constant_values=-1)
    index_of = index_records([indices for indices, _ in modalities], "efficacy", "leak", "phi")
    tables = np.zeros((2, STATES * count, capacity + MOST_COLUMNS + 1))
    given = values, index_of, modality, x, *lattice[:2], neighbours
    state = np.zeros((capacity, pixels), dtype=np.uint8), np.zeros(x.shape, dtype=np.int16), tables[0]
    scratch = tables[1], np.zeros((1 << MOST_COLUMNS, pixels)), np.zeros(pixels, dtype=np.int64)
    return NoisyOr(*given, *state, np.zeros((count, 2)), *scratch)
