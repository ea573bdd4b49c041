"""Three Metropolis-Hastings moves on whole features, for features that each image places for itself.

Gibbs sampling cannot start a feature that is worth its picture only once many images share it. Nor can it join two
pieces of one shape, or take apart a feature that one image uses for several shapes. These moves do, and the reverse:

- `grow_or_delete` adds a feature image by image, as a split-merge move allocates items one by one (Dahl 2003).
- `split_or_merge_placed` deletes a feature that keeps one offset from a partner, and draws the partner's picture anew.
- `replace_singleton` deletes a feature that only one image owns, and lets the shared features take over.

likelihoods/transformed.py has the likelihood, and explains its terms.
"""

from typing import Protocol

import numpy as np

from cogsim.compiled.moves.feature_births import begin_birth_or_death
from cogsim.compiled.moves.feature_protocols import NO_FEATURE, FeatureMoveState
from cogsim.compiled.moves.split_merge import AT_RANDOM, allocate_item
from cogsim.compiled.priors.ibp import GROW_FEATURE, REPLACE_SINGLETON, SPLIT_MERGE, Ownership
from cogsim.compiled.runtime.decision_record import NEGLIGIBLE, DecisionRecord, random_index, shuffle
from cogsim.compiled.runtime.elementary import log, log1p, square
from cogsim.compiled.runtime.fast_logs import log_add
from cogsim.compiled.runtime.jit import subroutine
from cogsim.compiled.runtime.linear_algebra import clear

STRAY = 0.05  # the chance that a proposal ignores its guide, so that it can reach any ownership and any placement
LACKS = -1  # in place of the placement of a feature that an image does not own
# The rows of `pixel_sums`. To give a feature's pixel the shade a gains  CONSTANT + LINEAR · a − ½ PRECISION · a².
CONSTANT, LINEAR, PRECISION = range(3)


class PlacedFeatures(Protocol):
    """What these moves use of `TransformedLikelihood`, where each is described."""

    @property
    def occlusion(self) -> np.record: ...
    @property
    def mask_prior(self) -> np.record: ...
    @property
    def shift_targets(self) -> np.ndarray: ...
    @property
    def masks(self) -> np.ndarray: ...
    @property
    def shades(self) -> np.ndarray: ...
    @property
    def depths(self) -> np.ndarray: ...
    @property
    def placements(self) -> np.ndarray: ...
    @property
    def cumulative_weights(self) -> np.ndarray: ...
    @property
    def pixel_sums(self) -> np.ndarray: ...
    @property
    def was_owner(self) -> np.ndarray: ...
    @property
    def old_placements(self) -> np.ndarray: ...
    def place_at_random(self, ownership: Ownership, k: int, rng: np.random.Generator) -> None: ...
    def weigh_placements(self, ownership: Ownership, item: int, k: int, collapsed: int) -> float: ...
    def draw_placement(self, item: int, k: int, rng: np.random.Generator) -> None: ...
    def weigh_picture(self, ownership: Ownership, k: int, collapse_singletons: bool) -> float: ...
    def draw_picture(self, k: int, rng: np.random.Generator) -> None: ...
    def log_data_likelihood(self, ownership: Ownership) -> float: ...


@subroutine
def move_placed_features(
    state: FeatureMoveState,
    likelihood: PlacedFeatures,
    index: int,
    record: DecisionRecord,
    rng: np.random.Generator,
) -> None:
    """Make one proposal. The three moves take turns."""
    if index % 3 == 0:
        grow_or_delete(state, likelihood, record, rng)
    elif index % 3 == 1:
        split_or_merge_placed(state, likelihood, record, rng)
    else:
        replace_singleton(state, likelihood, record, rng)


@subroutine
def log_prior_of_feature(state: FeatureMoveState, likelihood: PlacedFeatures, k: int) -> float:
    """The log of feature k's factor in the prior, for its owners and their placements. Its picture is left out."""
    state.slots[0] = k
    log_prior = state.feature_prior.log_intensities(state.ownership, state.slots[:1], state.hyperparameters.alpha)
    return float(log_prior - state.ownership.owner_counts[k] * log(len(likelihood.cumulative_weights)))


@subroutine
def set_aside_owners(ownership: Ownership, k: int, was_owner: np.ndarray) -> None:
    """Take feature k from all its owners, and mark them with a 1 in `was_owner`. Their placements are kept."""
    for item in range(len(ownership.z)):
        was_owner[item] = ownership.z[item, k]
        if was_owner[item]:
            ownership.flip_cell(item, k)


