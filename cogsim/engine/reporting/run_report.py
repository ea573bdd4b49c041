"""A run's results in plain form: diagnostics, notes, the traces over time, and the JSON report."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cogsim.analysis.blas import on_one_thread
from cogsim.engine.convergence import Convergence, convergence_of
from cogsim.engine.posterior import burn_in, is_warming_up
from cogsim.engine.replay import change_log
from cogsim.engine.run import Run
from cogsim.engine.series import Arrays, concatenate_padded, stack_common_records
from cogsim.engine.summary import MAX_PAIRWISE_ITEMS


def notes(run: Run, convergence: Convergence) -> list[str]:
    """Return what a reader of the results should be told about the model, the data and the chains' convergence."""
    messages = [*run.algorithm.notes, *run.setup.data.doubts(), *run.algorithm.warnings(run.chain.current.state)]
    if run.algorithm.reason_to_refuse:
        messages.insert(0, f"These results are not to be trusted. {run.algorithm.reason_to_refuse}")
    if any(checkpoint.is_anchor for checkpoint in run.chain.history.checkpoints):
        messages.append(
            "This run began in another version of cogsim. Going back to before it was saved samples afresh."
        )
    if run.setup.estimated_from is not None:
        messages.append("Any prior that is estimated from the stimuli is still the one from before they were edited.")
    if convergence.disagrees and not is_warming_up(run.chains):
        can_be_heated = "temperatures" in run.setup.params.specs()
        advice = "Run more sweeps or, if a chain is stuck, raise temperatures." if can_be_heated else "Run more sweeps."
        messages.append(f"{convergence.describe_disagreement()} {advice}")
    return messages


@on_one_thread()
def report(run: Run) -> dict[str, Any]:
    """Return the report that `cogsim run --json` prints. It holds no timings, so that it repeats byte for byte."""
    setup = run.setup
    summary = run.unchecked_summary
    convergence = convergence_of(run.chains)
    printable_keys, omission_notes = printable_results(run)
    resolved = run.chains.resolved_params()
    sampled = () if run.algorithm.one_pass else [name for name, value in setup.params if value == "learn"]
    change_notes = []
    if since := run.chain.history.start.sweep:
        change_notes.append(f"The run was last changed after sweep {since:,}. Burn-in and sweeps count from there.")
    of_each_chain = {}
    if convergence.disagrees and len(run.chains) > 1:
        summaries = (run.summary(chain=chain) for chain in range(len(run.chains)))
        of_each_chain["summary_by_chain"] = [{key: each[key] for key in printable_keys} for each in summaries]
    return as_plain_json(
        {
            "model": setup.model.name,
            "params": dict(setup.params) | {name: value for name, value in resolved.items() if name not in sampled},
            "seed": setup.seed,
            "data": setup.data.describe(),
            "summary": {key: summary[key] for key in printable_keys},
            **of_each_chain,
            "diagnostics": run.diagnostics(),
            "notes": notes(run, convergence) + change_notes + omission_notes,
        }
    )


def with_first_results(run: Run) -> Run:
    """Return a copy of the run that has gone just far enough for the names of its results to be known.

    That takes one sweep of a Markov chain, or the first step of a search.
    """
    copy = run.branch()
    if not copy.algorithm.one_pass:
        copy.chains.setup = replace(copy.setup, burn=0)
        copy.sweep(1)
    elif copy.algorithm.length is None:
        copy.chains.forward(1)
    return copy


def printable_results(run: Run) -> tuple[list[str], list[str]]:
    """Return the names of the results that are small enough to write out, and a note about each of the others."""
    results = run.unchecked_summary.results
    large = [key for key, result in results.items() if result.is_too_large]
    messages = [f"{key} is left out above {MAX_PAIRWISE_ITEMS:,} items; run.summary() still gives it." for key in large]
    return [key for key in results if key not in large], messages


def as_plain_json(value: Any) -> Any:
    """Convert a value to the plain types of strict JSON. Arrays become lists, and NaN and infinities become None."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist() if np.isfinite(value).all() else as_plain_json(value.tolist())
    if isinstance(value, Mapping):
        return {key: as_plain_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_plain_json(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


@dataclass(frozen=True)
class Timeline:
    """The traces of a whole run, for plotting against the sweep or, in a one-pass run, against the observation."""

    unit: str  # the noun for what the positions count
    positions: np.ndarray
    traces: Arrays  # each has the axes chain × position
    now: float
    end: int  # the position at which the run will finish; 0 if that is not known
    kept_from: int  # the end of the burn-in; summaries use what comes after it
    changes: list[tuple[int, str]]  # the position and a short label of each change or intervention


def timeline(run: Run, max_points: int) -> Timeline:
    """Return the traces of the whole run, across any changes of parameters, thinned to about `max_points` positions."""
    one_pass = run.algorithm.one_pass
    segments = run.chains.segments
    now = run.position.decisions if one_pass else run.position.sweep
    positions: list[np.ndarray] = [np.empty(0)]
    traces: dict[str, list[np.ndarray]] = {name: [np.empty((0, len(run.chains)))] for name in run.algorithm.traces}
    for segment in segments:
        start = segment.chains[0].start.sweep
        length = now if one_pass else segment.chains[0].end.sweep - start
        if not length:
            continue
        points = 2 + max_points * length // now
        common = stack_common_records([history.traces.evenly_spaced(1, length, points) for history in segment.chains])
        if len(common.numbers):
            positions.append(common.numbers + start)
            for name, pieces in traces.items():
                not_recorded = np.full((len(run.chains), len(common.numbers)), np.nan)  # under other stimuli
                pieces.append(common.arrays.get(name, not_recorded).T)
    return Timeline(
        unit=run.algorithm.unit if one_pass else "sweep",
        positions=np.concatenate(positions),
        traces={name: concatenate_padded(pieces).T for name, pieces in traces.items()},
        now=now,
        end=(run.algorithm.length or 0) if one_pass else 0,
        kept_from=0 if one_pass else min(now, run.chain.history.start.sweep + burn_in(run.chains)),
        changes=[
            (each.position.decisions + 1 if one_pass else each.position.sweep, each.brief)
            for each in change_log(segments)
        ],
    )
