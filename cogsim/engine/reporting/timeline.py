"""The traces of a whole run, with the changes that were made along the way, for the strip at the window's foot."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from cogsim.engine.history import Segment
from cogsim.engine.posterior import burn_in
from cogsim.engine.replay import change_log, position_in_words
from cogsim.engine.run import Run
from cogsim.engine.series import Arrays, concatenate_padded, stack_common_records
from cogsim.engine.storage.project import RunLineage

MarkKind = Literal["parameters", "edit", "by hand", "moment"]


class TimelineMark(NamedTuple):
    """A change that the user made to a run, or a moment of it that they named."""

    position: int
    kind: MarkKind
    brief: str
    description: str


@dataclass(frozen=True)
class Timeline:
    """The traces of a whole run, for plotting against the sweep or, in a one-pass run, against the observation."""

    unit: str  # the noun for what the positions count
    positions: np.ndarray
    traces: Arrays  # each has the axes chain × position
    now: int
    furthest: int  # the position that the run has been to; it is beyond `now` after going back
    end: int  # the position at which the run will finish; 0 if that is not known
    kept_from: int  # the end of the burn-in; summaries use what comes after it
    marks: list[TimelineMark]  # in order of position


def timeline_of(
    run: Run, max_points: int, future: Sequence[Segment] = (), moments: Sequence[RunLineage] = ()
) -> Timeline:
    """Return the traces of the whole run, across any changes, thinned to about `max_points` positions.

    `future` is the run's history from before it was taken back, if it has been, and `moments` are named points in it.
    """
    one_pass = run.algorithm.one_pass
    segments = future or run.chains.segments
    last = segments[-1].chains[run.chains.shown].end
    now, furthest = (run.position.decisions, last.decisions) if one_pass else (run.position.sweep, last.sweep)
    positions: list[np.ndarray] = [np.empty(0)]
    traces: dict[str, list[np.ndarray]] = {name: [np.empty((0, len(run.chains)))] for name in run.algorithm.traces}
    for segment in segments:
        start = segment.chains[0].start.sweep
        length = furthest if one_pass else segment.chains[0].end.sweep - start
        if not length:
            continue
        points = 2 + max_points * length // furthest
        common = stack_common_records([history.traces.evenly_spaced(1, length, points) for history in segment.chains])
        if len(common.numbers):
            positions.append(common.numbers + start)
            not_recorded = np.full((len(run.chains), len(common.numbers)), np.nan)  # as under other stimuli
            for name, pieces in traces.items():
                pieces.append(common.arrays.get(name, not_recorded).T)
    return Timeline(
        unit=run.algorithm.unit if one_pass else "sweep",
        positions=np.concatenate(positions),
        traces={name: concatenate_padded(pieces).T for name, pieces in traces.items()},
        now=now,
        furthest=max(now, furthest),
        end=(run.algorithm.length or 0) if one_pass else 0,
        kept_from=0 if one_pass else min(now, run.chain.history.start.sweep + burn_in(run.chains)),
        marks=marks_along(segments, moments, one_pass),
    )


def marks_along(segments: Sequence[Segment], moments: Sequence[RunLineage], one_pass: bool) -> list[TimelineMark]:
    marks = []
    for change in change_log(segments):
        position = change.position.decisions + 1 if one_pass else change.position.sweep
        description = f"{position_in_words(change.position, one_pass).capitalize()}, you {change.description}"
        marks.append(TimelineMark(position, change.kind, change.brief, description))
    for moment in moments:
        position = moment.position.decisions if one_pass else moment.position.sweep
        description = f"{moment.name}: {position_in_words(moment.position, one_pass)}"
        marks.append(TimelineMark(position, "moment", moment.name, description))
    return sorted(marks, key=lambda mark: mark.position)
