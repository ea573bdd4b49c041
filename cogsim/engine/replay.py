"""Reading a run's history: the log of its changes, the calls that repeat it, and whether it continues another run."""

from collections.abc import Iterator, Sequence
from itertools import count, pairwise
from typing import Any, Literal, NamedTuple

import numpy as np

from cogsim.data.matching import rows_by_name_or_position
from cogsim.data.table import Table
from cogsim.engine.history import Intervention, Position, Segment
from cogsim.engine.params import changes_in_words
from cogsim.engine.protocol import Inputs
from cogsim.engine.storage.project import ProjectEntry

Action = tuple[Any, ...]  # the name of a method of `Run`, or "forward" for several steps, then its arguments
SHORT_LABELS = {"choose": "forced", "move": "moved", "flip": "flipped"}


class LogEntry(NamedTuple):
    """One line of a run's log: a change that the user made, and the position at which it was made."""

    position: Position
    brief: str  # a short label for the timeline
    description: str
    kind: Literal["parameters", "edit", "by hand"]


class RecordedEdit(NamedTuple):
    """The arguments of `Run.edit` that make an edit again."""

    data: Table
    inputs: Inputs
    rows: list[int] | None
    keep_estimates: bool


def change_log(segments: Sequence[Segment]) -> list[LogEntry]:
    """Return every change of parameters, edit and intervention in a run, in order. A whole drag counts as one edit."""
    log: list[LogEntry] = []
    for previous, segment in pairwise([*segments[:1], *segments]):
        if changed := changes_in_words(segment.params, previous.params):
            log.append(LogEntry(segment.chains[0].start, changed, f"set {changed}", "parameters"))
        if segment.edit:
            continues_drag = previous.setup.estimated_from is not None and log[-1].kind == "edit"
            position = log.pop().position if continues_drag else segment.chains[0].start
            log.append(LogEntry(position, "edited", segment.edit.said, "edit"))
        for index, history in enumerate(segment.chains):
            which_chain = f" in chain {index + 1}" if len(segment.chains) > 1 else ""
            for intervention in history.interventions:
                position = history.start._replace(decisions=intervention.at)
                log.append(
                    LogEntry(position, SHORT_LABELS[intervention.verb], intervention.said + which_chain, "by hand")
                )
    return log


def position_in_words(position: Position, one_pass: bool) -> str:
    """Say when something happened in a run, such as 'after sweep 12' or 'at the start'."""
    if not position.decisions:
        return "at the start"
    if one_pass:
        return f"after decision {position.decisions:,}"
    return f"in sweep {position.sweep + 1:,}" if position.step else f"after sweep {position.sweep:,}"


def actions_of(entry: ProjectEntry, one_pass: bool) -> list[Action]:
    """Return the calls, such as ("sweep", 100), that repeat a saved run from a new one with its first set-up.

    The argument of "edit" is an index into `edits_of(entry)`.
    """
    actions: list[Action] = []
    shown = 0
    for chain, action in one_pass_actions(entry.segments[0]) if one_pass else markov_chain_actions(entry.segments):
        if chain is not None and chain != shown:
            actions.append(("show_chain", chain))
            shown = chain
        if action not in (("forward", 0), ("sweep", 0)):
            actions.append(action)
    if shown != entry.shown:
        actions.append(("show_chain", entry.shown))
    return actions


def edits_of(entry: ProjectEntry) -> list[RecordedEdit]:
    """Return the edits that were made to a run's stimuli, in order."""
    edits = []
    for previous, segment in pairwise(entry.segments):
        if segment.edit:
            setup = segment.setup
            is_usual = np.array_equal(
                segment.edit.earlier_rows, rows_by_name_or_position(setup.data, previous.setup.data)
            )
            rows = None if is_usual else segment.edit.earlier_rows.tolist()
            edits.append(RecordedEdit(setup.data, setup.inputs, rows, setup.estimated_from is not None))
    return edits


def one_pass_actions(segment: Segment) -> Iterator[tuple[None, Action]]:
    """Yield the calls, such as ("forward", 5), that repeat a run which takes in its observations once.

    Each is paired with None in place of a chain's index, since such a run has only one chain.
    """
    (history,) = segment.chains
    decisions_made = 0
    for at, option in history.forced_choices.items():
        yield None, ("forward", at - decisions_made)
        yield None, ("step", option)
        decisions_made = at + 1
    if history.end.sweep:
        yield None, ("sweep", 1)
    else:
        yield None, ("forward", history.end.decisions - decisions_made)


def markov_chain_actions(segments: Sequence[Segment]) -> Iterator[tuple[int | None, Action]]:
    """Yield the calls, such as ("sweep", 100), that repeat a run of Markov chains, as pairs of an index and a call.

    The index is that of the chain that must be selected for the call, or None if the call applies to all.
    """
    edit_numbers = count()
    for previous, segment in pairwise([*segments[:1], *segments]):
        if changed := segment.params.differences(previous.params):
            yield None, ("set", changed)
        if segment.edit:
            yield None, ("edit", next(edit_numbers))
        made_forced_choice = [
            bool(history.forced_choices) and history.end != history.start for history in segment.chains
        ]
        for index, history in enumerate(segment.chains):
            for intervention in history.interventions:
                if made_forced_choice[index]:
                    yield index, ("step", *intervention.arguments)
                elif intervention.verb != "choose":
                    yield index, (intervention.verb, *intervention.arguments)
        start, end = segment.chains[0].start.sweep, segment.chains[0].end.sweep
        if end > start:
            if any(made_forced_choice):  # that choice may itself have ended a sweep, so sweeps cannot be counted
                yield None, ("until", "sweep", end)
            else:
                yield None, ("sweep", end - start)
        for index, history in enumerate(segment.chains):
            steps = history.end.step
            if end <= start:
                steps -= history.start.step
                if made_forced_choice[index]:
                    steps -= 1
            if steps:
                yield index, ("forward", steps)


def is_continuation_of(longer: Sequence[Segment], shorter: Sequence[Segment]) -> bool:
    """Return whether the history `longer` passed through all of `shorter`, so that going back along it leads there."""
    if not shorter or len(longer) < len(shorter) or longer[0].setup.seed != shorter[0].setup.seed:
        return False
    for long_segment, short_segment in zip(longer, shorter, strict=False):
        if long_segment is short_segment:
            continue
        if not long_segment.setup.has_same_posterior_as(short_segment.setup):
            return False
        if len(long_segment.chains) != len(short_segment.chains):
            return False
        for long, short in zip(long_segment.chains, short_segment.chains, strict=True):
            if long.start != short.start or long.end < short.end:
                return False
            if interventions_up_to(long.interventions, short.end) != interventions_up_to(
                short.interventions, short.end
            ):
                return False
    return True


def is_same_history(ours: Sequence[Segment], theirs: Sequence[Segment]) -> bool:
    return is_continuation_of(ours, theirs) and is_continuation_of(theirs, ours)


def interventions_up_to(interventions: Sequence[Intervention], position: Position) -> list[Intervention]:
    """Return those of the user's interventions that have taken effect when a chain is at this position.

    Moving an item or flipping a feature takes effect at once. A forced choice does so only when its decision has been
    made.
    """
    now = position.decisions
    return [each for each in interventions if each.at < now or (each.at == now and each.verb != "choose")]
