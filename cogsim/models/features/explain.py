"""The decisions of a chain over features, in words."""

from typing import TYPE_CHECKING, Any

from cogsim import compiled
from cogsim.engine.decision import Decision
from cogsim.errors import plural
from cogsim.models.base import decisions

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord


def explain(record: "DecisionRecord", sampler: Any) -> Decision:
    step = decisions.step_info(record)
    move, options, chosen = step.move, step.options, step.chosen
    moves, part = compiled.priors.ibp, sampler.component_noun
    if move == moves.CELL:
        name, verb = (
            sampler.data.item(step.item, sampler.noun),
            (("still lacks", "took"), ("dropped", "kept"))[step.previous][chosen],
        )
        return decisions.gibbs(
            record,
            f"Does {name} have {part} {step.feature + 1}?",
            ("lacks it", "has it"),
            f"It {verb} {part} {step.feature + 1}.",
            legend=sampler.cell_legend(plural(step.count, "other owner")),
            groups=(None, step.feature),
            items=(step.item,),
            features=(step.feature,),
        )
    if move == moves.SINGLES:
        name = sampler.data.item(step.item, sampler.noun)
        rate = "a rate that is less in a large category" if sampler.grouped else "α ÷ N"
        return decisions.gibbs(
            record,
            f"New features for {name}",
            [f"{count} new" for count in range(options)],
            f"It has {plural(chosen, 'feature')} of its own; it had {step.previous}.",
            legend=f"Features that no other item owns. Prior: Poisson({rate}). Fit: with their images summed out.",
            items=(step.item,),
        )
    if move == moves.BIRTH:
        items = tuple(dict.fromkeys((step.item, step.second_item)))
        names = " and ".join(sampler.data.item(item, sampler.noun) for item in items)
        if step.feature < 0:
            return decisions.idle(f"Delete one of the {part}s of just {names}?", "There is none.", items=items)
        subject = (
            f"A new {part} for just {names}?"
            if step.is_birth
            else f"Delete {part} {step.feature + 1}, of just {names}?"
        )
        return decisions.metropolis(
            record, subject, "add" if step.is_birth else "delete", items=items, features=(step.feature,)
        )
    if move == moves.MARKS:
        return Decision(
            f"Redraw the image of feature {step.feature + 1}",
            ("before", "after"),
            ("log prior", "log fit"),
            record.table[:2, :2].copy(),
            1,
            f"Each pixel was drawn given the feature's {plural(step.count, 'owner')}.",
            legend="Prior: of all feature images. Fit: of all the data.",
            features=(step.feature,),
        )
    if move == moves.RECOMBINE:
        return explain_recombination(
            record,
            part,
            step.kind,
            step.feature,
            [k for k in (step.second_feature, step.third_feature) if k >= 0],
            options > 0,
        )
    return (
        decisions.redrawn(record, sampler.hyperparameters[step.hyperparameter])
        if move == moves.LEARN
        else decisions.sweep_cut_short()
    )


def explain_recombination(
    record: "DecisionRecord", part: str, kind: int, k: int, hosts: list[int], possible: bool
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
    split = verb in ("extract", "detach") and bool(hosts) and bool(decisions.step_info(record).chosen)
    return decisions.metropolis(record, subject, verb, features=(k, *hosts), split=split)
