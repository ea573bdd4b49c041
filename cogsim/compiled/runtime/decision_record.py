"""What every compiled sampler shares: its position in the sweep, random choices, and the record of each choice.

A sampler writes each option's prior and likelihood into a `DecisionRecord`, and has the record draw one of them. Python
later reads the same numbers to explain the decision to the user (models/base/decisions.py).
"""

import math
from dataclasses import dataclass, fields
from typing import NamedTuple, cast

import numpy as np

from cogsim.compiled.runtime.elementary import expm1, log
from cogsim.compiled.runtime.fast_logs import quick_exp
from cogsim.compiled.runtime.jit import hot, subroutine, with_methods

STEP, MOVE, INDEX = range(3)  # the entries of `Cursor.at`
DECISIONS, SWEEPS = range(2)  # the entries of `DecisionRecord.made`
# The columns of `DecisionRecord.table`: an option's log prior, its log likelihood, anything else that the move wants to
# show (a log proposal ratio, or a hyperparameter's value), and the log of the weight by which it is drawn.
LOG_PRIOR, LOG_FIT, EXTRA, LOG_WEIGHT = range(4)
NEGLIGIBLE = 40.0  # an option whose log weight is this far below the best would be lost in rounding, so it is skipped
CURRENT, PROPOSED = range(2)  # the two options of a Metropolis-Hastings step, or a value before and after


@dataclass
class StepInfo:
    """The facts of a sampler's last decision, from which Python writes the explanation that the user sees.

    All samplers share these fields, and each kind of move sets only those that apply to it.
    """

    move: int  # one of its sampler's constants, such as REASSIGN
    options: int  # how many options there were
    chosen: int  # the index of the option that was taken
    item: int  # what the decision was about: a row, a column, a token or a category
    second_item: int  # the other anchor of a split-merge proposal, or the other owner of a proposed feature
    previous: int  # what the item had before: its cluster, its level, or whether it had the feature or the boundary
    cluster: int  # the cluster that keeps its id in a split or a merge, or the node that a path now leads to
    second_cluster: int  # the cluster that a split would open or a merge would close
    is_split: int  # 1 if a split was proposed, and 0 if a merge was
    within: int  # the type of thing, or the view, whose partition was sampled
    level: int  # the level of the tree at which the move was made
    hyperparameter: int  # the index of the hyperparameter that was resampled
    feature: int  # the feature that the decision was about
    second_feature: int  # this and the next are -1 if the move involves fewer features
    third_feature: int
    is_birth: int  # 1 if a new feature was proposed, and 0 if the deletion of one was
    kind: int  # which kind of recombination of features was proposed
    term: int  # the term of a rule that was resampled
    count: int  # the number of the feature's other owners, or of tables, of a table's customers, or of places
    proposed: int  # how many of those places a proposal would give a word boundary
    opened_table: int  # whether the item sat at a new table, in a hierarchical Dirichlet process
    first_symbol: int  # the start of the stretch of speech around a possible word boundary
    boundary: int  # the symbol that the possible boundary comes after
    last_symbol: int  # the end of that stretch


STEP_INFO = np.dtype((np.record, [(field.name, np.int64) for field in fields(StepInfo)]), align=True)


@subroutine
def random_index(count: int, rng: np.random.Generator) -> int:
    """Return a uniform random integer from 0 to count - 1. Unlike `rng.integers`, this allocates no memory."""
    return int(rng.random() * count)


@subroutine
def shuffle(values: np.ndarray, count: int, chosen: int, rng: np.random.Generator) -> None:
    """Draw `chosen` of the first `count` values without replacement, and swap them to the front in the order drawn."""
    for index in range(chosen):
        other = index + random_index(count - index, rng)
        values[index], values[other] = values[other], values[index]


