"""Parallel tempering, which lets a Markov chain cross between modes of the posterior (Geyer 1991).

Beside its own state, a chain keeps some *heated replicas*. Each samples

    prior × likelihood ^ β,   for a power β below 1. Its temperature is 1 / β.

The hotter a replica is, the less the data hold it in one mode. Every few sweeps the replicas catch up with the chain,
and then each two neighbours in turn, from the hottest down to the chain itself, exchange their states with probability

    min(1, exp((β − β′) (ℓ′ − ℓ))),   where ℓ and ℓ′ are the log likelihoods of the states at the powers β and β′.

That is a Metropolis-Hastings step, so the chain's own states still follow the posterior. Only they are recorded.

No one set of temperatures suits all data. So over its first exchanges a chain spreads its temperatures until about
three in ten exchanges are accepted (Miasojedow, Moulines & Vihola 2013), and from then on it holds them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cogsim import progress
from cogsim.engine.budget import sweeps_before_judging
from cogsim.engine.decision import Decision, percent
from cogsim.engine.history import HeatedReplicas
from cogsim.engine.protocol import Algorithm, Request
from cogsim.errors import InputError

# A step is the log of the ratio of two neighbouring temperatures.
FIRST_STEP, MIN_STEP = 0.3, 1e-4
MAX_SUM_OF_STEPS = 7.0  # gives a temperature of about 1,100, at which the likelihood hardly counts
TARGET_ACCEPTANCE = 0.3
MAX_TUNING_EXCHANGES = 100
# The sweeps between exchanges are about this much work, so that a cheap sweep is not outweighed by the exchanges' cost.
WORK_BETWEEN_EXCHANGES = 4e6
MIN_SWEEPS_BETWEEN_EXCHANGES, MAX_SWEEPS_BETWEEN_EXCHANGES = 2, 20
STAY, EXCHANGE = range(2)  # the options of the decision


def sweeps_between_exchanges(algorithm: Algorithm[Any]) -> int:
    sweeps = round(WORK_BETWEEN_EXCHANGES / algorithm.sweep_work)
    return min(max(sweeps, MIN_SWEEPS_BETWEEN_EXCHANGES), MAX_SWEEPS_BETWEEN_EXCHANGES)


def tuning_exchanges(algorithm: Algorithm[Any]) -> int:
    """Return over how many exchanges the temperatures are tuned. They fit in the burn-in of a run that settles."""
    burn_in = sweeps_before_judging(algorithm) // 2
    return min(burn_in // sweeps_between_exchanges(algorithm), MAX_TUNING_EXCHANGES)


def tuning_sweeps(algorithm: Algorithm[Any]) -> int:
    """Return for how many sweeps the temperatures are tuned, which is 0 if there are no heated replicas."""
    return tuning_exchanges(algorithm) * sweeps_between_exchanges(algorithm) if algorithm.temperatures > 1 else 0


def powers_of(steps: np.ndarray) -> np.ndarray:
    """Return the power of the likelihood for the chain and for each replica, given the steps between them."""
    return np.asarray(np.exp(-np.cumsum(np.r_[0, steps])))


def within_limits(steps: np.ndarray) -> np.ndarray:
    """Return the steps, all narrowed in proportion if they would lead above the highest useful temperature.

    With few data they do. Tuning then makes all exchanges equally likely, and wastes no replica on the prior alone.
    """
    return np.asarray(np.clip(steps * min(1, MAX_SUM_OF_STEPS / steps.sum()), MIN_STEP, MAX_SUM_OF_STEPS))


def copies_of(algorithm: Algorithm[Any], state: Any) -> HeatedReplicas:
    """Return the replicas that a chain begins with, which are all in the chain's own state."""
    count = algorithm.temperatures - 1
    steps = within_limits(np.full(count, FIRST_STEP))
    return HeatedReplicas((algorithm.latent_state(state),) * count, steps, exchanges=0)


def restored(algorithm: Algorithm[Any], replicas: HeatedReplicas) -> list[Any]:
    """Return the working state of each replica. Raises InputError if they came from a damaged file."""
    count, steps = algorithm.temperatures - 1, replicas.steps
    fits = len(replicas.latent_states) == count and steps.shape == (count,) and replicas.exchanges >= 0
    if not fits or not ((steps >= MIN_STEP) & (steps <= MAX_SUM_OF_STEPS)).all():
        raise InputError("The saved run is damaged: its heated replicas do not fit its temperatures.")
    return [algorithm.restore(latent_state) for latent_state in replicas.latent_states]


@dataclass(frozen=True)
class Exchange:
    """What one round of exchanges left: the working states, with the chain's own first, and the replicas to save."""

    states: list[Any]
    replicas: HeatedReplicas
    decision: Decision


