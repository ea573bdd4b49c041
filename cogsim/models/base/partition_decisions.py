"""The decisions of any Chinese restaurant, in words: reseating a customer, and splitting or merging tables."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from cogsim import compiled
from cogsim.engine.decision import Decision
from cogsim.models.base import decisions

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord

LEGEND = "Prior: the cluster's share of the other items, or α's. Fit: how well its items predict this one."


def reseated(
    record: "DecisionRecord",
    name: str,
    noun: str = "cluster",
    where: str = "",
    legend: str = LEGEND,
    coloured: bool = True,
    **more: Any,
) -> Decision:
    """The explanation of a Gibbs step that reassigned one item. The last of its options is a new cluster."""
    step = decisions.step_info(record)
    options, chosen, old = step.options, step.chosen, step.previous
    ids = record.ids[:options].tolist()
    new, opened = ids[chosen], chosen == options - 1
    if new == old:
        outcome = f"It stayed {'alone ' if opened else ''}in {noun} {old + 1}."
    elif opened:
        outcome = f"It left {noun} {old + 1} to open {noun} {new + 1}."
    else:
        why = because(record, ids.index(old), chosen) if old in ids else ""
        outcome = f"It moved from {noun} {old + 1} to {noun} {new + 1}{why}."
    return decisions.gibbs(
        record,
        f"Reseat {name}{where}",
        [*(f"{noun} {k + 1}" for k in ids[:-1]), "new"],
        outcome,
        legend,
        groups=(*ids[:-1], None) if coloured else (),
        **more,
    )


def regrouped(
    record: "DecisionRecord",
    noun: str = "cluster",
    where: str = "",
    skips_hopeless: bool = False,
    **more: Any,
) -> Decision:
    """The explanation of a split-merge proposal."""
    step = decisions.step_info(record)
    if step.is_split:
        return decisions.metropolis(
            record, f"Split {noun} {step.cluster + 1}{where}?", "split", split=bool(step.chosen), **more
        )
    low, high = sorted((step.cluster + 1, step.second_cluster + 1))
    merge = decisions.metropolis(record, f"Merge {noun}s {low} and {high}{where}?", "merge", **more)
    if not (skips_hopeless and compiled.samplers.mixture_gibbs.is_certain_to_be_rejected(*merge.table[1, :2])):
        return merge
    return replace(merge, legend=f"{merge.legend} No proposal term could save this merge, so it is left at 0.")


def because(record: "DecisionRecord", old: int, new: int) -> str:
    """Which of fit, prior or luck made the move."""
    if record.forced >= 0:
        return ""
    prior_gain, fit_gain = record.table[new, :2] - record.table[old, :2]
    if prior_gain + fit_gain <= 0:
        return ", by the luck of the draw"
    ratio = np.exp(min(max(prior_gain, fit_gain), 50))
    times = "over 1,000" if ratio > 1000 else f"{ratio:.0f}" if ratio >= 10 else f"{ratio:.2f}"
    return (
        f", which it fits {times} times as well"
        if fit_gain >= prior_gain
        else f", whose prior is {times} times as high"
    )
