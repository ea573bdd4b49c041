"""Explanations of the two moves that samplers of partitions share: reassigning one item, and a split-merge proposal."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from cogsim import compiled
from cogsim.engine.decision import TIE_TOLERANCE, Decision
from cogsim.models.base import decisions
from cogsim.parts.partition_priors import DeclaredPrior

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord


def reassignment_legend(prior: DeclaredPrior, likelihood: str = "how well its items predict this one") -> str:
    """Return the sentences that say where the prior and the likelihood of a Gibbs step come from."""
    of_later_items = (
        "" if prior.exchangeable else " The choice also changes the later items' weights, which are included."
    )
    return f"{prior.legend()}{of_later_items} Likelihood: {likelihood}."


def explain_reassignment(
    record: "DecisionRecord",
    name: str,
    legend: str,
    noun: str = "cluster",
    where: str = "",
    coloured: bool = True,
    **details: Any,
) -> Decision:
    """Explain the Gibbs step in `record`, which reassigned one item. Its last option was a new cluster.

    `name` is the item's name, `noun` is the model's word for a cluster, and `where` is any ending for the heading, such
    as " in view 2". `coloured` gives each option its cluster's colour. `details` are further fields of the `Decision`.
    """
    step = decisions.step_info(record)
    ids = record.ids[: step.options].tolist()
    old, new = step.previous, ids[step.chosen]
    chose_new_cluster = step.chosen == step.options - 1
    if new == old:
        outcome = f"It stayed {'alone ' if chose_new_cluster else ''}in {noun} {old + 1}."
    elif chose_new_cluster:
        outcome = f"It left {noun} {old + 1} to open {noun} {new + 1}."
    else:
        reason = reason_for_move(record, ids.index(old), step.chosen) if old in ids else ""
        outcome = f"It moved from {noun} {old + 1} to {noun} {new + 1}{reason}."
    return decisions.explain_gibbs_step(
        record,
        f"Reseat {name}{where}",
        [*(f"{noun} {k + 1}" for k in ids[:-1]), "new"],
        outcome,
        legend,
        groups=(*ids[:-1], None) if coloured else (),
        **details,
    )


def explain_split_merge(
    record: "DecisionRecord", noun: str = "cluster", where: str = "", may_skip_allocation: bool = False, **details: Any
) -> Decision:
    """Explain the proposal in `record`, which was to split one cluster or to merge two.

    `noun` is the model's word for a cluster, and `where` ends the heading. Set `may_skip_allocation` if the sampler
    does not compute the proposal probability of a merge that is certain to be rejected. The legend then says so.
    """
    step = decisions.step_info(record)
    if step.is_split:
        return decisions.explain_metropolis_step(
            record, f"Split {noun} {step.cluster + 1}{where}?", "split", split=bool(step.chosen), **details
        )
    low, high = sorted((step.cluster + 1, step.second_cluster + 1))
    merge = decisions.explain_metropolis_step(record, f"Merge {noun}s {low} and {high}{where}?", "merge", **details)
    log_prior, log_fit = merge.table[1, :2]
    if may_skip_allocation and compiled.samplers.mixture_gibbs.is_certain_to_be_rejected(log_prior, log_fit):
        return replace(merge, legend=f"{merge.legend} No proposal ratio could save this merge, so it is left at 1.")
    return merge


def reason_for_move(record: "DecisionRecord", old_option: int, new_option: int) -> str:
    """Return a clause that says why an item changed cluster: a higher likelihood or a higher prior.

    The two options are rows of the record's table. The clause is empty if the user forced the move.
    """
    if record.forced >= 0:
        return ""
    log_prior_gain, log_fit_gain = record.table[new_option, :2] - record.table[old_option, :2]
    if log_prior_gain + log_fit_gain <= TIE_TOLERANCE:
        return ""  # a later sentence says that the choice was a random draw, or a tie
    ratio = np.exp(min(max(log_prior_gain, log_fit_gain), 50))
    if ratio > 1000:
        times = "over 1,000"
    elif ratio >= 10:
        times = f"{ratio:.0f}"
    else:
        times = f"{ratio:.2f}"
    if log_fit_gain >= log_prior_gain:
        return f", which it fits {times} times as well"
    return f", whose prior is {times} times as high"
