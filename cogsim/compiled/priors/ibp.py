"""The Indian buffet process (IBP), which is a prior over binary matrices Z of N items by any number of features.

Think of the items as customers, and of the features as dishes. Customer n takes each dish that m earlier customers took
with probability m / n, and then Poisson(α / n) new dishes. If the order of the K columns is ignored, this gives

    P(Z) = α^K / ∏ₕ Kₕ! · exp(−α H_N) · ∏ₖ (N − mₖ)! (mₖ − 1)! / N!

where α is the expected number of features of an item, mₖ is the number of items that own feature k, Kₕ is the number of
columns that have the same pattern h, and H_N = 1 + 1/2 + … + 1/N. Source: Griffiths & Ghahramani (2011).

The two-parameter IBP (Ghahramani, Griffiths & Sollich 2007) has a concentration β, which is 1 above. Customer n takes a
dish with probability m / (β + n − 1), and Poisson(α β / (β + n − 1)) new ones. An item still has α features on average,
but the larger β is, the fewer it shares. Each feature's factor is then β Γ(mₖ) Γ(N − mₖ + β) / Γ(N + β), and H_N
becomes the sum of β / (β + n − 1).

This module holds Z, and computes each feature's factor (`log_column_factor`) and ∏ₕ Kₕ! (`count_copies_up_to`). The α^K
and exp(−α H_N) terms are applied in feature_priors.py, where `FeaturePrior.log_ownership_prior` puts the whole formula
together. The Gibbs step is `resample_cell`, in samplers/feature_gibbs.py.
"""

from typing import NamedTuple

import numpy as np

from cogsim.compiled.runtime.elementary import lgamma, log
from cogsim.compiled.runtime.jit import hot, subroutine, with_methods

# The moves of a sweep, in order. samplers/feature_gibbs.py describes them.
RESAMPLE_ROW, RESAMPLE_PARAMETERS, RECOMBINE, LEARN, EXTRA_MOVE, REASSIGN_GROUP, SPLIT_MERGE = range(7)
# The kinds of decision that are made within those moves. `StepInfo.move` is one of these or one of the moves.
RESAMPLE_CELL, RESAMPLE_SINGLETONS, BIRTH_OR_DEATH, SWAP_FEATURE, FROM_RESIDUALS = range(8, 13)
GROW_FEATURE, REPLACE_SINGLETON = range(13, 15)


@subroutine
def log_column_factor(owners: int, items: int, beta: float) -> float:
    """The log of one feature's factor in P(Z), when m of N items own it. With β = 1 it is (N − m)! (m − 1)! / N!."""
    return lgamma(items - owners + beta) + lgamma(owners) - lgamma(items + beta) + log(beta)


@with_methods
class Ownership(NamedTuple):
    """The binary matrix Z, which says which items own which features, with a count of each feature's owners.

    Each feature lives in a numbered column, or slot, and a slot with no owners is free. A feature's id is its slot,
    which is the lowest that was free when it was created. A feature that has just one owner is called a singleton.
    """

    z: np.ndarray  # items × slots
    owner_counts: np.ndarray  # mₖ: how many items own the feature in each slot
    top: np.ndarray  # one value: no slot from here on is in use

    def recount_owners(self) -> None:
        """Work out `owner_counts` and `top` afresh from Z."""
        self.top[0] = 0
        for k in range(len(self.owner_counts)):
            self.owner_counts[k] = 0
        for item in range(len(self.z)):
            for k in range(len(self.owner_counts)):
                self.owner_counts[k] += self.z[item, k]
        for k in range(len(self.owner_counts)):
            if self.owner_counts[k]:
                self.top[0] = k + 1

    @hot
    def flip_cell(self, item: int, k: int) -> None:
        """Give the item feature k if it lacks it, and otherwise take the feature away."""
        self.owner_counts[k] += -1 if self.z[item, k] else 1
        self.z[item, k] ^= 1
        self.top[0] = max(self.top[0], k + 1)

    def list_features(self, slots: np.ndarray) -> int:
        """Write the ids of the features that are in use at the start of `slots`, and return how many there are."""
        count = 0
        for k in range(self.top[0]):
            if self.owner_counts[k]:
                slots[count] = k
                count += 1
        return count

    def lowest_free_slot(self) -> int:
        k = 0
        while self.owner_counts[k]:
            k += 1
        return k

    @hot
    def is_only_owner(self, item: int, k: int) -> bool:
        """Whether this item is the only owner of feature k."""
        return bool(self.z[item, k] == 1 and self.owner_counts[k] == 1)

    def list_owned_only_by(self, rows: np.ndarray, slots: np.ndarray) -> int:
        """Write into `slots` the features that all these rows own and no other row does, and return how many."""
        count = 0
        for k in range(self.top[0]):
            owners_among_rows = 0
            for item in rows:
                owners_among_rows += self.z[item, k]
            if owners_among_rows == len(rows) == self.owner_counts[k]:
                slots[count] = k
                count += 1
        return count

    def count_copies_up_to(self, k: int) -> int:
        """Count the columns of Z, up to and including column k, that are identical to column k.

        The product of these counts over all the features is the ∏ₕ Kₕ! of the IBP's formula.
        """
        copies = 1
        for earlier in range(k):
            if self.owner_counts[earlier] == self.owner_counts[k]:
                item = 0
                while item < len(self.z) and self.z[item, k] == self.z[item, earlier]:
                    item += 1
                if item == len(self.z):
                    copies += 1
        return copies

    def flip_block(self, rows: np.ndarray, columns: np.ndarray) -> None:
        """Flip each cell of Z that is in one of these rows and one of these columns."""
        for item in rows:
            for k in columns:
                self.flip_cell(item, k)


def uncounted_ownership(z: np.ndarray) -> Ownership:
    """Wrap the matrix Z as an `Ownership`, whose counts are all 0 until `recount_owners` is called."""
    return Ownership(z=z, owner_counts=np.zeros(z.shape[1], dtype=np.int64), top=np.zeros(1, dtype=np.int64))


def draw_from_ibp(items: int, alpha: float, rng: np.random.Generator, beta: float = 1.0) -> np.ndarray:
    """Draw a matrix Z, of items × features, from the IBP.

    Customer n is the first to take Poisson(α β / (β + n − 1)) dishes. Each such dish gets a probability from
    Beta(1, β + n − 1), with which each later customer takes it. This is equivalent to serving the customers one by one.
    """
    first_owner = np.repeat(np.arange(items), rng.poisson(alpha * beta / (beta + np.arange(items))))
    customers = np.arange(items)[:, None]
    follows = rng.random((items, len(first_owner))) < rng.beta(1, first_owner + beta)
    return ((customers == first_owner) | ((customers > first_owner) & follows)).astype(np.uint8)
