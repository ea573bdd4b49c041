"""What a likelihood provides to the sampler of latent features, and what the sampler's state provides to its moves.

The sampler is samplers/feature_gibbs.py. Its likelihoods are `MultimodalLikelihood`, `TransformedLikelihood` and
`EliminationByAspects`, in likelihoods/. These terms are used in all of them:

- Z is the binary matrix of which items (rows) own which features (columns), and X is the data.
- A feature's *parameters* are whatever the likelihood keeps of it, such as its image, its weight or its placements.
- A *singleton* is a feature that has just one owner.
- The *open row* is the row of Z whose cells are being resampled.
"""

from typing import Any, Protocol

import numpy as np

from cogsim.compiled.priors.feature_priors import FeaturePrior
from cogsim.compiled.priors.ibp import Ownership
from cogsim.compiled.runtime.decision_record import DecisionRecord

NO_FEATURE = -1  # in place of a feature's id


class FeatureLikelihood(Protocol):
    """The likelihood p(X | Z, parameters) of a feature model, with the features' parameters and the moves on them."""

    @property
    def power(self) -> np.ndarray:
        """One value, which is 1 except in a heated replica. Every method takes the likelihood to be raised to it."""

    def rebuild_from_ownership(self, ownership: Ownership) -> None:
        """Work out every cache afresh from the feature matrix Z, and clear the parameters of features with no owner."""

    def log_data_likelihood(self, ownership: Ownership) -> float:
        """The log likelihood of all the data, log p(X | Z, the features' parameters). No row may be mid-resampling."""

    def log_parameter_prior(self, ownership: Ownership) -> float:
        """The log prior of the parameters of all the features that are in use."""

    def copy_feature_parameters(self, draws: Any, sweep: int) -> None:
        """Copy each array of the features' parameters into row `sweep` of the matching array in the tuple `draws`."""

    # The Gibbs update of one row of Z calls the next four, in this order.

    def open_row(self, ownership: Ownership, item: int) -> None:
        """Prepare to resample the item's row of Z, for example by taking the row out of the sufficient statistics."""

    def log_row_likelihood(self, ownership: Ownership, item: int, k: int, sign: float, singletons: int) -> float:
        """The log likelihood of the item being resampled, if it took feature k (+1), dropped it (-1) or stayed (0).

        Terms that are the same either way may be left out. `singletons` is how many features only this item owns.
        """

    def set_cell(self, ownership: Ownership, item: int, k: int, sign: float, rng: np.random.Generator) -> None:
        """Make the item being resampled take feature k (sign +1), drop it (-1) or stay (0), and update the caches.

        It comes straight after `log_row_likelihood` has weighed owning the feature, and may use what that left behind.
        """

    def finish_row(
        self, state: "FeatureMoveState", row: np.ndarray, record: DecisionRecord, rng: np.random.Generator
    ) -> bool:
        """End the resampling of one item's row of Z, by resampling the features that only this item owns.

        `row` holds that one item's index. Returns False, having changed nothing, if the arrays need room for more
        features.
        """

    # The next four are moves of a sweep. Each makes one decision, and describes it in `record`.

    def resample_feature(self, ownership: Ownership, k: int, record: DecisionRecord, rng: np.random.Generator) -> None:
        """Resample the parameters of feature k, given Z."""

    def move_whole_features(
        self, state: "FeatureMoveState", index: int, record: DecisionRecord, rng: np.random.Generator
    ) -> None:
        """Make one Metropolis-Hastings proposal that changes several cells of Z at once, as in splitting a feature.

        `index` counts these proposals within the sweep.
        """

    def make_extra_move(
        self, state: "FeatureMoveState", index: int, record: DecisionRecord, rng: np.random.Generator
    ) -> None:
        """Make a move that only this likelihood has, such as revising a rule. `index` counts them within the sweep."""

    def split_or_merge_features(
        self, state: "FeatureMoveState", index: int, record: DecisionRecord, rng: np.random.Generator
    ) -> None:
        """Propose to split a new feature off others, or to merge one into them. `index` counts these in the sweep."""

    # A Metropolis-Hastings proposal to flip a block of Z (`propose_flip`, in feature_births.py) calls the last three.

    def begin_proposal(self, ownership: Ownership, columns: np.ndarray) -> None:
        """Prepare for a proposal that involves these features, by taking their contribution out of any caches."""

    def log_proposal_weight(
        self, ownership: Ownership, columns: np.ndarray, changed: bool, rng: np.random.Generator
    ) -> float:
        """log [p(θ) p(X | Z, θ) / q(θ)], where θ is these features' parameters and q is their proposal distribution.

        It is called before Z is changed, for θ as it is, and again afterwards (`changed`), for a new θ that it draws
        from q. Only the difference of the two is used, so terms that are the same in both may be left out.
        """

    def end_proposal(self, ownership: Ownership, columns: np.ndarray, accepted: bool, rng: np.random.Generator) -> None:
        """Give these features their proposed parameters if the proposal was accepted, and otherwise their old ones.

        If it was rejected, Z has already been put back as it was.
        """


class DivisibleParameters(Protocol):
    """What a likelihood provides if it splits and merges features by feature_split_merge.py."""

    def divide_parameters(self, k: int, partners: np.ndarray, is_split: bool, rng: np.random.Generator) -> float:
        """Move part of what the partners share to the new feature k or, for a merge, give them all that k has.

        Either way, it returns the log probability that a split of the merged partners gives the split ones.
        """

    def undo_division(self) -> None:
        """Give every feature the parameters that it had before `divide_parameters`."""


class FeatureMoveState(Protocol):
    """What a move may use of the state of the sampler of latent features. `FeatureState` provides it."""

    @property
    def ownership(self) -> Ownership:
        """The matrix Z, of which items own which features."""

    @property
    def hyperparameters(self) -> np.record:
        """A record whose field `alpha` is the prior's α, the expected number of features of an item."""

    @property
    def feature_prior(self) -> FeaturePrior:
        """The prior over Z."""

    @property
    def likelihood(self) -> FeatureLikelihood:
        """The likelihood of the data, which also holds the features' parameters."""

    @property
    def slots(self) -> np.ndarray:
        """Scratch space for a list of features, one entry longer than the most features that the state can hold."""

    @property
    def items(self) -> np.ndarray:
        """Scratch space for a list of items, with room for one more than there are items."""