@with_methods
class Cursor(NamedTuple):
    """A Markov chain's position within a sweep, which says what it decides next.

    A sweep is a list of moves, each of which is repeated. For example, the move that reassigns an item is made once for
    each item, and the index then says which item is next.
    """

    at: np.ndarray  # the number of decisions so far in this sweep (STEP), the present MOVE, and the INDEX within it
    plan: np.ndarray  # for each move, how many indices it has

    def skip_done_moves(self) -> None:
        """Advance to the sweep's first move that still has decisions to make, or past the last move if none has."""
        while self.at[MOVE] < len(self.plan) and self.at[INDEX] >= self.plan[self.at[MOVE]]:
            self.at[MOVE] += 1
            self.at[INDEX] = 0

    @hot
    def move_on(self, indices: int) -> bool:
        """Count one decision, and advance by `indices` places in the present move, such as to the next item.

        If that ends the sweep, go back to its start and return True.
        """
        self.at[STEP] += 1
        self.at[INDEX] += indices
        self.skip_done_moves()
        if self.at[MOVE] < len(self.plan):
            return False
        self.at[STEP] = self.at[MOVE] = self.at[INDEX] = 0
        return True


@with_methods
class DecisionRecord(NamedTuple):
    """What one call of a compiled sampler is asked to do, and the record of what it did.

    Every decision writes its options' log priors and log likelihoods into `table`, and is drawn from them. The numbers
    of the last decision are still there when the call returns, so explaining it needs no further computation.
    """

    decisions: int  # the most decisions that the call may make
    sweeps: int  # the most sweeps that it may complete
    earlier_sweeps: int  # how many the chain completed before this call
    forced: int  # the option that the user has forced, or -1 for a random choice
    likelihood_power: float  # every move must keep to prior × likelihood ^ this. It is below 1 in a heated replica
    measures_likelihood: bool  # whether the call ends by writing the state's log likelihood into the next field
    final_log_likelihood: np.ndarray  # one value
    made: np.ndarray  # how many DECISIONS it has made, and how many SWEEPS it has completed
    step: StepInfo  # in compiled code, a NumPy record with the same fields
    ids: np.ndarray  # what each option stands for, such as a cluster's id
    table: np.ndarray  # a row for each option, with the columns LOG_PRIOR, LOG_FIT, EXTRA and LOG_WEIGHT
    weights: np.ndarray  # scratch space, usually for the cumulative weights of the options
    traces: np.ndarray  # sweeps × traces

    @hot
    def is_within_limits(self) -> bool:
        """Return True if this call of the sampler is still below its limits on decisions and on sweeps."""
        return bool(self.made[DECISIONS] < self.decisions and self.made[SWEEPS] < self.sweeps)

    @hot
    def offer(self, option: int, identity: int, log_prior: float, log_fit: float) -> None:
        """Write the log prior and log likelihood of one of the sampler's options into row `option` of `table`.

        `identity` is what the option stands for, such as a cluster's id.
        """
        self.ids[option] = identity
        self.table[option, LOG_PRIOR] = log_prior
        self.table[option, LOG_FIT] = log_fit
        self.table[option, LOG_WEIGHT] = log_prior + log_fit

    @hot
    def choose(self, options: int, rng: np.random.Generator) -> int:
        """Draw one of the first `options` options written by `offer`, by prior × likelihood, and return its index."""
        best = -math.inf
        for option in range(options):
            best = max(best, self.table[option, LOG_WEIGHT])
        total = 0.0
        for option in range(options):
            below_best = best - self.table[option, LOG_WEIGHT]
            if not below_best > NEGLIGIBLE:  # a NaN passes this test, so that it reaches the total and is reported
                total += quick_exp(-below_best) if below_best >= 0 else math.nan
            self.weights[option] = total
        return self.choose_by_cumulative_weights(options, rng)

    @hot
    def choose_by_cumulative_weights(self, options: int, rng: np.random.Generator) -> int:
        """Draw an option, given the cumulative weights of the options in `weights`, and return its index.

        If the user has forced an option, that is returned instead, but a random number is used up all the same.
        """
        total = self.weights[options - 1] if options else 0.0
        if not 0 < total < math.inf:
            raise FloatingPointError("no option has a finite weight")
        threshold = rng.random() * total
        chosen = 0
        for option in range(options - 1):
            chosen += self.weights[option] <= threshold  # with no `if`, for speed
        if 0 <= self.forced < options:
            chosen = self.forced
        self.step.options = options
        self.step.chosen = chosen
        return chosen

    @hot
    def choose_by_log_odds(self, log_odds: float, rng: np.random.Generator) -> int:
        """Draw option 0 or 1, given the log odds of 1 against 0, and return it or any option the user forced."""
        if math.isnan(log_odds):
            raise FloatingPointError("no option has a finite weight")
        odds_of_unlikelier = quick_exp(-min(abs(log_odds), NEGLIGIBLE))
        takes_unlikelier = rng.random() * (1 + odds_of_unlikelier) < odds_of_unlikelier
        chosen = int(takes_unlikelier != (log_odds > 0))  # with no `if`, for speed
        if 0 <= self.forced < 2:
            chosen = self.forced
        self.step.options = 2
        self.step.chosen = chosen
        return chosen

    @hot
    def is_last_decision(self) -> bool:
        """Return True if the decision that is being made is the last one that this call was asked for."""
        return bool(self.made[DECISIONS] + 1 == self.decisions)

    @hot
    def count_extra_decisions(self, decisions: int, cursor: Cursor) -> None:
        """Count this many decisions, and advance the cursor by as many.

        A move that makes several decisions at once calls this for all but the last, which the sweep's loop counts.
        """
        self.made[DECISIONS] += decisions
        cursor.at[STEP] += decisions
        cursor.at[INDEX] += decisions

    def accept(self, log_prior: float, log_fit: float, log_proposal: float, rng: np.random.Generator) -> bool:
        """Make a Metropolis-Hastings decision, and return True if the proposal is accepted.

            P(accept) = min(1, exp(log_prior + log_fit + log_proposal))

        `log_prior` and `log_fit` are the logs of the proposed state's prior and likelihood over the present state's.
        `log_proposal` is the log of the probability of proposing the reverse move over that of proposing this one.
        """
        log_acceptance = min(log_prior + log_fit + log_proposal, 0.0)
        self.offer(CURRENT, 0, 0.0, 0.0)
        self.offer(PROPOSED, 1, log_prior, log_fit)
        self.table[CURRENT, EXTRA] = 0.0
        self.table[PROPOSED, EXTRA] = log_proposal
        self.table[CURRENT, LOG_WEIGHT] = log(-expm1(log_acceptance)) if log_acceptance < 0 else -math.inf
        self.table[PROPOSED, LOG_WEIGHT] = log_acceptance
        return self.choose(2, rng) == PROPOSED


def blank_record(decisions: int, sweeps: int, forced: int | None, options: int, traces: int) -> DecisionRecord:
    """Return the record for a call that may make up to this many decisions and sweeps, of the posterior itself.

    `forced` is any option that the user chose. The record has room for `options` options and `traces` traces.
    """
    return DecisionRecord(
        decisions=decisions,
        sweeps=sweeps,
        earlier_sweeps=0,
        forced=-1 if forced is None else forced,
        likelihood_power=1.0,
        measures_likelihood=False,
        final_log_likelihood=np.zeros(1),
        made=np.zeros(2, dtype=np.int64),
        step=np.zeros(1, STEP_INFO)[0],
        ids=np.zeros(options, dtype=np.int64),
        table=np.zeros((options, 4)),
        weights=np.zeros(options),
        traces=np.zeros((sweeps, traces)),
    )


def read_step(record: DecisionRecord) -> StepInfo:
    """Return a copy of the facts of a sampler's last decision, such as its move and item, as plain Python integers."""
    return StepInfo(*cast(np.record, record.step).tolist())
