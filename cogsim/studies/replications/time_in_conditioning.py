"""Replications in which the time between conditioning trials matters, by the model of Gershman et al. (2017)."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from cogsim.data.domains.trials import design_notation
from cogsim.data.domains.trials.conditioning import Trials
from cogsim.engine.run import Run
from cogsim.engine.setup import Setup
from cogsim.figures import Axis, Figure, Mark, padded_limits
from cogsim.figures.marks import error_bars
from cogsim.models.drawing.shared_views import curve, grouped_bars, log_axis, named_axis, reference_line
from cogsim.resources import published
from cogsim.studies.replications.replication import (
    Findings,
    Replication,
    Runs,
    above,
    all_near,
    below,
    example,
    ordered,
    run_each,
    set_up,
)

MODEL = "memory-modification"
WAITS = (1, 5, 20, 200)  # between extinction and the test
GRADUAL_TRIALS = 24


def experiment(lines: list[str], source: str) -> Setup:
    return set_up(MODEL, replace(design_notation.parse("\n".join(lines)), source=source))


def ends_of_groups(run: Run, result: str) -> dict[str, np.ndarray]:
    """Return each group's value of a result on its last trial of extinction, and then on its test."""
    trials, values = Trials(run.setup.data), run.unchecked_summary[result]
    return {group: values[rows[-2:]] for group, rows in zip(trials.groups, trials.rows, strict=True)}


def reminder_runs() -> Runs:
    lines = [f"after {wait}: 3 A+; wait 21; 19 A-; wait {wait}; test A" for wait in WAITS]
    return {"a reminder": example(MODEL, "reminder"), "the wait before the test": experiment(lines, "Four waits")}


def reminder(runs: Runs) -> Findings:
    """Check that an extinguished response returns with time, unless extinction closely followed a reminder."""
    reminded, waiting = run_each(runs).values()
    responses = ends_of_groups(reminded, "conditioned_response")
    at_test = {group: float(ends[1]) for group, ends in responses.items()}
    by_wait = {wait: float(ends[1]) for wait, ends in ends_of_groups(waiting, "conditioned_response").items()}
    of_program = published("reminder")["response_at_test"]
    recovery = Figure(
        "Spontaneous recovery",
        log_axis("time from extinction to the test", WAITS),
        Axis("response at the test", (0, 1.05)),
        curve(np.log(WAITS), list(by_wait.values()), "accent"),
        "With no reminder",
    )
    return Findings(
        [
            replace(reminded.figure("conditioned"), caption="The last, hollow points are tests, long afterwards"),
            recovery,
        ],
        [
            above("With no reminder the response returns: its rise", np.diff(responses["no reminder"])[0], 0.5),
            ordered("It returns more, the longer the wait before the test", by_wait, " < ".join(by_wait)),
            ordered(
                "A reminder prevents that only if extinction soon follows", at_test, "short gap < long gap, no reminder"
            ),
            all_near(
                "Against the authors' program", list(at_test.values()), [of_program[each] for each in at_test], 1e-3
            ),
        ],
    )


def gradual_line(group: str, shocked: Collection[int]) -> str:
    trials = ", ".join("A+" if trial in shocked else "A-" for trial in range(1, GRADUAL_TRIALS + 1))
    return f"{group}: 3 A+; wait 21; {trials}; wait 201; test A"


def gradual_runs() -> Runs:
    lines = [gradual_line(group, shocked) for group, shocked in published("gradual-extinction")["shocked"].items()]
    return {"latent causes in time": experiment(lines, "Gradual extinction")}


def recovery_chart(
    title: str, label: str, changes: dict[str, float], errors: np.ndarray | None, caption: str
) -> Figure:
    """Return a bar for each group's recovery, which may be below 0, with any standard errors."""
    heights, x = np.array(list(changes.values())), named_axis("extinction", list(changes))
    bars = grouped_bars({"": heights}, ["accent" if errors is None else "muted"])
    marks: list[Mark] = [*bars, reference_line(x.limits, (0, 0))]
    low, high = (heights, heights) if errors is None else (heights - errors, heights + errors)
    if errors is not None:
        marks.append(error_bars(np.arange(len(heights)), low, high, "ink", "Bars reach one standard error either way."))
    return Figure(title, x, Axis(label, padded_limits(np.r_[low, high, 0])), marks, caption)


def gradual_extinction(runs: Runs) -> Findings:
    """Check that the model explains gradual extinction, and that it gets the reverse group wrong."""
    (run,) = run_each(runs).values()
    rats = published("gradual-extinction")
    ours = {group: float(np.diff(ends)[0]) for group, ends in ends_of_groups(run, "predictions").items()}
    errors = np.array(list(rats["standard_error"].values()))
    return Findings(
        [
            recovery_chart(
                "Rats", "rise in freezing", rats["recovery"], errors, "Computed from the authors' scores, ± 1 s.e."
            ),
            recovery_chart("Model", "rise in expectation", ours, None, "It misses the reverse group's recovery"),
            replace(run.figure("conditioned"), caption="With late shocks, it has not fully extinguished by the test"),
        ],
        [
            above("The response recovers after standard extinction, as in rats", ours["standard"], 0.02),
            below("It hardly recovers after gradual extinction, as in rats", ours["gradual"], 0.005),
            below("The model is wrong about the reverse group: rats recover, and it does not", ours["reverse"], 0.0),
        ],
    )


REMINDER = Replication(
    "reminder",
    "Spontaneous recovery, and a reminder",
    "After three shocks and a wait, 19 trials without one open a new cause, and the old cause returns with time. If a "
    "short pause follows the first of them, the old memory is changed instead. These are the paper's simulations, with "
    "its parameters. No animals' data are compared.",
    reminder_runs,
    reminder,
)
GRADUAL_EXTINCTION = Replication(
    "gradual-extinction",
    "Gradual extinction",
    "Rats' fear does not return if shocks thin out during extinction, but does if the same shocks come in reverse. "
    "The 2017 model was not made for this design. With its own parameters and waits, its response rises after standard "
    "extinction and hardly after gradual, as the rats' does. It is wrong about the reverse group. Its gradual group "
    "also ends extinction still responding, so less is left to return. Recovery is the rise from the last trial of "
    "extinction to the test or, for rats, from the last four trials to four tests. The thresholds are cogsim's.",
    gradual_runs,
    gradual_extinction,
)
