"""Gibbs sampling of the matrix Z of which items own which features (Griffiths & Ghahramani 2011).

It works under any prior of priors/feature_priors.py, such as the Indian buffet process, and with any
`FeatureLikelihood`. moves/feature_protocols.py describes that interface and its terms. A sweep makes these moves:

1. RESAMPLE_ROW: for each item, decide whether it owns each feature that another item owns (`resample_cell`, which is
   the Gibbs step), and then resample the features that it alone owns.
2. RESAMPLE_PARAMETERS: resample a feature's parameters, such as its image, as many times as there are features.
3. RECOMBINE: propose changes to whole features, such as splitting one, or adding one that the residuals suggest.
4. LEARN: resample each hyperparameter that is learnt.
5. EXTRA_MOVE: make any moves that only this likelihood has.
6. REASSIGN_GROUP: if the prior puts the items in groups, resample each item's group.
7. SPLIT_MERGE: propose to split a new feature off others, or to merge one into them.

models/features/sampler.py builds the state, and models/features/explain.py explains each decision.
"""

from typing import Generic, NamedTuple, TypeVar

import numpy as np

from cogsim.compiled.moves.feature_protocols import FeatureLikelihood
from cogsim.compiled.moves.slice_sampling import SliceSampler, resample_hyperparameter
from cogsim.compiled.priors.feature_priors import FeaturePrior
from cogsim.compiled.priors.ibp import (
    EXTRA_MOVE,
    LEARN,
    REASSIGN_GROUP,
    RECOMBINE,
    RESAMPLE_CELL,
    RESAMPLE_PARAMETERS,
    RESAMPLE_ROW,
    Ownership,
)
from cogsim.compiled.runtime.decision_record import INDEX, Cursor, DecisionRecord, random_index, shuffle
from cogsim.compiled.runtime.elementary import log
from cogsim.compiled.runtime.jit import entry_point, hot, inlined, subroutine, with_methods
from cogsim.compiled.runtime.linear_algebra import copy
from cogsim.compiled.runtime.sweep_loop import (
    COUNT_TRACE,
    FIRST_HYPERPARAMETER_TRACE,
    LIKELIHOOD,
    LOG_JOINT_TRACE,
    NO_ROOM,
    run_sweeps,
)

NO_OPEN_ROW = -1  # the value of `pending_count` between rows
FEATURE_PRIOR, PARAMETERS_AND_DATA = LIKELIHOOD + 1, LIKELIHOOD + 2  # the two terms that add up to the log joint

Likelihood = TypeVar("Likelihood", bound=FeatureLikelihood)
# The arrays that receive each sweep's Z, its groups, and its features' parameters. Their first axis is the sweep.
FeatureDraws = tuple[np.ndarray, np.ndarray, tuple[np.ndarray, ...]]


@with_methods
class FeatureState(NamedTuple, Generic[Likelihood]):
    """The state of a Markov chain over latent features: the matrix Z, with its prior and its likelihood.

    It is a `ChainState` for the loop that runs a sweep, and a `FeatureMoveState` for the moves.
    """

    ownership: Ownership
    hyperparameters: np.record  # alpha: the expected number of features of an item
    feature_prior: FeaturePrior
    likelihood: Likelihood
    slice_sampler: SliceSampler
    cursor: Cursor
    has_feature_parameters: bool  # whether the features have parameters for `resample_feature` to draw
    pending_features: np.ndarray  # the features that the open row has yet to decide on, with the next one last
    pending_count: np.ndarray  # one value: how many of those there are, or NO_OPEN_ROW
    caches_filled: np.ndarray  # one value: whether the caches have been filled
    slots: np.ndarray  # scratch for a list of features
    items: np.ndarray  # scratch for a list of items

    def log_joint_term(self, term: int) -> float:
        """Return log P(Z) for FEATURE_PRIOR, or log p(X, the features' parameters | Z) for PARAMETERS_AND_DATA.

        In a heated replica, the latter has the likelihood raised to its power. LIKELIHOOD gives the likelihood alone,
        log p(X | Z, the features' parameters), and never raised.
        """
        if term == FEATURE_PRIOR:
            return self.feature_prior.log_ownership_prior(self.ownership, self.slots, self.hyperparameters.alpha)
        log_likelihood = self.likelihood.log_data_likelihood(self.ownership)
        if term == LIKELIHOOD:
            return float(log_likelihood / self.likelihood.power[0])
        return float(self.likelihood.log_parameter_prior(self.ownership) + log_likelihood)

    def fill_caches(self) -> None:
        if not self.caches_filled[0]:
            rebuild(self)

    @hot
    def has_room(self) -> bool:
        return bool(self.ownership.top[0] < len(self.ownership.owner_counts))

    @hot
    def decide(self, move: int, index: int, record: DecisionRecord, rng: np.random.Generator) -> int:
        """Make one decision of this move, such as whether an item owns a feature, and return the index's advance.

        A row of Z takes one decision for each shared feature, which leaves the index alone, and one to finish the row.
        It returns NO_ROOM if the arrays need room for more features.
        """
        ownership, likelihood = self.ownership, self.likelihood
        if move == RESAMPLE_ROW:
            if self.pending_count[0] == NO_OPEN_ROW:
                open_row(self, index, rng)
            if self.pending_count[0]:
                resample_cell(self, index, record, rng)
                return 0
            self.items[0] = index
            if not likelihood.finish_row(self, self.items[:1], record, rng):
                return NO_ROOM
            self.pending_count[0] = NO_OPEN_ROW
            self.cursor.plan[RESAMPLE_PARAMETERS] = (
                ownership.list_features(self.slots) if self.has_feature_parameters else 0
            )
        elif move == RESAMPLE_PARAMETERS:
            # The feature is drawn at random, since taking them in their order of creation would bias the chain.
            k = self.slots[random_index(ownership.list_features(self.slots), rng)]
            record.step.move = RESAMPLE_PARAMETERS
            record.step.feature = k
            record.step.count = ownership.owner_counts[k]
            likelihood.resample_feature(ownership, k, record, rng)
        elif move == RECOMBINE:
            likelihood.move_whole_features(self, index, record, rng)
        elif move == LEARN:
            resample_hyperparameter(self, index, move, record, rng)
        elif move == EXTRA_MOVE:
            likelihood.make_extra_move(self, index, record, rng)
        elif move == REASSIGN_GROUP:
            self.feature_prior.reassign_group(ownership, index, self.hyperparameters.alpha, record, rng)
        else:
            likelihood.split_or_merge_features(self, index, record, rng)
        return 1

    def close_sweep(self, trace: np.ndarray, draws: FeatureDraws, sweep: int) -> None:
        rebuild(self)
        record_sweep(self, trace, draws, sweep)


