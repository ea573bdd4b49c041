"""Explanations of the kinds of decision that many algorithms share, such as a Gibbs step or a resampling of particles.

Each is a `Decision`: a table with a row for each option, and sentences for the user. Most are read from the record that
compiled code leaves. The column of likelihoods has the name "fit". A function's `details` are any further
fields of the `Decision`, such as `items`.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from cogsim import compiled
from cogsim.analysis.log_weights import normalise_log_weights
from cogsim.engine.decision import ACCEPT, Decision, describe_tie, format_number, percent, tied_with
from cogsim.errors import plural
from cogsim.parts.hyperparameters import Hyperparameter

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord

MAX_LOG_FIT = 600.0  # if the best log likelihood is further than this from 0, likelihoods are shown relative to it
MAX_HYPOTHESES_LISTED = 5  # of a particle filter's; the rest share one row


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
        f"{outcome} {describe_draw(options, table[:, 2], chosen, is_forced=record.forced >= 0)}",
        legend=legend,
        log_probabilities=log_weight,
        **details,
    )


def describe_draw(options: Sequence[str], probabilities: np.ndarray, chosen: int, is_forced: bool) -> str:
    """Say what chance the chosen option had, and whether another tied with it or was more probable."""
    sentence = f"That had a chance of {percent(probabilities[chosen])}.{describe_tie(options, probabilities, chosen)}"
    best = int(probabilities.argmax())
    if is_forced or best in (chosen, *tied_with(probabilities, chosen)):
        return sentence
    return f"{sentence} '{options[best]}' had {percent(probabilities[best])}, but the choice is a random draw."


def explain_metropolis_step(record: "DecisionRecord", subject: str, proposal: str, **details: Any) -> Decision:
    """Explain the Metropolis-Hastings step in `record`, with one row for staying put and one for the proposal.

    `subject` is the heading, and `proposal` is a word for the second row, such as "split".
    """
    table = record.table[:2].copy()
    chosen = step_info(record).chosen
    log_probabilities = table[:, -1].copy()
    table[:, -1] = np.exp(log_probabilities)
    result = "is at least 1, so 100%" if table[1, -1] == 1 else f"= {percent(table[1, -1])}"
    return Decision(
        subject,
        ("stay", proposal),
        ("log prior", "log fit", "log proposal", "chance"),
        table,
        chosen,
        f"It was {'accepted' if chosen else 'rejected'}{reason_for_verdict(record)}.",
        legend="The first two ratios compare the proposed state with the present one. The proposal ratio is the chance "
        "of proposing the way back, over that of proposing this move. A product over 1 is always accepted.",
        log_probabilities=log_probabilities,
        equation="chance = prior ratio × likelihood ratio × proposal ratio\n"
        f"{' × '.join(map(ratio_as_text, table[1, :3]))} {result}",
        compares="proposal",
        **details,
    )


def ratio_as_text(log_ratio: float) -> str:
    """Write e to this power, even if it is too large or too small for a float."""
    if abs(log_ratio) < np.log(np.finfo(float).max) - 1 or np.isinf(log_ratio):
        return format_number(np.exp(log_ratio))
    return f"1e{log_ratio / np.log(10):.0f}"


def reason_for_verdict(record: "DecisionRecord") -> str:
    """Return a clause that says why the proposal in `record` was accepted or rejected, unless the user forced that."""
    log_prior, log_fit, log_proposal, log_chance = record.table[1]
    if record.forced >= 0:
        return ""
    chance = percent(np.exp(log_chance))
    is_accepted = step_info(record).chosen == ACCEPT
    if is_accepted and log_chance < 0:
        return f" by luck, with a chance of {chance}"
    if not is_accepted and log_chance > np.log(0.5):
        return f" by luck, though its chance was {chance}"
    largest = int(np.argmax(np.array([log_prior, log_fit, log_proposal]) * (1 if is_accepted else -1)))
    if is_accepted:
        reasons = "the prior favours it", "it explains the data better", "it would be easy to undo"
        return f", chiefly because {reasons[largest]}" if record.table[1, largest] else ", since it is just as probable"
    reasons = "the prior is against it", "it explains the data worse", "it would be hard to undo"
    return f", chiefly because {reasons[largest]}. Its chance was {chance}"


def explain_slice_sampling(record: "DecisionRecord", hyperparameter: Hyperparameter) -> Decision:
    """Explain the slice sampling of a hyperparameter, with its value, log prior and log likelihood before and after."""
    if options := hyperparameter.options:  # a choice is drawn by Gibbs sampling
        return explain_gibbs_step(
            record,
            f"Learn the {hyperparameter.symbol}",
            options,
            f"It is now {options[step_info(record).chosen]}.",
            "Prior: all are equally likely. Likelihood: the probability that each gives to the present partition.",
        )
    log_prior, log_fit, value, _ = record.table[:2].T
    table = np.column_stack([value, log_prior, log_fit])
    return Decision(
        f"Learn {hyperparameter.symbol}",
        ("before", "after"),
        (hyperparameter.symbol, "log prior", "log fit"),
        table,
        1,
        f"{hyperparameter.symbol} went from {table[0, 0]:.5g} to {table[1, 0]:.5g}.",
        legend="Slice sampling draws a new value among those whose prior × likelihood is above a random level.",
    )


def explain_resampling(
    subject: str,
    hypotheses: np.ndarray,
    weights: np.ndarray,
    ancestors: np.ndarray,
    log_predictive: float,
    ending: str,
    legend: str,
    **details: Any,
) -> Decision:
    """Explain one step of a particle filter, with the leading hypotheses, their weights and their numbers of copies.

    `hypotheses` has a picture of each particle as it was before the step (see `Decision.pictures`). `weights` are
    normalised, `ancestors` says which particle each new one was copied from, and `log_predictive` is the log of the
    particles' mean likelihood. `ending` completes the sentence "Resampling kept 3 of 5 hypotheses, and ...".
    """
    as_rows = np.nan_to_num(hypotheses, nan=-1).reshape(len(weights), -1)
    _, first_holders, held = np.unique(as_rows, axis=0, return_index=True, return_inverse=True)
    held = held.ravel()
    copies_of_particles = np.bincount(ancestors, minlength=len(weights))
    totals = np.array([np.bincount(held, each) for each in (None, weights, copies_of_particles)])
    order = np.argsort(-totals[1], kind="stable")
    leading, others = order[:MAX_HYPOTHESES_LISTED], order[MAX_HYPOTHESES_LISTED:]
    options = [f"hypothesis {rank + 1}" for rank in range(len(leading))]
    rows = totals[:, leading]
    if len(others):
        options.append(plural(len(others), "other"))
        rows = np.column_stack([rows, totals[:, others].sum(1)])
    holders, posterior, copies = rows
    log_prior = np.log(holders / len(weights))
    with np.errstate(divide="ignore"):
        columns, table = bayes_table(log_prior, np.log(posterior) - log_prior + log_predictive)
    kept = np.count_nonzero(totals[2])
    resampled = f"Resampling kept {kept:,} of {len(order):,} hypotheses" if len(order) > 1 else "All particles agreed"
    return Decision(
        subject,
        tuple(options),
        (*columns, "copies"),
        np.column_stack([table, copies]),
        None,
        f"{resampled}, and {ending}",
        legend=f"Each row is a hypothesis about the earlier items. Prior: its share of the {len(weights):,} particles. "
        f"{legend} The posterior is its weight, by which the particles are copied.",
        pictures=tuple(hypotheses[first_holders[leading]]),
        **details,
    )


def explain_without_options(subject: str, outcome: str, **details: Any) -> Decision:
    """Explain a step that had no options to show, with only a heading and a sentence that says what happened."""
    return Decision(subject, (), (), np.empty((0, 0)), None, outcome, **details)


def explain_sweep_cut_short() -> Decision:
    """Tell the user that a step did nothing, because a change of parameters removed the sweep's remaining moves."""
    return explain_without_options("End the sweep", "The change of parameters left this sweep with nothing more to do.")
