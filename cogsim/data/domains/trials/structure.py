"""Statistical patterns in the columns of a table of trials, which hint at what each is for. Headings are not used."""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from cogsim.data.table import Table

MIN_TRIALS = 10  # in a shorter table, any of these patterns may be chance
MAX_LEVELS = 12  # a designed feature has at most this many levels, and a column with more has "many values"
MIN_CYCLING_FRACTION = 0.85  # where participants take turns, at least this fraction of the rows follow the usual order
MAX_UNEVENNESS = 0.15  # chi-squared per degree of freedom that a few lost trials leave; random draws leave about 1
BALANCE_P_VALUE = 0.001  # counts so even that random draws give them less often than this were designed
MIN_RISING_FRACTION = 0.8  # at least this fraction of a counter's steps go up


class TrialStructure:
    """Tests for patterns in the columns of a table of trials, such as counting up. Methods take columns by index.

    A learner is one sequence of trials. `learner_columns` are the columns that tell learners apart, such as the
    participant and the condition.
    """

    def __init__(self, table: Table, learner_columns: Sequence[int] = ()) -> None:
        self.table = table
        self.learner_columns = list(learner_columns)
        self.codes = cache(self._codes)
        self._groups = cache(self._find_groups)

    def _codes(self, column: int) -> np.ndarray:
        """Return each row's index among the sorted distinct values of the column."""
        return np.unique(self.table.values[:, column], return_inverse=True)[1]  # all missing cells share a code

    def groups(self, columns: Sequence[int]) -> np.ndarray:
        """Return a group number for each row, which is the same for rows that agree in all these columns."""
        return self._groups(*columns)

    def _find_groups(self, *columns: int) -> np.ndarray:
        if not columns:
            return np.zeros(len(self.table), dtype=np.int64)
        *others, last = columns
        codes = self.codes(last)
        if not others:
            return codes
        return np.unique(self.groups(others) * (codes.max() + 1) + codes, return_inverse=True)[1]

    def count_distinct(self, columns: Sequence[int]) -> int:
        """Return the number of distinct combinations of values in these columns."""
        return int(self.groups(columns).max()) + 1

    def determines(self, columns: Sequence[int], other: int) -> bool:
        """True if rows that agree in all of `columns` always agree in the column `other` too."""
        return self.count_distinct([*columns, other]) == self.count_distinct(columns)

    def is_function_of(self, column: int, columns: Sequence[int]) -> bool:
        """True if `columns` determine `column`, and their combinations recur too often for that to be an accident."""
        return len(self.table) >= max(MIN_TRIALS, 2 * self.count_distinct(columns)) and self.determines(columns, column)

    @cached_property
    def learners(self) -> np.ndarray:
        """For each row, a number for the learner (one participant in one condition) whose trial it is."""
        return self.groups(self.learner_columns)

    @cached_property
    def consecutive_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """Every pair of consecutive trials of one learner, as two arrays: the earlier rows and the later rows."""
        order = np.argsort(self.learners, kind="stable")
        same_learner = np.diff(self.learners[order]) == 0
        return order[:-1][same_learner], order[1:][same_learner]

    def changes(self, column: int) -> np.ndarray:
        """Return, for each pair of consecutive trials of a learner, whether the column's value differs between them."""
        before, after = self.consecutive_rows
        return self.codes(column)[before] != self.codes(column)[after]

    def steps(self, column: int) -> np.ndarray:
        """Return, for each pair of consecutive trials of a learner, the column's later value minus its earlier one."""
        before, after = self.consecutive_rows
        return self.table.values[after, column] - self.table.values[before, column]

    def is_constant_for_each_learner(self, column: int) -> bool:
        return not self.changes(column).any()

    def has_long_stretches(self, column: int) -> bool:
        """True if the column changes, but under a third as often as it would if each learner's trials were shuffled."""
        if len(self.table) < MIN_TRIALS or self.is_constant_for_each_learner(column):
            return False
        groups = self.groups([*self.learner_columns, column])
        fraction_with_same_value = np.bincount(groups)[groups] / np.bincount(self.learners)[self.learners]
        return bool(3 * self.changes(column).sum() < (1 - fraction_with_same_value).sum())

    def never_returns(self, column: int) -> bool:
        """True if each of the column's values fills one unbroken stretch of rows, and never comes back later."""
        return np.count_nonzero(np.diff(self.codes(column))) + 1 == self.count_distinct([column])

    def counts_up(self, column: int) -> bool:
        """True if the column rises on most of a learner's trials, as a counter or a clock does, even if it restarts."""
        steps = self.steps(column)
        steps = steps[~np.isnan(steps)]
        if self.table.columns[column].levels or len(steps) < MIN_TRIALS - 1:
            return False
        return bool(np.mean(steps > 0) >= MIN_RISING_FRACTION)

    def repeats_within_learners(self, columns: Sequence[int]) -> bool:
        """True if some learner has two trials that agree in all these columns.

        Rows with a missing cell in the last of the columns are not counted.
        """
        groups = self.groups([*self.learner_columns, *columns])[~np.isnan(self.table.values[:, columns[-1]])]
        return len(np.unique(groups)) < len(groups)

    def where_known(self, column: int) -> "TrialStructure":
        """Return a `TrialStructure` for only the rows that have a value in the column, or for all of them
        if none has.
        """
        known = np.flatnonzero(~np.isnan(self.table.values[:, column]))
        if len(known) in (0, len(self.table)):
            return self
        return TrialStructure(self.table.with_rows(known), self.learner_columns)

    def separates(self, column: int, keys: Sequence[int]) -> bool:
        """True if a learner has several rows that agree in the columns `keys`, and `column` tells those rows apart.

        For example, a block number tells apart the rows with the same trial number. A reaction time would too, so a
        learner may have at most twice as many values of `column`, on average, as the most rows that agree.
        """
        groups = self.groups([*self.learner_columns, *keys])
        repeats = np.bincount(groups).max()
        if not keys or repeats == 1 or self.repeats_within_learners([*keys, column]):
            return False
        values = self.count_distinct([*self.learner_columns, column]) / self.count_distinct(self.learner_columns)
        return bool(values <= 2 * repeats)

    def changes_only_at_restarts(self, column: int, counter: int) -> bool:
        """True if the column changes at least once, and only where the column `counter` goes down."""
        changes = self.changes(column)
        return bool(changes.any() and (self.steps(counter)[changes] < 0).all())

    def has_many_values(self, column: int) -> bool:
        """True if the column has more values than a designed feature would, or holds numbers that seldom recur."""
        values = self.count_distinct([column])
        is_numbers = not self.table.columns[column].levels
        return values > MAX_LEVELS or (is_numbers and values > 2 and not self.mostly_repeat([column]))

    def has_a_long_right_tail(self, column: int) -> bool:
        """True if the column's values are positive and skewed to the right, as reaction times are."""
        low, middle, high = np.nanquantile(self.table.values[:, column], (0.02, 0.5, 0.98))
        return bool(low > 0 and high - middle > 1.5 * (middle - low))

    def mostly_repeat(self, columns: Sequence[int]) -> bool:
        """True if learners meet each combination of these columns twice or more on average, as they do stimuli."""
        return 2 * self.count_distinct([*self.learner_columns, *columns]) <= len(self.table)

    def is_balanced(self, columns: Sequence[int]) -> bool:
        """True if each learner meets the combinations of these columns far more evenly than by chance, as in blocks.

        The test is a chi-squared statistic against equal counts, which must be 0 or improbably small.
        """
        from scipy.special import chdtr

        groups = self.groups([*self.learner_columns, *columns])
        first_rows, observed = np.unique(groups, return_index=True, return_counts=True)[1:]
        learners = self.learners[first_rows]
        expected = (np.bincount(self.learners) / np.bincount(learners))[learners]
        chi_squared = np.sum((observed - expected) ** 2 / expected)
        degrees_of_freedom = len(observed) - learners.max() - 1
        is_even = (
            chi_squared < MAX_UNEVENNESS * degrees_of_freedom
            and chdtr(degrees_of_freedom, chi_squared) < BALANCE_P_VALUE
        )
        return bool(chi_squared == 0 or is_even)

    def is_met_by_every_learner(self, column: int) -> bool:
        """True if the learners each meet nearly all of the column's values, as with items but not reaction times."""
        pairs_met = self.count_distinct([*self.learner_columns, column])
        return pairs_met >= 0.9 * self.count_distinct(self.learner_columns) * self.count_distinct([column])

    def is_cyclic(self, column: int) -> bool:
        """True if the column's values mostly follow each other in a fixed cycle down the rows, such as A B C A B C."""
        codes = self.codes(column)
        period = self.count_distinct([column])
        if period < 2 or len(codes) < max(2 * period, MIN_TRIALS):
            return False
        transitions, counts = np.unique(codes[:-1] * period + codes[1:], return_counts=True)
        before, after = np.divmod(transitions, period)
        is_change = before != after
        commonest = np.zeros(period)  # for each value, how often its commonest successor, other than itself, follows it
        np.maximum.at(commonest, before[is_change], counts[is_change])
        return bool(commonest.sum() >= MIN_CYCLING_FRACTION * (len(codes) - 1))

    def is_numbering(self, column: int) -> bool:
        """True if the column's distinct values are consecutive whole numbers that start from 0 or 1."""
        numbers = self.table.levels(column) if self.is_whole_numbers(column) else []
        return bool(numbers) and numbers[0] in (0, 1) and numbers[-1] - numbers[0] == len(numbers) - 1

    def follows_linearly(self, column: int, other: int) -> bool:
        """True if `column` is a linear function of `other` within each learner, as a z-score is of a rating."""
        steps, other_steps = self.steps(column), self.steps(other)
        known = ~np.isnan(steps + other_steps)
        if known.sum() < MIN_TRIALS or self.count_distinct([other]) < 3:
            return False
        learners = self.learners[self.consecutive_rows[0][known]]
        cross_products, squares, other_squares = (
            np.bincount(learners, first[known] * second[known])
            for first, second in ((steps, other_steps), (steps, steps), (other_steps, other_steps))
        )
        return bool(
            squares.any()
            and (cross_products**2 >= 0.999 * squares * other_squares).all()
            and (squares[other_squares > 0] > 0).all()
        )

    def is_whole_numbers(self, column: int) -> bool:
        return not self.table.columns[column].levels and not (self.table.values[:, column] % 1 > 0).any()

    def is_digits_of_features(self, column: int) -> bool:
        """True if the column holds codes like 011 or 121, in which each digit may be a separate feature."""
        if not self.is_whole_numbers(column) or not 4 <= self.count_distinct([column]) <= 2**MAX_LEVELS:
            return False
        texts = [f"{value:.0f}" for value in self.table.levels(column)]
        width = max(map(len, texts))
        digits = np.array([list(text.zfill(width)) for text in texts])
        lost_zeros = min(map(len, texts)) < width
        are_few = set(digits.flat) == {"0", "1"} if lost_zeros else len(set(digits.flat)) <= 3
        return 1 < width < len(texts) and are_few and all(len(set(place)) > 1 for place in digits.T)
