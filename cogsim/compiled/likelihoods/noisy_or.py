"""The noisy-OR likelihood of a feature model, in which any of an item's features can turn a binary pixel on.

    P(x = 1) = 1 − (1 − ε)(1 − λ)^η,   η = (Z Y) at that pixel

Z says which items own which features and Y holds the features' binary images, so η is the number of *causes* of the
pixel: the item's features whose images cover it. λ is the efficacy of a cause, and the leak ε is the probability that
the pixel is on without one. Source: Wood, Griffiths & Ghahramani (2006). Each image has the prior

    P(y) ∝ ∏ φʸ (1 − φ)¹⁻ʸ · exp(−J · the number of pairs of neighbouring pixels that differ),

where φ is the density and J is the proximity bias, which makes it an Ising model.

Y is part of the state. With J = 0, it is summed out for the features that a move creates or recombines. Otherwise those
features get new images, which are proposed pixel by pixel, given the neighbours above and to the left.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cogsim.compiled.priors.ibp import Ownership
from cogsim.compiled.runtime.elementary import exp, expm1, log, log1p
from cogsim.compiled.runtime.jit import hot, subroutine, with_methods
from cogsim.compiled.runtime.linear_algebra import clear, copy
from cogsim.compiled.runtime.named_values import index_records

CELL_VALUES = 3
OFF, ON, MISSING = range(CELL_VALUES)  # the values of a cell
MAX_COLUMNS = 3  # the most features whose images one move sums out
BIT_COUNTS = np.array([pattern.bit_count() for pattern in range(1 << MAX_COLUMNS)])  # how many bits each pattern has on
# How many of a pixel's neighbours to take into account: those above and to the left, or all four.
EARLIER_NEIGHBOURS, ALL_NEIGHBOURS = 2, 4
CHANCE_OF_MOVING_PIXEL, CHANCE_OF_KEEPING_PIXEL = 0.7, 0.1  # in a proposal to split a feature off others


@subroutine
def log_noisy_or(x: int, causes: int, unknown: int, efficacy: float, leak: float, phi: float, power: float) -> float:
    """The noisy-OR log probability of a pixel's value x, which is OFF, ON or MISSING.

        P(x = OFF) = (1 − leak) (1 − efficacy)^causes (1 − efficacy · φ)^unknown

    `causes` features are known to cover the pixel. `unknown` more have their images summed out, so that each covers it
    with probability φ. The probability is raised to `power` before that sum is taken. A missing pixel gives 0.
    """
    if x == MISSING:
        return 0.0
    log_off = log1p(-leak) + causes * log1p(-efficacy)
    if unknown and power != 1:
        if x == OFF:
            return power * log_off + unknown * log1p(phi * expm1(power * log1p(-efficacy)))
        return log_raised_probability_of_on(exp(log_off), unknown, efficacy, phi, power)
    if unknown:
        log_off += unknown * log1p(-efficacy * phi)
    return power * (log_off if x == OFF else log(-expm1(log_off)))


@subroutine
def log_raised_probability_of_on(off: float, unknown: int, efficacy: float, phi: float, power: float) -> float:
    """The log of the mean of P(a pixel is on) ^ `power`, over how many of `unknown` features cover it.

    That number is Binomial(`unknown`, φ). `off` is the probability that the pixel is off if none of them covers it.
    """
    total = 0.0
    log_binomial = unknown * log1p(-phi)
    for covering in range(unknown + 1):
        total += exp(log_binomial + power * log1p(-off))
        if covering < unknown:
            log_binomial += log((unknown - covering) / (covering + 1) * phi / (1 - phi))
            off *= 1 - efficacy
    return log(total)


@with_methods
class NoisyOr(NamedTuple):
    """The noisy-OR likelihood of binary data, with the features' binary images Y and the moves that draw them.

    Several modalities may lie side by side, each with its own efficacy, leak and φ. A move works on up to MAX_COLUMNS
    features at once. Their values at one pixel make a *pattern*, a whole number with one bit for each feature.
    `MultimodalLikelihood` calls these methods. Any that is also in `FeatureLikelihood` means the same here.
    """

    hyperparameter_values: np.ndarray  # all the model's hyperparameters
    index_of: np.ndarray  # for each modality, where its efficacy, leak and phi are among those
    power: np.ndarray
    modality: np.ndarray  # the modality of each pixel
    x: np.ndarray  # items × pixels: a code, which is OFF, ON or MISSING plus CELL_VALUES times the modality
    proximity: float  # J
    log_normaliser: float  # the log normalising constant of one image's prior
    neighbours: np.ndarray  # pixels × 4: those above, to the left, below and to the right, or -1 for none
    images: np.ndarray  # slots × pixels: Y
    causes: np.ndarray  # items × pixels: η
    log_pixel_table: np.ndarray  # codes × η: log P(x | η)
    log_image_prior: np.ndarray  # modalities × 2: log (1 − φ) and log φ
    # The rest is scratch.
    histogram: np.ndarray  # codes × η: how many of the open row's pixels have that code and that many causes
    log_pattern_weights: np.ndarray  # patterns × pixels
    trial_patterns: np.ndarray  # each pixel's pattern
    old_images: np.ndarray  # the images from before a split or merge

    def rebuild_from_ownership(self, ownership: Ownership) -> None:
        """Recount how many features cover each pixel of each item, and clear the images of unused features."""
        clear(self.causes)
        for k in range(len(self.images)):
            if ownership.owner_counts[k]:
                self.add_or_remove_feature(ownership, k, 1.0)
            else:
                clear(self.images[k])

    @hot
    def log_pixel_probability(self, code: int, causes: int, unknown: int) -> float:
        """The noisy-OR log probability of one pixel. `code` gives its value and its modality, and so its parameters.

        `causes` features are known to cover the pixel, and `unknown` more have their images summed out.
        """
        values, index_of = self.hyperparameter_values, self.index_of[code // CELL_VALUES]
        efficacy, leak, phi = values[index_of.efficacy], values[index_of.leak], values[index_of.phi]
        return log_noisy_or(code % CELL_VALUES, causes, unknown, efficacy, leak, phi, self.power[0])

    def tabulate_logs(self, ownership: Ownership) -> None:
        """Fill the look-up tables `log_pixel_table` and `log_image_prior`, from the present hyperparameters."""
        for modality in range(len(self.index_of)):
            phi = self.hyperparameter_values[self.index_of[modality].phi]
            self.log_image_prior[modality, OFF] = log1p(-phi)
            self.log_image_prior[modality, ON] = log(phi)
            for causes in range(ownership.top[0] + MAX_COLUMNS + 1):
                for code in range(
                    CELL_VALUES * modality, CELL_VALUES * modality + MISSING
                ):  # a missing cell's entry stays 0
                    self.log_pixel_table[code, causes] = self.log_pixel_probability(code, causes, 0)

    def add_or_remove_feature(self, ownership: Ownership, k: int, sign: float) -> None:
        """Add feature k's image to its owners' counts of the features covering each pixel (+1), or subtract it (-1)."""
        for item in range(len(self.x)):
            if ownership.z[item, k]:
                self.take_or_drop(ownership, item, k, sign)

    def log_data_likelihood(self, ownership: Ownership) -> float:
        """The log likelihood of all the binary data, log P(X | Z, Y)."""
        self.tabulate_logs(ownership)
        total = 0.0
        for item in range(len(self.x)):
            total += self.log_row_likelihood(ownership, item, 0, 0.0, 0)
        return total

    def take_or_drop(self, ownership: Ownership, item: int, k: int, sign: float) -> None:
        """Add feature k's image to one item's counts of the features covering each pixel (+1), or subtract it (-1)."""
        causes, image, step = self.causes[item], self.images[k], int(sign)
        for pixel in range(len(causes)):
            causes[pixel] += step * image[pixel]

    def log_row_likelihood(self, ownership: Ownership, item: int, k: int, sign: float, singletons: int) -> float:
        """The log probability of the item's pixels if it took feature k (sign +1), dropped it (-1) or stayed (0)."""
        x, causes, image, step = self.x[item], self.causes[item], self.images[k], int(sign)
        total = 0.0
        for pixel in range(len(x)):
            total += self.log_pixel_table[x[pixel], causes[pixel] + step * image[pixel]]
        return total

    def prepare_singletons(self, item: int, singletons: np.ndarray) -> None:
        """Fill `histogram` with counts of the item's pixels, by their value and by how many shared features cover them.

        `singletons` lists the features that only this item owns, which are left out.
        """
        clear(self.histogram)
        for pixel in range(self.x.shape[1]):
            causes = self.causes[item, pixel]
            for k in singletons:
                causes -= self.images[k, pixel]
            self.histogram[self.x[item, pixel], causes] += 1

    def log_fit_of_singletons(self, ownership: Ownership, count: int) -> float:
        """The log probability of an item's pixels if it alone owned `count` features, whose images are summed out.

        The item is the one whose pixels `prepare_singletons` last counted into `histogram`.
        """
        total = 0.0
        for code in range(len(self.histogram)):
            for causes in range(ownership.top[0] + 1):
                if self.histogram[code, causes]:
                    total += self.histogram[code, causes] * self.log_pixel_probability(code, causes, count)
        return float(total)

    def draw_singleton_image(
        self, ownership: Ownership, item: int, k: int, to_come: int, rng: np.random.Generator
    ) -> None:
        """Draw the image of a new feature k given its only owner, `item`, and count it as covering that item's pixels.

        The item has `to_come` more new features, whose images are still summed out.
        """
        for pixel in range(self.x.shape[1]):
            code, causes = self.x[item, pixel], self.causes[item, pixel]
            phi = self.hyperparameter_values[self.index_of[code // CELL_VALUES].phi]
            ratio = exp(
                self.log_pixel_probability(code, causes + 1, to_come)
                - self.log_pixel_probability(code, causes, to_come)
            )
            self.images[k, pixel] = rng.random() * (1 - phi + phi * ratio) < phi * ratio
        self.take_or_drop(ownership, item, k, 1.0)

    def weigh_patterns(self, ownership: Ownership, columns: np.ndarray) -> int:
        """Fill `log_pattern_weights` with log prior × likelihood, for each pixel and on-off pattern of the features.

        The features must have been subtracted from the counts of causes. The likelihood is relative to their all being
        off, and the prior ignores neighbouring pixels. Returns the pattern with a bit on for each that has an owner.
        """
        self.tabulate_logs(ownership)
        pixels = self.x.shape[1]
        in_use = 0
        for bit, k in enumerate(columns):
            if ownership.owner_counts[k]:
                in_use |= 1 << bit
        for pattern in range(in_use + 1):
            log_weights = self.log_pattern_weights[pattern]
            if pattern & ~in_use:  # a feature that has no owner cannot be on
                for pixel in range(pixels):
                    log_weights[pixel] = -math.inf
                continue
            on, off = BIT_COUNTS[pattern], BIT_COUNTS[in_use] - BIT_COUNTS[pattern]
            for pixel in range(pixels):
                modality = self.modality[pixel]
                log_weights[pixel] = on * self.log_image_prior[modality, ON] + off * self.log_image_prior[modality, OFF]
            for item in range(len(self.x)):
                x, causes = self.x[item], self.causes[item]
                added = 0  # the causes that the pattern adds to a pixel of this item
                for bit, k in enumerate(columns):
                    if pattern >> bit & 1:
                        added += ownership.z[item, k]
                if added:
                    for pixel in range(pixels):
                        log_with = self.log_pixel_table[x[pixel], causes[pixel] + added]
                        log_weights[pixel] += log_with - self.log_pixel_table[x[pixel], causes[pixel]]
        return in_use

    def scan_pixels(
        self, ownership: Ownership, columns: np.ndarray, neighbour_count: int, draw: bool, rng: np.random.Generator
    ) -> float:
        """Go through these features' images pixel by pixel, and return the log of the product of the total weights.

        At each pixel, every on-off pattern of the features is weighed by its prior × likelihood, given the first
        `neighbour_count` neighbours. If `draw` is set, one is then drawn into `trial_patterns`. With ALL_NEIGHBOURS
        this is Gibbs sampling. With EARLIER_NEIGHBOURS it is a proposal q, and the result is, up to a constant,
        log [P(Y) P(X | Z, Y) / q(Y)]. The features must have been subtracted from the counts of causes.
        """
        in_use = self.weigh_patterns(ownership, columns)
        for pixel in range(len(self.trial_patterns)):
            self.trial_patterns[pixel] = 0
            for bit, k in enumerate(columns):
                self.trial_patterns[pixel] |= (self.images[k, pixel] << bit) & in_use
        total = 0.0
        for pixel in range(len(self.trial_patterns)):
            weights = self.log_pattern_weights[: in_use + 1, pixel]  # first their logs, and then their running totals
            largest = -math.inf
            for pattern in range(in_use + 1):
                if self.proximity:
                    for other in self.neighbours[pixel, :neighbour_count]:
                        if other >= 0:
                            weights[pattern] -= self.proximity * BIT_COUNTS[pattern ^ self.trial_patterns[other]]
                largest = max(largest, weights[pattern])
            mass = 0.0
            for pattern in range(in_use + 1):
                mass += exp(weights[pattern] - largest)
                weights[pattern] = mass
            total += largest + log(mass)
            if draw:
                threshold = rng.random() * mass
                self.trial_patterns[pixel] = 0
                for pattern in range(in_use):
                    self.trial_patterns[pixel] += weights[pattern] <= threshold  # counted without a branch, for speed
        return total - BIT_COUNTS[in_use] * self.log_normaliser

    def restore_features(self, ownership: Ownership, columns: np.ndarray, use_drawn: bool) -> None:
        """After a move on these features' images, count them again as covering their owners' pixels.

        With `use_drawn` they get the images that `scan_pixels` drew, and otherwise they keep their old ones.
        """
        for bit, k in enumerate(columns):
            if use_drawn:
                for pixel in range(len(self.trial_patterns)):
                    self.images[k, pixel] = self.trial_patterns[pixel] >> bit & 1
            self.add_or_remove_feature(ownership, k, 1.0)

    def divide_parameters(self, k: int, partners: np.ndarray, is_split: bool, rng: np.random.Generator) -> float:
        """A split gives feature k most of the pixels that all the partners cover, and they mostly give those up."""
        copy(self.old_images, self.images)
        log_probability = 0.0
        for pixel in range(self.images.shape[1]):
            is_shared = True
            for partner in partners:
                is_shared = is_shared and self.images[partner, pixel] == ON
            if is_split:
                self.images[k, pixel] = is_shared and rng.random() < CHANCE_OF_MOVING_PIXEL
            if self.images[k, pixel]:
                log_probability += log(CHANCE_OF_MOVING_PIXEL)
                for partner in partners:
                    keeps = rng.random() < CHANCE_OF_KEEPING_PIXEL if is_split else self.images[partner, pixel] == ON
                    log_probability += log(CHANCE_OF_KEEPING_PIXEL if keeps else 1 - CHANCE_OF_KEEPING_PIXEL)
                    self.images[partner, pixel] = keeps or not is_split
            elif is_shared:
                log_probability += log(1 - CHANCE_OF_MOVING_PIXEL)
        return log_probability

    def undo_division(self) -> None:
        copy(self.images, self.old_images)

    def log_parameter_prior(self, ownership: Ownership) -> float:
        """The log prior of the images of all the features in use, log P(Y)."""
        self.tabulate_logs(ownership)
        total = 0.0
        for k in range(ownership.top[0]):
            if ownership.owner_counts[k]:
                total -= self.log_normaliser
                for pixel, value in enumerate(self.images[k]):
                    total += self.log_image_prior[self.modality[pixel], value]
                    if self.proximity:
                        for other in self.neighbours[pixel, :EARLIER_NEIGHBOURS]:
                            if other >= 0 and self.images[k, other] != value:
                                total -= self.proximity
        return total


class IsingLattice(NamedTuple):
    """The settings of an Ising prior, under which neighbouring pixels of a feature's image tend to agree.

    Each field is the one of that name in `NoisyOr`.
    """

    proximity: float
    log_normaliser: float
    neighbours: np.ndarray  # only the first modality's pixels have any


def with_no_features(
    modalities: Sequence[tuple[Mapping[str, int], np.ndarray]],
    items: int,
    lattice: IsingLattice,
    hyperparameter_values: np.ndarray,
    capacity: int,
) -> NoisyOr:
    """The noisy-OR likelihood of these binary modalities, with empty slots for `capacity` features.

    Each modality is given as the indices of its efficacy, leak and phi in `hyperparameter_values`, and its cells.
    """
    cells = np.hstack([np.empty((items, 0)), *(cells for _, cells in modalities)])
    modality = np.repeat(np.arange(len(modalities)), [cells.shape[1] for _, cells in modalities])
    pixels = len(modality)
    codes = np.where(np.isnan(cells), MISSING, cells) + CELL_VALUES * modality
    table_shape = (CELL_VALUES * len(modalities), capacity + MAX_COLUMNS + 1)
    return NoisyOr(
        hyperparameter_values=hyperparameter_values,
        index_of=index_records([indices for indices, _ in modalities], "efficacy", "leak", "phi"),
        power=np.ones(1),
        modality=modality,
        x=np.array(codes, np.uint8, order="C"),
        proximity=lattice.proximity,
        log_normaliser=lattice.log_normaliser,
        neighbours=np.pad(lattice.neighbours, ((0, pixels - len(lattice.neighbours)), (0, 0)), constant_values=-1),
        images=np.zeros((capacity, pixels), dtype=np.uint8),
        causes=np.zeros(codes.shape, dtype=np.int16),
        log_pixel_table=np.zeros(table_shape),
        log_image_prior=np.zeros((len(modalities), 2)),
        histogram=np.zeros(table_shape),
        log_pattern_weights=np.zeros((1 << MAX_COLUMNS, pixels)),
        trial_patterns=np.zeros(pixels, dtype=np.int64),
        old_images=np.zeros((capacity, pixels), dtype=np.uint8),
    )
