"""A birth-and-death move that looks for a new feature in what the present features leave unexplained.

Gibbs sampling starts a feature with one owner, and under the linear-Gaussian likelihood a faint or small part is not
worth a feature until many items share it. This move proposes all its owners at once:

1. Take the residuals X − Z Ȳ, and find the direction in which they vary most, starting from a random item's.
2. Give a trial feature to the items on one side, and refit its image and its owners a few times. Do the same for the
   other side, and keep the better fit.
3. Draw each item's ownership with the probability that the last fit gives it.

A death deletes a feature at random, and repeats these steps without it to find the probability of the reverse birth.
The search sees only the other features, so it is the same in both directions, and Metropolis-Hastings is exact.

It costs about two sweeps of Gibbs sampling, so only some sweeps make it. A chain's first sweeps never do: until Gibbs
sampling has sorted out the plain parts, the move would propose a blend of them, which is slow to come apart.
That wait depends on the number of sweeps and not on the state, so it too leaves the posterior unchanged.
"""

from typing import NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.linear_gaussian import NO_ROW, LinearGaussian
from cogsim.compiled.moves.feature_births import begin_birth_or_death, propose_flip
from cogsim.compiled.moves.feature_protocols import NO_FEATURE, FeatureMoveState
from cogsim.compiled.moves.split_merge import AT_RANDOM, allocate_item
from cogsim.compiled.priors.ibp import FROM_RESIDUALS, Ownership
from cogsim.compiled.runtime.decision_record import SWEEPS, DecisionRecord, random_index
from cogsim.compiled.runtime.elementary import log
from cogsim.compiled.runtime.jit import subroutine, with_methods
from cogsim.compiled.runtime.linear_algebra import add_scaled, clear, copy

POWER_ITERATIONS = 6
REFITS = 3
SETTLING_SWEEPS = 20


@with_methods
class ResidualSearch(NamedTuple):
    """How often this move is made, and the scratch space in which it works."""

    chance: float  # that a sweep makes the move
    residuals: np.ndarray  # items × pixels, in units of σx, and 0 where a cell is missing
    direction: np.ndarray  # one value for each pixel
    scores: np.ndarray  # one value for each item: its residual along `direction`, and later its log odds of owning
    first_scores: np.ndarray  # a copy of `scores`, kept while the opposite owners are tried

    def fill_residuals(self, gaussian: LinearGaussian, ownership: Ownership, k: int) -> None:
        """Fit the images of all the features, and take from the data what all but feature k account for."""
        gaussian.recount_feature(ownership, k)
        for group in range(len(gaussian.row_counts)):
            gaussian.solve_group(ownership, group, NO_ROW)
        for item in range(len(self.scores)):
            residual = self.residuals[item]
            copy(residual, gaussian.x[item])
            for other in range(ownership.top[0]):
                if other != k and ownership.z[item, other]:
                    add_scaled(residual, -1.0, gaussian.mean_images[other])
            for group in range(len(gaussian.row_counts)):
                scale = 1 / gaussian.sigma_x(group) if gaussian.observed[item, group] else 0.0
                for pixel in range(gaussian.group_edges[group], gaussian.group_edges[group + 1]):
                    residual[pixel] *= scale

    def score_along_main_direction(self, first_item: int) -> None:
        """Score each item's residual on their first principal axis, found by power iteration from this item's."""
        clear(self.scores)
        self.scores[first_item] = 1.0
        for _ in range(POWER_ITERATIONS):
            clear(self.direction)
            for item, score in enumerate(self.scores):
                add_scaled(self.direction, score, self.residuals[item])
            squared_length = dot_product(self.direction, self.direction)
            for item in range(len(self.scores)):
                score = dot_product(self.residuals[item], self.direction)
                self.scores[item] = score / squared_length if squared_length > 0 else 0.0

    def score_log_odds(self, gaussian: LinearGaussian, ownership: Ownership, k: int) -> None:
        """Score each item by its log odds of owning feature k, if the images were exactly their posterior means."""
        owners = ownership.owner_counts[k]
        for item in range(len(self.scores)):
            log_odds = log((owners + 1) / (len(self.scores) - owners + 1))
            for group in range(len(gaussian.row_counts)):
                if gaussian.observed[item, group]:
                    scale = 1 / gaussian.sigma_x(group)
                    for pixel in range(gaussian.group_edges[group], gaussian.group_edges[group + 1]):
                        image = gaussian.mean_images[k, pixel] * scale
                        log_odds += (self.residuals[item, pixel] - image / 2) * image
            self.scores[item] = log_odds

    def refit(self, gaussian: LinearGaussian, ownership: Ownership, k: int) -> float:
        """Give feature k to the items with positive scores and score them again, several times. Return the last fit."""
        for _ in range(REFITS):
            for item, score in enumerate(self.scores):
                if (score > 0) != (ownership.z[item, k] == 1):
                    ownership.flip_cell(item, k)
            self.fill_residuals(gaussian, ownership, k)
            self.score_log_odds(gaussian, ownership, k)
        return gaussian.log_data_likelihood(ownership)

    def find_feature(self, gaussian: LinearGaussian, ownership: Ownership, k: int, rng: np.random.Generator) -> None:
        """Leave in `scores` each item's log odds of owning a new feature. Slot k must be empty, and is left empty."""
        self.fill_residuals(gaussian, ownership, k)
        self.score_along_main_direction(random_index(len(self.scores), rng))
        log_fit = self.refit(gaussian, ownership, k)
        # The items that were found may be those that lack a part, with a negative image. So the others are tried too.
        copy(self.first_scores, self.scores)
        clear(self.scores)
        add_scaled(self.scores, -1.0, self.first_scores)
        if self.refit(gaussian, ownership, k) < log_fit:
            copy(self.scores, self.first_scores)
        for item in range(len(self.scores)):
            if ownership.z[item, k]:
                ownership.flip_cell(item, k)