@subroutine
def grow_or_delete(
    state: FeatureMoveState, likelihood: PlacedFeatures, record: DecisionRecord, rng: np.random.Generator
) -> None:
    """Propose to grow a new feature from what one image has unexplained or, as often, to delete a feature.

    The feature's picture is summed out of the decision, and is drawn afterwards.
    """
    ownership, order, items = state.ownership, state.items, len(state.ownership.z)
    others = begin_birth_or_death(state, GROW_FEATURE, record, rng)
    k, is_birth = record.step.feature, record.step.is_birth == 1
    if k == NO_FEATURE:
        return
    for item in range(items):
        order[item] = item
    first = random_index(items, rng)
    while not (is_birth or ownership.z[first, k]):  # the growth that a deletion undoes began with one of the owners
        first = random_index(items, rng)
    order[0], order[first] = first, 0
    shuffle(order[1:], items - 1, items - 1, rng)

    log_growth = 0.0
    if is_birth:
        likelihood.depths[k] = rng.random()
        log_growth = grow(likelihood, ownership, k, order[:items], False, rng)
    # These three are of having the feature against lacking it, whichever is proposed.
    log_prior = log_prior_of_feature(state, likelihood, k)
    log_fit = likelihood.weigh_picture(ownership, k, False)
    log_proposal = log(items / ownership.owner_counts[k] / (others + 1))
    if not is_birth and log_prior + log_fit + log_proposal < NEGLIGIBLE:  # otherwise no growth could matter
        log_growth = grow(likelihood, ownership, k, order[:items], True, rng)
    record.step.count = ownership.owner_counts[k]
    sign = 1.0 if is_birth else -1.0
    if record.accept(sign * log_prior, sign * log_fit, sign * (log_proposal - log_growth), rng) == is_birth:
        likelihood.weigh_picture(ownership, k, False)
        likelihood.draw_picture(k, rng)
    else:
        set_aside_owners(ownership, k, likelihood.was_owner)


@subroutine
def grow(
    likelihood: PlacedFeatures,
    ownership: Ownership,
    k: int,
    order: np.ndarray,
    is_given: bool,
    rng: np.random.Generator,
) -> float:
    """Offer feature k to the images in this order, and return the log probability of the owners and placements.

    The first image takes it. Each of the others is weighed with the likeliest picture, given the owners so far. With
    `is_given`, nothing is drawn, and the probability is that of the feature's present owners and placements.
    """
    placements, weights = len(likelihood.cumulative_weights), likelihood.cumulative_weights
    set_aside_owners(ownership, k, likelihood.was_owner)
    if not is_given:
        likelihood.placements[k, order[0]] = random_index(placements, rng)
    ownership.flip_cell(order[0], k)
    log_probability = -log(placements)
    refit_at = 1  # the picture is fitted again whenever the owners have grown by about half
    for item in order[1:]:
        if ownership.owner_counts[k] >= refit_at:
            take_likeliest_picture(likelihood, ownership, k)
            refit_at += 1 + refit_at // 2
        log_odds = likelihood.weigh_placements(ownership, item, k, NO_FEATURE)
        owns, log_choice = allocate_item(log_odds, int(likelihood.was_owner[item]) if is_given else AT_RANDOM, rng)
        log_probability += log_choice
        if not owns:
            continue
        if not is_given:
            likelihood.draw_placement(item, k, rng)
            if rng.random() < STRAY:
                likelihood.placements[k, item] = random_index(placements, rng)
        placement = likelihood.placements[k, item]
        weight = weights[placement] - (weights[placement - 1] if placement else 0.0)
        log_probability += log((1 - STRAY) * weight / weights[-1] + STRAY / placements)
        ownership.flip_cell(item, k)
    return log_probability


@subroutine
def take_likeliest_picture(likelihood: PlacedFeatures, ownership: Ownership, k: int) -> None:
    """Give feature k the pixels that it more likely covers than not, each with the posterior mean of its shade."""
    likelihood.weigh_picture(ownership, k, False)
    sums = likelihood.pixel_sums
    for pixel in range(sums.shape[1]):
        likelihood.masks[k, pixel] = sums[CONSTANT, pixel] > 0
        likelihood.shades[k, pixel] = sums[LINEAR, pixel] / (
            sums[PRECISION, pixel] + 1 / square(likelihood.occlusion.sigma_y)
        )


