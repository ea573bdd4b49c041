"""Which sweeps of a run count as draws from the posterior, and the summary of those draws."""

from cogsim.analysis.blas import on_one_thread
from cogsim.engine.chain_set import ChainSet
from cogsim.engine.setup import checked_integer
from cogsim.engine.summary import Sample, Summary
from cogsim.errors import plural


def sweeps_since_change(chains: ChainSet) -> int:
    """Return how many sweeps every chain has finished since the start, or since the last change or intervention."""
    return min(chain.position.sweep for chain in chains) - chains.shown_chain.history.start.sweep


def warm_up_sweeps(chains: ChainSet) -> int:
    """Return how many sweeps after the start, or the last change, anneal rather than sample the posterior."""
    return chains.algorithm.warm_up_sweeps(chains.shown_chain.history.checkpoints[0].latent_state)


def is_warming_up(chains: ChainSet) -> bool:
    """Return whether the run is annealing, and has yet to finish a sweep that samples the posterior itself."""
    return warm_up_sweeps(chains) >= max(sweeps_since_change(chains), 1)


def burn_in(chains: ChainSet, burn: int | None = None) -> int:
    """Return how many sweeps to discard as burn-in, counting from the start or from the last change or intervention.

    That is `burn` if it is given, or else the run's own setting, or else the first half. Once any annealing is over,
    the burn-in is lengthened to cover it.
    """
    burn = chains.setup.burn if burn is None else checked_integer("burn", burn)
    if burn is None:
        burn = sweeps_since_change(chains) // 2
    return burn if is_warming_up(chains) else max(burn, warm_up_sweeps(chains))


def summary_if_any(chains: ChainSet, burn: int | None = None, max_draws: int | None = None) -> Summary | None:
    """Return the summary of the run's results, or None if no sweep is left after the burn-in.

    `max_draws` limits the draws that are used from each chain. The latest summary is cached on `chains`.
    """
    first = burn_in(chains, burn) + 1
    last = sweeps_since_change(chains)
    start = chains.shown_chain.history.start.sweep
    one_pass = chains.algorithm.one_pass
    if first > last and not one_pass:
        return None
    key = (chains.position.decisions if one_pass else (first, last), max_draws)
    if key not in chains.summaries:
        traces = [chain.history.traces for chain in chains]
        draws = [chain.history.draws for chain in chains]
        sample = Sample(traces, draws, first, last, start, max_draws)
        if not one_pass and sample.empty:
            return None
        with on_one_thread():
            results = chains.algorithm.summarise(chains.shown_chain.current.state, sample)
        caption = caption_of_state(chains) if one_pass else caption_of_draws(chains, start + first, start + last)
        chains.summaries = {key: Summary(results, sample, caption)}
    return chains.summaries[key]


def caption_of_draws(chains: ChainSet, first: int, last: int) -> str:
    """Return the caption for a summary of sweeps `first` to `last`, such as 'Posterior: 4 chains, sweeps 51–100'."""
    sweeps = f"sweeps {first:,}–{last:,}" if last > first else f"sweep {last:,}"
    return f"{'Still cooling' if is_warming_up(chains) else 'Posterior'}: {plural(len(chains), 'chain')}, {sweeps}"


def caption_of_state(chains: ChainSet) -> str:
    """Return the caption for the shown chain's current state, such as 'One sample: chain 1, after sweep 3'."""
    algorithm = chains.algorithm
    position = chains.position
    if algorithm.one_pass:
        return f"{algorithm.state_label} after {algorithm.describe_progress(position.decisions)}"
    if not position.decisions:
        when = "at the start"
    elif position.step:
        when = f"during sweep {position.sweep + 1:,}"
    else:
        when = f"after sweep {position.sweep:,}"
    return f"One sample: chain {chains.shown + 1}, {when}"