@subroutine
def dot_product(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for index in range(len(first)):
        total += first[index] * second[index]
    return total


@subroutine
def birth_or_death_from_residuals(
    state: FeatureMoveState,
    search: ResidualSearch,
    gaussian: LinearGaussian,
    record: DecisionRecord,
    rng: np.random.Generator,
) -> None:
    """Propose to add a feature that is found in the residuals or, as often, to delete a feature."""
    record.step.options = 0
    record.step.move = FROM_RESIDUALS
    record.step.feature = NO_FEATURE
    if record.earlier_sweeps + record.made[SWEEPS] < SETTLING_SWEEPS or rng.random() >= search.chance:
        return
    ownership, owners = state.ownership, state.items
    others = begin_birth_or_death(state, FROM_RESIDUALS, record, rng)
    k, is_birth = record.step.feature, record.step.is_birth == 1
    if k == NO_FEATURE:
        return
    state.slots[0] = k
    column = state.slots[:1]

    count = 0
    for item in range(len(ownership.z)):
        if ownership.z[item, k]:
            owners[count] = item
            count += 1
    ownership.flip_block(owners[:count], column)  # for a death, the search must not see the feature
    search.find_feature(gaussian, ownership, k, rng)
    ownership.flip_block(owners[:count], column)
    gaussian.recount_feature(ownership, k)

    count, log_probability_of_owners = 0, 0.0
    for item, log_odds in enumerate(search.scores):
        owns, log_probability = allocate_item(log_odds, AT_RANDOM if is_birth else int(ownership.z[item, k]), rng)
        log_probability_of_owners += log_probability
        if owns:
            owners[count] = item
            count += 1
    record.step.count = count
    if count == 0:
        return
    log_death_odds = -log_probability_of_owners - log(others + 1)
    log_proposal = log_death_odds if is_birth else -log_death_odds
    propose_flip(state, owners[:count], column, column, log_proposal, record, rng)


def blank_search(chance: float, items: int, pixels: int) -> ResidualSearch:
    """Return the scratch space for a sampler that makes the move with this chance, on data of this size."""
    return ResidualSearch(
        chance, np.zeros((items if chance else 0, pixels)), np.zeros(pixels), np.zeros(items), np.zeros(items)
    )