@subroutine
def split_or_merge_placed(
    state: FeatureMoveState, likelihood: PlacedFeatures, record: DecisionRecord, rng: np.random.Generator
) -> None:
    """Propose to add a feature that follows a partner around or, as often, to merge a feature into a partner.

    The new feature's picture is drawn from its prior. The partner's is summed out of the decision, so that it can take
    over or give up pixels, and is drawn afterwards.
    """
    ownership = state.ownership
    others = begin_birth_or_death(state, SPLIT_MERGE, record, rng)
    k, is_split = record.step.feature, record.step.is_birth == 1
    if not others:
        return
    partner = state.slots[random_index(others, rng)]
    record.step.second_feature = partner
    record.step.count = 1
    if is_split:
        likelihood.depths[k] = rng.random()
        clear(likelihood.pixel_sums)
        phi = likelihood.mask_prior.phi
        for pixel in range(likelihood.pixel_sums.shape[1]):  # with no data, this is the prior of a picture
            likelihood.pixel_sums[CONSTANT, pixel] = log(phi / (1 - phi))
        likelihood.draw_picture(k, rng)
    log_following = follow_partner(likelihood, ownership, k, partner, not is_split, rng)
    if not ownership.owner_counts[k]:
        return

    # These three are of the split against the merge, whichever is proposed.
    log_prior = log_prior_of_feature(state, likelihood, k)
    log_proposal = -log_following - log(others + 1)
    clear(likelihood.masks[partner])
    log_fit = likelihood.log_data_likelihood(ownership) + likelihood.weigh_picture(ownership, partner, False)
    set_aside_owners(ownership, k, likelihood.was_owner)
    log_fit -= likelihood.log_data_likelihood(ownership) + likelihood.weigh_picture(ownership, partner, False)
    sign = 1.0 if is_split else -1.0
    if record.accept(sign * log_prior, sign * log_fit, sign * log_proposal, rng) == is_split:
        for item, was_owner in enumerate(likelihood.was_owner):
            if was_owner:
                ownership.flip_cell(item, k)
        likelihood.weigh_picture(ownership, partner, False)
    likelihood.draw_picture(partner, rng)


@subroutine
def follow_partner(
    likelihood: PlacedFeatures,
    ownership: Ownership,
    k: int,
    partner: int,
    is_given: bool,
    rng: np.random.Generator,
) -> float:
    """Give feature k to most owners of the partner, mostly at one offset from it, and return the log probability.

    Each such image copies how k lies, relative to the partner, in an earlier one where the partner has the same pose.
    With `is_given`, nothing is drawn, and the probability is that of the feature's present owners and placements.
    """
    placements, shifts = len(likelihood.cumulative_weights), len(likelihood.shift_targets)
    suggested = likelihood.was_owner  # here it is scratch, for the placements that the earlier images suggest
    log_probability = 0.0
    for item in range(len(ownership.z)):
        chance = 1 - STRAY if ownership.z[item, partner] else STRAY
        if not is_given and rng.random() < chance:
            ownership.flip_cell(item, k)
        log_probability += log(chance if ownership.z[item, k] else 1 - chance)
        if not ownership.z[item, k]:
            continue
        count = 0
        pose, shift = divmod(likelihood.placements[partner, item], shifts)
        for earlier in range(item if ownership.z[item, partner] else 0):
            earlier_pose, earlier_shift = divmod(likelihood.placements[partner, earlier], shifts)
            if ownership.z[earlier, k] and ownership.z[earlier, partner] and earlier_pose == pose:
                own_pose, own_shift = divmod(likelihood.placements[k, earlier], shifts)
                suggested[count] = own_pose * shifts + shifted_alike(likelihood, own_shift, earlier_shift, shift)
                count += 1
        copying = 1 - STRAY if count else 0.0
        if not is_given:
            is_copied = rng.random() < copying
            choice = random_index(count if is_copied else placements, rng)
            likelihood.placements[k, item] = suggested[choice] if is_copied else choice
        matches = 0
        for placement in suggested[:count]:
            matches += placement == likelihood.placements[k, item]
        log_probability += log(copying * matches / max(count, 1) + (1 - copying) / placements)
    return log_probability


@subroutine
def shifted_alike(likelihood: PlacedFeatures, shift: int, start: int, end: int) -> int:
    """Return `shift` moved as far as it is from the shift `start` to the shift `end`, wrapping round the edges.

    A shift's number is that of the pixel to which it takes the first pixel.
    """
    offset = 0
    while likelihood.shift_targets[start, offset] != end:
        offset += 1
    return int(likelihood.shift_targets[shift, offset])


