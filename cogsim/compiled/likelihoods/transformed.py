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

from cogsim.compiled.likelihoods.noisy_or import MISSING, log_noisy_or
from cogsim.compiled.moves.feature_births import birth_or_death
from cogsim.compiled.moves.feature_protocols import NO_FEATURE, FeatureMoveState
from cogsim.compiled.moves.placed_features import CONSTANT, LINEAR, PRECISION, move_placed_features
from cogsim.compiled.priors.ibp import SWAP_FEATURE, Ownership
from cogsim.compiled.runtime.decision_record import NEGLIGIBLE, DecisionRecord, random_index
from cogsim.compiled.runtime.elementary import exp, log, log1p, sqrt, square
from cogsim.compiled.runtime.fast_logs import log_add
from cogsim.compiled.runtime.jit import hot, subroutine, with_methods
from cogsim.compiled.runtime.linear_algebra import clear, copy


@subroutine
def log_normal(x: float, variance: float) -> float:
    """The log density at x of a normal distribution with mean 0."""
    return -0.5 * (x * x / variance + log(2 * math.pi * variance))


@with_methods
class TransformedLikelihood(NamedTuple):
    """Images, with the pictures, depths and placements of the features that they are made of.

    It is a `FeatureLikelihood`, and the module's docstring gives its formulas and its terms. A method named `weigh_…`
    sums something out and returns a log likelihood ratio. It leaves in the scratch arrays the posterior from which the
    matching `draw_…` then samples.
    """

    noisy_or: np.record  # efficacy and leak, if the masks combine by noisy-OR
    occlusion: np.record  # sigma_x and sigma_y, if they occlude one another
    mask_prior: np.record  # phi
    power: np.ndarray
    x: np.ndarray  # items × pixels; NaN where missing
    occluding: bool
    pose_sources: np.ndarray  # poses × pixels: which of the feature's pixels each pixel of a pose shows
    shift_targets: np.ndarray  # shifts × pixels: where in the image each pixel of a pose lands
    unscaled_poses: int  # how many poses, from the first, are at the feature's own size
    masks: np.ndarray  # slots × pixels, as is the next
    shades: np.ndarray
    depths: np.ndarray  # each feature's depth, from 0 to 1. The smallest is in front
    placements: np.ndarray  # slots × items: the pose · the number of shifts + the shift
    # The rest is scratch.
    base: np.ndarray  # for each pixel of one item, what `render_item` draws, and then the base of its gain
    precision: np.ndarray  # for each pixel of one item, the precision of its gain
    front_depths: np.ndarray  # for each pixel of one item, the depth of the front feature
    log_pixel_table: np.ndarray  # pixel values × numbers of masks: the noisy-OR log probability
    cumulative_weights: np.ndarray  # the running total of the weights of the placements
    covered: np.ndarray  # a list of the pixels of a pose that the mask covers
    pixel_sums: np.ndarray  # 3 × a feature's pixels: the gains, summed over the image pixels that each lands on
    collapsed_singletons: np.ndarray  # each item's collapsed singleton in the last `weigh_picture`, or NO_FEATURE
    singletons_to_draw: np.ndarray  # a copy of that, which further calls of `weigh_picture` leave alone
    was_owner: np.ndarray  # for each item, whether it owned a feature that a move has set aside
    old_placements: np.ndarray  # for each feature, its placement in one image before a proposal

    def render_item(self, ownership: Ownership, item: int, without: int, collapsed: int) -> None:
        """Draw the item's placed features into `base`, leaving out the features `without` and `collapsed`.

        Under noisy-OR a pixel gets the number of masks that cover it. Under occlusion it gets the front feature's
        shade, and `front_depths` gets that feature's depth.
        """
        for pixel in range(len(self.base)):
            self.base[pixel] = 0.0
            self.front_depths[pixel] = math.inf
        for k in range(ownership.top[0]):
            if ownership.z[item, k] and k != without and k != collapsed:
                pose, shift = divmod(self.placements[k, item], len(self.shift_targets))
                sources, targets, mask = self.pose_sources[pose], self.shift_targets[shift], self.masks[k]
                for posed_pixel in range(len(sources)):
                    if mask[sources[posed_pixel]]:
                        pixel = targets[posed_pixel]
                        if not self.occluding:
                            self.base[pixel] += 1
                        elif self.depths[k] < self.front_depths[pixel]:
                            self.base[pixel] = self.shades[k, sources[posed_pixel]]
                            self.front_depths[pixel] = self.depths[k]

    def tabulate_pixels(self, ownership: Ownership, unknown: int) -> None:
        """Under noisy-OR, fill `log_pixel_table` with log P(a pixel's value | how many features cover it).

        The item also has `unknown` features whose binary masks are summed out.
        """
        if self.occluding:
            return
        efficacy, leak, phi = self.noisy_or.efficacy, self.noisy_or.leak, self.mask_prior.phi
        for x in range(MISSING):  # off and on
            for causes in range(ownership.top[0] + 2):
                self.log_pixel_table[x, causes] = log_noisy_or(x, causes, unknown, efficacy, leak, phi, self.power[0])

    def singleton_to_collapse(self, ownership: Ownership, item: int, k: int) -> int:
        """The item's feature whose picture is to be summed out during a move on feature k, or NO_FEATURE.

        It must be the only feature other than k that the item alone owns. It must also be at its own size and, under
        occlusion, must not be in front of k.
        """
        singleton = NO_FEATURE
        singletons = 0
        for other in range(ownership.top[0]):
            if other != k and ownership.is_only_owner(item, other):
                singleton = other
                singletons += 1
        if singletons != 1 or self.placements[singleton, item] >= self.unscaled_poses * len(self.shift_targets):
            return NO_FEATURE
        if self.occluding and self.depths[singleton] < self.depths[k]:
            return NO_FEATURE
        return singleton

    def prepare_gains(self, ownership: Ownership, item: int, k: int, collapsed: int) -> None:
        """Work out how the item's log likelihood would change if feature k covered each of its pixels.

        To cover pixel x with the shade a adds  base − ½ precision (x − a)², and this fills `base` and `precision`.
        `collapsed` is a feature of the item whose picture is summed out, or NO_FEATURE.
        """
        self.render_item(ownership, item, k, collapsed)
        self.tabulate_pixels(ownership, int(collapsed != NO_FEATURE))
        clear(self.precision)
        # To raise a normal density to a power divides its variance by it, bar a factor that cancels from the gains.
        noise_variance = square(self.occlusion.sigma_x) / self.power[0]
        phi = self.mask_prior.phi
        log_peak = log_normal(0.0, noise_variance)
        for pixel, x in enumerate(self.x[item]):
            rendered = self.base[pixel]
            if math.isnan(x) or (self.occluding and self.front_depths[pixel] < self.depths[k]):  # missing, or hidden
                self.base[pixel] = 0.0
            elif not self.occluding:
                self.base[pixel] = (
                    self.log_pixel_table[int(x), int(rendered) + 1] - self.log_pixel_table[int(x), int(rendered)]
                )
            else:
                log_without = log_peak - 0.5 * square(x - rendered) / noise_variance
                if collapsed != NO_FEATURE and self.depths[collapsed] < self.front_depths[pixel]:
                    # With probability φ the collapsed feature covers this pixel, in a shade that is unknown.
                    log_covered = log(phi) + log_normal(x, noise_variance + square(self.occlusion.sigma_y))
                    log_without = log_add(log1p(-phi) + log_without, log_covered)
                self.base[pixel] = log_peak - log_without
                self.precision[pixel] = 1 / noise_variance

    def weigh_placements(self, ownership: Ownership, item: int, k: int, collapsed: int) -> float:
        """log [p(the item | it has feature k) / p(the item | it lacks it)], averaged over the feature's placements.

        `collapsed` is a feature of the item whose picture is summed out, or NO_FEATURE. The placements' weights are
        left for `draw_placement`.
        """
        self.prepare_gains(ownership, item, k, collapsed)
        x = self.x[item]
        shifts = len(self.shift_targets)
        largest = -math.inf
        for pose, sources in enumerate(self.pose_sources):
            covered_count = 0
            for posed_pixel in range(len(sources)):  # for speed, this makes the list without a branch
                self.covered[covered_count] = posed_pixel
                covered_count += self.masks[k, sources[posed_pixel]]
            for shift, targets in enumerate(self.shift_targets):
                gain = 0.0
                for posed_pixel in self.covered[:covered_count]:
                    pixel = targets[posed_pixel]
                    gain += self.base[pixel]
                    if self.precision[pixel]:
                        gain -= 0.5 * self.precision[pixel] * square(x[pixel] - self.shades[k, sources[posed_pixel]])
                self.cumulative_weights[pose * shifts + shift] = gain
                largest = max(largest, gain)
        mass = 0.0
        for placement, gain in enumerate(self.cumulative_weights):
            if gain > largest - NEGLIGIBLE:
                mass += exp(gain - largest)
            self.cumulative_weights[placement] = mass
        return largest + log(mass / len(self.cumulative_weights))

    def draw_placement(self, item: int, k: int, rng: np.random.Generator) -> None:
        """Draw feature k's turn, size and shift in this item, from the posterior that `weigh_placements` last left."""
        threshold = rng.random() * self.cumulative_weights[-1]
        self.placements[k, item] = 0
        for mass in self.cumulative_weights[:-1]:
            self.placements[k, item] += mass <= threshold  # counted without a branch, for speed

    def weigh_picture(self, ownership: Ownership, k: int, collapse_singletons: bool) -> float:
        """log [p(feature k's owners | they have it) / p(its owners | they lack it)], with its picture summed out.

        With `collapse_singletons`, the picture of each owner's `singleton_to_collapse` is summed out too. The posterior
        of k's picture is left in `pixel_sums`, for `draw_picture`.
        """
        clear(self.pixel_sums)
        for item in range(len(self.x)):
            self.collapsed_singletons[item] = NO_FEATURE
            if ownership.z[item, k]:
                if collapse_singletons:
                    self.collapsed_singletons[item] = self.singleton_to_collapse(ownership, item, k)
                self.prepare_gains(ownership, item, k, self.collapsed_singletons[item])
                pose, shift = divmod(self.placements[k, item], len(self.shift_targets))
                for posed_pixel, feature_pixel in enumerate(self.pose_sources[pose]):
                    pixel = self.shift_targets[shift, posed_pixel]
                    self.pixel_sums[CONSTANT, feature_pixel] += self.base[pixel]
                    precision = self.precision[pixel]
                    if precision:
                        self.pixel_sums[CONSTANT, feature_pixel] -= 0.5 * precision * square(self.x[item, pixel])
                        self.pixel_sums[LINEAR, feature_pixel] += precision * self.x[item, pixel]
                        self.pixel_sums[PRECISION, feature_pixel] += precision

        # Sum out each pixel's shade and mask. The row CONSTANT becomes the posterior log odds that the mask is on.
        shade_variance = square(self.occlusion.sigma_y)
        log_off = log1p(-self.mask_prior.phi)
        log_prior_odds = log(self.mask_prior.phi) - log_off
        total = 0.0
        for pixel in range(self.pixel_sums.shape[1]):
            self.pixel_sums[CONSTANT, pixel] += log_prior_odds
            precision = self.pixel_sums[PRECISION, pixel]
            if precision:
                squares = square(self.pixel_sums[LINEAR, pixel]) / (precision + 1 / shade_variance)
                self.pixel_sums[CONSTANT, pixel] += 0.5 * (squares - log1p(precision * shade_variance))
            total += log_off + log_add(0.0, self.pixel_sums[CONSTANT, pixel])
        return total

    def draw_picture(self, k: int, rng: np.random.Generator) -> None:
        """Draw which pixels feature k covers, and their shades, from the posterior that `weigh_picture` last left."""
        for pixel in range(self.pixel_sums.shape[1]):
            self.masks[k, pixel] = rng.random() * (1 + exp(-self.pixel_sums[CONSTANT, pixel])) < 1
            self.shades[k, pixel] = 0.0
            if self.occluding and self.masks[k, pixel]:
                variance = 1 / (self.pixel_sums[PRECISION, pixel] + 1 / square(self.occlusion.sigma_y))
                mean = variance * self.pixel_sums[LINEAR, pixel]
                self.shades[k, pixel] = mean + sqrt(variance) * rng.standard_normal()

    def draw_collapsed_singletons(self, ownership: Ownership, rng: np.random.Generator) -> None:
        """Draw a new picture for each feature with a single owner whose picture `weigh_picture` last summed out."""
        copy(self.singletons_to_draw, self.collapsed_singletons)
        for singleton in self.singletons_to_draw:
            if singleton != NO_FEATURE:
                self.weigh_picture(ownership, singleton, False)
                self.draw_picture(singleton, rng)

    def place_at_random(self, ownership: Ownership, k: int, rng: np.random.Generator) -> None:
        """Draw feature k's depth, and its turn, size and shift in each image that owns it, from uniform priors."""
        self.depths[k] = rng.random()
        for item in range(len(self.x)):
            if ownership.z[item, k]:
                self.placements[k, item] = random_index(len(self.cumulative_weights), rng)

    def rebuild_from_ownership(self, ownership: Ownership) -> None:
        for k in range(len(self.masks)):
            for item in range(len(self.x)):
                if not ownership.z[item, k]:
                    self.placements[k, item] = 0
            if not ownership.owner_counts[k]:
                self.depths[k] = 0.0
                clear(self.masks[k])
                clear(self.shades[k])

    def open_row(self, ownership: Ownership, item: int) -> None:
        pass

    @hot
    def log_row_likelihood(self, ownership: Ownership, item: int, k: int, sign: float, singletons: int) -> float:
        """The item's log likelihood if it took feature k (sign +1), dropped it (-1) or stayed as it is (0).

        It is relative to lacking the feature, and the feature's placement is summed out.
        """
        if ownership.z[item, k] + sign == 0:
            return 0.0
        return self.weigh_placements(ownership, item, k, self.singleton_to_collapse(ownership, item, k))

    def set_cell(self, ownership: Ownership, item: int, k: int, sign: float, rng: np.random.Generator) -> None:
        """Make the item take feature k (sign +1), drop it (-1) or stay (0), and draw what was summed out to decide.

        That is the feature's turn, size and shift, if the item now owns it, and the picture of any feature that only
        this item owns and that was summed out.
        """
        if sign:
            ownership.flip_cell(item, k)
        if ownership.z[item, k]:
            self.draw_placement(item, k, rng)
        collapsed = self.singleton_to_collapse(ownership, item, k)
        if collapsed != NO_FEATURE:
            self.weigh_picture(ownership, collapsed, False)
            self.draw_picture(collapsed, rng)

    def finish_row(
        self, state: FeatureMoveState, row: np.ndarray, record: DecisionRecord, rng: np.random.Generator
    ) -> bool:
        birth_or_death(state, row, record, rng)
        return True

    def move_whole_features(
        self, state: FeatureMoveState, index: int, record: DecisionRecord, rng: np.random.Generator
    ) -> None:
        """Draw two images, and propose to add or delete a feature that just those two own.

        A new feature finds what the two have in common, if its random placements happen to line that up.
        """
        items = len(self.x)
        state.items[0] = random_index(items, rng)
        state.items[1] = (state.items[0] + 1 + random_index(items - 1, rng)) % items
        birth_or_death(state, state.items[:2], record, rng)

    def split_or_merge_features(
        self, state: FeatureMoveState, index: int, record: DecisionRecord, rng: np.random.Generator
    ) -> None:
        move_placed_features(state, self, index, record, rng)

    def begin_proposal(self, ownership: Ownership, columns: np.ndarray) -> None:
        pass

    def log_proposal_weight(
        self, ownership: Ownership, columns: np.ndarray, changed: bool, rng: np.random.Generator
    ) -> float:
        """The log likelihood ratio for having the one feature in `columns`, which is being added or deleted.

        It is 0 while the feature has no owners. Its picture is summed out, and a new feature is placed at random.
        """
        k = columns[0]
        if not ownership.owner_counts[k]:
            return 0.0
        if changed:
            self.place_at_random(ownership, k, rng)
        return self.weigh_picture(ownership, k, True)

    def end_proposal(self, ownership: Ownership, columns: np.ndarray, accepted: bool, rng: np.random.Generator) -> None:
        if accepted:
            if ownership.owner_counts[columns[0]]:
                self.draw_picture(columns[0], rng)
            self.draw_collapsed_singletons(ownership, rng)

    def resample_feature(self, ownership: Ownership, k: int, record: DecisionRecord, rng: np.random.Generator) -> None:
        """Resample feature k's depth, under occlusion, and then its picture, given its owners and their placements."""
        for after in range(2):  # the record shows the log prior and log likelihood before the move, and after it
            if after:
                if self.occluding:
                    self.resample_depth(ownership, k, rng)
                self.weigh_picture(ownership, k, True)
                self.draw_picture(k, rng)
                self.draw_collapsed_singletons(ownership, rng)
            record.offer(after, after, self.log_parameter_prior(ownership), self.log_data_likelihood(ownership))

    def resample_depth(self, ownership: Ownership, k: int, rng: np.random.Generator) -> None:
        """Propose a random depth for feature k, and accept it by the Metropolis rule, with the picture summed out."""
        log_fit_before = self.weigh_picture(ownership, k, False)
        old_depth = self.depths[k]
        self.depths[k] = rng.random()
        log_uniform = log1p(-rng.random())
        if not log_uniform < self.weigh_picture(ownership, k, False) - log_fit_before:
            self.depths[k] = old_depth

    def make_extra_move(
        self, state: FeatureMoveState, item: int, record: DecisionRecord, rng: np.random.Generator
    ) -> None:
        """Take a random feature from the item, and draw its replacement by Gibbs sampling, as in Neal's algorithm 8.

        The replacement may be any feature that the item then lacks, with the prior weight m / (N − m) if m of the N
        items own it. Or it may be a feature of the item's own, with the prior weight α / N.
        """
        ownership = state.ownership
        items = len(self.x)
        owned_count = 0
        for k in range(ownership.top[0]):
            if ownership.z[item, k]:
                state.slots[owned_count] = k
                owned_count += 1
        old = state.slots[random_index(owned_count, rng)] if owned_count else NO_FEATURE
        record.step.options = 0
        record.step.move = SWAP_FEATURE
        record.step.item = item
        record.step.feature = old
        if old == NO_FEATURE:
            return

        # The slot for a feature of its own.
        singleton = old if ownership.owner_counts[old] == 1 else ownership.lowest_free_slot()
        ownership.flip_cell(item, old)
        options = 0
        for k in range(ownership.top[0]):
            if ownership.owner_counts[k] and not ownership.z[item, k]:
                log_odds = log(ownership.owner_counts[k] / (items - ownership.owner_counts[k]))
                record.offer(options, k, log_odds, self.weigh_placements(ownership, item, k, NO_FEATURE))
                options += 1
        ownership.flip_cell(item, singleton)
        if singleton != old:
            self.place_at_random(ownership, singleton, rng)
        log_rate = log(state.hyperparameters.alpha / items)
        record.offer(options, singleton, log_rate, self.weigh_picture(ownership, singleton, False))

        new = record.ids[record.choose(options + 1, rng)]
        if new == singleton:
            self.draw_picture(singleton, rng)
            return
        ownership.flip_cell(item, singleton)
        self.weigh_placements(ownership, item, new, NO_FEATURE)
        self.draw_placement(item, new, rng)
        ownership.flip_cell(item, new)

    def log_parameter_prior(self, ownership: Ownership) -> float:
        """The log prior of the features in use: the pixels they cover, their shades, and how images place them."""
        log_on, log_off = log(self.mask_prior.phi), log1p(-self.mask_prior.phi)
        total = 0.0
        for k in range(ownership.top[0]):
            if ownership.owner_counts[k]:
                total -= ownership.owner_counts[k] * log(
                    len(self.cumulative_weights)
                )  # each owner's placement is uniform
                for pixel in range(self.x.shape[1]):
                    total += log_on if self.masks[k, pixel] else log_off
                    if self.occluding and self.masks[k, pixel]:
                        total += log_normal(self.shades[k, pixel], square(self.occlusion.sigma_y))
        return total

    def log_data_likelihood(self, ownership: Ownership) -> float:
        """The log likelihood of all the images, given their features' pictures, depths and placements."""
        noise_variance = square(self.occlusion.sigma_x)
        log_peak = log_normal(0.0, noise_variance)
        self.tabulate_pixels(ownership, 0)
        total = 0.0
        for item in range(len(self.x)):
            self.render_item(ownership, item, NO_FEATURE, NO_FEATURE)
            for pixel, x in enumerate(self.x[item]):
                if math.isnan(x):
                    continue
                rendered = self.base[pixel]
                if self.occluding:
                    total += self.power[0] * (log_peak - 0.5 * square(x - rendered) / noise_variance)
                else:
                    total += self.log_pixel_table[int(x), int(rendered)]
        return total

    def copy_feature_parameters(self, draws: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray], sweep: int) -> None:
        masks, shades, depths, placements = draws
        copy(masks[sweep], self.masks)
        copy(shades[sweep], self.shades)
        copy(depths[sweep], self.depths)
        copy(placements[sweep], self.placements)


