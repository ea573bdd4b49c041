"""The decisions of any Chinese restaurant, in words: reseating a customer, and splitting or merging tables."""

from dataclasses import replace
from typing import Any

import numpy as np

from cogsim import compiled
from cogsim.engine.decision import Decision
from cogsim.models.base import decisions

LEGEND = "Prior: the cluster's share of the other items, or α's. Fit: how well its items predict this one."


def reseated(
    tape: "compiled.runtime.decision_record.Tape",
    name: str,
    noun: str = "cluster",
    where: str = "",
    legend: str = LEGEND,
    coloured: bool = True,
    **more: Any,
) -> Decision:
    """The second fact is where it sat, and the last option is a new table."""
    _, options, chosen, (_, old, *_) = decisions.facts(tape)
    ids = tape.ids[:options].tolist()
    new, opened = ids[chosen], chosen == options - 1
    if new == old:
        outcome = f"It stayed {'alone ' if opened else ''}in {noun} {old + 1}."
    elif opened:
        outcome = f"It left {noun} {old + 1} to open {noun} {new + 1}."
    else:
        why = because(tape, ids.index(old), chosen) if old in ids else ""
        outcome = f"It moved from {noun} {old + 1} to {noun} {new + 1}{why}."
    return decisions.gibbs(
        tape,
        f"Reseat {name}{where}",
        [*(f"{noun} {k + 1}" for k in ids[:-1]), "new"],
        outcome,
        legend,
        groups=(*ids[:-1], None) if coloured else (),
        **more,
    )


def regrouped(
    tape: "compiled.runtime.decision_record.Tape",
    noun: str = "cluster",
    where: str = "",
    skips_hopeless: bool = False,
    **more: Any,
) -> Decision:
    """The last two facts are the table that keeps its id, and the new one or else -1 less the one that would go."""
    _, _, chosen, (_, _, kept, other) = decisions.facts(tape)
    if other >= 0:
        return decisions.metropolis(tape, f"Split {noun} {kept + 1}{where}?", "split", split=bool(chosen), **more)
    low, high = sorted((kept + 1, -other))
    merge = decisions.metropolis(tape, f"Merge {noun}s {low} and {high}{where}?", "merge", **more)
    if not (skips_hopeless and compiled.samplers.mixture_gibbs.hopeless(*merge.table[1, :2])):
        return merge
    return replace(merge, legend=f"{merge.legend} No proposal term could save this merge, so it is left at 0.")


def because(tape: "compiled.runtime.decision_record.Tape", old: int, new: int) -> str:
    """Which of fit, prior or luck made the move."""
    if tape.forced >= 0:
        return ""
    prior_gain, fit_gain = tape.table[new, :2] - tape.table[old, :2]
    if prior_gain + fit_gain <= 0:
        return ", by the luck of the draw"
    ratio = np.exp(min(max(prior_gain, fit_gain), 50))
    times = "over 1,000" if ratio > 1000 else f"{ratio:.0f}" if ratio >= 10 else f"{ratio:.2f}"
    return (
        f", which it fits {times} times as well"
        if fit_gain >= prior_gain
        else f", whose prior is {times} times as high"
    )
