"""How much of a study is done, and how long the rest will take."""

import math
from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from cogsim.errors import plural

MINUTE, HOUR, DAY = 60, 3600, 86400
SECONDS_BEFORE_ESTIMATING = 2.0  # an earlier estimate would mostly measure the loading of code
SAME_MOMENT_SECONDS = 0.1  # a worker begins its next job a little before its result is noted
MIN_SECONDS_OF_PACE = 1.0  # how long a job must have been seen to progress before its own pace is used
MIN_SHARE_LEFT = 0.25  # a job that is overdue, and does not report its progress, is given this much of its time again
SMOOTHING_SECONDS = 3.0  # the time constant with which the expected finish follows new estimates
RISE_TO_SHOW = 1.2  # the time that is shown goes up only if the estimate is too long for it by this factor
# Times up to the first of each pair are rounded to a multiple of the second. Longer ones are rounded to days.
ROUNDING = ((MINUTE, 10), (10 * MINUTE, MINUTE), (HOUR, 5 * MINUTE), (3 * HOUR, HOUR // 2), (2 * DAY, HOUR))


class Underway(NamedTuple):
    """The news of a job that is being computed."""

    piece: int  # its index
    seconds: float  # for which it has run
    share_done: float  # 0 if it does not report its progress


@dataclass
class Durations:
    """How long the finished jobs of one kind took."""

    first: float  # any others that were a worker's first job are left out
    later_total: float = 0.0
    later_count: int = 0

    @property
    def usual(self) -> float:
        """Their mean. Those that also had to load code count only until there are others."""
        return self.later_total / self.later_count if self.later_count else self.first


class TimeLeft:
    """Estimates the time that a study's unfinished jobs will take. `kinds` has the kind of each, by its index.

    A job that reports its progress is expected to keep its pace. Any other is expected to take as long as those of its
    kind did or, if there are none yet, as the average kind. The work is shared among as many workers as have been busy
    on average. Every `now` is a time in seconds, on any one clock.
    """

    def __init__(self, kinds: Mapping[int, Hashable]) -> None:
        self._kinds = dict(kinds)
        self._unfinished = Counter(kinds.values())
        self._durations: dict[Hashable, Durations] = {}
        self._latest: dict[int, Underway] = {}
        self._advances: dict[int, tuple[Underway, Underway]] = {}  # the first and last news that a job had advanced
        self._began: float | None = None  # when the present workers began their first job
        self._first_finish = math.inf  # when they finished one
        self._busy_seconds = 0.0  # that they spent on the jobs that they have finished
        self._expected_finish: float | None = None
        self._estimated_at = 0.0
        self._shown_seconds = 0

    def change_workers(self) -> None:
        """Forget the jobs that are under way and how many workers there are, since others will take over."""
        self._latest.clear()
        self._advances.clear()
        self._began, self._first_finish, self._busy_seconds, self._expected_finish = None, math.inf, 0.0, None

    def note_progress(self, news: Underway, now: float) -> None:
        if news.piece not in self._kinds:  # the news came after the result
            return
        if self._began is None:
            self._began = now - news.seconds
        self._latest[news.piece] = news
        if news.share_done:
            first, last = self._advances.get(news.piece, (news, news))
            self._advances[news.piece] = first, news if news.share_done > last.share_done else last

    def note_finish(self, piece: int, seconds: float | None, now: float) -> None:
        """Note that a job is over. `seconds` is how long it took, or None if it failed."""
        kind = self._kinds.pop(piece)
        self._unfinished[kind] -= 1
        latest = self._latest.pop(piece, None)
        self._advances.pop(piece, None)
        if seconds is None:
            self._busy_seconds += latest.seconds if latest else 0.0
            return
        if self._began is None:
            self._began = now - seconds
        self._busy_seconds += seconds
        if kind not in self._durations:
            self._durations[kind] = Durations(seconds)
        elif now - seconds > self._first_finish - SAME_MOMENT_SECONDS:  # or else it was a worker's first job
            self._durations[kind].later_total += seconds
            self._durations[kind].later_count += 1
        self._first_finish = min(self._first_finish, now)

    @property
    def pieces_left(self) -> float:
        """How many jobs are left, with those under way counted in part."""
        return len(self._kinds) - sum(news.share_done for news in self._latest.values())

    def _seconds_left_at_own_pace(self, news: Underway) -> float | None:
        """Return the time that a job under way still needs, or None if it has not shown its pace."""
        first, last = self._advances.get(news.piece, (news, news))
        if last.seconds - first.seconds < MIN_SECONDS_OF_PACE:
            return None
        seconds_for_all = (last.seconds - first.seconds) / (last.share_done - first.share_done)
        return max((1 - last.share_done) * seconds_for_all - (news.seconds - last.seconds), 0.0)

    def seconds(self, now: float) -> float | None:
        """Return the time that is left by the latest news, or None if it is too early to tell."""
        if self._began is None or now - self._began < SECONDS_BEFORE_ESTIMATING:
            return None
        usual = {kind: durations.usual for kind, durations in self._durations.items()}
        left_of_underway = {piece: self._seconds_left_at_own_pace(news) for piece, news in self._latest.items()}
        for piece, left in left_of_underway.items():
            if left is not None:
                usual.setdefault(self._kinds[piece], self._latest[piece].seconds + left)
        knows_a_pace = any(left is not None for left in left_of_underway.values())
        if not knows_a_pace and now - self._first_finish < SECONDS_BEFORE_ESTIMATING:
            return None
        of_unknown_kind = fmean(usual.values())

        waiting = self._unfinished - Counter(self._kinds[piece] for piece in self._latest)
        work = sum(count * usual.get(kind, of_unknown_kind) for kind, count in waiting.items())
        longest = max((usual.get(kind, of_unknown_kind) for kind in waiting), default=0.0)
        for piece, left in left_of_underway.items():
            if left is None:
                so_far = self._latest[piece].seconds
                left = max(usual.get(self._kinds[piece], of_unknown_kind) - so_far, MIN_SHARE_LEFT * so_far)
            work += left
            longest = max(longest, left)
        busy_seconds = self._busy_seconds + sum(news.seconds for news in self._latest.values())
        if not busy_seconds:
            return None
        return max(work * (now - self._began) / busy_seconds, longest)  # no job can be shared among workers

    def in_words(self, now: float) -> str:
        """Return a phrase such as "about 3 minutes left", which changes seldom, or "" if it is too early to tell."""
        seconds = self.seconds(now)
        if seconds is not None:
            self._follow(seconds, now)
        return "" if self._expected_finish is None else f"{duration_in_words(self._shown_seconds)} left"

    def _follow(self, seconds: float, now: float) -> None:
        """Move the expected finish towards a new estimate, and change the time that is shown if it is now wrong."""
        if self._expected_finish is None:
            self._expected_finish, self._shown_seconds = now + seconds, rounded(seconds)
        weight = min((now - self._estimated_at) / SMOOTHING_SECONDS, 1.0)
        self._expected_finish += weight * (now + seconds - self._expected_finish)
        self._estimated_at = now
        smoothed = max(self._expected_finish - now, 0.0)
        if rounded(smoothed) < self._shown_seconds or rounded(smoothed / RISE_TO_SHOW) > self._shown_seconds:
            self._shown_seconds = rounded(smoothed)


def rounded(seconds: float) -> int:
    """Round a time to no more precision than an estimate of that length deserves."""
    step = next((step for limit, step in ROUNDING if seconds <= limit), DAY)
    return step * round(seconds / step)


def duration_in_words(seconds: int) -> str:
    """Return a rounded time as a phrase, such as "about 40 seconds" or "about 1.5 hours"."""
    if not seconds:
        return "a few seconds"
    if seconds < MINUTE:
        return f"about {seconds} seconds"
    if seconds < HOUR:
        return f"about {plural(seconds // MINUTE, 'minute')}"
    if seconds % HOUR:
        return f"about {seconds / HOUR:g} hours"
    return f"about {plural(seconds // HOUR, 'hour') if seconds < 2 * DAY else plural(seconds // DAY, 'day')}"