def with_no_features(
    x: np.ndarray,
    occluding: bool,
    geometry: tuple[np.ndarray, np.ndarray, int],
    noisy_or: np.record,
    occlusion: np.record,
    mask_prior: np.record,
    capacity: int,
) -> TransformedLikelihood:
    """The likelihood of the images `x` under transformed features, with empty slots for `capacity` features.

    `geometry` holds `pose_sources`, `shift_targets` and `unscaled_poses`. Those and the other arguments are the fields
    of the same names in `TransformedLikelihood`.
    """
    items, pixels = x.shape
    pose_sources, shift_targets, unscaled_poses = geometry
    return TransformedLikelihood(
        noisy_or=noisy_or,
        occlusion=occlusion,
        mask_prior=mask_prior,
        power=np.ones(1),
        x=x,
        occluding=occluding,
        pose_sources=pose_sources,
        shift_targets=shift_targets,
        unscaled_poses=unscaled_poses,
        masks=np.zeros((capacity, pixels), dtype=np.uint8),
        shades=np.zeros((capacity, pixels)),
        depths=np.zeros(capacity),
        placements=np.zeros((capacity, items), dtype=np.int64),
        base=np.zeros(pixels),
        precision=np.zeros(pixels),
        front_depths=np.zeros(pixels),
        log_pixel_table=np.zeros((2, capacity + 2)),
        cumulative_weights=np.zeros(len(pose_sources) * len(shift_targets)),
        covered=np.zeros(pixels + 1, dtype=np.int64),
        pixel_sums=np.zeros((3, pixels)),
        collapsed_singletons=np.zeros(items, dtype=np.int64),
        singletons_to_draw=np.zeros(items, dtype=np.int64),
        was_owner=np.zeros(items, dtype=np.int64),
        old_placements=np.zeros(capacity, dtype=np.int64),
    )
