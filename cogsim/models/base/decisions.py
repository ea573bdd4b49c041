"""Explanations of the kinds of decision that many algorithms share, such as a Gibbs step or a resampling of particles.

Each is a `Decision`: a table with a row for each option, and sentences for the user. Most are read from the record that
compiled code leaves. On screen, an option's likelihood is called its "fit". A function's `details` are any further
fields of the `Decision`, such as `items`.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from cogsim import compiled
from cogsim.analysis.log_weights import normalise_log_weights
from cogsim.engine.decision import Decision, percent
from cogsim.parts.hyperparameters import Hyperparameter

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord

MAX_LOG_FIT = 600.0  # if the best log likelihood is further than this from 0, likelihoods are shown relative to it
MAX_PARTICLES_LISTED = 100  # in a decision's table


def step_info(record: "DecisionRecord") -> "compiled.runtime.decision_record.StepInfo":
    """Return the facts of the last decision that a compiled sampler made, such as its move, item and chosen option."""
    return compiled.runtime.decision_record.read_step(record)


def bayes_table(log_prior: np.ndarray, log_fit: np.ndarray) -> tuple[tuple[str, ...], np.ndarray]:
    """Return the headings and cells of a table of each option's prior, likelihood ("fit") and posterior.

    Likelihoods that would overflow or underflow are given relative to the best one.
    """
    posterior = normalise_log_weights(log_prior + log_fit)
    is_extreme = abs(log_fit.max()) > MAX_LOG_FIT
    fit = np.exp(log_fit - log_fit.max() if is_extreme else log_fit)
    columns = ("prior", "relative fit" if is_extreme else "fit", "posterior")
    return columns, np.column_stack([np.exp(log_prior), fit, posterior])


def bayes_legend(table: np.ndarray) -> str:
    """Return a sentence that states Bayes' rule, with its denominator, for a table that `bayes_table` made."""
    return f"Posterior = prior × fit ÷ {table[:, 0] @ table[:, 1]:.3g}, the sum of those products."


def explain_gibbs_step(
    record: "DecisionRecord", subject: str, options: Sequence[str], outcome: str, legend: str, **details: Any
) -> Decision:
    """Explain the Gibbs step in `record`, with a table of each option's prior, likelihood and posterior.

    The caller supplies the words: `subject` is the heading, `options` names the rows, `outcome` says what was chosen,
    and `legend` says what the prior and the likelihood mean in this model.
    """
    log_prior, log_fit, _, log_weight = record.table[: len(options)].T
    columns, table = bayes_table(log_prior, log_fit)
    chosen = step_info(record).chosen
    return Decision(
        subject,
        tuple(options),
        columns,
        table,
        chosen,
        f"{outcome} That had a chance of {percent(table[chosen, 2])}.",
        legend=f"{bayes_legend(table)} {legend}",
        log_probabilities=log_weight,
        **details,
    )


def explain_metropolis_step(record: "DecisionRecord", subject: str, proposal: str, **details: Any) -> Decision:
    """Explain the Metropolis-Hastings step in `record`, with one row for staying put and one for the proposal.

    `subject` is the heading, and `proposal` is a word for the second row, such as "split".
    """
    table = record.table[:2].copy()
    chosen = step_info(record).chosen
    log_probabilities = table[:, -1].copy()
    table[:, -1] = np.exp(log_probabilities)
    return Decision(
        subject,
        ("stay", proposal),
        ("log prior", "log fit", "log proposal", "chance"),
        table,
        chosen,
        f"The proposal was {'accepted' if chosen else 'rejected'}. Its chance was {percent(table[1, -1])}.",
        legend="Logs are ratios to staying put. The chance of accepting is e to their sum, or 1 if that is more.",
        log_probabilities=log_probabilities,
        **details,
    )


def explain_slice_sampling(record: "DecisionRecord", hyperparameter: Hyperparameter) -> Decision:
    """Explain the slice sampling of a hyperparameter, with its value, log prior and log likelihood before and after."""
    log_prior, log_fit, value, _ = record.table[:2].T
    table = np.column_stack([value, log_prior, log_fit])
    return Decision(
        f"Learn {hyperparameter.symbol}",
        ("before", "after"),
        (hyperparameter.symbol, "log prior", "log fit"),
        table,
        1,
        f"{hyperparameter.symbol} went from {table[0, 0]:.5g} to {table[1, 0]:.5g}.",
        legend="Slice sampling draws a new value among those whose prior × fit is above a random level.",
    )


def explain_resampling(
    subject: str, weights: np.ndarray, ancestors: np.ndarray, log_predictive: float, ending: str, **details: Any
) -> Decision:
    """Explain one step of a particle filter, with each particle's likelihood, weight and number of copies.

    `weights` are normalised, `ancestors` says which particle each new one was copied from, and `log_predictive` is the
    log of the particles' mean likelihood. `ending` completes the sentence "3 of 12 particles survived, and ...".
    """
    copies = np.bincount(ancestors, minlength=len(weights))
    log_total_fit = log_predictive + np.log(len(weights))
    is_extreme = abs(log_total_fit) > MAX_LOG_FIT
    fits = weights / weights.max() if is_extreme else weights * np.exp(log_total_fit)
    return Decision(
        subject,
        tuple(f"particle {index + 1}" for index in range(min(len(weights), MAX_PARTICLES_LISTED))),
        ("relative fit" if is_extreme else "fit", "weight", "copies"),
        np.column_stack([fits, weights, copies])[:MAX_PARTICLES_LISTED],
        None,
        f"{np.count_nonzero(copies):,} of {len(weights):,} particles survived, and {ending}",
        **details,
    )


def explain_without_options(subject: str, outcome: str, **details: Any) -> Decision:
    """Explain a step that had no options to show, with only a heading and a sentence that says what happened."""
    return Decision(subject, (), (), np.empty((0, 0)), None, outcome, **details)


def explain_sweep_cut_short() -> Decision:
    """Tell the user that a step did nothing, because a change of parameters removed the sweep's remaining moves."""
    return explain_without_options("End the sweep", "The change of parameters left this sweep with nothing more to do.")
