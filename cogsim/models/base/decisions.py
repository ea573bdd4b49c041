"""Decision tables for the kinds of move that samplers share, read from a kernel's record."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from cogsim import compiled
from cogsim.analysis.log_weights import normalise_log_weights
from cogsim.engine.decision import Decision
from cogsim.parts.hyperparameters import Hyperparameter

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord

LARGEST_LOG = 600.0  # a fit beyond e to this power is shown relative to the best
MOST_LISTED = 100  # particles in a decision's table


def step_info(record: "DecisionRecord") -> "compiled.runtime.decision_record.StepInfo":
    """The facts of the last decision that a compiled sampler made."""
    return compiled.runtime.decision_record.read_step(record)


def bayes_table(log_prior: np.ndarray, log_fit: np.ndarray) -> tuple[tuple[str, ...], np.ndarray]:
    """Columns and cells for prior × fit ∝ posterior."""
    posterior = normalise_log_weights(log_prior + log_fit)
    extreme = abs(log_fit.max()) > LARGEST_LOG
    fit = np.exp(log_fit - log_fit.max() if extreme else log_fit)
    columns = ("prior", "relative fit" if extreme else "fit", "posterior")
    return columns, np.column_stack([np.exp(log_prior), fit, posterior])


def bayes_rule(table: np.ndarray) -> str:
    return f"Posterior = prior × fit ÷ {table[:, 0] @ table[:, 1]:.3g}, the sum of those products."


def gibbs(
    record: "DecisionRecord",
    subject: str,
    options: Sequence[str],
    outcome: str,
    legend: str,
    **more: Any,
) -> Decision:
    log_prior, log_fit, _, log_weight = record.table[: len(options)].T
    columns, table = bayes_table(log_prior, log_fit)
    chosen = step_info(record).chosen
    outcome = f"{outcome} That had a chance of {percent(table[chosen, 2])}."
    return Decision(
        subject, tuple(options), columns, table, chosen, outcome, f"{bayes_rule(table)} {legend}", log_weight, **more
    )


def metropolis(record: "DecisionRecord", subject: str, proposal: str, **more: Any) -> Decision:
    table, chosen = record.table[:2].copy(), step_info(record).chosen
    log_chances = table[:, -1].copy()
    table[:, -1] = np.exp(log_chances)
    return Decision(
        subject,
        ("stay", proposal),
        ("log prior", "log fit", "log proposal", "chance"),
        table,
        chosen,
        f"The proposal was {'accepted' if chosen else 'rejected'}. Its chance was {percent(table[1, -1])}.",
        legend="Logs are ratios to staying put. The chance of accepting is e to their sum, or 1 if that is more.",
        log_probabilities=log_chances,
        **more,
    )


def redrawn(record: "DecisionRecord", hyper: Hyperparameter) -> Decision:
    table = record.table[:2][
        :,
        [
            compiled.runtime.decision_record.EXTRA,
            compiled.runtime.decision_record.PRIOR,
            compiled.runtime.decision_record.FIT,
        ],
    ]
    return Decision(
        f"Learn {hyper.symbol}",
        ("before", "after"),
        (hyper.symbol, "log prior", "log fit"),
        table,
        1,
        f"{hyper.symbol} went from {table[0, 0]:.5g} to {table[1, 0]:.5g}.",
        legend="Slice sampling draws a new value among those whose prior × fit is above a random level.",
    )


def resampled(
    subject: str, shares: np.ndarray, parents: np.ndarray, log_predictive: float, then: str, **more: Any
) -> Decision:
    copies, log_mean = np.bincount(parents, minlength=len(shares)), log_predictive + np.log(len(shares))
    extreme = abs(log_mean) > LARGEST_LOG
    table = np.column_stack([shares / shares.max() if extreme else shares * np.exp(log_mean), shares, copies])
    return Decision(
        subject,
        tuple(f"particle {index + 1}" for index in range(min(len(shares), MOST_LISTED))),
        ("relative fit" if extreme else "fit", "weight", "copies"),
        table[:MOST_LISTED],
        None,
        f"{np.count_nonzero(copies):,} of {len(shares):,} particles survived, and {then}",
        **more,
    )


def idle(subject: str, outcome: str, **more: Any) -> Decision:
    return Decision(subject, (), (), np.empty((0, 0)), None, outcome, **more)


def sweep_cut_short() -> Decision:
    return idle("End the sweep", "The change of parameters left this sweep with nothing more to do.")


def percent(chance: float) -> str:
    if chance in (0, 1):
        return f"{chance:.0%}"
    return "under 0.1%" if chance < 0.001 else "over 99.9%" if chance > 0.999 else f"{100 * chance:.3g}%"