@subroutine
def replace_singleton(
    state: FeatureMoveState, likelihood: PlacedFeatures, record: DecisionRecord, rng: np.random.Generator
) -> None:
    """Propose to delete a feature that one image alone owns or, as often, to give an image such a feature.

    A random half of the shared features are decided again for that image. If it loses its singleton, they are offered
    to it by Gibbs sampling, so that they can take over. If it gains one, they are drawn from their prior. The
    singleton's picture is summed out of the decision, and is drawn afterwards.
    """
    ownership, slots, items = state.ownership, state.slots, len(state.ownership.z)
    is_birth = rng.random() < 0.5
    singletons = 0
    for k in range(ownership.top[0]):
        if ownership.owner_counts[k] == 1:
            slots[singletons] = k
            singletons += 1
    record.step.move = REPLACE_SINGLETON
    record.step.options = 0
    if is_birth:
        k, item = ownership.lowest_free_slot(), random_index(items, rng)
    elif singletons:
        k, item = slots[random_index(singletons, rng)], 0
        while not ownership.z[item, k]:
            item += 1
    else:
        return
    count = 0
    for other in range(ownership.top[0]):
        if ownership.owner_counts[other] > ownership.z[item, other] and rng.random() < 0.5:
            slots[count] = other
            count += 1
            likelihood.old_placements[other] = likelihood.placements[other, item] if ownership.z[item, other] else LACKS
    shuffle(slots, count, count, rng)
    shared = slots[:count]

    # The log fit, the log prior and the log proposal are of having the singleton against not, whichever is proposed.
    log_fit = 0.0
    if is_birth:
        log_fit -= offer_in_turn(likelihood, ownership, item, shared, True, rng)
        for other in shared:
            is_owned = rng.random() * items < ownership.owner_counts[other] - ownership.z[item, other]
            placement = random_index(len(likelihood.cumulative_weights), rng) if is_owned else LACKS
            set_placement(likelihood, ownership, item, other, placement)
        ownership.flip_cell(item, k)
        likelihood.place_at_random(ownership, k, rng)
        singletons = 0  # the reverse move chooses among those of the proposed state, where other features may be too
        for owners in ownership.owner_counts:
            singletons += owners == 1
    log_fit += likelihood.weigh_picture(ownership, k, False)
    ownership.flip_cell(item, k)
    log_fit += likelihood.log_data_likelihood(ownership)
    if not is_birth:
        log_fit -= offer_in_turn(likelihood, ownership, item, shared, False, rng)
    log_prior, log_proposal = log(state.hyperparameters.alpha / items), log(items / singletons)

    record.step.item, record.step.feature, record.step.is_birth, record.step.count = item, k, int(is_birth), count
    sign = 1.0 if is_birth else -1.0
    is_accepted = record.accept(sign * log_prior, sign * log_fit, sign * log_proposal, rng)
    if not is_accepted:
        for other in shared:
            set_placement(likelihood, ownership, item, other, likelihood.old_placements[other])
    if is_accepted == is_birth:
        ownership.flip_cell(item, k)
        likelihood.weigh_picture(ownership, k, False)
        likelihood.draw_picture(k, rng)


@subroutine
def set_placement(likelihood: PlacedFeatures, ownership: Ownership, item: int, k: int, placement: int) -> None:
    """Make the image own feature k at this placement or, if that is LACKS, not own it."""
    if (ownership.z[item, k] == 1) == (placement == LACKS):
        ownership.flip_cell(item, k)
    likelihood.placements[k, item] = max(placement, 0)


@subroutine
def offer_in_turn(
    likelihood: PlacedFeatures,
    ownership: Ownership,
    item: int,
    features: np.ndarray,
    is_given: bool,
    rng: np.random.Generator,
) -> float:
    """Take these features from the image, and offer it each in turn, with its placement, by Gibbs sampling.

    With `is_given`, it takes them as `old_placements` says. The result is the log of the likelihood of all the images
    × the prior of the image's choices ÷ the probability of making them so.
    """
    for k in features:
        set_placement(likelihood, ownership, item, k, LACKS)
    log_weight = likelihood.log_data_likelihood(ownership)
    for k in features:
        prior = ownership.owner_counts[k] / len(ownership.z)
        log_odds = log(prior / (1 - prior)) + likelihood.weigh_placements(ownership, item, k, NO_FEATURE)
        log_weight += log1p(-prior) + log_add(0.0, log_odds)
        if is_given:
            set_placement(likelihood, ownership, item, k, likelihood.old_placements[k])
        elif allocate_item(log_odds, AT_RANDOM, rng)[0]:
            likelihood.draw_placement(item, k, rng)
            ownership.flip_cell(item, k)
    return log_weight
