"""The feature sampler's decisions, in words."""

from collections.abc import Sequence

from cogsim import kernels
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.errors import plural
from cogsim.models import decisions
from cogsim.models.hyperparameters import Hyper


def explain(tape: "kernels.tape.Tape", data: Table, noun: str, hypers: Sequence[Hyper]) -> Decision:
    move, options, chosen, (first, second, third, fourth) = decisions.facts(tape)
    moves = kernels.ibp_gibbs
    if move == moves.CELL:
        name, verb = data.item(first, noun), (("still lacks", "took"), ("dropped", "kept"))[third][chosen]
        return decisions.gibbs(
            tape,
            f"Does {name} have feature {second + 1}?",
            ("lacks it", "has it"),
            decisions.sentence(f"{name} {verb} feature {second + 1}."),
            legend=f"Prior: {plural(fourth, 'other owner')} ÷ {len(data):,}. Fit: how well its features predict it.",
            groups=(None, second),
            items=(first,),
            features=(second,),
        )
    if move == moves.SINGLES:
        name = data.item(first, noun)
        return decisions.gibbs(
            tape,
            f"New features for {name}",
            [f"{count} new" for count in range(options)],
            decisions.sentence(f"{name} has {plural(chosen, 'feature')} of its own; it had {second}."),
            legend="Features that no other item owns. Prior: Poisson(α ÷ N). Fit: with their images summed out.",
            items=(first,),
        )
    if move == moves.IMAGES:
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
        return explain_recombination(tape, first, second, [k for k in (third, fourth) if k >= 0], options > 0)
    return decisions.redrawn(tape, hypers[first]) if move == moves.LEARN else decisions.sweep_cut_short()


def explain_recombination(tape: "kernels.tape.Tape", kind: int, k: int, hosts: list[int], possible: bool) -> Decision:
    if k < 0:
        return decisions.idle("Recombine features?", "There are too few features for the move that was drawn.")
    named = f"feature{'s' * (len(hosts) > 1)} {' and '.join(str(host + 1) for host in hosts)}"
    if kind == kernels.recombination.EXTRACT:
        verb, subject = "extract", f"Extract a new feature from {named}?" if hosts else "Add a new feature?"
    elif kind == kernels.recombination.DISSOLVE:
        verb, subject = "dissolve", f"Dissolve feature {k + 1} into {named}?" if hosts else f"Delete feature {k + 1}?"
    else:
        verb, subject = "exchange", f"Flip {named} for the owners of feature {k + 1}?"
    if not possible:
        return decisions.idle(subject, "Their owners do not allow this move, so nothing changed.", features=(k, *hosts))
    return decisions.metropolis(tape, subject, verb, features=(k, *hosts))
