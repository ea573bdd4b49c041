"""Deciding which slow parts of the display to make afresh, and which to reuse.

The slow parts are the panels, the timeline and the diagnostics. When time is short, an earlier version of one is
reused, so that the window stays responsive and the sampler keeps most of the time.
"""

from collections.abc import Callable, Hashable
from enum import Enum, auto
from time import perf_counter
from typing import Any, NamedTuple, TypeVar

from cogsim import progress

Value = TypeVar("Value")
CHEAP_SECONDS = 0.012  # seconds; a part that takes longer is remade less often while the run is playing
ANSWER_SECONDS = 0.015  # when answering a command, the parts that do not fit in this time follow a moment later
MIN_LAG = 0.2  # seconds for which any part but the first view is reused, at least, at full speed
# Seconds for which a view may hold up the rest, if it is the first or has no older figure to show.
PATIENCE_SECONDS = 0.3
# The usual and the largest share of the time that one part may take, while playing at a set speed and at full speed.
PLAYING_SHARES = (1 / 15, 1 / 10)
FULL_SPEED_SHARES = (1 / 100, 1 / 20)


class Urgency(Enum):
    """How soon the window needs an update, which decides how far slow figures and diagnostics may lag behind."""

    NONE = auto()  # there is time to bring every part up to date
    ANSWER = auto()  # the user is waiting to see a command's effect, so the slow parts come later
    PLAYING = auto()  # the run is playing at a set speed, so the slow parts may lag
    FULL_SPEED = auto()  # the run is playing at full speed, so everything but the first view may lag


class CachedPart(NamedTuple):
    """The latest version of one thing that the window shows, such as a panel or the timeline, and its cost in time."""

    value: Any
    moment: Hashable = None  # identifies the state of the run that it shows
    began: float = 0.0  # when its making began, by `perf_counter`
    cost: float = 0.0  # how many seconds it took, apart from any other parts that it used


class PartCache:
    """Keeps the latest version of each slow part of the display.

    `is_command_waiting` returns whether a command is waiting for the worker thread, in which case slow parts give way.
    """

    def __init__(self, is_command_waiting: Callable[[], bool]) -> None:
        self._is_command_waiting = is_command_waiting
        self._parts: dict[Hashable, CachedPart] = {}
        self._used: set[Hashable] = set()
        # The rest describe the snapshot that is being made.
        self.lagging = False  # whether some part of it is out of date
        self._moment: Hashable = None
        self._hurry = Urgency.NONE
        self._began = 0.0
        self._seconds_spent = 0.0

    def clear(self) -> None:
        self._parts = {}

    def begin(self, moment: Hashable, hurry: Urgency) -> None:
        """Start on a snapshot of the state that `moment` identifies. Parts that were not used are dropped."""
        self._parts = {key: part for key, part in self._parts.items() if key in self._used}
        self._used = set()
        self._moment, self._hurry = moment, hurry
        self.lagging = False
        self._began = perf_counter()

    def keep(self, key: Hashable) -> None:
        """Keep a part for later, though this snapshot may not ask for it."""
        self._used.add(key)

    def drawn_or_older(
        self, key: Hashable, draw: Callable[[], Value], placeholder: Value, is_first: bool, pieces: int
    ) -> Value:
        """Return a panel from `draw`, or its previous version if that would hold up something more urgent.

        A slow panel is abandoned when a command is waiting. Any but the first is also abandoned when it would delay the
        answer to a command. The first is never abandoned unless it has an older version to show.
        """
        began = perf_counter()
        older = self._parts.get(key)
        may_give_up = older is not None or not is_first
        allowance = CHEAP_SECONDS if older and not is_first else PATIENCE_SECONDS
        given_up = False

        def should_give_up() -> bool:
            nonlocal given_up
            if may_give_up and perf_counter() > began + allowance:
                given_up |= self._is_command_waiting() or (self._hurry is Urgency.ANSWER and not is_first)
            return given_up

        with progress.watching(progress.cancelling_when(should_give_up)):
            value = self.made_or_reused(key, draw, is_first, pieces)
        if given_up:
            part = older or CachedPart(placeholder)
            value = part.value
            self.lagging = True
            self._parts[key] = part._replace(cost=max(part.cost, perf_counter() - began))
        return value

    def made_or_reused(
        self, key: Hashable, make: Callable[[], Value], is_first: bool = False, pieces: int = 1
    ) -> Value:
        """Return a part of the display, from `make` or from last time.

        The last version is reused if it is up to date, or if time is short. The longer a part takes to make, the longer
        it is reused, unless each of its `pieces` is quick. `is_first` marks the first panel, which is reused the least.
        """
        self.keep(key)
        last = self._parts.get(key)
        if last and (last.moment == self._moment or self._may_lag(last, is_first, pieces)):
            self.lagging |= last.moment != self._moment
            value: Value = last.value
            return value
        began, spent_before, was_lagging = perf_counter(), self._seconds_spent, self.lagging
        self.lagging = False
        value = make()
        seconds = perf_counter() - began
        # A value that came from a cache says nothing of what the next one will cost.
        cost = last.cost if last and value is last.value else seconds - (self._seconds_spent - spent_before)
        self._seconds_spent = spent_before + seconds
        # A part that was made from another that lags is itself out of date.
        self._parts[key] = CachedPart(value, None if self.lagging else self._moment, began, cost)
        self.lagging |= was_lagging
        return value

    def _may_lag(self, last: CachedPart, is_first: bool, pieces: int) -> bool:
        now, hurry = perf_counter(), self._hurry
        if hurry is Urgency.ANSWER or (hurry is Urgency.NONE and self._is_command_waiting()):
            return now + last.cost > self._began + ANSWER_SECONDS and not is_first
        if hurry is Urgency.FULL_SPEED and not is_first:
            return now < last.began + max(reuse_seconds(last.cost, *FULL_SPEED_SHARES), MIN_LAG)
        is_costly = last.cost > CHEAP_SECONDS * pieces
        return hurry is not Urgency.NONE and is_costly and now < last.began + reuse_seconds(last.cost, *PLAYING_SHARES)


def reuse_seconds(cost: float, usual_share: float, largest_share: float) -> float:
    """Return for how many seconds to reuse a part of the display, such as a figure, that takes `cost` seconds to make.

    Remaking the part normally takes `usual_share` of the time. If that would leave it over a second out of date, it may
    take more, up to `largest_share`.
    """
    return min(cost / usual_share, 1 + cost / largest_share)
