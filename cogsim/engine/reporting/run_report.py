"""A run's results in plain form: diagnostics, notes, the timeline and the JSON report."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cogsim.analysis.blas import on_one_thread
from cogsim.analysis.diagnostics import diagnose
from cogsim.engine.posterior import burn_in, is_warming_up, summary_if_any, sweeps_since_change
from cogsim.engine.replay import log_of
from cogsim.engine.run import Run
from cogsim.engine.series import Arrays, concatenated, in_common
from cogsim.engine.summary import MOST_PAIRWISE_ITEMS, once_for

DISAGREEMENT = 1.05

Diagnostics = dict[str, dict[str, float | None]]


def chains_disagree(rhat: float | None) -> bool:
    return (rhat or 0) > DISAGREEMENT


def diagnostics(run: Run, most: int | None = None) -> Diagnostics:
    """R-hat and the effective sample size of each trace, after burn-in."""
    summary = None if run.algorithm.one_pass else summary_if_any(run.chains, most=most)
    if summary is None:
        return {}
    sample = summary.sample
    return once_for(summary, diagnose, lambda: {name: diagnose(sample.traces[name]) for name in run.algorithm.traces})


def notes(run: Run, diagnosed: Diagnostics) -> list[str]:
    said = [*run.algorithm.notes, *run.setup.data.doubts(), *run.algorithm.warnings(run.chain.live.state)]
    if run.algorithm.objection:
        said.insert(0, f"These results are not to be trusted. {run.algorithm.objection}")
    if any(checkpoint.anchor for checkpoint in run.chain.history.checkpoints):
        said.append("This run began in another version of cogsim. Going back to before it was saved samples afresh.")
    apart = [run.algorithm.traces[name] for name, of in diagnosed.items() if chains_disagree(of["rhat"])]
    if apart and not is_warming_up(run.chains):
        way_out = "Run more sweeps or, if one is stuck, try another seed."
        said.append(f"The chains disagree on {', '.join(apart)} (R-hat above {DISAGREEMENT}). {way_out}")
    return said


@on_one_thread()
def report(run: Run) -> dict[str, Any]:
    """What `cogsim run --json` prints. It holds no timings, so that it repeats byte for byte."""
    summary, setup, diagnosed = run.summary(), run.setup, diagnostics(run)
    printed, left_out = printable(run)
    resolved = run.algorithm.resolved(run.chain.live.state)
    sampled = () if run.algorithm.one_pass else [name for name, value in setup.params if value == "learn"]
    since = run.chain.history.start.sweep
    recounted = [f"The run was last changed after sweep {since:,}. Burn-in and sweeps count from there."] * bool(since)
    sampling = {
        "chains": len(run.chains),
        "burn": burn_in(run.chains),
        "sweeps": sweeps_since_change(run.chains) - burn_in(run.chains),
    }
    return plain(
        {
            "model": setup.model.name,
            "params": dict(setup.params) | {name: value for name, value in resolved.items() if name not in sampled},
            "seed": setup.seed,
            "data": setup.data.describe(),
            "summary": {key: summary[key] for key in printed},
            "diagnostics": {**sampling, "draws": len(summary.sample.sweeps), "traces": diagnosed} if diagnosed else {},
            "notes": notes(run, diagnosed) + recounted + left_out,
        }
    )


def with_first_results(run: Run) -> Run:
    """A copy that has gone just far enough for its results to be known by name: a sweep, or a search's first step."""
    copy = run.branch()
    if not copy.algorithm.one_pass:
        copy.chains.setup = replace(copy.setup, burn=0)
        copy.sweep(1)
    elif copy.algorithm.length is None:
        copy.chains.forward(1)
    return copy


def printable(run: Run) -> tuple[list[str], list[str]]:
    """The results that are small enough to write out, and a note on each of the others."""
    results = run.summary().results
    large = [key for key, result in results.items() if result.large]
    said = [f"{key} is left out above {MOST_PAIRWISE_ITEMS:,} items; run.summary() still gives it." for key in large]
    return [key for key in results if key not in large], said


def plain(value: Any) -> Any:
    """Strict JSON: whatever is undefined becomes null."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist() if np.isfinite(value).all() else plain(value.tolist())
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


@dataclass(frozen=True)
class Timeline:
    """The traces of a whole run, by sweep or, for a one-pass run, by observation."""

    unit: str
    ticks: np.ndarray
    traces: Arrays  # chains × ticks
    now: float
    end: int  # where it will stop; 0 if that is not known
    kept_from: int  # summaries use what comes after
    changes: list[tuple[int, str]]


def timeline(run: Run, most: int) -> Timeline:
    one_pass, legs = run.algorithm.one_pass, run.chains.segments
    now = run.place.decisions if one_pass else run.place.sweep
    ticks: list[np.ndarray] = [np.empty(0)]
    parts: dict[str, list[np.ndarray]] = {name: [np.empty((0, len(run.chains)))] for name in run.algorithm.traces}
    for leg in legs:
        start = leg.chains[0].start.sweep
        length = now if one_pass else leg.chains[0].end.sweep - start
        blocks = [chain.traces.evenly(1, length, 2 + most * length // now) for chain in leg.chains if length]
        if blocks and len((common := in_common(blocks)).numbers):
            ticks.append(common.numbers + start)
            for name, pieces in parts.items():
                pieces.append(common.arrays[name].T)
    return Timeline(
        unit=run.algorithm.unit if one_pass else "sweep",
        ticks=np.concatenate(ticks),
        traces={name: concatenated(pieces).T for name, pieces in parts.items()},
        now=now,
        end=(run.algorithm.length or 0) if one_pass else 0,
        kept_from=0 if one_pass else min(now, run.chain.history.start.sweep + burn_in(run.chains)),
        changes=[(each.place.decisions + 1 if one_pass else each.place.sweep, each.brief) for each in log_of(legs)],
    )
