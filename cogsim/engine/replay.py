"""The line that a run has taken: what was changed on the way, the calls that retrace it, and where two part."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from cogsim.engine.history import Intervention, Place, Segment
from cogsim.engine.params import Params, as_text
from cogsim.engine.storage.project import Entry

Action = tuple[Any, ...]  # a method of Run, then its arguments
BRIEFLY = {"choose": "forced", "move": "moved", "flip": "flipped"}


class Logged(NamedTuple):
    place: Place
    brief: str
    said: str


def changes_in_words(params: Params, earlier: Params) -> str:
    specs = params.specs()
    return ", ".join(
        f"{specs[name].control.symbol or name} = {as_text(value, 3)}"
        for name, value in params.differences(earlier).items()
    )


def log_of(legs: Sequence[Segment]) -> list[Logged]:
    log = []
    for before, leg in pairwise([*legs[:1], *legs]):
        if changed := changes_in_words(leg.params, before.params):
            log.append(Logged(leg.chains[0].start, changed, f"set {changed}"))
        for index, history in enumerate(leg.chains):
            for each in history.interventions:
                place, chain = (
                    history.start._replace(decisions=each.at),
                    f" in chain {index + 1}" * bool(leg.chains[1:]),
                )
                log.append(Logged(place, BRIEFLY[each.verb], each.said + chain))
    return log


def place_in_words(place: Place, one_pass: bool) -> str:
    if not place.decisions:
        return "at the start"
    if one_pass:
        return f"after decision {place.decisions:,}"
    return f"in sweep {place.sweep + 1:,}" if place.step else f"after sweep {place.sweep:,}"


def actions_of(entry: Entry, one_pass: bool) -> list[Action]:
    """From a fresh run with the first leg's parameters."""
    actions, shown = list[Action](), 0
    for chain, action in retraced_pass(entry.legs[0]) if one_pass else retraced_chains(entry.legs):
        if chain not in (None, shown):
            actions.append(("show_chain", shown := chain))
        if action not in (("forward", 0), ("sweep", 0)):
            actions.append(action)
    return actions + [("show_chain", entry.shown)] * (shown != entry.shown)


def retraced_pass(leg: Segment) -> Iterator[tuple[Any, Action]]:
    (history,), made = leg.chains, 0
    for at, option in history.forced.items():
        yield None, ("forward", at - made)
        yield None, ("step", option)
        made = at + 1
    yield None, ("sweep", 1) if history.end.sweep else ("forward", history.end.decisions - made)


def retraced_chains(legs: Sequence[Segment]) -> Iterator[tuple[Any, Action]]:
    """Each action, after the chain that it must be done on."""
    for before, leg in pairwise([*legs[:1], *legs]):
        if changed := leg.params.differences(before.params):
            yield None, ("set", changed)
        forced = [bool(history.forced) and history.end != history.start for history in leg.chains]
        for index, history in enumerate(leg.chains):
            for each in history.interventions:
                if each.verb != "choose" or forced[index]:
                    yield index, ("step" if forced[index] else each.verb, *each.arguments)
        start, end = leg.chains[0].start.sweep, leg.chains[0].end.sweep
        if end > start:  # a forced choice may itself have ended a sweep
            yield None, ("until", "sweep", end) if any(forced) else ("sweep", end - start)
        for index, history in enumerate(leg.chains):
            if steps := history.end.step - (0 if end > start else history.start.step + forced[index]):
                yield index, ("forward", steps)


def covers(longer: Entry, shorter: Entry) -> bool:
    """Whether going back along one run leads to the other."""
    ours, theirs = longer.setup, shorter.setup
    alike = ours.data is theirs.data and (ours.inputs, ours.seed) == (theirs.inputs, theirs.seed)
    if not alike or len(longer.legs) < len(shorter.legs):
        return False
    for leg, part in zip(longer.legs, shorter.legs, strict=False):
        sampled = (leg.params.specs()[name].control.sampled_under for name in leg.params.differences(part.params))
        if any(sampled) or len(leg.chains) != len(part.chains):
            return False
        for whole, some in zip(leg.chains, part.chains, strict=True):
            made = [done_by(history.interventions, some.end) for history in (whole, some)]
            if whole.start != some.start or whole.end < some.end or made[0] != made[1]:
                return False
    return True


def done_by(interventions: Sequence[Intervention], place: Place) -> list[Intervention]:
    return [each for each in interventions if each.at < place.decisions + (each.verb != "choose")]
