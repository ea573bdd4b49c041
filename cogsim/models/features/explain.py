"""The decisions of a chain over features, in words."""

from typing import Any

from cogsim import compiled
from cogsim.engine.decision import Decision
from cogsim.errors import plural
from cogsim.models.base import decisions


def explain(tape: "compiled.runtime.decision_record.Tape", sampler: Any) -> Decision:
    move, options, chosen, (first, second, third, fourth) = decisions.facts(tape)
    moves, part = compiled.priors.ibp, sampler.part
    if move == moves.CELL:
        name, verb = (
            sampler.data.item(first, sampler.noun),
            (("still lacks", "took"), ("dropped", "kept"))[third][chosen],
        )
        return decisions.gibbs(
            tape,
            f"Does {name} have {part} {second + 1}?",
            ("lacks it", "has it"),
            f"It {verb} {part} {second + 1}.",
            legend=sampler.cell_legend(plural(fourth, "other owner")),
            groups=(None, second),
            items=(first,),
            features=(second,),
        )
    if move == moves.SINGLES:
        name = sampler.data.item(first, sampler.noun)
        rate = "a rate that is less in a large category" if sampler.grouped else "α ÷ N"
        return decisions.gibbs(
            tape,
            f"New features for {name}",
            [f"{count} new" for count in range(options)],
            f"It has {plural(chosen, 'feature')} of its own; it had {second}.",
            legend=f"Features that no other item owns. Prior: Poisson({rate}). Fit: with their images summed out.",
            items=(first,),
        )
    if move == moves.BIRTH:
        items = tuple(dict.fromkeys((first, second)))
        names = " and ".join(sampler.data.item(item, sampler.noun) for item in items)
        if third < 0:
            return decisions.idle(f"Delete one of the {part}s of just {names}?", "There is none.", items=items)
        subject = f"A new {part} for just {names}?" if fourth else f"Delete {part} {third + 1}, of just {names}?"
        return decisions.metropolis(tape, subject, "add" if fourth else "delete", items=items, features=(third,))
    if move == moves.MARKS:
        return Decision(
            f"Redraw the image of feature {first + 1}",
            ("before", "after"),
            ("log prior", "log fit"),
            tape.table[:2, :2].copy(),
            1,
            f"Each pixel was drawn given the feature's {plural(second, 'owner')}.",
            legend="Prior: of all feature images. Fit: of all the data.",
            features=(first,),
        )
    if move == moves.RECOMBINE:
        return explain_recombination(tape, part, first, second, [k for k in (third, fourth) if k >= 0], options > 0)
    return decisions.redrawn(tape, sampler.hypers[first]) if move == moves.LEARN else decisions.sweep_cut_short()


def explain_recombination(
    tape: "compiled.runtime.decision_record.Tape", part: str, kind: int, k: int, hosts: list[int], possible: bool
) -> Decision:
    if k < 0:
        return decisions.idle(f"Recombine {part}s?", f"There are too few {part}s for the move that was drawn.")
    named = f"{part}{'s' * (len(hosts) > 1)} {' and '.join(str(host + 1) for host in hosts)}"
    if kind == compiled.moves.feature_recombination.EXTRACT:
        verb, subject = "extract", f"Extract a new {part} from {named}?" if hosts else f"Add a new {part}?"
    elif kind == compiled.moves.feature_recombination.DISSOLVE:
        verb, subject = "dissolve", f"Dissolve {part} {k + 1} into {named}?" if hosts else f"Delete {part} {k + 1}?"
    elif kind == compiled.moves.feature_recombination.DETACH:
        verb, subject = "detach", f"Detach a new {part} from {named}?"
    elif kind == compiled.moves.feature_recombination.ABSORB:
        verb, subject = "absorb", f"Absorb {part} {k + 1} into {named}?"
    else:
        verb, subject = "exchange", f"Flip {named} for the owners of {part} {k + 1}?"
    if not possible:
        return decisions.idle(subject, "Their owners do not allow this move, so nothing changed.", features=(k, *hosts))
    split = verb in ("extract", "detach") and bool(hosts) and bool(decisions.facts(tape)[2])
    return decisions.metropolis(tape, subject, verb, features=(k, *hosts), split=split)