@entry_point
def advance(
    state: FeatureState[Likelihood], record: DecisionRecord, draws: FeatureDraws, rng: np.random.Generator
) -> None:
    """Run the sampler for as many steps or sweeps as `record` asks for, saving each sweep's latent state in `draws`."""
    state.likelihood.power[0] = record.likelihood_power
    run_sweeps(state, record, draws, rng)


@inlined
def resample_cell(state: FeatureState[Likelihood], item: int, record: DecisionRecord, rng: np.random.Generator) -> None:
    """The Gibbs step. It draws whether the item owns its next pending feature k, given all the rest of Z.

        P(zᵢₖ = 1 | the rest) ∝ P(zᵢₖ = 1 | the rest of column k) · p(xᵢ | zᵢₖ = 1, the rest)

    Under the Indian buffet process the first factor is m / N, where m of the other items own the feature.
    """
    ownership = state.ownership
    singletons = 0
    for k in range(ownership.top[0]):
        singletons += ownership.is_only_owner(item, k)  # counted without a branch, for speed
    state.pending_count[0] -= 1
    k = state.pending_features[state.pending_count[0]]
    owned = 1 if ownership.z[item, k] else 0
    prior_probability = state.feature_prior.ownership_probability(ownership, item, k)
    for option in range(2):  # the value of the cell
        log_fit = state.likelihood.log_row_likelihood(ownership, item, k, float(option - owned), singletons)
        record.offer(option, k, log(prior_probability if option else 1 - prior_probability), log_fit)
    record.step.move = RESAMPLE_CELL
    record.step.item = item
    record.step.feature = k
    record.step.previous = owned
    record.step.count = ownership.owner_counts[k] - owned
    chosen = record.choose(2, rng)
    state.likelihood.set_cell(ownership, item, k, float(chosen - owned), rng)


@inlined
def open_row(state: FeatureState[Likelihood], item: int, rng: np.random.Generator) -> None:
    """Begin to resample an item's row of Z, by listing the features that other items own as those to be decided on.

    They are listed in random order, since taking them in their order of creation would bias the chain.
    """
    ownership = state.ownership
    shared = 0
    for k in range(ownership.top[0]):
        if ownership.owner_counts[k] > ownership.z[item, k]:
            state.pending_features[shared] = k
            shared += 1
    shuffle(state.pending_features, shared, shared, rng)
    state.pending_count[0] = shared
    state.likelihood.open_row(ownership, item)


@subroutine
def rebuild(state: FeatureState[Likelihood]) -> None:
    """Work out every cache afresh from Z, the features' parameters and the hyperparameters."""
    state.ownership.recount_owners()
    state.likelihood.rebuild_from_ownership(state.ownership)
    state.cursor.plan[RESAMPLE_PARAMETERS] = (
        state.ownership.list_features(state.slots) if state.has_feature_parameters else 0
    )
    if state.pending_count[0] != NO_OPEN_ROW:
        state.likelihood.open_row(state.ownership, state.cursor.at[INDEX])
    state.caches_filled[0] = True


@subroutine
def record_sweep(state: FeatureState[Likelihood], trace: np.ndarray, draws: FeatureDraws, sweep: int) -> None:
    """Copy the latent variables into `draws`, and the count of features, log joint and hyperparameters into `trace`."""
    ownership = state.ownership
    z_draws, assignment_draws, parameter_draws = draws
    trace[COUNT_TRACE] = ownership.list_features(state.slots)
    trace[LOG_JOINT_TRACE] = state.feature_prior.log_groups_and_labels()
    for term in (FEATURE_PRIOR, PARAMETERS_AND_DATA):
        trace[LOG_JOINT_TRACE] += state.log_joint_term(term)
    state.slice_sampler.write_values(trace[FIRST_HYPERPARAMETER_TRACE:])
    for item in range(len(ownership.z)):
        for k in range(ownership.top[0]):
            z_draws[sweep, item, k] = ownership.z[item, k]
    copy(assignment_draws[sweep], state.feature_prior.assignment)
    state.likelihood.copy_feature_parameters(parameter_draws, sweep)