def exchange(
    algorithm: Algorithm[Any], states: Sequence[Any], replicas: HeatedReplicas, rng: np.random.Generator, turn: Request
) -> Exchange:
    """Run the replicas for the sweeps that they are behind, and then propose an exchange between each two neighbours.

    `states` are the working states of the chain and of each replica, and the chain must be between two sweeps. `turn`
    has the most decisions to make between two chances to cancel, how many sweeps the chain has made, and any choice
    that the user has forced on its own exchange.
    """
    powers = powers_of(replicas.steps)
    sweeps = sweeps_between_exchanges(algorithm)
    for state, power in zip(states[1:], powers[1:], strict=True):
        run_heated(
            algorithm, state, rng, Request(turn.decisions, sweeps, None, turn.earlier_sweeps - sweeps, float(power))
        )

    log_likelihoods = np.array([algorithm.log_likelihood(state) for state in states])
    order = list(range(len(states)))  # which of `states` is at each temperature
    log_acceptances = np.zeros(len(replicas.steps))
    for cooler in reversed(range(len(replicas.steps))):
        own, offered = log_likelihoods[order[cooler : cooler + 2]]
        log_acceptances[cooler] = min(0.0, (powers[cooler] - powers[cooler + 1]) * (offered - own))
        is_accepted = rng.random() < math.exp(log_acceptances[cooler])
        if cooler == 0 and turn.choose is not None:
            is_accepted = turn.choose == EXCHANGE
        if is_accepted:
            order[cooler], order[cooler + 1] = order[cooler + 1], order[cooler]

    exchanged = [states[index] for index in order]
    if is_accepted:  # ids mean nothing to the posterior, but they decide the colours that the user is watching
        own_latent_state = algorithm.latent_state(states[0])
        exchanged[0] = algorithm.restore(algorithm.renumbered(algorithm.latent_state(exchanged[0]), own_latent_state))
    steps = replicas.steps
    if replicas.exchanges < tuning_exchanges(algorithm):
        steps = tuned_steps(replicas, np.exp(log_acceptances))
    saved = HeatedReplicas(tuple(map(algorithm.latent_state, exchanged[1:])), steps, replicas.exchanges + 1)
    return Exchange(exchanged, saved, explain_exchange(powers, own, offered, log_acceptances[0], is_accepted))


def run_heated(algorithm: Algorithm[Any], state: Any, rng: np.random.Generator, request: Request) -> None:
    """Make all the sweeps that `request` asks for, although the algorithm may stop early, and record nothing."""
    done = 0
    while done < request.sweeps:
        progress.report()
        rest = replace(request, sweeps=request.sweeps - done, earlier_sweeps=request.earlier_sweeps + done)
        done += algorithm.advance(state, rng, rest).sweeps


def tuned_steps(replicas: HeatedReplicas, acceptances: np.ndarray) -> np.ndarray:
    """Widen each step between temperatures whose exchange was likelier than the target, and narrow the others."""
    rate = (1 + replicas.exchanges / 10) ** -0.6
    return within_limits(replicas.steps * np.exp(rate * (acceptances - TARGET_ACCEPTANCE)))


def explain_exchange(
    powers: np.ndarray, own: float, offered: float, log_acceptance: float, is_accepted: bool
) -> Decision:
    """Explain the exchange between the chain and its coolest replica, whose log likelihoods are `own` and `offered`."""
    acceptance = math.exp(log_acceptance)
    log_staying = math.log(-math.expm1(log_acceptance)) if log_acceptance < 0 else -math.inf
    temperatures = ", ".join(f"{1 / power:.4g}" for power in powers[1:])
    return Decision(
        "Exchange states with a heated replica?",
        ("stay", "exchange"),
        ("log fit", "chance"),
        np.array([[0.0, 1 - acceptance], [offered - own, acceptance]]),
        EXCHANGE if is_accepted else STAY,
        f"The chain {'took the state of its coolest replica' if is_accepted else 'kept its own state'}. "
        f"The chance of an exchange was {percent(acceptance)}.",
        legend=(
            f"Replicas are copies of this chain, at temperatures of {temperatures}. The data count for less there, so "
            "they move more freely, and they pass their states down. The gain is the coolest one's log likelihood "
            "minus the chain's."
        ),
        equation="chance = exp((1 − 1 ÷ temperature) × gain in log likelihood), up to 1\n"
        f"exp({1 - powers[1]:.3g} × {offered - own:.3g}) → {percent(acceptance)}",
        compares="proposal",
        log_probabilities=np.array([log_staying, log_acceptance]),
    )
