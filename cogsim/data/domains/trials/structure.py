"""What the structure of a table of trials says about its columns. Nothing here looks at a heading."""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from cogsim.data.table import Table

FEWEST_TRIALS = 10  # in a shorter table, any of these patterns may be chance
MOST_LEVELS = 12  # of a feature in a design. A column with more has "many values"
TURN_TAKING_SHARE = 0.85  # of the rows follow their usual predecessor, where participants take turns
UNEVENNESS = 0.15  # chi-squared per degree of freedom that a few lost trials leave; random draws leave about 1
CHANCE_OF_BALANCE = 0.001  # below which stimuli that are met equally often were not drawn at random
COUNTING_SHARE = 0.8  # of a counter's steps go up


class TrialStructure:
    """`learner_columns` tell one sequence of trials from another, as the participant and the condition do."""

    def __init__(self, table: Table, learner_columns: Sequence[int] = ()) -> None:
        self.table, self.learner_columns = table, list(learner_columns)
        self.codes = cache(self._codes)

    def _codes(self, column: int) -> np.ndarray:
        return np.unique(self.table.values[:, column], return_inverse=True)[1]  # all missing cells share a code

    def groups(self, columns: Sequence[int]) -> np.ndarray:
        """A number for each row, which is the same for rows that agree in all these columns."""
        groups = np.zeros(len(self.table), dtype=np.int64)
        for codes in map(self.codes, columns):
            groups = np.unique(groups * (codes.max() + 1) + codes, return_inverse=True)[1]
        return groups

    def count(self, columns: Sequence[int]) -> int:
        """Of the distinct rows in these columns."""
        return int(self.groups(columns).max()) + 1

    def determines(self, columns: Sequence[int], other: int) -> bool:
        """Whether rows that agree in these columns always agree in the other."""
        return self.count([*columns, other]) == self.count(columns)

    def is_function_of(self, column: int, columns: Sequence[int]) -> bool:
        """As `determines`, but only where enough rows agree for that to be no accident."""
        return len(self.table) >= max(FEWEST_TRIALS, 2 * self.count(columns)) and self.determines(columns, column)

    @cached_property
    def learners(self) -> np.ndarray:
        return self.groups(self.learner_columns)

    @cached_property
    def successive(self) -> tuple[np.ndarray, np.ndarray]:
        """Each trial that the same learner follows with another, and that other."""
        order = np.argsort(self.learners, kind="stable")
        same_learner = np.diff(self.learners[order]) == 0
        return order[:-1][same_learner], order[1:][same_learner]

    def changes(self, column: int) -> np.ndarray:
        before, after = self.successive
        return self.codes(column)[before] != self.codes(column)[after]

    def steps(self, column: int) -> np.ndarray:
        before, after = self.successive
        return self.table.values[after, column] - self.table.values[before, column]

    def is_constant_for_each_learner(self, column: int) -> bool:
        return not self.changes(column).any()

    def has_long_stretches(self, column: int) -> bool:
        """Whether it changes less than a third as often as it would if each learner's trials were shuffled."""
        if len(self.table) < FEWEST_TRIALS or self.is_constant_for_each_learner(column):
            return False
        groups = self.groups([*self.learner_columns, column])
        share_like_each_trial = np.bincount(groups)[groups] / np.bincount(self.learners)[self.learners]
        return bool(3 * self.changes(column).sum() < (1 - share_like_each_trial).sum())

    def never_returns(self, column: int) -> bool:
        """Whether each of its values fills one unbroken stretch of the file."""
        return np.count_nonzero(np.diff(self.codes(column))) + 1 == self.count([column])

    def counts_up(self, column: int) -> bool:
        """As a trial counter or a clock does, although it may start again."""
        steps = self.steps(column)
        steps = steps[~np.isnan(steps)]
        if self.table.columns[column].levels or len(steps) < FEWEST_TRIALS - 1:
            return False
        return bool(np.mean(steps > 0) >= COUNTING_SHARE)

    def repeats_within_learners(self, columns: Sequence[int]) -> bool:
        """Among the rows that have a value in the last of the columns."""
        groups = self.groups([*self.learner_columns, *columns])[~np.isnan(self.table.values[:, columns[-1]])]
        return len(np.unique(groups)) < len(groups)

    def where_known(self, column: int) -> "TrialStructure":
        """Of the rows that have a value in the column."""
        known = np.flatnonzero(~np.isnan(self.table.values[:, column]))
        return (
            self
            if len(known) in (0, len(self.table))
            else TrialStructure(self.table.with_rows(known), self.learner_columns)
        )

    def separates(self, column: int, keys: Sequence[int]) -> bool:
        """Whether the same trial number or item comes again for a learner, and it is this column that differs.

        A reaction time differs too, so the column may have only about as many values as there are repeats.
        """
        groups = self.groups([*self.learner_columns, *keys])
        repeats = np.bincount(groups).max()
        if not keys or repeats == 1 or self.repeats_within_learners([*keys, column]):
            return False
        values = self.count([*self.learner_columns, column]) / self.count(self.learner_columns)
        return bool(values <= 2 * repeats)

    def changes_only_at_restarts(self, column: int, counter: int) -> bool:
        changes = self.changes(column)
        return bool(changes.any() and (self.steps(counter)[changes] < 0).all())

    def has_many_values(self, column: int) -> bool:
        values = self.count([column])
        is_numbers = not self.table.columns[column].levels
        return values > MOST_LEVELS or (is_numbers and values > 2 and not self.mostly_repeat([column]))

    def has_a_long_right_tail(self, column: int) -> bool:
        """As reaction times have."""
        low, middle, high = np.nanquantile(self.table.values[:, column], (0.02, 0.5, 0.98))
        return bool(low > 0 and high - middle > 1.5 * (middle - low))

    def mostly_repeat(self, columns: Sequence[int]) -> bool:
        """Whether each learner meets their combinations twice on average, as happens to a set of stimuli."""
        return 2 * self.count([*self.learner_columns, *columns]) <= len(self.table)

    def is_balanced(self, columns: Sequence[int]) -> bool:
        """Whether each learner meets their combinations far more evenly than by chance, as in a design of blocks."""
        from scipy.special import chdtr

        groups = self.groups([*self.learner_columns, *columns])
        first_rows, meetings = np.unique(groups, return_index=True, return_counts=True)[1:]
        learners = self.learners[first_rows]
        expected = (np.bincount(self.learners) / np.bincount(learners))[learners]
        chi_squared, freedom = np.sum((meetings - expected) ** 2 / expected), len(meetings) - learners.max() - 1
        is_even = chi_squared < UNEVENNESS * freedom and chdtr(freedom, chi_squared) < CHANCE_OF_BALANCE
        return bool(chi_squared == 0 or is_even)

    def is_met_by_every_learner(self, column: int) -> bool:
        """Whether nearly all its values are, as items are and reaction times are not."""
        return self.count([*self.learner_columns, column]) >= 0.9 * self.count(self.learner_columns) * self.count(
            [column]
        )

    def goes_round(self, column: int) -> bool:
        """Whether its values mostly come in the same turn again and again."""
        codes, period = self.codes(column), self.count([column])
        if period < 2 or len(codes) < max(2 * period, FEWEST_TRIALS):
            return False
        successors = np.unique(codes[:-1] * period + codes[1:], return_counts=True)
        commonest = np.zeros(period)
        np.maximum.at(
            commonest, successors[0] // period, successors[1] * (successors[0] // period != successors[0] % period)
        )
        return bool(commonest.sum() >= TURN_TAKING_SHARE * (len(codes) - 1))

    def is_numbering(self, column: int) -> bool:
        """Whether its values are 1, 2, 3 and so on, or the same from 0."""
        numbers = self.table.levels(column) if self.is_whole_numbers(column) else []
        return bool(numbers) and numbers[0] in (0, 1) and numbers[-1] - numbers[0] == len(numbers) - 1

    def follows_linearly(self, column: int, other: int) -> bool:
        """Within each learner, as a standardised copy of a rating does."""
        steps, others = self.steps(column), self.steps(other)
        known = ~np.isnan(steps + others)
        if known.sum() < FEWEST_TRIALS or self.count([other]) < 3:
            return False
        learners = self.learners[self.successive[0][known]]
        across, own, theirs = (
            np.bincount(learners, first[known] * second[known])
            for first, second in ((steps, others), (steps, steps), (others, others))
        )
        return bool(own.any() and (across**2 >= 0.999 * own * theirs).all() and (own[theirs > 0] > 0).all())

    def is_whole_numbers(self, column: int) -> bool:
        return not self.table.columns[column].levels and not (self.table.values[:, column] % 1 > 0).any()

    def is_digits_of_features(self, column: int) -> bool:
        """As 011 or 121 is: several digits that each vary, among very few."""
        if not self.is_whole_numbers(column) or not 4 <= self.count([column]) <= 2**MOST_LEVELS:
            return False
        texts = [f"{value:.0f}" for value in self.table.levels(column)]
        width = max(map(len, texts))
        digits = np.array([list(text.zfill(width)) for text in texts])
        lost_zeros = min(map(len, texts)) < width
        are_few = set(digits.flat) == {"0", "1"} if lost_zeros else len(set(digits.flat)) <= 3
        return 1 < width < len(texts) and are_few and all(len(set(place)) > 1 for place in digits.T)
