"""Features that each image places for itself (Austerweil & Griffiths 2010; Hu, Zhai, Williamson & Boyd-Graber 2012).

A placement is a pose (a turn and a size) and then a shift, uniform over those allowed. A mask is Bernoulli(φ).
Masks combine by noisy-OR or, with occlusion, a pixel is N(the front feature's shade, σx²), where shades ~ N(0, σy²).

Either way, given the others, covering a pixel with the shade a adds  base − ½ precision (x − a)²  to its log fit.

A feature that only one image owns would hide what that image shares with others. So while it has just one such, that
one is a *veil*: its picture is summed out during a move, and drawn afresh after.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.noisy_or import MISSING, log_pixel_given
from cogsim.compiled.moves.feature_births import birth_or_death
from cogsim.compiled.priors.ibp import SWAP, Ownership
from cogsim.compiled.runtime.decision_record import DecisionRecord, random_index
from cogsim.compiled.runtime.fast_logs import log_add
from cogsim.compiled.runtime.jit import hot, subroutine, with_methods
from cogsim.compiled.runtime.linear_algebra import clear, copy

NONE = -1
CONSTANT, LINEAR, PRECISION = range(3)  # rows of Stage.sums


@subroutine
def log_normal(x: float, variance: float) -> float:
    return -0.5 * (x * x / variance + math.log(2 * math.pi * variance))


@with_methods
class Stage(NamedTuple):
    noisy_or: np.record  # efficacy and leak, if the masks combine by noisy-OR
    occlusion: np.record  # sigma_x and sigma_y, if they occlude one another
    mask_prior: np.record  # phi
    x: np.ndarray  # items × pixels; NaN where missing
    occluding: bool
    source: np.ndarray  # poses × pixels: the feature's pixel that each pixel of a pose shows
    moved: np.ndarray  # shifts × pixels: where each pixel of a pose lands
    unscaled: int  # the first poses are at the feature's own size
    mask: np.ndarray  # slots × pixels, as is the next
    shade: np.ndarray
    depth: np.ndarray  # the smallest is in front
    placement: np.ndarray  # slots × items: pose · shifts + shift
    base: np.ndarray  # scratch from here on
    precision: np.ndarray
    front: np.ndarray
    table: np.ndarray  # x × causes
    fits: np.ndarray  # of each placement, summed from the first
    covered: np.ndarray
    sums: np.ndarray  # over the pixels that each of a feature's pixels lands on
    veils: np.ndarray  # of each item, as the last weighing found them
    to_draw: np.ndarray  # a copy, which outlasts further weighings

    def render(self, own: Ownership, item: int, without: int, veil: int) -> None:
        """base ← the number of features over each pixel, or the front one's shade; front ← its depth."""
        for pixel in range(len(self.base)):
            self.base[pixel], self.front[pixel] = 0.0, math.inf
        for k in range(own.top[0]):
            if own.z[item, k] and k != without and k != veil:
                pose, shift = divmod(self.placement[k, item], len(self.moved))
                source, moved, mask = self.source[pose], self.moved[shift], self.mask[k]
                for posed in range(len(source)):
                    if mask[source[posed]]:
                        pixel = moved[posed]
                        if not self.occluding:
                            self.base[pixel] += 1
                        elif self.depth[k] < self.front[pixel]:
                            self.base[pixel], self.front[pixel] = self.shade[k, source[posed]], self.depth[k]

    def tabulate_pixels(self, own: Ownership, unknown: int) -> None:
        if self.occluding:
            return
        efficacy, leak, phi = self.noisy_or.efficacy, self.noisy_or.leak, self.mask_prior.phi
        for x in range(MISSING):
            for causes in range(own.top[0] + 2):
                self.table[x, causes] = log_pixel_given(x, causes, unknown, efficacy, leak, phi)

    def veil_of(self, own: Ownership, item: int, k: int) -> int:
        """The item's one feature of its own, k aside, if that is unscaled and lies behind k."""
        veil, singles = NONE, 0
        for other in range(own.top[0]):
            if other != k and own.alone(item, other):
                veil, singles = other, singles + 1
        if singles != 1 or self.placement[veil, item] >= self.unscaled * len(self.moved):
            return NONE
        return NONE if self.occluding and self.depth[veil] < self.depth[k] else veil

    def prepare(self, own: Ownership, item: int, k: int, veil: int) -> None:
        """`base` and `precision`, for covering this item's pixels with feature k."""
        self.render(own, item, k, veil)
        self.tabulate_pixels(own, int(veil != NONE))
        clear(self.precision)
        noise, phi = self.occlusion.sigma_x**2, self.mask_prior.phi
        peak = log_normal(0.0, noise)
        for pixel, x in enumerate(self.x[item]):
            shown = self.base[pixel]
            if math.isnan(x) or (self.occluding and self.front[pixel] < self.depth[k]):
                self.base[pixel] = 0.0
            elif not self.occluding:
                self.base[pixel] = self.table[int(x), int(shown) + 1] - self.table[int(x), int(shown)]
            else:
                log_without = peak - 0.5 * (x - shown) ** 2 / noise
                if veil != NONE and self.depth[veil] < self.front[pixel]:
                    log_veiled = math.log(phi) + log_normal(x, noise + self.occlusion.sigma_y**2)
                    log_without = log_add(math.log1p(-phi) + log_without, log_veiled)
                self.base[pixel], self.precision[pixel] = peak - log_without, 1 / noise

    def weigh_places(self, own: Ownership, item: int, k: int, veil: int) -> float:
        """The log of the item's fit with feature k ÷ without it, averaged over placements."""
        self.prepare(own, item, k, veil)
        x, shifts, largest, mass = self.x[item], len(self.moved), -math.inf, 0.0
        for pose, source in enumerate(self.source):
            count = 0
            for posed in range(len(source)):
                self.covered[count] = posed
                count += self.mask[k, source[posed]]
            for shift, moved in enumerate(self.moved):
                gain = 0.0
                for posed in self.covered[:count]:
                    pixel = moved[posed]
                    gain += self.base[pixel]
                    if self.precision[pixel]:
                        gain -= 0.5 * self.precision[pixel] * (x[pixel] - self.shade[k, source[posed]]) ** 2
                self.fits[pose * shifts + shift], largest = gain, max(largest, gain)
        for place, gain in enumerate(self.fits):
            mass += math.exp(gain - largest) if gain > largest - 40 else 0.0
            self.fits[place] = mass
        return largest + math.log(mass / len(self.fits))

    def draw_place(self, item: int, k: int, rng: np.random.Generator) -> None:
        mark, self.placement[k, item] = rng.random() * self.fits[-1], 0
        for mass in self.fits[:-1]:
            self.placement[k, item] += mass <= mark

    def weigh_picture(self, own: Ownership, k: int, veiled: bool) -> float:
        """The log of its owners' fit with feature k ÷ without it, with its picture summed out."""
        clear(self.sums)
        for item in range(len(self.x)):
            self.veils[item] = self.veil_of(own, item, k) if veiled and own.z[item, k] else NONE
            if own.z[item, k]:
                self.prepare(own, item, k, self.veils[item])
                pose, shift = divmod(self.placement[k, item], len(self.moved))
                for posed, own_pixel in enumerate(self.source[pose]):
                    pixel = self.moved[shift, posed]
                    self.sums[CONSTANT, own_pixel] += self.base[pixel]
                    precision = self.precision[pixel]
                    if precision:
                        self.sums[CONSTANT, own_pixel] -= 0.5 * precision * self.x[item, pixel] ** 2
                        self.sums[LINEAR, own_pixel] += precision * self.x[item, pixel]
                        self.sums[PRECISION, own_pixel] += precision
        total, spread, log_off = 0.0, self.occlusion.sigma_y**2, math.log1p(-self.mask_prior.phi)
        log_odds = math.log(self.mask_prior.phi) - log_off
        for pixel in range(self.sums.shape[1]):  # CONSTANT becomes the log odds that the mask is on
            self.sums[CONSTANT, pixel] += log_odds
            precision = self.sums[PRECISION, pixel]
            if precision:
                squares = self.sums[LINEAR, pixel] ** 2 / (precision + 1 / spread)
                self.sums[CONSTANT, pixel] += 0.5 * (squares - math.log1p(precision * spread))
            total += log_off + log_add(0.0, self.sums[CONSTANT, pixel])
        return total

    def draw_picture(self, k: int, rng: np.random.Generator) -> None:
        """From the last weighing."""
        for pixel in range(self.sums.shape[1]):
            self.mask[k, pixel] = rng.random() * (1 + math.exp(-self.sums[CONSTANT, pixel])) < 1
            self.shade[k, pixel] = 0.0
            if self.occluding and self.mask[k, pixel]:
                variance = 1 / (self.sums[PRECISION, pixel] + self.occlusion.sigma_y**-2)
                self.shade[k, pixel] = variance * self.sums[LINEAR, pixel] + math.sqrt(variance) * rng.standard_normal()

    def draw_veils(self, own: Ownership, rng: np.random.Generator) -> None:
        copy(self.to_draw, self.veils)
        for veil in self.to_draw:
            if veil != NONE:
                self.weigh_picture(own, veil, False)
                self.draw_picture(veil, rng)

    def place_at_random(self, own: Ownership, k: int, rng: np.random.Generator) -> None:
        self.depth[k] = rng.random()
        for item in range(len(self.x)):
            if own.z[item, k]:
                self.placement[k, item] = random_index(len(self.fits), rng)

    def start_over(self, own: Ownership) -> None:
        for k in range(len(self.mask)):
            for item in range(len(self.x)):
                self.placement[k, item] *= own.z[item, k]
            if not own.owners[k]:
                self.depth[k] = 0.0
                clear(self.mask[k])
                clear(self.shade[k])

    def open_row(self, own: Ownership, item: int) -> None:
        pass

    @hot
    def log_row(self, own: Ownership, item: int, k: int, sign: float, singles: int) -> float:
        return self.weigh_places(own, item, k, self.veil_of(own, item, k)) if own.z[item, k] + sign else 0.0

    def set_cell(self, own: Ownership, item: int, k: int, sign: float, rng: np.random.Generator) -> None:
        if sign:
            own.toggle(item, k)
        if own.z[item, k]:
            self.draw_place(item, k, rng)
        veil = self.veil_of(own, item, k)
        if veil != NONE:
            self.weigh_picture(own, veil, False)
            self.draw_picture(veil, rng)

    def end_row(self, state: Any, row: np.ndarray, record: DecisionRecord, rng: np.random.Generator) -> bool:
        birth_or_death(state, row, record, rng)
        return True

    def rearrange(self, state: Any, record: DecisionRecord, rng: np.random.Generator) -> None:
        """A feature for two images at once, which finds what they have in common if its placements happen to agree."""
        items = len(self.x)
        state.items[0] = random_index(items, rng)
        state.items[1] = (state.items[0] + 1 + random_index(items - 1, rng)) % items
        birth_or_death(state, state.items[:2], record, rng)

    def lift(self, own: Ownership, columns: np.ndarray) -> None:
        pass

    def log_columns(self, own: Ownership, columns: np.ndarray, changed: bool, rng: np.random.Generator) -> float:
        """Of one feature that is being born or deleted."""
        if not own.owners[columns[0]]:
            return 0.0
        if changed:
            self.place_at_random(own, columns[0], rng)
        return self.weigh_picture(own, columns[0], True)

    def settle(self, own: Ownership, columns: np.ndarray, accepted: bool, rng: np.random.Generator) -> None:
        if accepted:
            if own.owners[columns[0]]:
                self.draw_picture(columns[0], rng)
            self.draw_veils(own, rng)

    def redraw(self, own: Ownership, k: int, record: DecisionRecord, rng: np.random.Generator) -> None:
        for after in range(2):
            if after:
                if self.occluding:
                    self.try_depth(own, k, rng)
                self.weigh_picture(own, k, True)
                self.draw_picture(k, rng)
                self.draw_veils(own, rng)
            record.offer(after, after, self.log_marks(own), self.log_data(own))

    def try_depth(self, own: Ownership, k: int, rng: np.random.Generator) -> None:
        """Metropolis, with the picture summed out."""
        before, depth = self.weigh_picture(own, k, False), self.depth[k]
        self.depth[k] = rng.random()
        if not math.log1p(-rng.random()) < self.weigh_picture(own, k, False) - before:
            self.depth[k] = depth

    def revise(self, state: Any, item: int, record: DecisionRecord, rng: np.random.Generator) -> None:
        """Swap one of the item's features for any that it lacks, or for one of its own (Neal's algorithm 8)."""
        own, items, held, options = state.own, len(self.x), 0, 0
        for k in range(own.top[0]):
            state.slots[held] = k
            held += own.z[item, k]
        old = state.slots[random_index(held, rng)] if held else NONE
        record.step.options = 0
        record.step.move = SWAP
        record.step.item = item
        record.step.feature = old
        if old == NONE:
            return
        fresh = old if own.owners[old] == 1 else own.lowest_free()
        own.toggle(item, old)
        for k in range(own.top[0]):
            if own.owners[k] and not own.z[item, k]:
                log_odds = math.log(own.owners[k] / (items - own.owners[k]))
                record.offer(options, k, log_odds, self.weigh_places(own, item, k, NONE))
                options += 1
        own.toggle(item, fresh)
        if fresh != old:
            self.place_at_random(own, fresh, rng)
        log_rate = math.log(state.prior.alpha / items)
        record.offer(options, fresh, log_rate, self.weigh_picture(own, fresh, False))
        new = record.ids[record.choose(options + 1, rng)]
        if new == fresh:
            self.draw_picture(fresh, rng)
            return
        own.toggle(item, fresh)
        self.weigh_places(own, item, new, NONE)
        self.draw_place(item, new, rng)
        own.toggle(item, new)

    def log_marks(self, own: Ownership) -> float:
        total, log_on, log_off = 0.0, math.log(self.mask_prior.phi), math.log1p(-self.mask_prior.phi)
        for k in range(own.top[0]):
            total -= own.owners[k] * math.log(len(self.fits))
            for pixel in range(self.x.shape[1] if own.owners[k] else 0):
                total += log_on if self.mask[k, pixel] else log_off
                if self.occluding and self.mask[k, pixel]:
                    total += log_normal(self.shade[k, pixel], self.occlusion.sigma_y**2)
        return total

    def log_data(self, own: Ownership) -> float:
        total, noise = 0.0, self.occlusion.sigma_x**2
        peak = log_normal(0.0, noise)
        self.tabulate_pixels(own, 0)
        for item in range(len(self.x)):
            self.render(own, item, NONE, NONE)
            for pixel, x in enumerate(self.x[item]):
                if not math.isnan(x):
                    shown = self.base[pixel]
                    total += peak - 0.5 * (x - shown) ** 2 / noise if self.occluding else self.table[int(x), int(shown)]
        return total

    def copy_marks(self, marks: tuple[np.ndarray, ...], sweep: int) -> None:
        copy(marks[0][sweep], self.mask)
        copy(marks[1][sweep], self.shade)
        copy(marks[2][sweep], self.depth)
        copy(marks[3][sweep], self.placement)


def blank(
    x: np.ndarray,
    occluding: bool,
    geometry: tuple[np.ndarray, np.ndarray, int],
    hyperparameters: tuple[np.record, np.record, np.record],
    capacity: int,
) -> Stage:
    (items, pixels), places = x.shape, len(geometry[0]) * len(geometry[1])
    pictures = np.zeros((capacity, pixels), dtype=np.uint8), np.zeros((capacity, pixels))
    marks = *pictures, np.zeros(capacity), np.zeros((capacity, items), dtype=np.int64)
    by_pixel = np.zeros(pixels), np.zeros(pixels), np.zeros(pixels)
    scratch = np.zeros((2, capacity + 2)), np.zeros(places), np.zeros(pixels + 1, dtype=np.int64), np.zeros((3, pixels))
    by_item = np.zeros(items, dtype=np.int64), np.zeros(items, dtype=np.int64)
    return Stage(*hyperparameters, x, occluding, *geometry, *marks, *by_pixel, *scratch, *by_item)
