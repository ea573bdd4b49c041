"""A run's results in plain form: its notes and its JSON report."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from cogsim.analysis.blas import on_one_thread
from cogsim.engine.convergence import Convergence, convergence_of
from cogsim.engine.posterior import is_warming_up
from cogsim.engine.run import Run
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
