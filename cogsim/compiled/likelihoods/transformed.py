"""The likelihood of images made of features that each image shifts, turns and enlarges for itself.

A feature's *picture* is a binary mask, whose pixels are Bernoulli(φ), and under occlusion a shade for each pixel of the
mask. Each image that owns the feature gives it a *placement*, drawn uniformly from those allowed: a *pose* (a turn and
a size), followed by a shift. The placed features combine in one of two ways:

    noisy-OR:    P(x = 1) = 1 − (1 − leak)(1 − efficacy)^(the number of masks that cover the pixel)
    occlusion:   x ~ Normal(the shade of the front feature, or 0 if there is none, σx²),   shade ~ Normal(0, σy²)

Sources: Austerweil & Griffiths (2010); Hu, Zhai, Williamson & Boyd-Graber (2012).

Either way, given the other features, covering a pixel x with the shade a adds a *gain* to the log likelihood, of

    base − ½ precision (x − a)²,

where the precision is 0 under noisy-OR. The moves are written in terms of these gains, so they serve both.

A singleton, which is a feature that only one image owns, could explain all of that image, and so conceal what it shares
with others. So if an image has exactly one singleton, that feature is *collapsed* during a move: its picture is summed
out, and is drawn afresh afterwards.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.noisy_or import MISSING, log_pixel_given
from cogsim.compiled.moves.feature_births import birth_or_death
from cogsim.compiled.moves.feature_protocols import NO_FEATURE, FeatureMoveState
from cogsim.compiled.priors.ibp import SWAP, Ownership
from cogsim.compiled.runtime.decision_record import NEGLIGIBLE, DecisionRecord, random_index
from cogsim.compiled.runtime.fast_logs import log_add
from cogsim.compiled.runtime.jit import hot, subroutine, with_methods
from cogsim.compiled.runtime.linear_algebra import clear, copy

# The rows of `pixel_sums`. To give a feature's pixel the shade a gains  CONSTANT + LINEAR · a − ½ PRECISION · a².
CONSTANT, LINEAR, PRECISION = range(3)


@subroutine
def log_normal(x: float, variance: float) -> float:
    """The log density at x of a normal distribution with mean 0."""
    return -0.5 * (x * x / variance + math.log(2 * math.pi * variance))


@with_methods
class Stage(NamedTuple):
    """Images, with the pictures, depths and placements of the features that they are made of.

    It is a `FeatureLikelihood`, and the module's docstring gives its formulas and its terms. A method named `weigh_…`
    sums something out and returns a log likelihood ratio. It leaves in the scratch arrays the posterior from which the
    matching `draw_…` then samples.
    """

    noisy_or: np.record  # efficacy and leak, if the masks combine by noisy-OR
    occlusion: np.record  # sigma_x and sigma_y, if they occlude one another
    mask_prior: np.record  # phi
    x: np.ndarray  # items × pixels; NaN where missing
    occluding: bool
    source: np.ndarray  # poses × pixels: which of the feature's pixels each pixel of a pose shows
    moved: np.ndarray  # shifts × pixels: where in the image each pixel of a pose lands
    unscaled: int  # how many poses, from the first, are at the feature's own size
    mask: np.ndarray  # slots × pixels, as is the next
    shade: np.ndarray
    depth: np.ndarray  # each feature's depth, from 0 to 1. The smallest is in front
    placement: np.ndarray  # slots × items: the pose · the number of shifts + the shift
    # The rest is scratch.
    base: np.ndarray  # for each pixel of one item, what `render_item` draws, and then the base of its gain
    precision: np.ndarray  # for each pixel of one item, the precision of its gain
    front: np.ndarray  # for each pixel of one item, the depth of the front feature
    table: np.ndarray  # pixel values × numbers of masks: the noisy-OR log probability
    fits: np.ndarray  # the running total of the weights of the placements
    covered: np.ndarray  # a list of the pixels of a pose that the mask covers
    sums: np.ndarray  # 3 × a feature's pixels: the gains, summed over the image pixels that each lands on
    veils: np.ndarray  # each item's collapsed singleton in the last `weigh_picture`, or NO_FEATURE
    to_draw: np.ndarray  # a copy of that, which further calls of `weigh_picture` leave alone

    def render(self, ownership: Ownership, item: int, without: int, collapsed: int) -> None:
        """Draw the item's placed features into `base`, leaving out the features `without` and `collapsed`.

        Under noisy-OR a pixel gets the number of masks that cover it. Under occlusion it gets the front feature's
        shade, and `front_depths` gets that feature's depth.
        """
        for pixel in range(len(self.base)):
            self.base[pixel] = 0.0
            self.front[pixel] = math.inf
        for k in range(ownership.top[0]):
            if ownership.z[item, k] and k != without and k != collapsed:
                pose, shift = divmod(self.placement[k, item], len(self.moved))
                sources, targets, mask = self.source[pose], self.moved[shift], self.mask[k]
                for posed_pixel in range(len(sources)):
                    if mask[sources[posed_pixel]]:
                        pixel = targets[posed_pixel]
                        if not self.occluding:
                            self.base[pixel] += 1
                        elif self.depth[k] < self.front[pixel]:
                            self.base[pixel] = self.shade[k, sources[posed_pixel]]
                            self.front[pixel] = self.depth[k]

    def tabulate_pixels(self, ownership: Ownership, unknown: int) -> None:
        """Under noisy-OR, fill `log_pixel_table`, for an item that also has `unknown` masks that are summed out."""
        if self.occluding:
            return
        efficacy, leak, phi = self.noisy_or.efficacy, self.noisy_or.leak, self.mask_prior.phi
        for x in range(MISSING):  # off and on
            for causes in range(ownership.top[0] + 2):
                self.table[x, causes] = log_pixel_given(x, causes, unknown, efficacy, leak, phi)

    def veil_of(self, ownership: Ownership, item: int, k: int) -> int:
        """The item's feature whose picture is to be summed out during a move on feature k, or NO_FEATURE.

        It must be the only feature other than k that the item alone owns. It must also be at its own size and, under
        occlusion, must not be in front of k.
        """
        singleton = NO_FEATURE
        singletons = 0
        for other in range(ownership.top[0]):
            if other != k and ownership.alone(item, other):
                singleton = other
                singletons += 1
        if singletons != 1 or self.placement[singleton, item] >= self.unscaled * len(self.moved):
            return NO_FEATURE
        if self.occluding and self.depth[singleton] < self.depth[k]:
            return NO_FEATURE
        return singleton

    def prepare(self, ownership: Ownership, item: int, k: int, collapsed: int) -> None:
        """Work out how the item's log likelihood would change if feature k covered each of its pixels.

        To cover pixel x with the shade a adds  base − ½ precision (x − a)², and this fills `base` and `precision`.
        `collapsed` is a feature of the item whose picture is summed out, or NO_FEATURE.
        """
        self.render(ownership, item, k, collapsed)
        self.tabulate_pixels(ownership, int(collapsed != NO_FEATURE))
        clear(self.precision)
        noise_variance = self.occlusion.sigma_x**2
        phi = self.mask_prior.phi
        log_peak = log_normal(0.0, noise_variance)
        for pixel, x in enumerate(self.x[item]):
            rendered = self.base[pixel]
            if math.isnan(x) or (self.occluding and self.front[pixel] < self.depth[k]):  # missing, or hidden
                self.base[pixel] = 0.0
            elif not self.occluding:
                self.base[pixel] = self.table[int(x), int(rendered) + 1] - self.table[int(x), int(rendered)]
            else:
                log_without = log_peak - 0.5 * (x - rendered) ** 2 / noise_variance
                if collapsed != NO_FEATURE and self.depth[collapsed] < self.front[pixel]:
                    # With probability φ the collapsed feature covers this pixel, in a shade that is unknown.
                    log_covered = math.log(phi) + log_normal(x, noise_variance + self.occlusion.sigma_y**2)
                    log_without = log_add(math.log1p(-phi) + log_without, log_covered)
                self.base[pixel] = log_peak - log_without
                self.precision[pixel] = 1 / noise_variance

    def weigh_places(self, ownership: Ownership, item: int, k: int, collapsed: int) -> float:
        """log [p(the item | it has feature k) / p(the item | it lacks it)], averaged over the feature's placements.

        `collapsed` is a feature of the item whose picture is summed out, or NO_FEATURE. The placements' weights are
        left for `draw_placement`.
        """
        self.prepare(ownership, item, k, collapsed)
        x = self.x[item]
        shifts = len(self.moved)
        largest = -math.inf
        for pose, sources in enumerate(self.source):
            covered_count = 0
            for posed_pixel in range(len(sources)):  # for speed, this makes the list without a branch
                self.covered[covered_count] = posed_pixel
                covered_count += self.mask[k, sources[posed_pixel]]
            for shift, targets in enumerate(self.moved):
                gain = 0.0
                for posed_pixel in self.covered[:covered_count]:
                    pixel = targets[posed_pixel]
                    gain += self.base[pixel]
                    if self.precision[pixel]:
                        gain -= 0.5 * self.precision[pixel] * (x[pixel] - self.shade[k, sources[posed_pixel]]) ** 2
                self.fits[pose * shifts + shift] = gain
                largest = max(largest, gain)
        mass = 0.0
        for placement, gain in enumerate(self.fits):
            if gain > largest - NEGLIGIBLE:
                mass += math.exp(gain - largest)
            self.fits[placement] = mass
        return largest + math.log(mass / len(self.fits))

    def draw_place(self, item: int, k: int, rng: np.random.Generator) -> None:
        """Draw the placement of feature k in the item, from the weights that `weigh_placements` last left."""
        threshold = rng.random() * self.fits[-1]
        self.placement[k, item] = 0
        for mass in self.fits[:-1]:
            self.placement[k, item] += mass <= threshold  # counted without a branch, for speed

    def weigh_picture(self, ownership: Ownership, k: int, collapse_singletons: bool) -> float:
        """log [p(feature k's owners | they have it) / p(its owners | they lack it)], with its picture summed out.

        With `collapse_singletons`, the picture of each owner's `singleton_to_collapse` is summed out too. The posterior
        of k's picture is left in `pixel_sums`, for `draw_picture`.
        """
        clear(self.sums)
        for item in range(len(self.x)):
            self.veils[item] = NO_FEATURE
            if ownership.z[item, k]:
                if collapse_singletons:
                    self.veils[item] = self.veil_of(ownership, item, k)
                self.prepare(ownership, item, k, self.veils[item])
                pose, shift = divmod(self.placement[k, item], len(self.moved))
                for posed_pixel, feature_pixel in enumerate(self.source[pose]):
                    pixel = self.moved[shift, posed_pixel]
                    self.sums[CONSTANT, feature_pixel] += self.base[pixel]
                    precision = self.precision[pixel]
                    if precision:
                        self.sums[CONSTANT, feature_pixel] -= 0.5 * precision * self.x[item, pixel] ** 2
                        self.sums[LINEAR, feature_pixel] += precision * self.x[item, pixel]
                        self.sums[PRECISION, feature_pixel] += precision

        # Sum out each pixel's shade and mask. The row CONSTANT becomes the posterior log odds that the mask is on.
        shade_variance = self.occlusion.sigma_y**2
        log_off = math.log1p(-self.mask_prior.phi)
        log_prior_odds = math.log(self.mask_prior.phi) - log_off
        total = 0.0
        for pixel in range(self.sums.shape[1]):
            self.sums[CONSTANT, pixel] += log_prior_odds
            precision = self.sums[PRECISION, pixel]
            if precision:
                squares = self.sums[LINEAR, pixel] ** 2 / (precision + 1 / shade_variance)
                self.sums[CONSTANT, pixel] += 0.5 * (squares - math.log1p(precision * shade_variance))
            total += log_off + log_add(0.0, self.sums[CONSTANT, pixel])
        return total

    def draw_picture(self, k: int, rng: np.random.Generator) -> None:
        """Draw feature k's mask and shades, from the posterior that `weigh_picture` last left."""
        for pixel in range(self.sums.shape[1]):
            self.mask[k, pixel] = rng.random() * (1 + math.exp(-self.sums[CONSTANT, pixel])) < 1
            self.shade[k, pixel] = 0.0
            if self.occluding and self.mask[k, pixel]:
                variance = 1 / (self.sums[PRECISION, pixel] + self.occlusion.sigma_y**-2)
                mean = variance * self.sums[LINEAR, pixel]
                self.shade[k, pixel] = mean + math.sqrt(variance) * rng.standard_normal()

    def draw_veils(self, ownership: Ownership, rng: np.random.Generator) -> None:
        """Draw a new picture for each singleton whose picture was summed out by the last call of `weigh_picture`."""
        copy(self.to_draw, self.veils)
        for singleton in self.to_draw:
            if singleton != NO_FEATURE:
                self.weigh_picture(ownership, singleton, False)
                self.draw_picture(singleton, rng)

    def place_at_random(self, ownership: Ownership, k: int, rng: np.random.Generator) -> None:
        """Draw feature k's depth, and its placement in each of its owners, from their uniform priors."""
        self.depth[k] = rng.random()
        for item in range(len(self.x)):
            if ownership.z[item, k]:
                self.placement[k, item] = random_index(len(self.fits), rng)

    def start_over(self, ownership: Ownership) -> None:
        for k in range(len(self.mask)):
            for item in range(len(self.x)):
                if not ownership.z[item, k]:
                    self.placement[k, item] = 0
            if not ownership.owners[k]:
                self.depth[k] = 0.0
                clear(self.mask[k])
                clear(self.shade[k])

    def open_row(self, ownership: Ownership, item: int) -> None:
        pass

    @hot
    def log_row(self, ownership: Ownership, item: int, k: int, sign: float, singletons: int) -> float:
        """The item's log likelihood if it took feature k (sign +1), dropped it (-1) or stayed as it is (0).

        It is relative to lacking the feature, and the feature's placement is summed out.
        """
        if ownership.z[item, k] + sign == 0:
            return 0.0
        return self.weigh_places(ownership, item, k, self.veil_of(ownership, item, k))

    def set_cell(self, ownership: Ownership, item: int, k: int, sign: float, rng: np.random.Generator) -> None:
        """Make the item take feature k (sign +1), drop it (-1) or stay (0), and draw what was summed out to decide.

        That is the feature's placement, if the item now owns it, and the picture of any collapsed singleton.
        """
        if sign:
            ownership.toggle(item, k)
        if ownership.z[item, k]:
            self.draw_place(item, k, rng)
        collapsed = self.veil_of(ownership, item, k)
        if collapsed != NO_FEATURE:
            self.weigh_picture(ownership, collapsed, False)
            self.draw_picture(collapsed, rng)

    def end_row(
        self, state: FeatureMoveState, row: np.ndarray, record: DecisionRecord, rng: np.random.Generator
    ) -> bool:
        birth_or_death(state, row, record, rng)
        return True

    def rearrange(self, state: FeatureMoveState, record: DecisionRecord, rng: np.random.Generator) -> None:
        """Draw two images, and propose to add or delete a feature that just those two own.

        A new feature finds what the two have in common, if its random placements happen to line that up.
        """
        items = len(self.x)
        state.items[0] = random_index(items, rng)
        state.items[1] = (state.items[0] + 1 + random_index(items - 1, rng)) % items
        birth_or_death(state, state.items[:2], record, rng)

    def lift(self, ownership: Ownership, columns: np.ndarray) -> None:
        pass

    def log_columns(self, ownership: Ownership, columns: np.ndarray, changed: bool, rng: np.random.Generator) -> float:
        """The log likelihood ratio for having the one feature in `columns`, which is being added or deleted.

        It is 0 while the feature has no owners. Its picture is summed out, and a new feature is placed at random.
        """
        k = columns[0]
        if not ownership.owners[k]:
            return 0.0
        if changed:
            self.place_at_random(ownership, k, rng)
        return self.weigh_picture(ownership, k, True)

    def settle(self, ownership: Ownership, columns: np.ndarray, accepted: bool, rng: np.random.Generator) -> None:
        if accepted:
            if ownership.owners[columns[0]]:
                self.draw_picture(columns[0], rng)
            self.draw_veils(ownership, rng)

    def redraw(self, ownership: Ownership, k: int, record: DecisionRecord, rng: np.random.Generator) -> None:
        """Resample feature k's depth, under occlusion, and then its picture, given its owners and their placements."""
        for after in range(2):  # the record shows the log prior and log likelihood before the move, and after it
            if after:
                if self.occluding:
                    self.try_depth(ownership, k, rng)
                self.weigh_picture(ownership, k, True)
                self.draw_picture(k, rng)
                self.draw_veils(ownership, rng)
            record.offer(after, after, self.log_marks(ownership), self.log_data(ownership))

    def try_depth(self, ownership: Ownership, k: int, rng: np.random.Generator) -> None:
        """Propose a random depth for feature k, and accept it by the Metropolis rule, with the picture summed out."""
        log_fit_before = self.weigh_picture(ownership, k, False)
        old_depth = self.depth[k]
        self.depth[k] = rng.random()
        log_uniform = math.log1p(-rng.random())
        if not log_uniform < self.weigh_picture(ownership, k, False) - log_fit_before:
            self.depth[k] = old_depth

    def revise(self, state: FeatureMoveState, item: int, record: DecisionRecord, rng: np.random.Generator) -> None:
        """Take a random feature from the item, and draw its replacement by Gibbs sampling, as in Neal's algorithm 8.

        The replacement may be any feature that the item then lacks, with the prior weight m / (N − m) if m of the N
        items own it. Or it may be a feature of the item's own, with the prior weight α / N.
        """
        ownership = state.own
        items = len(self.x)
        owned_count = 0
        for k in range(ownership.top[0]):
            if ownership.z[item, k]:
                state.slots[owned_count] = k
                owned_count += 1
        old = state.slots[random_index(owned_count, rng)] if owned_count else NO_FEATURE
        record.step.options = 0
        record.step.move = SWAP
        record.step.item = item
        record.step.feature = old
        if old == NO_FEATURE:
            return

        singleton = old if ownership.owners[old] == 1 else ownership.lowest_free()  # the slot for a feature of its own
        ownership.toggle(item, old)
        options = 0
        for k in range(ownership.top[0]):
            if ownership.owners[k] and not ownership.z[item, k]:
                log_odds = math.log(ownership.owners[k] / (items - ownership.owners[k]))
                record.offer(options, k, log_odds, self.weigh_places(ownership, item, k, NO_FEATURE))
                options += 1
        ownership.toggle(item, singleton)
        if singleton != old:
            self.place_at_random(ownership, singleton, rng)
        log_rate = math.log(state.prior.alpha / items)
        record.offer(options, singleton, log_rate, self.weigh_picture(ownership, singleton, False))

        new = record.ids[record.choose(options + 1, rng)]
        if new == singleton:
            self.draw_picture(singleton, rng)
            return
        ownership.toggle(item, singleton)
        self.weigh_places(ownership, item, new, NO_FEATURE)
        self.draw_place(item, new, rng)
        ownership.toggle(item, new)

    def log_marks(self, ownership: Ownership) -> float:
        """The log prior of the placements, masks and shades of all the features in use."""
        log_on, log_off = math.log(self.mask_prior.phi), math.log1p(-self.mask_prior.phi)
        total = 0.0
        for k in range(ownership.top[0]):
            if ownership.owners[k]:
                total -= ownership.owners[k] * math.log(len(self.fits))  # each owner's placement is uniform
                for pixel in range(self.x.shape[1]):
                    total += log_on if self.mask[k, pixel] else log_off
                    if self.occluding and self.mask[k, pixel]:
                        total += log_normal(self.shade[k, pixel], self.occlusion.sigma_y**2)
        return total

    def log_data(self, ownership: Ownership) -> float:
        """The log likelihood of all the images, given their features' pictures, depths and placements."""
        noise_variance = self.occlusion.sigma_x**2
        log_peak = log_normal(0.0, noise_variance)
        self.tabulate_pixels(ownership, 0)
        total = 0.0
        for item in range(len(self.x)):
            self.render(ownership, item, NO_FEATURE, NO_FEATURE)
            for pixel, x in enumerate(self.x[item]):
                if math.isnan(x):
                    continue
                rendered = self.base[pixel]
                if self.occluding:
                    total += log_peak - 0.5 * (x - rendered) ** 2 / noise_variance
                else:
                    total += self.table[int(x), int(rendered)]
        return total

    def copy_marks(self, draws: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray], sweep: int) -> None:
        masks, shades, depths, placements = draws
        copy(masks[sweep], self.mask)
        copy(shades[sweep], self.shade)
        copy(depths[sweep], self.depth)
        copy(placements[sweep], self.placement)


def blank(
    x: np.ndarray,
    occluding: bool,
    geometry: tuple[np.ndarray, np.ndarray, int],
    noisy_or: np.record,
    occlusion: np.record,
    mask_prior: np.record,
    capacity: int,
) -> Stage:
    """The likelihood of the images `x` under transformed features, with empty slots for `capacity` features.

    `geometry` holds `pose_sources`, `shift_targets` and `unscaled_poses`. Those and the other arguments are the fields
    of the same names in `TransformedLikelihood`.
    """
    items, pixels = x.shape
    pose_sources, shift_targets, unscaled_poses = geometry
    return Stage(
        noisy_or=noisy_or,
        occlusion=occlusion,
        mask_prior=mask_prior,
        x=x,
        occluding=occluding,
        source=pose_sources,
        moved=shift_targets,
        unscaled=unscaled_poses,
        mask=np.zeros((capacity, pixels), dtype=np.uint8),
        shade=np.zeros((capacity, pixels)),
        depth=np.zeros(capacity),
        placement=np.zeros((capacity, items), dtype=np.int64),
        base=np.zeros(pixels),
        precision=np.zeros(pixels),
        front=np.zeros(pixels),
        table=np.zeros((2, capacity + 2)),
        fits=np.zeros(len(pose_sources) * len(shift_targets)),
        covered=np.zeros(pixels + 1, dtype=np.int64),
        sums=np.zeros((3, pixels)),
        veils=np.zeros(items, dtype=np.int64),
        to_draw=np.zeros(items, dtype=np.int64),
    )
